//! What a search is given: coordinates on the unit cube, targets and weights.

use opticom_grid::{Axis, Points, Shape};
use serde::{Deserialize, Serialize};

use crate::sparse_columns::SparseColumns;

/// What a coordinate is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The usual view of its input, with which grids start. Each input has exactly one.
    Main,
    /// The input on a linear scale, where the main view is not. A grid may switch to it, as to the next two.
    Linear,
    /// A view that magnifies the low end.
    LowEnd,
    /// A view that magnifies the high end.
    HighEnd,
    /// A step from 0 to 1 where the target jumps.
    Step {
        /// The [rules](crate::rules) that hold only below it, one bit each.
        below: u64,
        /// Those that hold only above it.
        above: u64,
    },
}

/// What the function must do along a coordinate. An input with a constraint has one view, which is a line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Constraint {
    /// Anything.
    #[default]
    Free,
    /// It never falls, whatever the other coordinates are.
    Rising,
    /// It never rises.
    Falling,
    /// It has the same value at both ends.
    Periodic,
}

impl Constraint {
    /// 1 if the function must rise, and −1 if it must fall.
    pub(crate) fn sign(self) -> Option<f64> {
        match self {
            Self::Rising => Some(1.0),
            Self::Falling => Some(-1.0),
            Self::Free | Self::Periodic => None,
        }
    }
}

/// One view of an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coordinate {
    /// The input that it shows. A narrow grid reads at most one view of each input.
    pub input: usize,
    /// The finest axis that is worth having.
    #[serde(with = "crate::stored::StoredAxis")]
    pub finest: Axis,
    /// Whether grids start with it.
    pub role: Role,
    /// Whether it is linear in its input and never missing. Such coordinates enter the polynomial.
    pub linear: bool,
    /// Only narrow grids read a coordinate that has one.
    pub constraint: Constraint,
    /// Whether it is a time whose cycles are other coordinates. Those get the first claim on what either could fit.
    pub is_trend: bool,
}

impl Coordinate {
    /// The only view of a numeric input that is scaled linearly to \[0, 1\] and never missing.
    pub fn line(input: usize) -> Self {
        Self {
            input,
            finest: Axis::line(11),
            role: Role::Main,
            linear: true,
            constraint: Constraint::Free,
            is_trend: false,
        }
    }

    /// The only view of an input, which no polynomial reads.
    pub fn new(input: usize, finest: Axis) -> Self {
        Self { finest, linear: false, ..Self::line(input) }
    }

    /// Its axis of that level, or the finest that it has.
    pub fn axis(&self, level: u8) -> Axis {
        match self.finest {
            Axis::Line { missing, level: top } => Axis::Line { level: level.min(top), missing },
            labels => labels,
        }
    }
}

/// A regression problem on the unit cube. There is at least one row.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// What each coordinate of the points is.
    pub coordinates: &'a [Coordinate],
    /// The rows.
    pub points: Points<'a, f32>,
    /// The values to fit, finite and in any unit. Those of several outputs follow each other.
    pub target: &'a [f64],
    /// Positive weights, in any unit.
    pub weights: Option<&'a [f64]>,
    /// Related rows share a number, and stay in one fold. Numbers should be dense, as they index arrays.
    pub groups: Option<&'a [u32]>,
    /// Further inputs, which are zero in most rows.
    pub sparse: Option<&'a SparseColumns>,
}

impl Problem<'_> {
    pub(crate) fn rows(&self) -> usize {
        self.points.len()
    }

    /// One more than the highest input.
    pub(crate) fn inputs(&self) -> usize {
        self.coordinates.iter().map(|coordinate| coordinate.input + 1).max().unwrap_or(0)
    }

    /// The main coordinates.
    pub(crate) fn mains(&self) -> impl Iterator<Item = usize> {
        (0..self.coordinates.len()).filter(|&coordinate| self.coordinates[coordinate].role == Role::Main)
    }
}

/// The most entries of the `BᵀB` of a narrow grid on several axes, which has `2^k` a node. They still fit in cache.
pub(crate) const MAX_ENTRIES: usize = 1 << 17;

/// The shape on these axes, with labels first and the finest line last. Their nodes must be few enough to number.
pub(crate) fn shape(axes: impl IntoIterator<Item = (usize, Axis)>) -> Shape {
    checked_shape(axes).expect("the size was checked")
}

/// The same, or `None` if they are too many.
pub(crate) fn checked_shape(axes: impl IntoIterator<Item = (usize, Axis)>) -> Option<Shape> {
    let mut axes = Vec::from_iter(axes);
    axes.sort_unstable_by_key(|&(coordinate, axis)| (axis, coordinate));
    Shape::new(axes).ok()
}
