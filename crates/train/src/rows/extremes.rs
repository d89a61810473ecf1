//! The lowest and the highest distinct targets of all rows. A sample would miss a rare code or bound among them.

use serde::{Deserialize, Serialize};

/// The distinct values that are kept at each end.
const VALUES: usize = 16;
/// The lines that are kept of each.
const LINES: usize = 256;

/// One value of the target.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Extreme {
    pub value: f64,
    pub rows: u64,
    /// The first lines that have it.
    pub lines: Vec<u64>,
}

/// The low end and the high end, each with its outermost value first. Those of two sets of rows merge.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Extremes(pub [Vec<Extreme>; 2]);

impl Extremes {
    /// `line` gives the line of a position among `targets`.
    pub fn add(&mut self, targets: &[f64], line: impl Fn(usize) -> u64) {
        for (end, sign) in self.0.iter_mut().zip([1.0, -1.0]) {
            for (row, &value) in targets.iter().enumerate() {
                if end.len() < VALUES || sign * value <= sign * end[VALUES - 1].value {
                    insert(end, sign, value, 1, &[line(row)]);
                }
            }
        }
    }

    /// Adds those of later rows.
    pub fn merge(&mut self, other: &Self) {
        for ((end, other), sign) in self.0.iter_mut().zip(&other.0).zip([1.0, -1.0]) {
            other.iter().for_each(|extreme| insert(end, sign, extreme.value, extreme.rows, &extreme.lines));
        }
    }
}

fn insert(end: &mut Vec<Extreme>, sign: f64, value: f64, rows: u64, lines: &[u64]) {
    let position = end.partition_point(|other| sign * other.value < sign * value);
    if end.get(position).is_none_or(|other| other.value != value) {
        end.insert(position, Extreme { value, rows: 0, lines: Vec::new() });
    }
    let extreme = &mut end[position];
    extreme.rows += rows;
    extreme.lines.extend(lines.iter().take(LINES - extreme.lines.len()));
    end.truncate(VALUES);
}
