//! Truncates weights that would let a few rows decide everything.

/// The largest weight that counts, given the weights of a uniform sample of `rows` rows.
///
/// A row may weigh `√rows` times the mean, as in truncated importance sampling (Ionides 2008), where the mean leaves the
/// heaviest rows' excess out. A weight that `heavy_rows` rows reach is always allowed, since those can judge each other.
pub(crate) fn limit(weights: &[f64], rows: u64, heavy_rows: usize) -> f64 {
    let rank = heavy_rows.min(weights.len().isqrt() + 1).clamp(1, weights.len()) - 1;
    let shared = *weights.to_vec().select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1;
    let mean: f64 = weights.iter().map(|weight| weight.min(shared) / weights.len() as f64).sum();
    shared.max(mean * (rows as f64).sqrt())
}

/// What to tell the user if some weight passes the limit.
pub(crate) fn note(weights: &[f64], limit: f64) -> Option<String> {
    let is_passed = weights.iter().any(|&weight| weight > limit);
    is_passed.then(|| format!("a few rows would outweigh all others, so weights count as at most {limit:.4e}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_heavy_row_is_truncated_and_many_are_not() {
        let with_heavy = |count: usize| Vec::from_iter((0..10_000).map(|row| if row < count { 1e6 } else { 1.0 }));
        assert!((limit(&with_heavy(1), 10_000, 16) - 100.0).abs() < 1e-6);
        assert!(limit(&with_heavy(16), 10_000, 16) >= 1e6);
        assert!(limit(&[1.0, 2.0, 3.0], 3, 16) >= 2.8);
    }
}
