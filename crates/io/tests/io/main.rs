//! Tables, through the public interface.

#[cfg(all(feature = "arrow-ipc", feature = "parquet"))]
mod arrow;
mod as_saved;
mod cells;
mod folders;
mod limits;
mod missing;
mod output;
mod properties;
mod text_formats;
mod untidy;
mod wide;
#[cfg(feature = "xlsx")]
mod xlsx;

use opticom_io::{ReadError, ReadOptions, Source, format_time, read_table};
use opticom_table::{MISSING_MARKS, Table, Values};

fn try_read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table<'static>, ReadError> {
    read_table(&Source::bytes(name, bytes), &ReadOptions::default())
}

/// Each column as `name: cell cell`, with labels in quotes, times in brackets and `_` for a missing value or an open mark.
fn shown(table: &Table) -> Vec<String> {
    let is_mark = |label: &str| table.has_missing_marks && MISSING_MARKS.contains(&label);
    let cell = |values: &Values, row: usize| match values {
        Values::Categorical(labels) => {
            labels.get(row).filter(|label| !is_mark(label)).map_or("_".to_owned(), |label| format!("'{label}'"))
        }
        Values::Numeric(numbers) | Values::Time(numbers) if numbers[row].is_nan() => "_".to_owned(),
        Values::Numeric(numbers) => numbers[row].to_string(),
        Values::Sparse(sparse) => sparse.get(row).to_string(),
        Values::Time(seconds) => format!("[{}]", format_time(seconds[row])),
    };
    let cells = |values| (0..table.rows()).map(|row| cell(values, row)).collect::<Vec<_>>().join(" ");
    table.columns().iter().map(|column| format!("{}: {}", column.name, cells(&column.values))).collect()
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    read_with(name, bytes, &ReadOptions::default())
}

#[track_caller]
fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<String> {
    match read_table(&Source::bytes(name, bytes), options) {
        Ok(table) => shown(&table),
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, start: &str) {
    match try_read(name, bytes) {
        Ok(table) => {
            panic!("read {} rows where {start:?} was expected: {:.300}", table.rows(), shown(&table).join("\n"))
        }
        Err(error) => assert!(error.to_string().starts_with(start), "{error}"),
    }
}

/// The table that every format's test stores.
const CLEAN: &str = "day,city,size,price\n2024-01-31,New York,1234.5,10\n2024-02-01,Köln,,20.25\n2024-03-15,,-0.5,30\n";
const CLEAN_SHOWN: [&str; 4] = [
    "day: [2024-01-31] [2024-02-01] [2024-03-15]",
    "city: 'New York' 'Köln' _",
    "size: 1234.5 _ -0.5",
    "price: 10 20.25 30",
];
