//! What the eight lanes hold in a refinement.
//!
//! Lane k < 3 trains without fold k. Lane 3 + k holds the same function, but sums over fold k alone, so one scatter
//! gives both the training sums and the held-out ones. Lane 6 trains without the audit rows, and lane 7 on every row.

use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes};
use serde::{Deserialize, Serialize};

/// The folds of a refinement.
pub const FOLDS: usize = 3;
pub(super) const UNAUDITED: usize = 6;
pub(super) const ALL_ROWS: usize = 7;

/// What a row is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Training, and judging the models that did not train on it.
    Fold {
        /// Less than [`FOLDS`].
        fold: usize,
        /// A number that related rows share.
        unit: u64,
    },
    /// Training only: the search has seen it, so it cannot judge.
    Searched,
    /// The final model only, so that it can measure the error.
    Audit,
}

impl Class {
    /// Its position in [`LANES`].
    pub(super) fn index(self) -> u8 {
        match self {
            Self::Fold { fold, .. } => (fold % FOLDS) as u8,
            Self::Searched => 3,
            Self::Audit => 4,
        }
    }
}

/// For each class, 1 in the lanes that sum over it.
pub(super) const LANES: [F32x8; 5] = [
    F32x8([0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0]),
    F32x8([1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 1.0]),
    F32x8([1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0]),
    F32x8([1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0]),
    F32x8([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]),
];

/// The total of the lanes that sum over held-out rows.
pub(super) fn held_out(lanes: F32x8) -> f64 {
    lanes.0[FOLDS..2 * FOLDS].iter().copied().map(f64::from).sum()
}

/// Leaves the held-out lanes nothing to solve.
pub(super) fn without_held_out(mut lanes: F32x8) -> F32x8 {
    lanes.0[FOLDS..2 * FOLDS].fill(0.0);
    lanes
}

/// Gives each held-out lane the value that was trained without its rows.
pub(super) fn mirrored(mut lanes: F32x8) -> F32x8 {
    lanes.0.copy_within(..FOLDS, FOLDS);
    lanes
}

/// A narrow grid with a value in every lane.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct LaneGrid {
    #[serde(with = "crate::stored::shape")]
    pub shape: Shape,
    #[serde(with = "crate::stored::nodes")]
    pub nodes: Vec<F32x8>,
}

impl LaneGrid {
    /// `factor` times the same values in every lane.
    pub fn of(shape: &Shape, values: &[f64], factor: f64) -> Self {
        Self { shape: shape.clone(), nodes: values.iter().map(|value| F32x8::splat((factor * value) as f32)).collect() }
    }
}
