//! What all rows say of one input: the range of its numbers, or how often each label occurs.

use std::collections::HashMap;

use opticom_model::{InputKind, NumericInput};
use opticom_table::{Classes, DataError, Kind, Labels, Spellings, Task, are_identifiers};
use serde::{Deserialize, Serialize};

use crate::describe::describe_label_weights;

/// Where nine in ten of this many labels occur once, there are more than an input may have. Until then only the counts
/// of all rows can tell an identifier from an input with many labels.
pub(super) const DECISIVE_LABELS: usize = 1 << 18;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// The rows that have a value.
    pub present: u64,
    pub range: Option<[f64; 2]>,
    /// Each spelling's code.
    codes: HashMap<String, u32>,
    /// The rows of each code, and their weight.
    counts: Vec<(usize, f64)>,
    /// Whether it has proved to be an identifier. Its labels are then forgotten.
    pub is_retired: bool,
}

impl Tally {
    pub fn spellings(&self) -> usize {
        self.counts.len()
    }

    /// A spelling's code, which is new if need be. NaN once it is retired.
    pub fn code(&mut self, name: &str) -> f64 {
        if self.is_retired {
            return f64::NAN;
        }
        if !self.codes.contains_key(name) {
            self.codes.insert(name.to_owned(), self.counts.len() as u32);
            self.counts.push((0, 0.0));
        }
        self.codes[name].into()
    }

    /// `weight` gives that of a position among `cells`.
    pub fn add(&mut self, cells: &[f64], kind: Kind, weight: impl Fn(usize) -> f64) {
        let present = || cells.iter().copied().enumerate().filter(|(_, cell)| !cell.is_nan());
        self.present += present().count() as u64;
        if kind == Kind::Labels {
            return present().for_each(|(row, code)| self.count(code, (1, weight(row))));
        }
        let widened =
            |[low, high]: [f64; 2], &x: &f64| [if x < low { x } else { low }, if x > high { x } else { high }];
        self.widen(cells.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widened));
    }

    /// Adds the tally of other rows. Returns this one's code for each of the other's.
    pub fn merge(&mut self, other: &Self) -> Vec<f64> {
        if other.is_retired {
            self.retire();
        }
        self.present += other.present;
        other.range.into_iter().for_each(|range| self.widen(range));
        let codes: Vec<f64> = other.names().iter().map(|name| self.code(name)).collect();
        codes
            .iter()
            .zip(&other.counts)
            .filter(|(code, _)| !code.is_nan())
            .for_each(|(&code, &own)| self.count(code, own));
        codes
    }

    fn count(&mut self, code: f64, (rows, weight): (usize, f64)) {
        let count = &mut self.counts[code as usize];
        *count = (count.0 + rows, count.1 + weight);
    }

    fn widen(&mut self, [low, high]: [f64; 2]) {
        let [min, max] = self.range.unwrap_or([low, high]);
        self.range = (low <= high).then_some([min.min(low), max.max(high)]).or(self.range);
    }

    pub fn retire(&mut self) {
        *self = Self { is_retired: true, ..Self::default() };
    }

    /// The spellings, by their codes.
    fn names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.counts.len()];
        self.codes.iter().for_each(|(name, &code)| names[code as usize].clone_from(name));
        names
    }

    /// Asks a question of the spellings in so many rows.
    fn ask<T>(&self, rows: u64, has_missing_marks: bool, question: impl Fn(&Spellings) -> T) -> T {
        let (counts, blank_rows) = (self.counts.iter().map(|count| count.0).collect(), (rows - self.present) as usize);
        question(&Spellings { names: &self.names(), counts, blank_rows, has_missing_marks })
    }

    pub fn has_identifiers(&self, rows: u64, has_missing_marks: bool) -> bool {
        self.is_retired || self.ask(rows, has_missing_marks, are_identifiers)
    }

    /// The labels with their spellings merged as in a whole table, the rows that have one, and each code's label.
    pub fn labels(&self, rows: u64, has_missing_marks: bool) -> (InputKind, u64, Vec<f64>) {
        let merged = self.ask(rows, has_missing_marks, |spellings| spellings.merged());
        let (mut weights, mut present) = (vec![0.0; merged.names.len()], 0);
        for (&label, count) in merged.codes.iter().zip(&self.counts).filter(|(label, _)| **label != Labels::MISSING) {
            (weights[label as usize], present) = (weights[label as usize] + count.1, present + count.0 as u64);
        }
        let kind = describe_label_weights(&merged.names, weights);
        let InputKind::Categorical(known) = &kind else { unreachable!("labels describe a categorical input") };
        let code = |spelling: usize| merged.get(spelling).map_or(f64::NAN, |label| known.code(label));
        let codes = (0..self.counts.len()).map(code).collect();
        (kind, present, codes)
    }

    /// The classes of a target with these labels in so many rows, and each code's position among them.
    pub fn classes(&self, name: &str, rows: u64, marks: bool, task: Task) -> Result<(Classes, Vec<f64>), DataError> {
        self.ask(rows, marks, |spellings| Classes::new(name, spellings, task.label_type()))
    }

    /// The range, with its middle in place of quantiles.
    pub fn numbers(&self, time: bool) -> InputKind {
        let [min, max] = self.range.unwrap_or_default();
        InputKind::Numeric(NumericInput { time, min, max, quantiles: vec![min.midpoint(max)] })
    }
}
