//! The natural bounds of a target: zero if it is never negative, and an extreme at which targets pile up.

use opticom_model::Link;

use crate::rows::{Extreme, Extremes};
use crate::{Dataset, Score, Tuning};

/// The lowest and the highest possible target, or ∓∞. `extremes` are those of so many rows.
pub(crate) fn natural(extremes: &Extremes, rows: u64) -> [f64; 2] {
    let pile = |end: &[Extreme]| match end {
        [first, _] => Some(first.value),
        [first, next, ..] if first.rows > next.rows.max(2) && first.rows >= rows / Tuning::PILE => Some(first.value),
        _ => None,
    };
    let [low, high] = &extremes.0;
    let floor = if low.first().is_some_and(|lowest| lowest.value >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
    [pile(low).unwrap_or(floor), pile(high).unwrap_or(f64::INFINITY)]
}

/// The bounds of the predictions of a mean, given the held-out predictions for `data`.
pub(crate) fn bounds(extremes: &Extremes, rows: u64, link: Link, data: &Dataset, predictions: &[f64]) -> [f64; 2] {
    let ([floor, ceiling], highest) = (natural(extremes, rows), extremes.0[1].first().map_or(0.0, |end| end.value));
    match link {
        Link::Log { .. } => [floor, ceiling.min(Tuning::RUNAWAY * highest)],
        _ if floor == 0.0 => [above_zero(data, predictions).min(ceiling), ceiling],
        _ => [floor, ceiling],
    }
}

/// A mean of zero would say that no such row can ever have more. So the floor is the mean target of the rows that are
/// predicted below zero, as far as the predictions overshoot, and at least the share of one row in the model's error.
fn above_zero(data: &Dataset, predictions: &[f64]) -> f64 {
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let below = || (0..data.rows()).filter(|&row| predictions[row] <= 0.0);
    let mean = below().map(|row| weight(row) * data.target[row]).sum::<f64>() / below().map(weight).sum::<f64>();
    let overshoot = below().map(|row| -predictions[row]).fold(0.0, f64::max);
    let error = Score::new(predictions, &data.target, data.weights()).mae();
    mean.min(overshoot).max(error / data.rows() as f64)
}
