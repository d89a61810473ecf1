//! Opticom on held-out values: the combination of a round's trials that best fits the residual.
//!
//! The paper's system has a gradient term, which held-out values do not need. A small ridge and the bound `c ≥ 0` take
//! its place, and keep nearly equal trials from cancelling with large coefficients.

use opticom_grid::simd::{dot, vectorised};
use rayon::prelude::*;

const RIDGE: f64 = 0.005;
const SWEEPS: usize = 200;

/// Minimises `‖r − Σ cᵢvᵢ‖² + RIDGE · Σ cᵢ²‖vᵢ‖²` over `c ≥ 0`, by coordinate descent.
pub(crate) fn best(columns: &[&[f32]], residual: &[f32]) -> Vec<f64> {
    let product = |a: &[f32], b: &[f32]| {
        f64::from(vectorised(
            #[inline(always)]
            || dot(a, b),
        ))
    };
    let lower_row = |(i, a): (usize, &&[f32])| {
        (columns[..=i].iter().map(|b| product(a, b)).collect::<Vec<_>>(), product(a, residual))
    };
    let (lower, pull): (Vec<_>, Vec<_>) = columns.par_iter().enumerate().map(lower_row).unzip();
    from_products(&lower, pull, 0.0)
}

/// The same over `c ≥ least`, given the lower triangle of the products `vᵢ·vⱼ`, and each `vᵢ·r`.
pub(crate) fn from_products(lower: &[Vec<f64>], mut pull: Vec<f64>, least: f64) -> Vec<f64> {
    let mut coefficients = vec![0.0; lower.len()];
    for _ in 0..SWEEPS {
        let mut largest = 0.0_f64;
        for i in (0..lower.len()).filter(|&i| lower[i][i] > 1e-30) {
            let change = (pull[i] / lower[i][i] - RIDGE * coefficients[i]) / (1.0 + RIDGE);
            let change = change.max(least - coefficients[i]);
            coefficients[i] += change;
            pull.iter_mut().enumerate().for_each(|(j, pull)| *pull -= change * lower[i.max(j)][i.min(j)]);
            largest = largest.max(change.abs());
        }
        if largest < 1e-4 {
            break;
        }
    }
    coefficients
}
