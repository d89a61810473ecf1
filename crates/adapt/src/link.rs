//! Learns a link while the search runs. Where the target saturates, a sum of few grids then does the work of many.

use opticom_loss::{Curve, Loss};

use crate::lanes::Split;
use crate::output::Output;

/// The held-out rows that a curve is fitted to.
const ROWS: usize = 2048;
/// The gain, in rows' noise, that chance gives a curve once in some thousand rounds.
const CHANCE: f64 = 30.0;

/// Bends the link of a squared error, if that removes `least_gain` of what any stretch of the present link would leave.
pub(crate) fn bent(output: &Output, split: &Split, least_gain: f64) -> Option<Loss> {
    let previous = match output.loss {
        Loss::Squared => None,
        Loss::Linked(curve) => Some(curve),
        _ => return None,
    };
    let of_row = |row: usize| {
        [output.scores[row].0[split.class(row)], output.target[row], split.held_out_weight(row)].map(f64::from)
    };
    let sample = (0..output.target.len()).step_by(output.target.len().div_ceil(ROWS));
    let rows = Vec::from_iter(sample.map(of_row).filter(|row| row[2] > 0.0));
    let curve = Curve::fitted(&rows, previous.as_ref())?;

    // The gains are judged row by row, so that a few far targets cannot bend the link.
    let old = Vec::from_iter(rows.iter().map(|&[score, target, weight]| [output.loss.mean(score), target, weight]));
    let total: f64 = rows.iter().map(|row| row[2]).sum();
    let mean = |of: &dyn Fn(f64, f64) -> f64| old.iter().map(|&[x, y, weight]| weight * of(x, y)).sum::<f64>() / total;
    let (centre, level) = (mean(&|x, _| x), mean(&|_, y| y));
    let stretch = mean(&|x, y| (x - centre) * (y - level)) / mean(&|x, _| (x - centre).powi(2));
    let (mut gain, mut variance, mut error) = (0.0, 0.0, 0.0);
    for (&[score, target, weight], [value, ..]) in rows.iter().zip(&old) {
        let before = (target - level - stretch * (value - centre)).powi(2);
        let own = weight * (before - (target - curve.value(score)).powi(2));
        (gain, variance, error) = (gain + own, variance + own * own, error + weight * before);
    }
    // A gain of g rows' noise varies by 2√g.
    let is_proven = gain > least_gain * error && 4.0 * gain * gain > CHANCE * variance;
    (is_proven || (previous.is_some() && gain > 0.0)).then_some(Loss::Linked(curve))
}
