//! Even samples without random numbers. They follow the multiples of the golden ratio, which no periodic data does.

/// About `about` of the `len` items, in their order, or all if there are no more.
pub(crate) fn thinned<T>(items: impl IntoIterator<Item = T>, len: usize, about: usize) -> impl Iterator<Item = T> {
    let threshold = (u64::MAX / len.max(1) as u64).saturating_mul(about as u64);
    items.into_iter().zip(0..).filter(move |&(_, position)| phase(position) <= threshold).map(|(item, _)| item)
}

/// Keeps an item lighter than `least` with the chance `weight / least`, and then gives it the weight `least`. So sums
/// keep their expectation (Horvitz and Thompson), and at most about `total / least` items remain.
pub(crate) fn thinned_by_weight<T>(
    items: impl IntoIterator<Item = (T, f64)>,
    least: f64,
) -> impl Iterator<Item = (T, f64)> {
    let is_kept = move |weight: f64, position| weight > least * (phase(position) as f64 / u64::MAX as f64);
    let kept = items.into_iter().zip(0..).filter(move |((_, weight), position)| is_kept(*weight, *position));
    kept.map(move |((item, weight), _)| (item, weight.max(least)))
}

/// The fractional part of `position` times the golden ratio, in units of 2⁻⁶⁴.
fn phase(position: u64) -> u64 {
    position.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
