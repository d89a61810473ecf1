//! Rows to learn from: inputs, a target, and optional weights and groups, all checked.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use crate::identifiers::{are_identifiers, is_row_counter};
use crate::lagged::Lagged;
use crate::names::fold;
use crate::targets::{check, values_of};
use crate::{
    Classes, Column, DataError, LagError, LagRange, Lags, MAX_LABELS, Role, Roles, SkippedColumn, Spellings, Summaries,
    Table, Targets, Task, Values, find_names,
};

/// Checked training data. Every row has a finite target, or one of several, and a positive weight, and no input is infinite.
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
    /// The values to predict: numbers, rates if there is an exposure, or positions among the classes.
    pub target: Vec<f64>,
    /// The labels of the target, if it has any.
    pub classes: Option<Classes>,
    /// The other columns to predict. If there are any, every target may have gaps; see [`Dataset::for_target`].
    pub further_targets: Vec<Series>,
    /// What the targets have been divided by, and the weights multiplied by.
    pub exposure: Option<Series>,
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

/// A column of numbers that is no input.
#[derive(Debug, Clone)]
pub struct Series {
    /// Its name.
    pub name: String,
    /// One number a row.
    pub values: Vec<f64>,
}

/// The columns of a data set that are no inputs.
#[derive(Default)]
struct Outcomes<'a> {
    /// Each with its rank.
    targets: Vec<(usize, Column<'a>)>,
    task: Task,
    weights: Option<Column<'a>>,
    exposure: Option<Column<'a>>,
    groups: Option<Column<'a>>,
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
        if table.should_stay_sparse() {
            return Err(LagError::Sparse.into());
        }
        let Lagged { table, roles, lags, skipped } = Lagged::new(&table.into_dense(), roles, ranges)?;
        Ok(Self::with_roles(table, &roles, Extent::Whole)?.having_lags(lags, &skipped))
    }

    /// Records which inputs are lags, and which columns were `skipped` when those were built.
    #[must_use]
    pub fn having_lags(self, mut lags: Lags, skipped: &[SkippedColumn]) -> Self {
        lags.terms.retain(|lag| self.skipped_columns.iter().all(|column| column.name != lag.name()));
        Self(DatasetParts { lags, skipped_columns: [skipped, &self.skipped_columns].concat(), ..self.0 })
    }

    /// [`Self::from_table`] with one role for each column.
    pub fn with_roles(mut table: Table<'a>, roles: &[Role], extent: Extent) -> Result<Self, DataError> {
        let (mut inputs, mut screened, mut outcomes) = (Vec::new(), Vec::new(), Outcomes::default());
        for (mut column, &role) in table.take_columns().into_iter().zip(roles) {
            if !matches!(role, Role::Input | Role::Numeric | Role::Ignored) {
                column.values = column.values.into_dense();
            }
            match (role, &column.values) {
                (Role::Ignored, _) => {}
                (Role::Target(task), _) => {
                    outcomes.task = task;
                    outcomes.targets.push((0, column));
                }
                (Role::FurtherTarget(rank), _) => outcomes.targets.push((1 + rank, column)),
                (Role::Weights, _) => outcomes.weights = Some(column),
                (Role::Exposure, _) => outcomes.exposure = Some(column),
                (Role::Group, _) => outcomes.groups = Some(column),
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
        outcomes.targets.sort_by_key(|target| target.0);
        Self::checked(inputs, outcomes, extent)?.screened(&screened, extent)
    }

    /// Checks the rows, and drops those without a target or with a weight of zero. Every column stays an input.
    pub fn new(
        inputs: Table<'a>,
        target: Column,
        weights: Option<Column>,
        groups: Option<Column>,
    ) -> Result<Self, DataError> {
        let screened = vec![false; inputs.columns().len()];
        let outcomes = Outcomes { targets: vec![(0, target)], weights, groups, ..Outcomes::default() };
        Self::checked(inputs, outcomes, Extent::Whole)?.screened(&screened, Extent::Whole)
    }

    fn checked(inputs: Table<'a>, outcomes: Outcomes, extent: Extent) -> Result<Self, DataError> {
        let (Outcomes { targets, task, weights, exposure, groups }, rows) = (outcomes, inputs.rows());
        let inputs = if inputs.should_stay_sparse() { inputs } else { inputs.into_dense() };
        let columns = Vec::from_iter(inputs.columns().iter().chain(targets.iter().map(|target| &target.1)));
        let names = Vec::from_iter(columns.iter().map(|column| column.name.as_str()));
        find_names(&names, names.iter().copied())?;
        let check_finite = |column| check(&inputs, column, |_, x| x.is_infinite(), "the value is infinite");
        inputs.columns().par_iter().map(check_finite).collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;

        let (mut series, mut classes, mut row_weights, mut exposures) = (Vec::new(), None, None, None);
        for (_, column) in &targets {
            let values;
            (classes, values) = values_of(&inputs, column, task, extent == Extent::Whole)?;
            if classes.is_some() && (targets.len() > 1 || exposure.is_some()) {
                return Err(DataError::ClassesAlone(column.name.clone()));
            }
            let mut own = Targets::with_values(&inputs, values, weights.as_ref())?;
            exposures = exposure.as_ref().map(|column| own.per_exposure(&inputs, column)).transpose()?;
            series.push(Series { name: column.name.clone(), values: own.values });
            row_weights = own.weights;
        }
        let mut series = series.into_iter();
        let Series { name, values } = series.next().ok_or(DataError::NoTarget)?;
        if extent == Extent::Whole {
            let mut summaries = Summaries::default();
            let found =
                summaries.find(&columns, rows, Some(0)).into_iter().chain(summaries.is_first_a_total().then_some(0));
            if let Some(row) = found.into_iter().find(|&row| !values[row].is_nan()) {
                let fault = "this row holds the sum or the mean of others; remove this row of totals";
                return Err(DataError::Value { line: inputs.lines.line(row), name, fault });
            }
        }
        groups.iter().try_for_each(|groups| inputs.check_length(groups))?;
        let numbered = if extent == Extent::Whole { number_groups } else { hash_groups };
        let kept = Self(DatasetParts {
            inputs,
            target_name: name,
            target: values,
            classes,
            further_targets: series.collect(),
            exposure: exposure.zip(exposures).map(|(column, values)| Series { name: column.name, values }),
            weights: row_weights,
            groups: groups.map(|groups| numbered(groups.values)),
            rows_without_target: 0,
            rows_without_weight: 0,
            skipped_columns: Vec::new(),
            lags: Lags::default(),
        })
        .without_empty_rows();
        if kept.rows() == 0 && extent == Extent::Whole { Err(DataError::NoRows(kept.0.target_name)) } else { Ok(kept) }
    }

    /// Drops and counts the rows without any target, and those with a weight of zero.
    fn without_empty_rows(self) -> Self {
        let has_target =
            |row: usize| !self.target[row].is_nan() || self.further_targets.iter().any(|own| !own.values[row].is_nan());
        let is_kept = |&row: &usize| has_target(row) && self.weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
        if (0..self.rows()).all(|row| is_kept(&row)) {
            return self;
        }
        let kept = Vec::from_iter((0..self.rows()).filter(is_kept));
        let without_target = (0..self.rows()).filter(|&row| !has_target(row)).count();
        Self(DatasetParts {
            rows_without_target: self.rows_without_target + without_target as u64,
            rows_without_weight: self.rows_without_weight + (self.rows() - kept.len() - without_target) as u64,
            ..self.select(&kept).0
        })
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

    /// The number of columns to predict.
    pub fn target_count(&self) -> usize {
        1 + self.further_targets.len()
    }

    /// The rows that have one of the targets, with only that one. The first has the position 0.
    pub fn for_target(&self, position: usize) -> Dataset<'_> {
        let mut parts = DatasetParts { further_targets: Vec::new(), ..self.borrowed() };
        if let Some(Series { name, values }) = position.checked_sub(1).map(|rank| &self.further_targets[rank]) {
            (parts.target_name, parts.target) = (name.clone(), values.clone());
        }
        Dataset(parts).without_empty_rows()
    }

    /// The same rows as they were observed: with targets in place of rates, and the weights that they were given.
    pub fn observed(&self) -> Dataset<'_> {
        let mut parts = self.borrowed();
        let exposures = parts.exposure.take().map(|own| own.values).unwrap_or_default();
        for rates in parts.further_targets.iter_mut().map(|own| &mut own.values).chain([&mut parts.target]) {
            for (rate, exposure) in rates.iter_mut().zip(&exposures) {
                // A count comes back whole, whatever the division rounded.
                let (total, whole) = (*rate * exposure, (*rate * exposure).round());
                *rate = if whole / exposure == *rate { whole } else { total };
            }
        }
        parts.weights.iter_mut().flatten().zip(&exposures).for_each(|(weight, exposure)| *weight /= exposure);
        Dataset(parts)
    }

    /// A copy that borrows the numeric inputs.
    pub fn borrowed(&self) -> DatasetParts<'_> {
        DatasetParts {
            inputs: self.inputs.borrowed(),
            target_name: self.target_name.clone(),
            target: self.target.clone(),
            classes: self.classes.clone(),
            further_targets: self.further_targets.clone(),
            exposure: self.exposure.clone(),
            weights: self.weights.clone(),
            groups: self.groups.clone(),
            skipped_columns: self.skipped_columns.clone(),
            lags: self.lags.clone(),
            ..self.0
        }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Dataset<'static> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let series = |own: &Series| Series { name: own.name.clone(), values: pick(&own.values, rows) };
        Dataset(DatasetParts {
            inputs: self.inputs.select(rows),
            target_name: self.target_name.clone(),
            target: pick(&self.target, rows),
            classes: self.classes.clone(),
            further_targets: self.further_targets.iter().map(series).collect(),
            exposure: self.exposure.as_ref().map(series),
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
            skipped_columns: self.skipped_columns.clone(),
            lags: self.lags.clone(),
            ..self.0
        })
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
        Values::Sparse(_) => number_groups(values.into_dense()),
    }
}

/// The number that every [part](Extent::Part) gives to each row's group.
///
/// Letter case is ignored, because a part cannot tell where it matters, and joining two groups leaks nothing.
pub fn hash_groups(values: Values) -> Vec<u32> {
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
        Values::Sparse(_) => hash_groups(values.into_dense()),
    }
}
