//! The combination techniques against dense solves, closed forms and their own theory.

mod parts;
mod resources;
mod search;
mod theory;

use opticom_assemble::{Block, Source, Unwatched};
use opticom_combine::{Fit, Settings, Technique, fit};
use opticom_grid::Basis;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const BASES: [Basis; 2] = [Basis::Simplicial, Basis::Multilinear];

/// Uniform points, with uniform noise of the given standard deviation on the targets.
fn sample<const D: usize>(rows: usize, seed: u64, noise: f64, truth: impl Fn([f64; D]) -> f64) -> Vec<Block> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Block::from_rows((0..rows).map(|_| {
        let point = std::array::from_fn(|_| rng.random());
        (point, truth(point) + noise * 3_f64.sqrt() * rng.random_range(-1.0..1.0))
    }))
}

fn wave([x, y, z]: [f64; 3]) -> f64 {
    (3.0 * x + 2.0 * y).sin() * (1.0 + z * z) - 0.3
}

fn fixed(technique: Technique, basis: Basis, level: u8, lambda: f64) -> Settings {
    Settings { technique, basis, level: Some(level), lambda: Some(lambda), ..Settings::default() }
}

fn fitted(rows: &dyn Source, settings: Settings) -> Fit {
    let fit = fit(&[rows], &settings, &Unwatched).unwrap();
    assert_eq!(fit.convergence.unconverged, 0);
    fit
}
