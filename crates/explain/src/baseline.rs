//! Moves the baseline of the contributions to the mean prediction on the training rows.
//!
//! Shapley values start from the mean sum of the grids under independent inputs. The sum that gives the mean prediction
//! differs from it for two reasons. Correlations shift the mean of an interaction, and of nothing else, so that part goes
//! to the inputs by the size of their interactions. The link's curvature adds about half the variance on a log scale,
//! so that part and any rest go to the inputs by their importances, which are shares of that variance.

use opticom_grid::simd::dot;
use opticom_model::{Model, Output};

use crate::measure::{Purpose, draw, stream};
use crate::part::Part;
use crate::sample::{Donor, Sample, add, mean};

/// The pairs of drawn rows on which the curvature and the interactions are measured.
const PAIRS: usize = 256;
/// A model of many features gets only as many pairs as have this many coordinates.
const COORDINATES: usize = 1 << 21;

#[derive(Debug)]
pub(crate) struct Baseline {
    /// The sum of the grids at the baseline.
    pub sum: f64,
    /// Inputs, each with what is added to its Shapley values. Together they lead from `sum` to the centre.
    pub shifts: Vec<(usize, f64)>,
}

impl Baseline {
    /// `centre` is the mean sum under independent inputs. It stays the baseline of a model without a mean prediction.
    pub fn new(model: &Model, centre: f64, seed: u64) -> Self {
        let wanted = model.report.mean_prediction.and_then(|prediction| sum_for(&model.output, prediction));
        let part = Part::whole(model);
        let Some(sum) = wanted.filter(|_| !part.players.is_empty()) else {
            return Self { sum: centre, shifts: Vec::new() };
        };
        let (curvature, interactions) = measure(&part, seed);
        // Correlations cannot shift a mean by much more than the size of what is averaged.
        let (gap, limit) = (sum - centre, interactions.iter().sum::<f64>());
        let correlation = (gap - curvature).max(-limit).min(limit);
        let importance = |input: usize| model.report.importances.get(input).map_or(0.0, |share| share.max(0.0));
        let importances: Vec<f64> = part.players.iter().map(|player| importance(player.input)).collect();
        let mut shifts = vec![0.0; part.players.len()];
        add(&mut shifts, &normalised(interactions), -correlation);
        add(&mut shifts, &normalised(importances), correlation - gap);
        Self { sum, shifts: part.players.iter().map(|player| player.input).zip(shifts).collect() }
    }
}

/// What the link's curvature adds to the mean sum, and each player's part of the interactions' standard deviations.
///
/// Two rows swap their inputs one by one. The two steps of an input cancel unless it interacts. For an interaction of two
/// inputs their sum has twice its standard deviation, of which each input owns half.
fn measure(part: &Part, seed: u64) -> (f64, Vec<f64>) {
    let (rng, output) = (&mut stream(seed, Purpose::Baseline, 0), &part.model.output);
    let pairs = (COORDINATES / part.model.features.len()).clamp(8, PAIRS);
    let rows = [draw(part, pairs, rng), draw(part, pairs, rng)];
    let [mut a, mut b] = rows.each_ref().map(|rows| Sample::new(part, pairs, Donor::Rows(rows)));
    let sums = [&a.sums[..], &b.sums].concat();
    let predictions: Vec<f64> = sums.iter().map(|&sum| output.apply(sum)).collect();
    let curvature = sum_for(output, mean(&predictions)).map_or(0.0, |sum| sum - mean(&sums));
    let interaction = |player| {
        let mut steps = a.replace(player, Donor::Rows(&rows[1]));
        add(&mut steps, &b.replace(player, Donor::Rows(&rows[0])), 1.0);
        Some((dot(&steps, &steps) / pairs as f64).sqrt() / 4.0).filter(|size| size.is_finite()).unwrap_or(0.0)
    };
    (curvature, part.players.iter().map(interaction).collect())
}

/// The sum of the grids that gives this prediction, if there is one.
fn sum_for(output: &Output, prediction: f64) -> Option<f64> {
    Some(output.link.score(prediction) - output.offset).filter(|sum| sum.is_finite())
}

/// The weights over their sum, or equal shares if that is zero.
fn normalised(weights: Vec<f64>) -> Vec<f64> {
    let (total, count) = (weights.iter().sum::<f64>(), weights.len() as f64);
    weights.into_iter().map(|weight| if total > 0.0 { weight / total } else { 1.0 / count }).collect()
}
