//! Downward-closed sets of levels, and the combination technique's coefficients on them.

use std::collections::{BTreeMap, BTreeSet};

use crate::{GridError, Level};

/// A set of levels that holds, with each level, all coarser ones. It names a sparse grid space.
///
/// ```
/// use opticom_grid::{IndexSet, Level};
///
/// let scheme = IndexSet::regular(2, 1).scheme();
/// assert_eq!(scheme, [(Level::from([0, 0]), -1.0), (Level::from([0, 1]), 1.0), (Level::from([1, 0]), 1.0)]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexSet {
    dimension: usize,
    levels: BTreeSet<Level>,
}

impl IndexSet {
    /// The `binom(n + d, d)` levels with `|l|₁ ≤ n`: the paper's sparse grid of level n.
    pub fn regular(dimension: usize, n: u8) -> Self {
        let mut levels = vec![std::iter::repeat_n(0, dimension).collect::<Level>()];
        for coordinate in 0..dimension {
            let step = |level: &Level| level.refined(coordinate).filter(|finer| finer.sum() <= n.into());
            levels = levels.into_iter().flat_map(|level| std::iter::successors(Some(level), step)).collect();
        }
        Self { dimension, levels: levels.into_iter().collect() }
    }

    /// The given levels and all coarser ones. There must be at least one, and all must name grids of one dimension.
    pub fn below(finest: impl IntoIterator<Item = Level>) -> Result<Self, GridError> {
        let mut open: Vec<Level> = finest.into_iter().collect();
        let dimension = open.first().ok_or(GridError::Levels)?.len();
        if open.iter().any(|level| level.len() != dimension) {
            return Err(GridError::Levels);
        }
        open.iter().try_for_each(|level| level.shape().map(drop))?;
        let mut levels = BTreeSet::new();
        while let Some(level) = open.pop() {
            if !levels.contains(&level) {
                open.extend(level.parents());
                levels.insert(level);
            }
        }
        Ok(Self { dimension, levels })
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The levels, in lexicographic order.
    pub fn levels(&self) -> &BTreeSet<Level> {
        &self.levels
    }

    /// The levels whose classical coefficient is not zero, each with it.
    ///
    /// The coefficient is `c_l = Σ (−1)^|z|` over the `z ∈ {0, 1}^d` with `l + z` in the set, which on a regular set is
    /// `(−1)^q·binom(d − 1, q)` for `|l|₁ = n − q`. One difference a coordinate finds all in O(d) look-ups a level.
    pub fn scheme(&self) -> Vec<(Level, f64)> {
        let mut coefficients: BTreeMap<&Level, f64> = self.levels.iter().map(|level| (level, 1.0)).collect();
        for coordinate in 0..self.dimension {
            let above = |level: &Level| coefficients.get(&level.refined(coordinate)?).copied();
            coefficients = coefficients.iter().map(|(&level, c)| (level, c - above(level).unwrap_or(0.0))).collect();
        }
        coefficients.into_iter().filter(|&(_, c)| c != 0.0).map(|(level, c)| (level.clone(), c)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn binomial(n: u32, k: u32) -> f64 {
        (0..k).fold(1.0, |product, i| product * f64::from(n - i) / f64::from(i + 1))
    }

    #[test]
    fn a_regular_set_has_the_papers_coefficients() {
        for (dimension, n, grids) in [(1, 4, 1), (2, 4, 9), (4, 3, 35), (4, 4, 69), (5, 5, 251), (10, 3, 286)] {
            let scheme = IndexSet::regular(dimension as usize, n).scheme();
            assert_eq!(scheme.len(), grids);
            for (level, coefficient) in scheme {
                let q = u32::from(n) - level.sum();
                assert_eq!(coefficient, (-1.0_f64).powi(q as i32) * binomial(dimension - 1, q));
            }
        }
    }

    #[test]
    fn levels_of_mixed_dimension_are_refused() {
        assert_eq!(IndexSet::below([Level::from([1]), Level::from([1, 0])]), Err(GridError::Levels));
        assert_eq!(IndexSet::below([]), Err(GridError::Levels));
    }

    proptest! {
        #[test]
        fn every_hierarchical_space_is_counted_once(finest in prop::collection::vec([0..4_u8, 0..4, 0..3], 1..5)) {
            let set = IndexSet::below(finest.iter().copied().map(Level::from)).unwrap();
            let scheme = set.scheme();
            for level in (0..48).map(|i| Level::from([i / 12, i / 3 % 4, i % 3])) {
                let is_below = |finer: &Level| level.join(finer) == *finer;
                let is_member = finest.iter().any(|&finer| is_below(&finer.into()));
                let count: f64 = scheme.iter().filter(|(grid, _)| is_below(grid)).map(|(_, c)| c).sum();
                prop_assert_eq!((set.levels().contains(&level), count), (is_member, f64::from(is_member)));
            }
        }
    }
}
