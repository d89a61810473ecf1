//! One direction of a grid, and where a coordinate falls on it.

use crate::simd::Real;

/// The nodes along one coordinate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    /// One node for each of `count` labels, then one for any other label. The coordinate is the label's index.
    Labels {
        /// The number of known labels.
        count: u32,
    },
    /// `2^level + 1` evenly spaced nodes on \[0, 1\], then one for NaN if `missing` is set.
    Line {
        /// The line has `2^level` cells.
        level: u8,
        /// Whether a missing coordinate has a node of its own.
        missing: bool,
    },
}

impl Axis {
    /// The finest line: its cells can still be counted exactly in `f32`.
    pub const MAX_LEVEL: u8 = 22;

    /// A line without a node for missing values.
    pub const fn line(level: u8) -> Self {
        Self::Line { level, missing: false }
    }

    /// The number of nodes.
    #[inline]
    pub fn nodes(self) -> usize {
        match self {
            Self::Labels { count } => count as usize + 1,
            Self::Line { level, missing } => (1 << level) + 1 + usize::from(missing),
        }
    }

    /// The level of a line.
    #[inline]
    pub fn level(self) -> Option<u8> {
        match self {
            Self::Labels { .. } => None,
            Self::Line { level, .. } => Some(level),
        }
    }

    /// Whether a coordinate lies on the axis: in \[0, 1\], or NaN if that has a node, or the index of a label's node.
    #[inline]
    pub fn contains(self, coordinate: f64) -> bool {
        match self {
            Self::Labels { count } => coordinate == f64::from((coordinate as u32).min(count)),
            Self::Line { missing, .. } => (0.0..=1.0).contains(&coordinate) || (missing && coordinate.is_nan()),
        }
    }

    /// The node at or below `coordinate`, and the share in \[0, 1\] that goes to the next node.
    ///
    /// On a line the next node always exists, whatever the coordinate: values outside \[0, 1\] count as the edge, and
    /// NaN gives its whole share to the last node. A label has no share.
    #[inline(always)]
    pub fn place<R: Real>(self, coordinate: R) -> (u32, R) {
        match self {
            Self::Labels { count } => (coordinate.floor_within(count).0, R::ZERO),
            Self::Line { level, missing } => {
                let cells = 1_u32 << level;
                let scaled = coordinate * R::from_f64(cells.into());
                let (cell, start) = scaled.floor_within(cells - 1);
                let share = scaled - start;
                let share = if share < R::ONE { share } else { R::ONE };
                let share = if share > R::ZERO { share } else { R::ZERO };
                (cell + u32::from(missing & coordinate.is_missing()), share)
            }
        }
    }
}
