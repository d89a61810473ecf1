//! How the types of other crates travel between the processes of one fit.

use opticom_grid::simd::F32x8;
use opticom_grid::{Axis, Shape};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Axis")]
pub(crate) enum StoredAxis {
    Labels { count: u32 },
    Line { level: u8, missing: bool },
}

pub(crate) mod nodes {
    use super::*;

    pub fn serialize<S: Serializer>(nodes: &[F32x8], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(nodes.iter().map(|node| node.0))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<F32x8>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(F32x8).collect())
    }
}

/// A shape travels as its axes, and is checked again when it arrives.
pub(crate) mod shape {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Stored(usize, #[serde(with = "StoredAxis")] Axis);

    pub fn serialize<S: Serializer>(shape: &Shape, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(shape.axes().iter().map(|entry| Stored(entry.coordinate, entry.axis)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Shape, D::Error> {
        Shape::new(Vec::deserialize(from)?.into_iter().map(|Stored(t, axis)| (t, axis)))
            .map_err(serde::de::Error::custom)
    }
}
