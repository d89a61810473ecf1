//! The multi-index that names a full grid.

use std::ops::Deref;

use crate::{GridError, Shape};

/// The level `l` of the full grid Ω_l, which has `2^lₜ` cells along coordinate t. It reads as a slice.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Level(Vec<u8>);

impl Level {
    /// `|l|₁`.
    pub fn sum(&self) -> u32 {
        self.iter().map(|&level| u32::from(level)).sum()
    }

    /// The level of the coarsest grid that has the nodes of both.
    #[must_use]
    pub fn join(&self, other: &Self) -> Self {
        self.iter().zip(other.iter()).map(|(&a, &b)| a.max(b)).collect()
    }

    /// One step finer along `coordinate`, unless there is none or the level would overflow.
    pub fn refined(&self, coordinate: usize) -> Option<Self> {
        Some(self.with(coordinate, self.get(coordinate)?.checked_add(1)?))
    }

    /// Every level that is one step coarser along one coordinate.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        (0..self.len()).filter_map(|coordinate| Some(self.with(coordinate, self[coordinate].checked_sub(1)?)))
    }

    /// The grid's axes.
    pub fn shape(&self) -> Result<Shape, GridError> {
        Shape::full(self)
    }

    /// The level of a shape that is a full grid, as [`Shape::full`] builds it.
    pub fn of(shape: &Shape) -> Option<Self> {
        let level: Self = shape.axes().iter().map(|entry| entry.axis.level()).collect::<Option<_>>()?;
        (level.shape().as_ref() == Ok(shape)).then_some(level)
    }

    fn with(&self, coordinate: usize, level: u8) -> Self {
        let mut levels = self.0.clone();
        levels[coordinate] = level;
        Self(levels)
    }
}

impl Deref for Level {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl FromIterator<u8> for Level {
    fn from_iter<I: IntoIterator<Item = u8>>(levels: I) -> Self {
        Self(levels.into_iter().collect())
    }
}

impl<const D: usize> From<[u8; D]> for Level {
    fn from(levels: [u8; D]) -> Self {
        Self(levels.to_vec())
    }
}
