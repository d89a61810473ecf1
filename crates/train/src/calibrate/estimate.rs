//! The error to expect on new rows.

use super::held_out::HeldOut;
use crate::Dataset;

/// The folds' error is too low, because the search chose by it. The audit rows' error is honest but noisy, as a few
/// large errors decide it. So errors count up to a cap on the audit rows, and beyond the cap on all rows. The result is
/// never below the folds' error. `tail` is the share of errors beyond the cap.
pub(super) fn rmse(data: &Dataset, held_out: &HeldOut, tail: f64) -> Option<f64> {
    let squares: Vec<f64> = held_out.predictions.iter().zip(&data.target).map(|(p, y)| (p - y).powi(2)).collect();
    let rank = (((1.0 - tail) * squares.len() as f64) as usize).min(squares.len() - 1);
    let cap = *squares.clone().select_nth_unstable_by(rank, f64::total_cmp).1;
    let mean = |only_audited: bool, of: &dyn Fn(f64) -> f64| {
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let rows = || (0..data.rows()).filter(|&row| held_out.audited[row] || !only_audited);
        rows().map(|row| weight(row) * of(squares[row])).sum::<f64>() / rows().map(weight).sum::<f64>()
    };
    let capped = mean(true, &|square| square.min(cap)) + mean(false, &|square| (square - cap).max(0.0));
    let estimate = (capped.max(mean(false, &|square| square)) + held_out.unseen_variance).sqrt();
    (data.rows() > 1 && estimate.is_finite()).then_some(estimate)
}
