//! Opticom on held-out values: the combination of trials that lowers the held-out loss most.
//!
//! It is one Newton step in the coefficients. The paper's system has a gradient term, which held-out values do not
//! need. Bounds or a small ridge take its place, and keep nearly equal trials from cancelling each other.

use opticom_grid::simd::{dot, vectorised};
use rayon::prelude::*;

use crate::Tuning;

const SWEEPS: usize = 200;
const TOLERANCE: f64 = 1e-4;

/// The products of some columns `vᵢ` with each other and with a residual r. They are sums over rows, so they merge.
pub(crate) struct Products {
    /// Row i holds `vᵢ·vⱼ` for each `j ≤ i`, and then `vᵢ·r`.
    pub rows: Vec<Vec<f64>>,
}

impl Products {
    pub fn new(columns: &[&[f32]], residual: &[f32]) -> Self {
        let row = |(i, column): (usize, &&[f32])| {
            let product = |other: &&[f32]| {
                f64::from(vectorised(
                    #[inline(always)]
                    || dot(column, other),
                ))
            };
            columns[..=i].iter().chain([&residual]).map(product).collect()
        };
        Self { rows: columns.par_iter().enumerate().map(row).collect() }
    }

    /// Holds the coefficients of the other columns at zero.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.rows.iter_mut().enumerate().filter(|(i, _)| !is_kept(*i)).for_each(|(i, row)| row[i] = 0.0);
    }

    /// Minimises `‖r − Σ cᵢvᵢ‖² + ridge · Σ cᵢ²‖vᵢ‖²` over `least ≤ c ≤ 1.5`, by coordinate descent.
    pub fn coefficients(&self, ridge: f64, least: f64) -> Vec<f64> {
        let product = |i: usize, j: usize| self.rows[i.max(j)][i.min(j)];
        let mut slopes: Vec<f64> = self.rows.iter().map(|row| row[row.len() - 1]).collect();
        let mut coefficients = vec![0.0; slopes.len()];
        for _ in 0..SWEEPS {
            let mut largest = 0.0_f64;
            for i in (0..coefficients.len()).filter(|&i| product(i, i) > 1e-30) {
                let change = (slopes[i] / product(i, i) - ridge * coefficients[i]) / (1.0 + ridge);
                let change = change.clamp(least - coefficients[i], Tuning::LARGEST_COEFFICIENT - coefficients[i]);
                coefficients[i] += change;
                slopes.iter_mut().enumerate().for_each(|(j, slope)| *slope -= change * product(i, j));
                largest = largest.max(change.abs());
            }
            if largest < TOLERANCE {
                break;
            }
        }
        coefficients
    }

    /// `‖r‖² − ‖r − Σ cᵢvᵢ‖²`.
    pub fn gain(&self, coefficients: &[f64]) -> f64 {
        let of_row = |(i, row): (usize, &Vec<f64>)| {
            let others: f64 = row[..i].iter().zip(coefficients).map(|(product, c)| product * c).sum();
            coefficients[i] * (2.0 * (row[i + 1] - others) - coefficients[i] * row[i])
        };
        self.rows.iter().enumerate().map(of_row).sum()
    }
}
