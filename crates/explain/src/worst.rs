//! The rows that a model predicts worst.

use ndarray::Array2;
use opticom_model::{Model, Table};
use serde::{Deserialize, Serialize};

const LISTED: usize = 10;

/// A row with a large loss.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    /// Its position in the table.
    pub row: usize,
    /// Its line in its file, or else its position from 1.
    pub line: u64,
    /// Its target, or the index of its class.
    pub actual: f64,
    /// Its prediction, or the index of the likeliest class.
    pub predicted: f64,
    /// The probability that its class was given.
    pub probability: Option<f64>,
}

/// Among the rows that count, by the model's own loss on its first target, the largest first.
pub(crate) fn worst(model: &Model, table: &Table, outputs: &Array2<f64>, truth: &[f64], weights: &[f64]) -> Vec<Miss> {
    let is_known =
        |y: f64| y.is_finite() && model.classes().is_none_or(|own| (0.0..own.labels.len() as f64).contains(&y));
    let counts = |&row: &usize| {
        weights[row] > 0.0 && is_known(truth[row]) && !model.report.missing_targets.contains(&truth[row])
    };
    let own = |row: usize| outputs.row(row).to_vec();
    let mut losses =
        Vec::from_iter((0..truth.len()).filter(counts).map(|row| (row, model.loss(&own(row), truth[row]))));
    losses.retain(|own| own.1 > 0.0);
    losses.sort_by(|a, b| b.1.total_cmp(&a.1));
    let miss = |(row, _): (usize, f64)| Miss {
        row,
        line: table.lines.line(row),
        actual: truth[row],
        predicted: model.response.prediction(&own(row)),
        probability: model.classes().map(|_| outputs[(row, truth[row] as usize)]),
    };
    losses.into_iter().take(LISTED).map(miss).collect()
}
