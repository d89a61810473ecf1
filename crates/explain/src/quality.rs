//! How close a model comes to the targets of a table.

use opticom_model::{InputError, Model, Table};
use rand::seq::index;
use serde::{Deserialize, Serialize};

use crate::measure::{Purpose, stream};
use crate::population::Population;

/// The rows that are kept for plots.
const SHOWN: usize = 1500;

/// The errors on the rows that were given, each counted by its weight.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// The rows that have a target, and a weight above zero.
    pub rows: usize,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the target's variance that the model explains, if it has any.
    pub r2: Option<f64>,
    /// The targets of at most 1,500 drawn rows.
    pub actual: Vec<f64>,
    /// Their predictions.
    pub predicted: Vec<f64>,
}

impl Quality {
    /// `None` if the table has no targets.
    pub(crate) fn new(model: &Model, table: &Table, real: &Population, seed: u64) -> Result<Option<Self>, InputError> {
        let Some(targets) = table.column(&model.target).ok().and_then(|column| column.values.numbers()) else {
            return Ok(None);
        };
        let predictions = model.predict(table)?.values;
        let counted = (0..table.rows()).filter(|&row| {
            targets[row].is_finite() && !model.report.missing_targets.contains(&targets[row]) && real.weight(row) > 0.0
        });
        let (pairs, weights): (Vec<_>, Vec<_>) =
            counted.map(|row| ((targets[row], predictions[row]), real.weight(row))).unzip();
        if pairs.is_empty() {
            return Ok(None);
        }
        let total: f64 = weights.iter().sum();
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().zip(&weights).map(|(&(y, p), weight)| weight * of(y, p)).sum::<f64>() / total
        };
        let (centre, mse) = (mean(&|y, _| y), mean(&|y, p| (y - p).powi(2)));
        let variance = mean(&|y, _| (y - centre).powi(2));
        let shown = index::sample(&mut stream(seed, Purpose::Rows, 0), pairs.len(), SHOWN.min(pairs.len()));
        let (actual, predicted) = shown.into_iter().map(|row| pairs[row]).unzip();
        let r2 = (variance > 0.0).then(|| 1.0 - mse / variance);
        Ok(Some(Self { rows: pairs.len(), rmse: mse.sqrt(), mae: mean(&|y, p| (y - p).abs()), r2, actual, predicted }))
    }
}
