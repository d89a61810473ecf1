//! An exponential that vectorises, and gives the same bits on every platform.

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
