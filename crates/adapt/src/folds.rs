//! The one way to assign folds.
//!
//! Units, which are rows or groups of related rows, stand in a sequence. Each block of k neighbours gives one unit to
//! each of the k folds, starting at a random one. So the folds are stratified by whatever sorts the sequence, and a
//! unit's fold follows from its position alone, on any machine and in any pass.

/// A random key for each number. Different numbers have different keys, as SplitMix64's mixer is a bijection.
#[inline]
pub fn key(seed: u64, number: u64) -> u64 {
    let mix = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    mix(number.wrapping_add(mix(seed) | 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The fold of the unit at `position` among `units`. If the units do not divide evenly, the first folds get more.
#[inline]
pub fn fold(position: u64, units: u64, folds: usize, seed: u64) -> usize {
    let (block, place) = (position / folds as u64, position % folds as u64);
    let length = (folds as u64).min(units - (position - place));
    ((place + key(seed, block) % length) % length) as usize
}

/// Each unit in `sequence` with its fold.
pub fn assign(sequence: &[usize], folds: usize, seed: u64) -> impl Iterator<Item = (usize, usize)> {
    sequence.iter().zip(0..).map(move |(&unit, position)| (unit, fold(position, sequence.len() as u64, folds, seed)))
}

/// The groups that have rows, largest first, so that folds get about equal rows. `seed` orders those of one size.
pub fn by_size(groups: &[u32], seed: u64) -> Vec<usize> {
    let mut sizes = vec![0_usize; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    let mut sequence: Vec<usize> = (0..sizes.len()).filter(|&group| sizes[group] > 0).collect();
    sequence.sort_by_cached_key(|&group| (std::cmp::Reverse(sizes[group]), key(seed, group as u64)));
    sequence
}

/// The groups numbered from 0 without gaps, in the order of their old numbers, and how many they are.
pub fn renumber(groups: impl Iterator<Item = u32> + Clone) -> (Vec<u32>, usize) {
    let mut present = Vec::from_iter(groups.clone());
    present.sort_unstable();
    present.dedup();
    (groups.map(|group| present.partition_point(|&other| other < group) as u32).collect(), present.len())
}

/// About `wanted` of so many rows, in their order, or all if there are no more. A larger sample holds each smaller one.
pub fn sample(rows: usize, wanted: usize) -> Vec<usize> {
    let share = (u64::MAX / rows.max(1) as u64).saturating_mul(wanted as u64);
    (0..rows).filter(|&row| rows <= wanted || key(0, row as u64) <= share).collect()
}
