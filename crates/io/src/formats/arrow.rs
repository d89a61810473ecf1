//! Arrow record batches, from a file or from a data frame in memory.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, Schema, TimeUnit};
use opticom_table::time::join_seconds;

use super::{Block, Blocks, Declared, Opened, Poured, guarded};
use crate::cells::{Cell, Sink};
use crate::{Cause, ReadError, Remedy, Want, limits};

/// Larger record batches are cut into blocks of about this many cells, and at least this many rows.
const BLOCK_CELLS: usize = 1 << 18;
const BLOCK_ROWS: usize = 256;

pub(crate) fn open(batches: impl RecordBatchReader + Send + 'static) -> Result<Opened, ReadError> {
    let schema = batches.schema();
    described(&schema, blocks(batches, (0..schema.fields().len()).collect()))
}

pub(super) fn described(schema: &Schema, blocks: Blocks) -> Result<Opened, ReadError> {
    limits::check_columns(schema.fields().len())?;
    let declare = |data_type: &DataType| match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Declared::Text,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Declared::Text,
        DataType::Null => Declared::Nothing,
        DataType::Dictionary(..) | DataType::FixedSizeBinary(_) => Declared::Type(Want::Labels),
        DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 | DataType::Time32(_) | DataType::Time64(_) => {
            Declared::Type(Want::Times)
        }
        DataType::Boolean => Declared::Flags,
        _ => Declared::Type(Want::Numbers),
    };
    let name = |name: &str| if is_unnamed_index(name) { String::new() } else { name.to_owned() };
    let (names, declared) =
        schema.fields().iter().map(|field| (name(field.name()), declare(field.data_type()))).unzip();
    // pandas stores an index last, but it comes first in the frame and in its CSV.
    let pandas: serde_json::Value =
        schema.metadata().get("pandas").and_then(|json| json.parse().ok()).unwrap_or_default();
    let index = pandas["index_columns"].as_array().into_iter().flatten();
    let leading = index.filter_map(|name| schema.index_of(name.as_str()?).ok()).collect();
    Ok(Opened { leading, may_have_summaries: true, ..Opened::new(names, declared, blocks) })
}

/// Whether pandas or Dask stores an index without a name under this one.
pub fn is_unnamed_index(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}

/// The rows of one block, for a table of that many columns.
pub(super) fn block_rows(columns: usize) -> usize {
    BLOCK_ROWS.max(BLOCK_CELLS / columns.max(1))
}

/// `columns` has the place in the table of each column of the batches.
pub(super) fn blocks(
    mut batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
    columns: Vec<usize>,
) -> Blocks {
    let (mut rest, mut rows) = (None::<RecordBatch>, 0);
    let mut next = move || {
        let Some(batch) = rest.take().map(Ok).or_else(|| batches.next()).transpose().map_err(Cause::format)? else {
            return Ok(None);
        };
        let length = batch.num_rows().min(block_rows(columns.len()));
        rest = (length < batch.num_rows()).then(|| batch.slice(length, batch.num_rows() - length));
        let block = Rows { batch: batch.slice(0, length), columns: columns.clone(), first_row: rows + 1 };
        rows += length as u64;
        Ok(Some(Box::new(block) as Box<dyn Block>))
    };
    Box::new(std::iter::from_fn(move || guarded(&mut next).transpose()))
}

struct Rows {
    batch: RecordBatch,
    columns: Vec<usize>,
    first_row: u64,
}

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let mut poured = Poured { rows: self.batch.num_rows(), ..Poured::default() };
        poured.lines.set(0, self.first_row);
        for (array, &column) in self.batch.columns().iter().zip(&self.columns) {
            let sink = &mut sinks[column];
            if sink.is_idle() {
                continue;
            }
            let Some(cell) = cells(array) else {
                let fault = format!("values of type {} cannot be read", array.data_type());
                return Err(Cause::Setting(fault, Remedy::Ignore).in_cell(self.first_row, column));
            };
            sink.reserve(array.len());
            for row in 0..array.len() {
                sink.push_typed(cell(row)).map_err(|cause| cause.in_cell(self.first_row + row as u64, column))?;
            }
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.batch.num_rows() * self.batch.num_columns() * size_of::<f64>()
    }

    fn rows(&self) -> usize {
        self.batch.num_rows()
    }
}

type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

/// The cell in each row of an array, if its type has a meaning here.
fn cells(array: &dyn Array) -> Option<Cells<'_>> {
    fn each<'a, A: ArrayAccessor + 'a>(array: A, cell: impl Fn(A::Item) -> Cell<'a> + 'a) -> Cells<'a> {
        Box::new(move |row| if array.is_null(row) { Cell::Text(b"") } else { cell(array.value(row)) })
    }
    macro_rules! primitive {
        ($type:ty, $cell:expr) => {
            each(array.as_primitive::<$type>(), $cell)
        };
    }
    fn integer<'a>(number: impl Into<i128>) -> Cell<'a> {
        Cell::Integer(number.into())
    }
    // Going through the digits rounds as reading them from text does.
    fn decimal<'a>(digits: impl std::fmt::Display, scale: i8) -> Cell<'a> {
        let text = format!("{digits}e{}", -i32::from(scale));
        // A whole number keeps all its digits, as it may be a code.
        let whole = text.split_once('e').and_then(|(digits, _)| {
            let (digits, unit) = (digits.parse::<i128>().ok()?, 10_i128.checked_pow(scale.try_into().ok()?)?);
            (digits % unit == 0).then_some(digits / unit)
        });
        whole.map_or_else(|| Cell::Number(text.parse().unwrap_or(f64::NAN)), Cell::Integer)
    }
    fn text(text: &str) -> Cell<'_> {
        Cell::Text(text.as_bytes().trim_ascii())
    }
    let seconds = |count: i64, per_second: i64| {
        join_seconds(count.div_euclid(per_second), count.rem_euclid(per_second) * (1_000_000_000 / per_second))
    };
    let time = |per_second| move |count| Cell::Time(seconds(count, per_second));
    let span = |per_second| move |count| Cell::Number(seconds(count, per_second));
    const MILLI: i64 = 1_000;
    const MICRO: i64 = 1_000_000;
    const NANO: i64 = 1_000_000_000;
    Some(match *array.data_type() {
        DataType::Null => Box::new(|_| Cell::Text(b"")),
        DataType::Boolean => each(array.as_boolean(), Cell::Flag),
        DataType::Int8 => primitive!(Int8Type, integer),
        DataType::Int16 => primitive!(Int16Type, integer),
        DataType::Int32 => primitive!(Int32Type, integer),
        DataType::Int64 => primitive!(Int64Type, integer),
        DataType::UInt8 => primitive!(UInt8Type, integer),
        DataType::UInt16 => primitive!(UInt16Type, integer),
        DataType::UInt32 => primitive!(UInt32Type, integer),
        DataType::UInt64 => primitive!(UInt64Type, integer),
        DataType::Float16 => primitive!(Float16Type, |number| Cell::Number(number.into())),
        DataType::Float32 => primitive!(Float32Type, |number| Cell::Number(number.into())),
        DataType::Float64 => primitive!(Float64Type, Cell::Number),
        DataType::Decimal32(_, scale) => primitive!(Decimal32Type, move |digits| decimal(digits, scale)),
        DataType::Decimal64(_, scale) => primitive!(Decimal64Type, move |digits| decimal(digits, scale)),
        DataType::Decimal128(_, scale) => primitive!(Decimal128Type, move |digits| decimal(digits, scale)),
        DataType::Decimal256(_, scale) => primitive!(Decimal256Type, move |digits| decimal(digits, scale)),
        DataType::Date32 => primitive!(Date32Type, |days| Cell::Time(f64::from(days) * 86_400.0)),
        DataType::Date64 => primitive!(Date64Type, time(MILLI)),
        DataType::Timestamp(TimeUnit::Second, _) => primitive!(TimestampSecondType, time(1)),
        DataType::Timestamp(TimeUnit::Millisecond, _) => primitive!(TimestampMillisecondType, time(MILLI)),
        DataType::Timestamp(TimeUnit::Microsecond, _) => primitive!(TimestampMicrosecondType, time(MICRO)),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => primitive!(TimestampNanosecondType, time(NANO)),
        DataType::Time32(TimeUnit::Second) => primitive!(Time32SecondType, |count| Cell::Time(count.into())),
        DataType::Time32(TimeUnit::Millisecond) => {
            primitive!(Time32MillisecondType, move |count| Cell::Time(seconds(count.into(), MILLI)))
        }
        DataType::Time64(TimeUnit::Microsecond) => primitive!(Time64MicrosecondType, time(MICRO)),
        DataType::Time64(TimeUnit::Nanosecond) => primitive!(Time64NanosecondType, time(NANO)),
        DataType::Duration(TimeUnit::Second) => primitive!(DurationSecondType, span(1)),
        DataType::Duration(TimeUnit::Millisecond) => primitive!(DurationMillisecondType, span(MILLI)),
        DataType::Duration(TimeUnit::Microsecond) => primitive!(DurationMicrosecondType, span(MICRO)),
        DataType::Duration(TimeUnit::Nanosecond) => primitive!(DurationNanosecondType, span(NANO)),
        DataType::Utf8 => each(array.as_string::<i32>(), text),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), text),
        DataType::Utf8View => each(array.as_string_view(), text),
        DataType::Binary => each(array.as_binary::<i32>(), Cell::Text),
        DataType::LargeBinary => each(array.as_binary::<i64>(), Cell::Text),
        DataType::BinaryView => each(array.as_binary_view(), Cell::Text),
        // A UUID.
        DataType::FixedSizeBinary(16) => {
            each(array.as_fixed_size_binary(), |bytes| Cell::Integer(bytes.try_into().map_or(0, i128::from_be_bytes)))
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (key, value) = (cells(dictionary.keys())?, cells(dictionary.values())?);
            Box::new(move |row| if let Cell::Integer(key) = key(row) { value(key as usize) } else { Cell::Text(b"") })
        }
        _ => return None,
    })
}
