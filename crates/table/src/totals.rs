//! Recognises the row of totals that a spreadsheet has below its data.

/// With fewer rows, a sum may be chance.
const MIN_ROWS: usize = 10;

/// Whether the last target is the sum of all others, and too large to be one by chance.
pub(crate) fn is_totals_row(target: &[f64]) -> bool {
    let Some((&last, others)) = target.split_last() else { return false };
    let others = || others.iter().filter(|y| !y.is_nan());
    let largest = others().fold(0.0, |largest: f64, y| largest.max(y.abs()));
    others().count() >= MIN_ROWS
        && last.abs() > 3.0 * largest
        && (others().sum::<f64>() - last).abs() <= 1e-4 * last.abs()
}
