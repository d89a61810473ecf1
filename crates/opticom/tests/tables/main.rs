//! From a table to a model and its scores: roles, identifiers, labels, extreme numbers and folds.

mod paper;
mod roles;
mod traps;
mod validation;

use opticom::{Column, Dataset, Effort, Model, Options, Roles, Table};

/// Evenly spread numbers in [0, 1), different for each `stream`.
fn spread(rows: usize, stream: usize) -> Vec<f64> {
    let step = [2.0_f64, 3.0, 5.0, 7.0][stream].sqrt();
    (1..=rows).map(|row| (row as f64 * step).fract()).collect()
}

fn table(columns: impl IntoIterator<Item = Column<'static>>) -> Table<'static> {
    Table::new(columns.into_iter().collect()).unwrap()
}

/// The adaptive method and opticom, both quick.
fn methods() -> [Options; 2] {
    [
        Options { effort: Effort::Fast, ..Options::default() },
        Options { level: Some(2), lambda: Some(1e-5), ..Options::default() },
    ]
}

fn fitted(table: &Table, options: &Options) -> Model {
    opticom::fit(&Dataset::from_table(table.clone(), &Roles::default()).unwrap(), options).unwrap()
}
