//! The columns that say what happened in each row and how much it counts: targets, weights and exposures.

use ndarray::ArrayView1;

use crate::{Classes, Column, DataError, Role, Sparse, Spellings, Table, Task, Values};

/// A checked target with its weights. A row's target is finite or missing, and one that has a target has a weight ≥ 0.
#[derive(Debug, Clone)]
pub struct Targets {
    /// One target a row.
    pub values: Vec<f64>,
    /// One weight a row.
    pub weights: Option<Vec<f64>>,
}

impl Targets {
    /// `table` gives the rows' number and lines.
    pub fn new(table: &Table, target: &Column, weights: Option<&Column>) -> Result<Self, DataError> {
        Self::with_values(table, numbers(table, target, Role::Target(Task::Regression))?, weights)
    }

    /// The same for a target whose values are known already, as the positions of classes are.
    pub fn with_values(table: &Table, values: Vec<f64>, weights: Option<&Column>) -> Result<Self, DataError> {
        let checked = |column| {
            let weights = numbers(table, column, Role::Weights)?;
            check(table, column, |_, weight| weight < 0.0, "a weight cannot be negative")?;
            let is_missing = |row: usize, weight: f64| weight.is_nan() && !values[row].is_nan();
            check(table, column, is_missing, "the weight is missing; a weight of 0 drops a row").map(|()| weights)
        };
        Ok(Self { weights: weights.map(checked).transpose()?, values })
    }

    /// Turns the targets into rates, which count by their exposure. Returns the exposures.
    pub(crate) fn per_exposure(&mut self, table: &Table, column: &Column) -> Result<Vec<f64>, DataError> {
        let (exposures, targets) = (numbers(table, column, Role::Exposure)?, &self.values);
        check(table, column, |_, exposure| exposure < 0.0, "an exposure cannot be negative")?;
        check(table, column, |row, own| own.is_nan() && !targets[row].is_nan(), "the exposure is missing")?;
        let is_impossible = |row: usize, exposure: f64| exposure == 0.0 && targets[row].abs() > 0.0;
        check(table, column, is_impossible, "the exposure is 0, but the target is not")?;
        let weights = self.weights.get_or_insert_with(|| vec![1.0; exposures.len()]);
        for ((target, weight), &exposure) in self.values.iter_mut().zip(weights).zip(&exposures) {
            (*target, *weight) = (if exposure > 0.0 { *target / exposure } else { *target }, *weight * exposure);
        }
        Ok(exposures)
    }
}

/// The classes of a target, unless it holds numbers to regress on, and each row's value or position among them.
///
/// Only all rows can tell which spellings are one class, so in a part each counts as a class of its own.
pub(crate) fn values_of(
    table: &Table,
    column: &Column,
    task: Task,
    is_whole: bool,
) -> Result<(Option<Classes>, Vec<f64>), DataError> {
    let given = match (task, &column.values) {
        (Task::Classes(label_type), _) => Some(label_type),
        (Task::Classification, _) | (Task::Inferred, Values::Categorical(_)) => None,
        _ => return Ok((None, numbers(table, column, Role::Target(task))?)),
    };
    table.check_length(column)?;
    let labels = column.values.labels();
    let (classes, positions) = if is_whole {
        Classes::new(&column.name, &Spellings::of(&labels, table.has_missing_marks), given)?
    } else {
        let positions = (0..labels.names.len()).map(|code| code as f64).collect();
        (Classes { labels: labels.names.clone(), label_type: given.unwrap_or_default() }, positions)
    };
    Ok((Some(classes), labels.codes.iter().map(|&code| *positions.get(code as usize).unwrap_or(&f64::NAN)).collect()))
}

fn numbers(table: &Table, column: &Column, role: Role) -> Result<Vec<f64>, DataError> {
    table.check_length(column)?;
    check(table, column, |_, x| x.is_infinite(), "the value is infinite")?;
    column.values.to_numbers().ok_or_else(|| DataError::NotNumeric { role: role.phrase(), name: column.name.clone() })
}

/// Of a sparse column, only the entries are checked.
pub(crate) fn check(
    table: &Table,
    column: &Column,
    is_wrong: impl Fn(usize, f64) -> bool,
    fault: &'static str,
) -> Result<(), DataError> {
    let first_wrong = |numbers: ArrayView1<f64>| match numbers.as_slice() {
        Some(numbers) => numbers.iter().enumerate().position(|(row, &x)| is_wrong(row, x)),
        None => numbers.iter().enumerate().position(|(row, &x)| is_wrong(row, x)),
    };
    let among_entries = |own: &Sparse| own.entries().find(|&(row, x)| is_wrong(row, x)).map(|own| own.0);
    match column.values.numbers().and_then(first_wrong).or_else(|| column.values.sparse().and_then(among_entries)) {
        Some(row) => Err(DataError::Value { line: table.lines.line(row), name: column.name.clone(), fault }),
        None => Ok(()),
    }
}
