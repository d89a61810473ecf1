//! How wide grids are drawn at random, and bred from those that did well.

use opticom_grid::Shape;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::{Coordinate, knob};

/// A wide grid to try.
#[derive(Debug, Clone)]
pub(super) struct Recipe {
    /// Each coordinate with its level, which is rounded at random.
    levels: Vec<(usize, f64)>,
    /// μ, in rows.
    pub shrinkage: f64,
}

impl Recipe {
    /// A recipe whose coordinates are drawn from `pool` by their weights.
    pub fn random(pool: &[(usize, f64)], rng: &mut ChaCha8Rng) -> Self {
        let width =
            rng.random_range(pool.len().min(knob("wmin", 4.0) as usize)..=pool.len().min(knob("wmax", 12.0) as usize));
        let level = rng.random_range(0.5..knob("wlev", 4.0));
        Self::draw(pool, width, level, knob("mu", 0.5), rng)
    }

    fn draw(pool: &[(usize, f64)], width: usize, level: f64, shrinkage: f64, rng: &mut ChaCha8Rng) -> Self {
        let chosen = pool.sample_weighted(rng, width, |entry| entry.1).expect("weights are positive");
        let chosen: Vec<_> = chosen.collect();
        let mean = chosen.iter().map(|entry| entry.1.log2()).sum::<f64>() / chosen.len() as f64;
        Self {
            levels: chosen
                .iter()
                .map(|entry| (entry.0, level + knob("wtilt", 0.0) * (entry.1.log2() - mean)))
                .collect(),
            shrinkage,
        }
    }

    /// A similar recipe.
    pub fn vary(&self, pool: &[(usize, f64)], rng: &mut ChaCha8Rng) -> Self {
        let mut levels = self.levels.clone();
        if rng.random_bool(knob("wredraw", 0.5)) {
            let level = levels.iter().map(|entry| entry.1).sum::<f64>() / levels.len() as f64;
            let width =
                (levels.len() + rng.random_range(0..3)).saturating_sub(1).clamp(pool.len().min(2), pool.len().min(14));
            return Self::draw(pool, width, level + rng.random_range(-0.4..0.4), self.shrinkage, rng);
        }
        for _ in 0..2 {
            let &(coordinate, _) = pool.choose_weighted(rng, |entry| entry.1).expect("weights are positive");
            let position = rng.random_range(0..levels.len());
            if levels.iter().all(|entry| entry.0 != coordinate) {
                levels[position].0 = coordinate;
            }
        }
        levels.iter_mut().for_each(|entry| entry.1 += rng.random_range(-0.7..0.7));
        Self { levels, shrinkage: self.shrinkage }
    }

    /// Moves μ towards the value that a trial's slope calls for.
    pub fn adjust(&mut self, slope: f64) {
        self.shrinkage = (self.shrinkage * (knob("waim", 1.0) / slope).clamp(0.5, 2.0)).clamp(0.02, 20.0);
    }

    /// The shape, made coarser until its nodes can be numbered.
    pub fn shape(&self, coordinates: &[Coordinate], rng: &mut ChaCha8Rng) -> Shape {
        let round = |&(t, level): &(usize, f64)| (coordinates[t].axis((level + rng.random::<f64>()) as u8), t);
        let mut axes: Vec<_> = self.levels.iter().map(round).collect();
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
