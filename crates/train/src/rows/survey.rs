//! What one look at every row collects: ranges, labels, a uniform sample and the most extreme targets.

use std::borrow::Cow;

use ndarray::{Array1, s};
use opticom_adapt::folds::key;
use opticom_model::Input;
use opticom_table::{
    Column, Kind, Labels, MAX_CLASSES, RowLines, Series, SkippedColumn, Table, Task, Values, counts_rows,
};
use serde::{Deserialize, Serialize};

use super::budget::{Budget, chunk_rows};
use super::chunks::{Chunk, Recoding, Recodings, chunk_range};
use super::extremes::Extremes;
use super::pool::{Pool, Row};
use super::sample::{Population, Sample};
use super::schema::Schema;
use super::tally::{DECISIVE_LABELS, Tally};
use crate::{DataError, Dataset, DatasetParts, Error, MAX_LABELS, Options};

/// A summary of some rows. Its size does not grow with their number.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Survey {
    schema: Schema,
    seed: u64,
    rows: u64,
    rows_without_target: u64,
    rows_without_weight: u64,
    /// See [`Table::has_missing_marks`].
    has_missing_marks: bool,
    columns: Vec<Tally>,
    /// The target's labels, if it has any.
    classes: Tally,
    budget: Budget,
    pool: Pool,
    extremes: Extremes,
}

impl Survey {
    /// The survey of no rows. If the number of all rows is given, the survey of a part keeps only its share of the sample.
    pub fn new(schema: Schema, options: &Options, total_rows: Option<u64>) -> Self {
        let budget = Budget::new(options, schema.inputs.len());
        let capacity = budget.sample_rows();
        Self {
            seed: options.seed,
            rows: 0,
            rows_without_target: 0,
            rows_without_weight: 0,
            has_missing_marks: false,
            columns: vec![Tally::default(); schema.inputs.len()],
            classes: Tally::default(),
            budget,
            pool: total_rows.map_or(Pool::new(capacity), |total| Pool::for_part_of(capacity, total)),
            extremes: Extremes::default(),
            schema,
        }
    }

    /// How the parts are read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The groups of the sample's rows, as every part numbers them.
    pub(crate) fn sampled_groups(&self) -> Vec<u32> {
        self.pool.rows(self.budget.sample_rows()).iter().map(|row| row.group).collect()
    }

    /// Adds a [part](Schema::part). `first` is the number of rows in all earlier parts.
    pub fn add(&mut self, part: &Dataset, first: u64) -> Result<(), Error> {
        self.add_showing(part, first, |_| Ok(()))
    }

    /// The same, and shows the rows to `show`, with the survey's codes for their labels.
    pub(crate) fn add_showing(
        &mut self,
        part: &Dataset,
        first: u64,
        mut show: impl FnMut(&Chunk) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (columns, inputs, before) = (part.inputs.columns(), self.columns.len(), self.spellings());
        let codes = |(column, tally): (&Column, &mut Tally)| match &column.values {
            Values::Categorical(labels) => labels.names.iter().map(|name| tally.code(name)).collect(),
            _ => Vec::new(),
        };
        let codes: Vec<Vec<f64>> = columns.iter().zip(&mut self.columns).map(codes).collect();
        let labels = part.classes.iter().flat_map(|own| &own.labels);
        let classes = Vec::from_iter(labels.map(|label| self.classes.code(label)));
        for index in 0..part.rows().div_ceil(chunk_rows(inputs)) {
            let rows = chunk_range(index, part.rows(), inputs);
            let mut cells = Vec::with_capacity(inputs * rows.len());
            for (column, codes) in columns.iter().zip(&codes) {
                match &column.values {
                    Values::Numeric(x) | Values::Time(x) => {
                        x.slice(s![rows.clone()]).iter().for_each(|&x| cells.push(x))
                    }
                    Values::Sparse(x) => x.append_to(rows.clone(), &mut cells),
                    Values::Categorical(labels) => cells.extend(
                        labels.codes[rows.clone()].iter().map(|&code| *codes.get(code as usize).unwrap_or(&f64::NAN)),
                    ),
                }
            }
            let chunk = Chunk::of(part, first, rows.clone(), cells).with_classes(&classes);
            let exposures = part.exposure.as_ref().map_or(&[][..], |own| &own.values[rows.clone()]);
            self.add_chunk(&chunk, exposures, |row| part.inputs.lines.line(rows.start + row));
            show(&chunk)?;
        }
        self.has_missing_marks |= part.inputs.has_missing_marks;
        self.rows_without_target += part.rows_without_target;
        self.rows_without_weight += part.rows_without_weight;
        self.check_labels(&before)
    }

    fn add_chunk(&mut self, chunk: &Chunk, exposures: &[f64], line: impl Fn(usize) -> u64) {
        let cells = chunk.cells.chunks(chunk.rows());
        for ((tally, cells), input) in self.columns.iter_mut().zip(cells.clone()).zip(&self.schema.inputs) {
            tally.add(cells, input.kind, |row| chunk.weight(row));
        }
        if self.schema.task != Task::Regression {
            self.classes.add(&chunk.target, Kind::Labels, |row| chunk.weight(row));
        }
        let row = |key, row: usize| Row {
            key,
            number: chunk.first + row as u64,
            line: line(row),
            group: chunk.group(row),
            target: chunk.target[row],
            weight: chunk.weight(row),
            exposure: exposures.get(row).copied().unwrap_or(1.0),
            cells: cells.clone().map(|column| column[row]).collect(),
        };
        self.pool.offer((chunk.first..).take(chunk.rows()).map(|number| key(self.seed, number)), row);
        self.extremes.add(&chunk.target, line);
        self.rows += chunk.rows() as u64;
    }

    /// Adds the survey of later rows, which began as a copy of this one.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        let before = self.spellings();
        let codes: Vec<_> = self.columns.iter_mut().zip(&other.columns).map(|(own, other)| own.merge(other)).collect();
        let recode = |(&cell, codes): (&f64, &Vec<f64>)| Recoding::apply(codes, cell);
        let classes = self.classes.merge(&other.classes);
        let recoded = |row: Row| Row {
            cells: row.cells.iter().zip(&codes).map(recode).collect(),
            target: Recoding::apply(&classes, row.target),
            ..row
        };
        self.pool.extend(other.pool.into_rows().map(recoded));
        self.extremes.merge(&other.extremes);
        self.rows += other.rows;
        self.has_missing_marks |= other.has_missing_marks;
        self.rows_without_target += other.rows_without_target;
        self.rows_without_weight += other.rows_without_weight;
        self.check_labels(&before)
    }

    fn spellings(&self) -> Vec<usize> {
        self.columns.iter().map(Tally::spellings).collect()
    }

    /// Retires identifiers before their labels fill the memory. `before` has the spellings at the last check.
    fn check_labels(&mut self, before: &[usize]) -> Result<(), Error> {
        // A class may be spelled in a few ways.
        if self.classes.spellings() > 8 * MAX_CLASSES {
            return Err(DataError::TooManyClasses(self.schema.target.clone()).into());
        }
        for ((tally, input), before) in self.columns.iter_mut().zip(&self.schema.inputs).zip(before) {
            let is_due = tally.spellings() / DECISIVE_LABELS > before / DECISIVE_LABELS;
            if is_due && input.may_be_skipped && tally.has_identifiers(self.rows, self.has_missing_marks) {
                tally.retire();
            }
            if tally.spellings() > MAX_LABELS {
                return Err(DataError::TooManyLabels(input.name.clone()).into());
            }
        }
        Ok(())
    }

    /// The sample without the identifiers, and how the surveyed cells become those of its inputs.
    pub(crate) fn sample(&self) -> Result<(Sample<'static>, Recodings), Error> {
        if self.rows == 0 {
            return Err(DataError::NoRows(self.schema.target.clone()).into());
        }
        let (Schema { target, task, .. }, marks) = (&self.schema, self.has_missing_marks);
        let classes = (*task != Task::Regression).then(|| self.classes.classes(target, self.rows, marks, *task));
        let (classes, positions) = classes.transpose()?.unzip();
        let (count, positions) = (classes.as_ref().map_or(0, |own| own.labels.len()), positions.unwrap_or_default());
        let mut rows = self.pool.rows(self.budget.with_classes(count).sample_rows());
        let (is_whole, sampled) = (self.rows == rows.len() as u64, rows.len());
        // Only now is it known which labels of the target mean "missing".
        rows.retain(|row| !Recoding::apply(&positions, row.target).is_nan());
        let (mut columns, mut inputs, mut recodings) = (Vec::new(), Vec::new(), Vec::new());
        let mut skipped = self.schema.skipped.clone();
        for (position, (input, tally)) in self.schema.inputs.iter().zip(&self.columns).enumerate() {
            let (name, cells) = (input.name.clone(), rows.iter().map(|row| row.cells[position]));
            let is_counter = |range| counts_rows(&name, cells.clone(), range, tally.present);
            let (kind, present, codes) = match input.kind {
                Kind::Labels if input.may_be_skipped && tally.has_identifiers(self.rows, marks) => {
                    skipped.push(SkippedColumn::identifiers(name));
                    continue;
                }
                Kind::Numbers if input.may_be_skipped && tally.range.is_some_and(is_counter) => {
                    skipped.push(SkippedColumn::row_counter(name));
                    continue;
                }
                Kind::Labels => tally.labels(self.rows, marks),
                kind => (tally.numbers(kind == Kind::Times), tally.present, Vec::new()),
            };
            let all = Input { name: name.clone(), kind, missing_share: 1.0 - present as f64 / self.rows as f64 };
            let values = match all.categorical() {
                Some(known) => {
                    let label = |code: f64| if code >= 0.0 { code as u32 } else { Labels::MISSING };
                    let codes = cells.map(|cell| label(Recoding::apply(&codes, cell))).collect();
                    Values::Categorical(Labels { names: known.labels.clone(), codes })
                }
                None if input.kind == Kind::Times => Values::Time(Array1::from_iter(cells).into()),
                None => Values::Numeric(Array1::from_iter(cells).into()),
            };
            columns.push(Column { name, values });
            inputs.push(all);
            recodings.push(Recoding { position, codes });
        }
        let mut lines = RowLines::default();
        rows.iter().enumerate().for_each(|(position, row)| lines.set(position, row.line));
        let mut table = Table::with_lines(columns, rows.len(), lines).map_err(DataError::from)?;
        table.units.clone_from(&self.schema.precedents.units);
        let data = Dataset::from_checked(DatasetParts {
            inputs: table,
            target_name: self.schema.target.clone(),
            target: rows.iter().map(|row| Recoding::apply(&positions, row.target)).collect(),
            classes,
            further_targets: Vec::new(),
            exposure: (self.schema.exposure.clone())
                .map(|name| Series { name, values: rows.iter().map(|row| row.exposure).collect() }),
            weights: self.schema.is_weighted().then(|| rows.iter().map(|row| row.weight).collect()),
            groups: self.schema.group.is_some().then(|| by_first_row(rows.iter().map(|row| row.group))),
            rows_without_target: self.rows_without_target + if is_whole { (sampled - rows.len()) as u64 } else { 0 },
            rows_without_weight: self.rows_without_weight,
            skipped_columns: skipped,
            lags: Default::default(),
        });
        let (numbers, groups) = rows.iter().map(|row| (row.number, row.group)).unzip();
        let recodings = Recodings { inputs: recodings, classes: positions };
        let population = (!is_whole).then_some(Population { rows: self.rows, numbers, groups, inputs });
        Ok((Sample { data: Cow::Owned(data), extremes: self.extremes.clone(), population }, recodings))
    }
}

/// Numbers the groups in the order in which they first appear, as a whole table does.
fn by_first_row(groups: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut numbers = std::collections::HashMap::new();
    let number = |group| {
        let next = numbers.len() as u32;
        *numbers.entry(group).or_insert(next)
    };
    groups.map(number).collect()
}
