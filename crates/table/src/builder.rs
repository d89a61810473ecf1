//! Joins batches of rows into one table.

use std::collections::TryReserveError;

use foldhash::HashMap;
use ndarray::Array1;

use crate::{Column, Labels, RowLines, Sparse, Table, Units, Values};

/// A table that grows by batches with the same columns.
#[derive(Debug, Default)]
pub struct TableBuilder {
    columns: Vec<(String, Growing)>,
    rows: usize,
    lines: RowLines,
    has_missing_marks: bool,
    units: Units,
}

#[derive(Debug)]
enum Growing {
    Numbers { numbers: Vec<f64>, time: bool },
    Labels { codes: Vec<u32>, known: HashMap<String, u32> },
    Sparse { rows: Vec<u32>, values: Vec<f64>, fill: f64 },
}

impl TableBuilder {
    /// Adds the rows of `batch`, or fails if memory is short. Panics if its columns have other types than the first's.
    pub fn append(&mut self, batch: Table) -> Result<(), TryReserveError> {
        if self.columns.is_empty() {
            let empty = |column: &Column| match column.values {
                Values::Categorical(_) => Growing::Labels { codes: Vec::new(), known: HashMap::default() },
                Values::Sparse(ref own) => Growing::Sparse { rows: Vec::new(), values: Vec::new(), fill: own.fill() },
                _ => Growing::Numbers { numbers: Vec::new(), time: matches!(column.values, Values::Time(_)) },
            };
            self.columns = batch.columns().iter().map(|column| (column.name.clone(), empty(column))).collect();
        }
        let (first, rows, expected) = (self.rows, batch.rows(), batch.expected_rows);
        if rows > 0 {
            self.lines.append(self.rows, &batch.lines);
        }
        self.rows += rows;
        self.has_missing_marks |= batch.has_missing_marks;
        self.units.extend(batch.units.clone());
        for ((_, growing), column) in self.columns.iter_mut().zip(batch.into_columns()) {
            match (growing, column.values) {
                (Growing::Numbers { numbers, .. }, Values::Numeric(new) | Values::Time(new)) => {
                    make_room(numbers, rows, expected)?;
                    match new.as_slice() {
                        Some(new) => numbers.extend_from_slice(new),
                        None => numbers.extend(&new),
                    }
                }
                (Growing::Numbers { numbers, .. }, Values::Sparse(new)) => {
                    make_room(numbers, rows, expected)?;
                    new.append_to(0..rows, numbers);
                }
                (Growing::Sparse { rows, values, .. }, Values::Sparse(new)) => {
                    rows.try_reserve(new.entries().len())?;
                    values.try_reserve(new.entries().len())?;
                    rows.extend(new.entries().map(|own| (first + own.0) as u32));
                    values.extend(new.entries().map(|own| own.1));
                }
                (Growing::Sparse { rows, values, fill }, Values::Numeric(new)) => {
                    for (row, &value) in (first..).zip(&new).filter(|own| own.1 != fill) {
                        rows.push(row as u32);
                        values.push(value);
                    }
                }
                (Growing::Labels { codes, known }, Values::Categorical(new)) => {
                    make_room(codes, rows, expected)?;
                    known.try_reserve(new.names.len())?;
                    let recode = |name| {
                        let next = known.len() as u32;
                        *known.entry(name).or_insert(next)
                    };
                    let recoded: Vec<u32> = new.names.into_iter().map(recode).collect();
                    codes.extend(new.codes.iter().map(|&code| recoded.get(code as usize).unwrap_or(&Labels::MISSING)));
                }
                _ => panic!("column {:?} changes its type between batches", column.name),
            }
        }
        Ok(())
    }

    /// The table of all rows.
    pub fn finish(self) -> Table<'static> {
        let column = |(name, growing)| {
            let values = match growing {
                Growing::Numbers { mut numbers, time } => {
                    numbers.shrink_to_fit();
                    if time { Values::Time(Array1::from(numbers).into()) } else { numbers.into() }
                }
                Growing::Sparse { rows, values, fill } => {
                    Values::Sparse(Sparse::new(self.rows, &rows, &values).expect("the rows rise").with_fill(fill))
                }
                Growing::Labels { codes, known } => {
                    let mut names = vec![String::new(); known.len()];
                    known.into_iter().for_each(|(name, code)| names[code as usize] = name);
                    Values::Categorical(Labels { names, codes })
                }
            };
            Column { name, values }
        };
        let mut table = Table::with_lines(self.columns.into_iter().map(column).collect(), self.rows, self.lines)
            .expect("every batch has every column");
        (table.has_missing_marks, table.units) = (self.has_missing_marks, self.units);
        table
    }
}

/// Makes room for `rows` more cells, of `expected` in all.
///
/// The short columns of a wide table share pages, so they are copied as they grow and their spare room is not free.
/// Steps of four that end at the expected length copy little, and reserve little if the rest of the rows never come.
/// Past that length a column grows by a quarter.
fn make_room<T>(cells: &mut Vec<T>, rows: usize, expected: usize) -> Result<(), TryReserveError> {
    let needed = cells.len() + rows;
    if needed <= cells.capacity() {
        return Ok(());
    }
    let step = std::iter::successors(Some(expected), |step| Some(step / 4)).take_while(|&step| step >= needed).last();
    cells.try_reserve_exact(step.map_or(rows.max(cells.len() / 4), |step| step - cells.len()))
}
