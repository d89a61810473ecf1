//! How wide grids are drawn at random, or as variations of those that did well.

use opticom_grid::Shape;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::{Coordinate, Tuning};

/// A kind of wide grid. Its inputs are drawn anew for every trial, since a grid that was used has little left to give.
#[derive(Debug, Clone, Copy)]
pub(super) struct Family {
    /// The number of inputs.
    width: usize,
    /// The mean level of their axes.
    level: f64,
    /// μ, in rows.
    pub shrinkage: f64,
}

impl Family {
    /// Any family for a table with at least three inputs.
    pub fn random(inputs: usize, rng: &mut ChaCha8Rng) -> Self {
        Self {
            width: rng.random_range(3..=inputs.min(Tuning::WIDE_INPUTS)),
            level: rng.random_range(0.5..4.5),
            shrinkage: 0.5,
        }
    }

    /// A similar family.
    pub fn vary(self, inputs: usize, rng: &mut ChaCha8Rng) -> Self {
        Self {
            width: (self.width + rng.random_range(0..3) - 1).clamp(3, inputs.min(Tuning::WIDE_INPUTS)),
            level: self.level + rng.random_range(-0.4..0.4),
            shrinkage: self.shrinkage * rng.random_range(-1.0..1.0_f64).exp2(),
        }
    }

    /// A shape on coordinates drawn from `pool` by their weights, made coarser until its nodes can be numbered.
    pub fn shape(&self, pool: &[(usize, f64)], coordinates: &[Coordinate], rng: &mut ChaCha8Rng) -> Shape {
        let chosen = pool.sample_weighted(rng, self.width, |entry| entry.1).expect("the weights are positive");
        let mut axes: Vec<_> =
            chosen.map(|&(t, _)| (coordinates[t].axis((self.level + rng.random::<f64>()) as u8), t)).collect();
        loop {
            axes.sort_unstable();
            if let Ok(shape) = Shape::new(axes.iter().map(|&(axis, t)| (t, axis))) {
                return shape;
            }
            let (finest, t) = axes.pop().expect("one axis always fits");
            axes.extend(finest.level().filter(|&level| level > 0).map(|level| (coordinates[t].axis(level - 1), t)));
        }
    }
}
