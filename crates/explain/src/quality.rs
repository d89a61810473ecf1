//! How close a model comes to the targets of a table.

use ndarray::{Array2, Axis};
use opticom_model::{Model, Response, Score};
use rand::seq::index;
use serde::{Deserialize, Serialize};

use crate::measure::{Purpose, stream};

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
    /// The mean of the model's own loss, unless that is the squared error.
    pub loss: Option<f64>,
    /// The mean prediction and the mean target in each tenth of the rows, from the lowest predictions to the highest.
    pub deciles: Vec<[f64; 2]>,
    /// For each quantile, the share of the targets below it.
    pub shares_below: Vec<f64>,
    /// The targets of at most 1,500 drawn rows.
    pub actual: Vec<f64>,
    /// Their predictions.
    pub predicted: Vec<f64>,
}

impl Quality {
    /// Compares the `outputs` of a model of one target with it. `None` without any row.
    pub(crate) fn new(model: &Model, outputs: &Array2<f64>, truth: &[f64], weights: &[f64], seed: u64) -> Option<Self> {
        let counts = |&row: &usize| truth[row].is_finite() && !model.report.missing_targets.contains(&truth[row]);
        let mut rows = Vec::from_iter((0..truth.len()).filter(|&row| weights[row] > 0.0).filter(counts));
        let own = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let score = Score::of(model, &outputs.select(Axis(0), &rows), vec![own(truth)], Some(&own(weights)));
        let (predictions, total) = (outputs.column(model.response.lead()), own(weights).iter().sum::<f64>());
        let shown = index::sample(&mut stream(seed, Purpose::Rows, 0), rows.len(), SHOWN.min(rows.len()));
        let (actual, predicted) = shown.into_iter().map(|at| (truth[rows[at]], predictions[rows[at]])).unzip();
        let below = |level: usize| {
            rows.iter().filter(|&&row| truth[row] < outputs[(row, level)]).map(|&row| weights[row]).sum::<f64>()
        };
        let levels = if let Response::Quantiles(levels) = &model.response { levels.len() } else { 0 };
        let shares_below = (0..levels).map(|level| below(level) / total).collect();
        rows.sort_by(|&a, &b| predictions[a].total_cmp(&predictions[b]));
        let ranked = rows.iter().scan(0.0, |passed, &row| {
            *passed += weights[row] / total;
            Some((*passed - weights[row] / total / 2.0, (predictions[row], truth[row], weights[row])))
        });
        (!rows.is_empty()).then(|| Self {
            rows: rows.len(),
            rmse: score.rmse(),
            mae: score.mae(),
            r2: Some(score.r2()).filter(|r2| r2.is_finite()),
            loss: score.loss().filter(|loss| loss.is_finite()),
            deciles: tenths(ranked),
            shares_below,
            actual,
            predicted,
        })
    }
}

/// Each case has a place in \[0, 1\], a prediction, a target and a weight. Returns the mean prediction and the mean target
/// in each tenth that has any.
pub(crate) fn tenths(cases: impl Iterator<Item = (f64, (f64, f64, f64))>) -> Vec<[f64; 2]> {
    let mut sums = [[0.0; 3]; 10];
    for (place, (prediction, target, weight)) in cases {
        let tenth = &mut sums[((10.0 * place) as usize).min(9)];
        tenth.iter_mut().zip([prediction, target, 1.0]).for_each(|(sum, term)| *sum += weight * term);
    }
    sums.into_iter()
        .filter(|sums| sums[2] > 0.0)
        .map(|[prediction, target, weight]| [prediction / weight, target / weight])
        .collect()
}
