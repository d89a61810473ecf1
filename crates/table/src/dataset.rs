//! Rows to learn from: inputs, a target, and optional weights and groups, all checked.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::identifiers::{are_identifiers, is_row_counter};
use crate::lagged::Lagged;
use crate::names::fold;
use crate::{
    Column, DataError, LagRange, Lags, MAX_LABELS, Role, Roles, SkippedColumn, Spellings, Summaries, Table, Values,
    find_names,
};

/// Checked training data. Every row has a finite target and a positive weight, and no input is infinite.
///
/// It reads as its [`DatasetParts`].
#[derive(Debug, Clone)]
pub struct Dataset<'a>(DatasetParts<'a>);

/// The contents of a [`Dataset`].
#[derive(Debug, Clone)]
pub struct DatasetParts<'a> {
    /// The input columns.
    pub inputs: Table<'a>,
    /// The name of the column to predict.
    pub target_name: String,
    /// The values to predict.
    pub target: Vec<f64>,
    /// The weight of each row, if they differ.
    pub weights: Option<Vec<f64>>,
    /// Groups are numbered from 0 in the order in which they first appear. In a [part](Extent::Part), by a hash.
    pub groups: Option<Vec<u32>>,
    /// Rows dropped because they have no target.
    pub rows_without_target: u64,
    /// Rows dropped because their weight is zero.
    pub rows_without_weight: u64,
    /// The columns that were left out as identifiers.
    pub skipped_columns: Vec<SkippedColumn>,
    /// The inputs that are earlier values of a column.
    pub lags: Lags,
}

impl<'a> std::ops::Deref for Dataset<'a> {
    type Target = DatasetParts<'a>;

    fn deref(&self) -> &DatasetParts<'a> {
        &self.0
    }
}

/// Whether rows are all of a table's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All rows.
    Whole,
    /// Some rows, or none. It numbers its groups as every other part does. Its labels keep their spellings, which only
    /// the [counts of all rows](Spellings) can merge.
    Part,
}

impl<'a> Dataset<'a> {
    /// Splits a table by the columns' roles, checks it as [`Dataset::new`] does, and skips identifiers and free text.
    pub fn from_table(table: Table<'a>, roles: &Roles) -> Result<Self, DataError> {
        let names: Vec<&str> = table.columns().iter().map(|column| column.name.as_str()).collect();
        let assigned = roles.assign(&names)?;
        Self::with_lags(table, &assigned, &roles.lags)
    }

    /// [`Self::with_roles`], after adding the lags.
    pub fn with_lags(table: Table<'a>, roles: &[Role], ranges: &[LagRange]) -> Result<Self, DataError> {
        if ranges.is_empty() {
            return Self::with_roles(table, roles, Extent::Whole);
        }
        let Lagged { table, roles, mut lags, skipped } = Lagged::new(&table, roles, ranges)?;
        let data = Self::with_roles(table, &roles, Extent::Whole)?;
        lags.terms.retain(|lag| data.skipped_columns.iter().all(|column| column.name != lag.name()));
        Ok(Self(DatasetParts { lags, skipped_columns: [&skipped[..], &data.skipped_columns].concat(), ..data.0 }))
    }

    /// [`Self::from_table`] with one role for each column.
    pub fn with_roles(mut table: Table<'a>, roles: &[Role], extent: Extent) -> Result<Self, DataError> {
        let (mut inputs, mut screened, mut target, mut weights, mut group) = (Vec::new(), Vec::new(), None, None, None);
        for (mut column, &role) in table.take_columns().into_iter().zip(roles) {
            match (role, &column.values) {
                (Role::Ignored, _) => {}
                (Role::Target, _) => target = Some(column),
                (Role::Weights, _) => weights = Some(column),
                (Role::Group, _) => group = Some(column),
                (Role::Numeric, Values::Categorical(_)) => {
                    return Err(DataError::NotNumeric { role: role.phrase(), name: column.name });
                }
                (Role::Input | Role::Numeric | Role::Categorical, values) => {
                    if role == Role::Categorical && values.numbers().is_some() {
                        column.values = Values::Categorical(values.labels().into_owned());
                    }
                    screened.push(role == Role::Input);
                    inputs.push(column);
                }
            }
        }
        let inputs = table.with_columns(inputs)?;
        Self::checked(inputs, target.ok_or(DataError::NoTarget)?, weights, group, extent)?.screened(&screened, extent)
    }

    /// Checks the rows, and drops those without a target or with a weight of zero. Every column stays an input.
    pub fn new(
        inputs: Table<'a>,
        target: Column,
        weights: Option<Column>,
        groups: Option<Column>,
    ) -> Result<Self, DataError> {
        let screened = vec![false; inputs.columns().len()];
        Self::checked(inputs, target, weights, groups, Extent::Whole)?.screened(&screened, Extent::Whole)
    }

    fn checked(
        inputs: Table<'a>,
        target: Column,
        weights: Option<Column>,
        groups: Option<Column>,
        extent: Extent,
    ) -> Result<Self, DataError> {
        let rows = inputs.rows();
        let names: Vec<&str> = inputs.columns().iter().chain([&target]).map(|column| column.name.as_str()).collect();
        find_names(&names, names.iter().copied())?;
        let check_finite = |column| check(&inputs, column, |_, x| x.is_infinite(), "the value is infinite");
        inputs.columns().par_iter().map(check_finite).collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        let Targets { values, weights } = Targets::new(&inputs, &target, weights.as_ref())?;
        if extent == Extent::Whole {
            let (mut summaries, columns) =
                (Summaries::default(), Vec::from_iter(inputs.columns().iter().chain([&target])));
            let found =
                summaries.find(&columns, rows, Some(0)).into_iter().chain(summaries.is_first_a_total().then_some(0));
            if let Some(row) = found.into_iter().find(|&row| !values[row].is_nan()) {
                let fault = "this row holds the sum or the mean of others; remove this row of totals";
                return Err(DataError::Value { line: inputs.lines.line(row), name: target.name, fault });
            }
        }
        groups.iter().try_for_each(|groups| inputs.check_length(groups))?;
        let numbered = if extent == Extent::Whole { number_groups } else { hash_groups };
        let all = Self(DatasetParts {
            inputs,
            target_name: target.name,
            target: values,
            weights,
            groups: groups.map(|groups| numbered(groups.values)),
            rows_without_target: 0,
            rows_without_weight: 0,
            skipped_columns: Vec::new(),
            lags: Lags::default(),
        });
        let rows_without_target = all.target.iter().filter(|y| y.is_nan()).count() as u64;
        let is_kept = |&row: &usize| !all.target[row].is_nan() && all.weights.as_ref().is_none_or(|w| w[row] > 0.0);
        match (0..rows).filter(is_kept).count() {
            0 if extent == Extent::Whole => Err(DataError::NoRows(all.0.target_name)),
            kept if kept == rows => Ok(all),
            kept => {
                let rows_without_weight = (rows - kept) as u64 - rows_without_target;
                let kept: Vec<usize> = (0..rows).filter(is_kept).collect();
                Ok(Self(DatasetParts { rows_without_target, rows_without_weight, ..all.select(&kept).0 }))
            }
        }
    }

    /// Skips the identifiers among the inputs that `screened` marks, and merges the spellings of a whole table's labels.
    fn screened(self, screened: &[bool], extent: Extent) -> Result<Self, DataError> {
        let mut parts = self.0;
        let mut inputs = Vec::new();
        for (Column { name, values }, &screened) in parts.inputs.take_columns().into_iter().zip(screened) {
            let values = match values {
                Values::Numeric(numbers) if screened && is_row_counter(&name, numbers.view()) => {
                    parts.skipped_columns.push(SkippedColumn::row_counter(name));
                    continue;
                }
                Values::Categorical(labels) => {
                    let spellings = Spellings::of(&labels, parts.inputs.has_missing_marks);
                    if screened && are_identifiers(&spellings) {
                        parts.skipped_columns.push(SkippedColumn::identifiers(name));
                        continue;
                    }
                    if labels.names.len() > MAX_LABELS {
                        return Err(DataError::TooManyLabels(name));
                    }
                    let merged = (extent == Extent::Whole).then(|| spellings.merged());
                    Values::Categorical(if let Some(merged) = merged { labels.recoded(merged) } else { labels })
                }
                values => values,
            };
            inputs.push(Column { name, values });
        }
        parts.inputs = parts.inputs.with_columns(inputs)?;
        parts.inputs.has_missing_marks &= extent == Extent::Part;
        Ok(Self(parts))
    }

    /// Puts together rows that have passed the checks before, such as a sample of other data sets.
    pub fn from_checked(parts: DatasetParts<'a>) -> Self {
        Self(parts)
    }

    /// Takes the data apart, to build a changed set.
    pub fn into_parts(self) -> DatasetParts<'a> {
        self.0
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

    /// The name of the column to predict.
    pub fn target_name(&self) -> &str {
        &self.target_name
    }

    /// The columns that were left out as identifiers.
    pub fn skipped_columns(&self) -> &[SkippedColumn] {
        &self.skipped_columns
    }

    /// The weight of each row, if they differ.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Dataset<'static> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        Dataset(DatasetParts {
            inputs: self.inputs.select(rows),
            target_name: self.target_name.clone(),
            target: pick(&self.target, rows),
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
            skipped_columns: self.skipped_columns.clone(),
            lags: self.lags.clone(),
            ..self.0
        })
    }
}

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
        let numbers = |column: &Column, role: Role| {
            table.check_length(column)?;
            check(table, column, |_, x| x.is_infinite(), "the value is infinite")?;
            let numbers = column.values.numbers().map(|numbers| numbers.to_vec());
            numbers.ok_or_else(|| DataError::NotNumeric { role: role.phrase(), name: column.name.clone() })
        };
        let values = numbers(target, Role::Target)?;
        let checked = |column| {
            let weights = numbers(column, Role::Weights)?;
            check(table, column, |_, weight| weight < 0.0, "a weight cannot be negative")?;
            let is_missing = |row: usize, weight: f64| weight.is_nan() && !values[row].is_nan();
            check(table, column, is_missing, "the weight is missing; a weight of 0 drops a row").map(|()| weights)
        };
        Ok(Self { weights: weights.map(checked).transpose()?, values })
    }
}

fn check(
    table: &Table,
    column: &Column,
    is_wrong: impl Fn(usize, f64) -> bool,
    fault: &'static str,
) -> Result<(), DataError> {
    let first_wrong = |numbers: ArrayView1<f64>| match numbers.as_slice() {
        Some(numbers) => numbers.iter().enumerate().position(|(row, &x)| is_wrong(row, x)),
        None => numbers.iter().enumerate().position(|(row, &x)| is_wrong(row, x)),
    };
    match column.values.numbers().and_then(first_wrong) {
        Some(row) => Err(DataError::Value { line: table.lines.line(row), name: column.name.clone(), fault }),
        None => Ok(()),
    }
}

/// Rows without a group form one of their own.
fn number_groups(values: Values) -> Vec<u32> {
    let mut numbers = HashMap::new();
    let mut number = |key: u64| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    match values {
        Values::Numeric(keys) | Values::Time(keys) => keys.iter().map(|key| number((key + 0.0).to_bits())).collect(),
        Values::Categorical(labels) => labels.tidied().codes.iter().map(|&code| number(code.into())).collect(),
    }
}

/// Letter case is ignored, because a part cannot tell where it matters, and joining two groups leaks nothing.
fn hash_groups(values: Values) -> Vec<u32> {
    fn hash(key: impl Hash) -> u32 {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        hasher.finish() as u32
    }
    match values {
        Values::Numeric(keys) | Values::Time(keys) => keys.iter().map(|key| hash((key + 0.0).to_bits())).collect(),
        Values::Categorical(labels) => {
            let labels = labels.tidied();
            let hashes: Vec<u32> = labels.names.iter().map(|name| hash(fold(name))).collect();
            labels.codes.iter().map(|&code| hashes.get(code as usize).copied().unwrap_or(0)).collect()
        }
    }
}
