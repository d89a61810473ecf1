//! The parts of the search against dense solves and closed forms.

mod solves;
mod statistics;

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// Uniform on [0, 1].
fn uniform(count: usize, seed: u64) -> Vec<f32> {
    ChaCha8Rng::seed_from_u64(seed).random_iter().take(count).collect()
}

#[track_caller]
fn assert_close(found: &DMatrix<f64>, wanted: &DMatrix<f64>, share: f64) {
    assert!((found - wanted).norm() <= share * wanted.norm(), "{found} is not {wanted}");
}

fn column(values: impl Iterator<Item = f64>) -> DMatrix<f64> {
    let values = Vec::from_iter(values);
    DMatrix::from_vec(values.len(), 1, values)
}
