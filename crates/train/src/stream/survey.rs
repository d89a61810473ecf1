//! What one look at every row collects: ranges, labels, a uniform sample and the most extreme targets.

use std::collections::HashMap;

use ndarray::{Array1, s};
use opticom_model::{Column, Input, InputKind, Labels, RowLines, Table, Values};
use opticom_table::{Kind, random_key};
use serde::{Deserialize, Serialize};

use super::budget::{Budget, chunk_rows};
use super::chunks::{Chunk, chunk_range};
use super::pool::{Pool, Row};
use super::schema::Schema;
use crate::describe::{describe, describe_label_weights};
use crate::{DataError, Dataset, DatasetParts, Error, MAX_LABELS, Options};

/// The rows that are kept at each end of the target's range, where a sample would miss a few wild values.
const EXTREMES: usize = 256;

/// A summary of some rows. Its size does not grow with their number.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Survey {
    pub(super) schema: Schema,
    pub(super) seed: u64,
    pub(super) rows: u64,
    rows_without_target: u64,
    rows_without_weight: u64,
    columns: Vec<Tally>,
    pub(super) sample: Pool,
    /// The lowest targets, and the highest.
    pub(super) extremes: [Pool; 2],
}

/// What is known of one input. A numeric one has a range, and a categorical one has labels.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Tally {
    present: u64,
    range: Option<[f64; 2]>,
    /// Each spelling's code.
    codes: HashMap<String, u32>,
    /// The rows of each code.
    counts: Vec<usize>,
}

impl Tally {
    fn widen(&mut self, [low, high]: [f64; 2]) {
        let [min, max] = self.range.unwrap_or([low, high]);
        self.range = (low <= high).then_some([min.min(low), max.max(high)]).or(self.range);
    }

    fn code(&mut self, name: &str) -> f64 {
        if !self.codes.contains_key(name) {
            self.codes.insert(name.to_owned(), self.counts.len() as u32);
            self.counts.push(0);
        }
        self.codes[name].into()
    }

    fn add(&mut self, cells: &[f64], kind: Kind) {
        let present = || cells.iter().copied().filter(|cell| !cell.is_nan());
        self.present += present().count() as u64;
        if kind == Kind::Labels {
            return present().for_each(|code| self.counts[code as usize] += 1);
        }
        let widened =
            |[low, high]: [f64; 2], &x: &f64| [if x < low { x } else { low }, if x > high { x } else { high }];
        self.widen(cells.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widened));
    }

    /// The spellings, by their codes.
    fn names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.counts.len()];
        self.codes.iter().for_each(|(name, &code)| names[code as usize].clone_from(name));
        names
    }

    /// The labels of all rows, with spellings merged as in a whole table.
    fn labels(&self) -> InputKind {
        // The commonest spelling wins, and to know which that is, counts need only keep their order.
        let repeated = |(code, count): (u32, &usize)| std::iter::repeat_n(code, (count + 1).ilog2() as usize);
        let all = 0..self.counts.len() as u32;
        let codes = all.clone().chain(all.zip(&self.counts).flat_map(repeated)).collect();
        let tidy = Labels { names: self.names(), codes }.tidied();
        let mut counts = vec![0; tidy.names.len()];
        for (&code, count) in tidy.codes.iter().zip(&self.counts).filter(|(code, _)| **code != Labels::MISSING) {
            counts[code as usize] += count;
        }
        describe_label_weights(&tidy.names, counts.into_iter().map(|count: usize| count as f64).collect())
    }
}

impl Survey {
    /// The survey of no rows. If the number of all rows is given, the survey of a part keeps only its share of the sample.
    pub fn new(schema: Schema, options: &Options, total_rows: Option<u64>) -> Self {
        let capacity = Budget::new(options, schema.inputs.len()).kept_rows();
        Self {
            seed: options.seed,
            rows: 0,
            rows_without_target: 0,
            rows_without_weight: 0,
            columns: vec![Tally::default(); schema.inputs.len()],
            sample: total_rows.map_or(Pool::new(capacity), |total| Pool::for_part_of(capacity, total)),
            extremes: [Pool::new(EXTREMES), Pool::new(EXTREMES)],
            schema,
        }
    }

    /// How the parts are read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Adds a [part](Schema::part). `first` is the number of rows in all earlier parts.
    pub fn add(&mut self, part: &Dataset, first: u64) -> Result<(), Error> {
        self.add_showing(part, first, |_| Ok(()))
    }

    /// The same, and shows the rows to `show`, with the survey's codes for their labels.
    pub(super) fn add_showing(
        &mut self,
        part: &Dataset,
        first: u64,
        mut show: impl FnMut(&Chunk) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (columns, inputs) = (part.inputs.columns(), self.columns.len());
        let codes = |(column, tally): (&Column, &mut Tally)| match &column.values {
            Values::Categorical(labels) => labels.names.iter().map(|name| tally.code(name)).collect(),
            _ => Vec::new(),
        };
        let codes: Vec<Vec<f64>> = columns.iter().zip(&mut self.columns).map(codes).collect();
        for index in 0..part.rows().div_ceil(chunk_rows(inputs)) {
            let rows = chunk_range(index, part.rows(), inputs);
            let mut cells = Vec::with_capacity(inputs * rows.len());
            for (column, codes) in columns.iter().zip(&codes) {
                match &column.values {
                    Values::Numeric(x) | Values::Time(x) => {
                        x.slice(s![rows.clone()]).iter().for_each(|&x| cells.push(x))
                    }
                    Values::Categorical(labels) => cells.extend(
                        labels.codes[rows.clone()].iter().map(|&code| *codes.get(code as usize).unwrap_or(&f64::NAN)),
                    ),
                }
            }
            let chunk = Chunk::of(part, first, rows.clone(), cells);
            self.add_chunk(&chunk, |row| part.inputs.lines.line(rows.start + row));
            show(&chunk)?;
        }
        self.rows_without_target += part.rows_without_target;
        self.rows_without_weight += part.rows_without_weight;
        self.check_labels()
    }

    fn add_chunk(&mut self, chunk: &Chunk, line: impl Fn(usize) -> u64) {
        let cells = chunk.cells.chunks(chunk.rows());
        for ((tally, cells), (_, kind)) in self.columns.iter_mut().zip(cells.clone()).zip(&self.schema.inputs) {
            tally.add(cells, *kind);
        }
        let row = |key, row: usize| Row {
            key,
            number: chunk.first + row as u64,
            line: line(row),
            group: chunk.group(row),
            target: chunk.target[row],
            weight: chunk.weight(row),
            cells: cells.clone().map(|column| column[row]).collect(),
        };
        self.sample.offer((chunk.first..).take(chunk.rows()).map(|number| random_key(self.seed, number)), row);
        // These bits are in the order of the numbers.
        let rank = |y: &f64| if y.is_sign_negative() { !y.to_bits() } else { y.to_bits() | 1 << 63 };
        self.extremes[0].offer(chunk.target.iter().map(rank), row);
        self.extremes[1].offer(chunk.target.iter().map(|y| !rank(y)), row);
        self.rows += chunk.rows() as u64;
    }

    /// Adds the survey of other rows, which began as a copy of this one.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        let merged = |(tally, other): (&mut Tally, &Tally)| {
            tally.present += other.present;
            other.range.into_iter().for_each(|range| tally.widen(range));
            let codes: Vec<f64> = other.names().iter().map(|name| tally.code(name)).collect();
            codes.iter().zip(&other.counts).for_each(|(&code, count)| tally.counts[code as usize] += count);
            (!codes.is_empty()).then_some(codes)
        };
        let codes: Vec<_> = self.columns.iter_mut().zip(&other.columns).map(merged).collect();
        let recoded = |row: Row| Row { cells: row.cells.iter().zip(&codes).map(recode).collect(), ..row };
        self.sample.extend(other.sample.into_rows().map(recoded));
        self.extremes
            .iter_mut()
            .zip(other.extremes)
            .for_each(|(own, other)| own.extend(other.into_rows().map(recoded)));
        self.rows += other.rows;
        self.rows_without_target += other.rows_without_target;
        self.rows_without_weight += other.rows_without_weight;
        self.check_labels()
    }

    fn check_labels(&self) -> Result<(), Error> {
        match self.columns.iter().position(|tally| tally.counts.len() > MAX_LABELS) {
            Some(input) => Err(DataError::TooManyLabels(self.schema.inputs[input].0.clone()).into()),
            None => Ok(()),
        }
    }

    /// The inputs, with the ranges and labels of all rows and the quantiles of the sample.
    pub(super) fn inputs(&self) -> Result<Vec<Input>, Error> {
        if self.rows == 0 {
            return Err(DataError::NoRows(self.schema.target.clone()).into());
        }
        let sample = self.sample.rows();
        let input = |(position, ((name, kind), tally)): (usize, (&(String, Kind), &Tally))| {
            let kind = if *kind == Kind::Labels {
                tally.labels()
            } else {
                // The ends of the range stand in for a column of which the sample has no value.
                let cells = sample.iter().map(|row| row.cells[position]).chain(tally.range.into_iter().flatten());
                let column = Table::new(vec![Column { name: name.clone(), values: numbers(cells, *kind) }])?;
                describe(&column, None).remove(0).kind
            };
            Ok(Input { name: name.clone(), kind, missing_share: 1.0 - tally.present as f64 / self.rows as f64 })
        };
        Ok(self.schema.inputs.iter().zip(&self.columns).enumerate().map(input).collect::<Result<_, DataError>>()?)
    }

    /// For each categorical input, the model's code for each of the survey's.
    pub(super) fn codes(&self, inputs: &[Input]) -> Vec<Option<Vec<f64>>> {
        self.columns.iter().zip(inputs).map(|(tally, input)| Some(input.categorical()?.codes(&tally.names()))).collect()
    }

    /// Some of the kept rows, in the given order.
    pub(super) fn dataset(&self, rows: &[&Row], inputs: &[Input]) -> Result<Dataset<'static>, DataError> {
        let (codes, mut lines) = (self.codes(inputs), RowLines::default());
        rows.iter().enumerate().for_each(|(position, row)| lines.set(position, row.line));
        let column = |(position, (name, kind)): (usize, &(String, Kind))| {
            let cells = rows.iter().map(|row| recode((&row.cells[position], &codes[position])));
            let values = match inputs[position].categorical() {
                Some(known) => {
                    let codes = cells.map(|code| if code >= 0.0 { code as u32 } else { Labels::MISSING }).collect();
                    Values::Categorical(Labels { names: known.labels.clone(), codes })
                }
                None => numbers(cells, *kind),
            };
            Column { name: name.clone(), values }
        };
        Ok(Dataset::from_checked(DatasetParts {
            inputs: Table::with_lines(self.schema.inputs.iter().enumerate().map(column).collect(), rows.len(), lines)?,
            target_name: self.schema.target.clone(),
            target: rows.iter().map(|row| row.target).collect(),
            weights: self.schema.weights.is_some().then(|| rows.iter().map(|row| row.weight).collect()),
            groups: self.schema.group.is_some().then(|| rows.iter().map(|row| row.group).collect()),
            rows_without_target: self.rows_without_target,
            rows_without_weight: self.rows_without_weight,
            skipped_columns: self.schema.skipped.clone(),
            lags: Default::default(),
        }))
    }
}

fn recode((&cell, codes): (&f64, &Option<Vec<f64>>)) -> f64 {
    codes.as_ref().filter(|_| !cell.is_nan()).map_or(cell, |codes| codes[cell as usize])
}

fn numbers(cells: impl Iterator<Item = f64>, kind: Kind) -> Values<'static> {
    let numbers = Array1::from_iter(cells).into();
    if kind == Kind::Times { Values::Time(numbers) } else { Values::Numeric(numbers) }
}
