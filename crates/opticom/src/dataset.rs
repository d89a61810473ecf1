//! Rows to learn from: inputs, a target, and optional weights and groups, all checked.

use std::collections::HashMap;

use opticom_model::{Column, NameError, SkippedColumn, Table, TableError, Values};

/// Which column of a table does what. Every other column is an input.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles {
    /// The column to predict. Left unset, it is the last one without another role.
    pub target: Option<String>,
    /// The column of row weights.
    pub weights: Option<String>,
    /// The column whose equal values mark related rows.
    pub group: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose numbers are labels.
    pub categorical: Vec<String>,
}

/// Data that cannot be learned from.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DataError {
    /// A role names no column, or several.
    #[error(transparent)]
    Name(#[from] NameError),
    /// The columns differ in length.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The target or the weights are not numbers.
    #[error("the {role}, column {name:?}, must hold numbers")]
    NotNumeric {
        /// "target" or "weights".
        role: &'static str,
        /// The column.
        name: String,
    },
    /// A cell holds a number that it may not.
    #[error("line {line}: column {name:?}: {fault}")]
    Value {
        /// The line of the file, or the row counted from 1.
        line: u64,
        /// The column.
        name: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// No column is left to predict.
    #[error("there is no column to predict")]
    NoTarget,
    /// No row has a target and a positive weight.
    #[error("there is no row to learn from")]
    NoRows,
}

/// Checked training data. Every row has a finite target and a positive weight, and no input is infinite.
#[derive(Debug, Clone)]
pub struct Dataset<'a> {
    pub(crate) inputs: Table<'a>,
    pub(crate) target_name: String,
    pub(crate) target: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    /// Groups are numbered from 0 in the order in which they first appear.
    pub(crate) groups: Option<Vec<u32>>,
    pub(crate) rows_without_target: u64,
    pub(crate) rows_without_weight: u64,
    pub(crate) skipped_columns: Vec<SkippedColumn>,
}

impl<'a> Dataset<'a> {
    /// Splits a table by the columns' roles.
    pub fn from_table(table: Table<'a>, roles: &Roles) -> Result<Self, DataError> {
        let position = |name: &Option<String>| name.as_deref().map(|name| table.position(name)).transpose();
        let (target, weights, group) = (position(&roles.target)?, position(&roles.weights)?, position(&roles.group)?);
        let ignored = roles.ignore.iter().map(|name| table.position(name)).collect::<Result<Vec<_>, _>>()?;
        let lines = table.lines.clone();
        let mut columns: Vec<_> = table.into_columns().into_iter().map(Some).collect();
        let mut take = |position: Option<usize>| columns[position?].take();
        let (target, weights, group) = (take(target), take(weights), take(group));
        ignored.into_iter().for_each(|position| columns[position] = None);
        let mut columns: Vec<_> = columns.into_iter().flatten().collect();
        let target = target.or_else(|| columns.pop()).ok_or(DataError::NoTarget)?;
        let mut inputs =
            if columns.is_empty() { Table::without_columns(target.values.rows()) } else { Table::new(columns)? };
        inputs.lines = lines;
        Self::new(inputs, target, weights, group)
    }

    /// Checks the rows, and drops those without a target or with a weight of zero.
    pub fn new(
        inputs: Table<'a>,
        target: Column,
        weights: Option<Column>,
        groups: Option<Column>,
    ) -> Result<Self, DataError> {
        let check = |column: &Column, is_wrong: fn(f64) -> bool, fault| {
            let row = column.values.numbers().and_then(|numbers| numbers.iter().position(|&x| is_wrong(x)));
            row.map_or(Ok(()), |row| {
                Err(DataError::Value { line: inputs.lines.line(row), name: column.name.clone(), fault })
            })
        };
        for column in inputs.columns().iter().chain([&target]).chain(&weights) {
            check(column, f64::is_infinite, "the value is infinite")?;
        }
        if let Some(weights) = &weights {
            check(weights, |weight| weight < 0.0, "a weight cannot be negative")?;
        }
        let numbers = |column: &Column, role| {
            let numbers = column.values.numbers().map(|numbers| numbers.to_vec());
            numbers.ok_or_else(|| DataError::NotNumeric { role, name: column.name.clone() })
        };
        let all = Self {
            target: numbers(&target, "target")?,
            weights: weights.map(|weights| numbers(&weights, "weights")).transpose()?,
            groups: groups.map(|groups| number_groups(&groups.values)),
            inputs,
            target_name: target.name,
            rows_without_target: 0,
            rows_without_weight: 0,
            skipped_columns: Vec::new(),
        };
        let mut kept: Vec<usize> = (0..all.rows()).filter(|&row| !all.target[row].is_nan()).collect();
        let rows_without_target = (all.rows() - kept.len()) as u64;
        kept.retain(|&row| all.weights.as_ref().is_none_or(|weights| weights[row] > 0.0));
        let rows_without_weight = (all.rows() - kept.len()) as u64 - rows_without_target;
        match kept.len() {
            0 => Err(DataError::NoRows),
            rows if rows == all.rows() => Ok(all),
            _ => Ok(Self { rows_without_target, rows_without_weight, ..all.select(&kept) }),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The input columns.
    pub fn inputs(&self) -> &Table<'a> {
        &self.inputs
    }

    /// The values to predict.
    pub fn target(&self) -> &[f64] {
        &self.target
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Dataset<'static> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        Dataset {
            inputs: self.inputs.select(rows),
            target_name: self.target_name.clone(),
            target: pick(&self.target, rows),
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
            skipped_columns: self.skipped_columns.clone(),
            ..*self
        }
    }
}

fn number_groups(values: &Values) -> Vec<u32> {
    let mut numbers = HashMap::new();
    let mut number = |key: u64| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    match values {
        Values::Numeric(keys) | Values::Time(keys) => keys.iter().map(|key| number((key + 0.0).to_bits())).collect(),
        Values::Categorical(labels) => labels.codes.iter().map(|&code| number(code.into())).collect(),
    }
}
