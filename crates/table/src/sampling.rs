//! Random keys for rows. The rows with the smallest are a uniform sample, however the table was split.

/// A row's random key. Different rows have different keys, as SplitMix64's mixer is a bijection.
#[inline]
pub fn random_key(seed: u64, number: u64) -> u64 {
    let mix = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    mix(number.wrapping_add(mix(seed) | 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
