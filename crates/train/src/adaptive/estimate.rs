//! The error to expect on new rows.

use crate::Dataset;
use crate::spread::HeldOut;

/// The share of squared errors that count as the tail.
const TAIL: f64 = 0.03;

fn weighted_mean(data: &Dataset, rows: impl Iterator<Item = usize>, value: impl Fn(usize) -> f64) -> f64 {
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), row| (sum + weight(row) * value(row), total + weight(row)));
    sum / total
}

/// The standard deviation of the target.
pub(super) fn deviation(data: &Dataset) -> f64 {
    let centred = |row: usize| data.target[row] - data.target[0];
    let mean = weighted_mean(data, 0..data.rows(), centred);
    weighted_mean(data, 0..data.rows(), |row| (centred(row) - mean).powi(2)).sqrt()
}

/// The folds' error is too low, because the search chose by it. The audit rows' error is honest but noisy, as a few
/// large errors decide it. So errors count up to a cap on the audit rows, and beyond the cap on all rows. The result is
/// never below the folds' error.
pub(super) fn rmse(data: &Dataset, held_out: &HeldOut) -> Option<f64> {
    let squares: Vec<f64> = held_out.predictions.iter().zip(&data.target).map(|(p, y)| (p - y).powi(2)).collect();
    let rank = ((1.0 - TAIL) * squares.len() as f64) as usize;
    let cap = *squares.clone().select_nth_unstable_by(rank, f64::total_cmp).1;
    let (all, audit) = (0..data.rows(), (0..data.rows()).filter(|&row| held_out.audited[row]));
    let bulk = weighted_mean(data, audit, |row| squares[row].min(cap));
    let tail = weighted_mean(data, all.clone(), |row| (squares[row] - cap).max(0.0));
    let estimate = (bulk + tail).max(weighted_mean(data, all, |row| squares[row])).sqrt();
    (data.rows() > 1 && estimate.is_finite()).then_some(estimate)
}
