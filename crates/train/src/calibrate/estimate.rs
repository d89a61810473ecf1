//! The error to expect on new rows.

use crate::Dataset;

/// The folds' error is too low, because the search chose by it. The audit rows' error is honest but noisy, as a few
/// large errors decide it. So errors count up to a cap on the audit rows, and beyond the cap on all rows. The result is
/// never below the folds' error. `tail` is the share of errors beyond the cap.
pub(super) fn mean_loss(data: &Dataset, losses: &[f64], audited: &[bool], tail: f64) -> Option<f64> {
    let rank = (((1.0 - tail) * losses.len() as f64) as usize).min(losses.len() - 1);
    let cap = *losses.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1;
    let mean = |only_audited: bool, of: &dyn Fn(f64) -> f64| {
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let rows = || (0..data.rows()).filter(|&row| audited[row] || !only_audited);
        rows().map(|row| weight(row) * of(losses[row])).sum::<f64>() / rows().map(weight).sum::<f64>()
    };
    let capped = mean(true, &|loss| loss.min(cap)) + mean(false, &|loss| (loss - cap).max(0.0));
    let estimate = capped.max(mean(false, &|loss| loss));
    (data.rows() > 1 && estimate.is_finite()).then_some(estimate)
}
