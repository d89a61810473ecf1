//! What the eight lanes hold in a refinement.
//!
//! Lane k < 3 trains without fold k. Lane 3 + k holds the same function, but sums over fold k alone, so one scatter
//! gives both the training sums and the held-out ones. Lane 6 trains without the audit rows, and lane 7 on every row.

use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Axis, Shape};
use serde::{Deserialize, Serialize};

pub(super) const FOLDS: usize = 3;
pub(super) const UNAUDITED: usize = 6;
pub(super) const ALL_ROWS: usize = 7;

/// What a row is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Training, and judging the models that did not train on it. The remainder of this number by 3 is its fold.
    Fold(u64),
    /// Training only: the search has seen it, so it cannot judge.
    Searched,
    /// The final model only, so that it can measure the error.
    Audit,
}

impl Class {
    /// Its position in [`LANES`].
    pub(super) fn index(self) -> u8 {
        match self {
            Self::Fold(number) => (number % FOLDS as u64) as u8,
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

/// The three lanes that sum over held-out rows.
pub(super) fn held_out(lanes: F32x8) -> [f64; FOLDS] {
    std::array::from_fn(|fold| lanes.0[FOLDS + fold].into())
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
    #[serde(with = "stored_shape")]
    pub shape: Shape,
    #[serde(with = "stored_nodes")]
    pub nodes: Vec<F32x8>,
}

impl LaneGrid {
    /// `factor` times the same values in every lane.
    pub fn of(shape: &Shape, values: &[f64], factor: f64) -> Self {
        Self { shape: shape.clone(), nodes: values.iter().map(|value| F32x8::splat((factor * value) as f32)).collect() }
    }
}

mod stored_nodes {
    use super::*;

    pub fn serialize<S: serde::Serializer>(nodes: &[F32x8], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(nodes.iter().map(|node| node.0))
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Vec<F32x8>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(F32x8).collect())
    }
}

/// A shape travels as its axes, and is checked again when it arrives.
pub(super) mod stored_shape {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Stored(usize, #[serde(with = "StoredAxis")] Axis);

    pub fn serialize<S: serde::Serializer>(shape: &Shape, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(shape.axes().iter().map(|entry| Stored(entry.coordinate, entry.axis)))
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Shape, D::Error> {
        Shape::new(Vec::deserialize(from)?.into_iter().map(|Stored(t, axis)| (t, axis)))
            .map_err(serde::de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Axis")]
pub(crate) enum StoredAxis {
    Labels { count: u32 },
    Line { level: u8, missing: bool },
}
