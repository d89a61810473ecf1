//! An exponential and a logarithm that vectorise, and give the same bits on every platform.

/// `eˣ` to about six digits, with x clamped to ±80. It is `2ⁿ·eʳ`, with Taylor's polynomial for `|r| ≤ ½ ln 2`.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    /// Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-80.0, 80.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r / 720.0)))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// `ln x` of a positive, normal x to about seven digits. With `x = 2ⁿ·m` and `m` within √2 of 1, it is `n ln 2` plus the
/// series of `2 artanh((m − 1) / (m + 1))`.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    let bits = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let m = f32::from_bits((bits & 0x7f_ffff) + std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let (z, n) = ((m - 1.0) / (m + 1.0), (bits.cast_signed() >> 23) as f32);
    n * std::f32::consts::LN_2 + z * (2.0 + z * z * (2.0 / 3.0 + z * z * (0.4 + z * z * (2.0 / 7.0))))
}
