//! The posterior of the coefficients, each over its prior deviation.
//!
//! With the scaled basis B, it solves the smaller of two equivalent systems: `BᵀB + σ²I`, which is linear in the rows, or
//! `BBᵀ + σ²I`.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Col, ColRef, Mat, MatRef, Par, Side};

/// The basis functions' values at the rows, and their Gram matrix if the rows are more.
pub(crate) struct Design {
    pub basis: Mat<f64>,
    gram: Option<Mat<f64>>,
}

/// The lower half of `AAᵀ`.
fn outer(a: MatRef<f64>) -> Mat<f64> {
    let (mut product, full) = (Mat::zeros(a.nrows(), a.nrows()), BlockStructure::Rectangular);
    matmul(&mut product, BlockStructure::TriangularLower, Accum::Replace, a, full, a.transpose(), full, 1.0, Par::Seq);
    product
}

fn lower_times(lower: &Mat<f64>, right: MatRef<f64>) -> Mat<f64> {
    let (mut product, full) = (Mat::zeros(lower.nrows(), right.ncols()), BlockStructure::Rectangular);
    matmul(&mut product, full, Accum::Replace, lower, BlockStructure::TriangularLower, right, full, 1.0, Par::Seq);
    product
}

impl Design {
    pub fn new(basis: Mat<f64>) -> Self {
        Self { gram: (basis.nrows() > basis.ncols()).then(|| outer(basis.transpose())), basis }
    }
}

pub(crate) struct Posterior {
    /// The prior deviations, and the noise's variance.
    pub deviations: Col<f64>,
    pub noise: f64,
    /// Minus the logarithm of the evidence.
    pub cost: f64,
    pub mean: Col<f64>,
    /// How far the rows determine each coefficient, from 0 to 1.
    pub learnt: Vec<f64>,
    pub residuals: Col<f64>,
    /// The inverse of the system's Cholesky factor, and in the dual form that times B.
    inverse: Mat<f64>,
    whitened: Option<Mat<f64>>,
}

impl Posterior {
    /// `None` if rounding leaves the system indefinite.
    pub fn new(Design { basis, gram }: &Design, target: &[f64], deviations: Col<f64>, noise: f64) -> Option<Self> {
        let (rows, terms, target) = (basis.nrows(), basis.ncols(), ColRef::from_slice(target));
        let scaled = gram.is_none().then(|| basis * deviations.as_diagonal());
        let mut system = match &scaled {
            Some(scaled) => outer(scaled.as_ref()),
            None => deviations.as_diagonal() * gram.as_ref()? * deviations.as_diagonal(),
        };
        system.diagonal_mut().column_vector_mut().iter_mut().for_each(|own| *own += noise);
        let (factor, mut inverse) = (system.llt(Side::Lower).ok()?, system);
        inverse.fill(0.0);
        invert_lower_triangular(inverse.as_mut(), factor.L(), Par::Seq);
        let logarithms = 2.0 * factor.L().diagonal().column_vector().iter().map(|own| own.ln()).sum::<f64>();
        let determinant = logarithms + rows.saturating_sub(terms) as f64 * noise.ln();
        let solve = |right: Col<f64>| faer::linalg::solvers::Solve::solve(&factor, right);

        let whitened = scaled.as_ref().map(|scaled| lower_times(&inverse, scaled.as_ref()));
        let (mean, residuals, learnt) = if let Some((scaled, whitened)) = scaled.zip(whitened.as_ref()) {
            let dual = solve(target.to_owned());
            (scaled.transpose() * &dual, dual * noise, whitened.col_iter().map(|own| own.squared_norm_l2()).collect())
        } else {
            let mean = solve(deviations.as_diagonal() * (basis.transpose() * target));
            let learnt = inverse.col_iter().map(|own| (1.0 - noise * own.squared_norm_l2()).max(0.0)).collect();
            (mean.clone(), target - basis * (deviations.as_diagonal() * mean), learnt)
        };
        let cost = (determinant + residuals.squared_norm_l2() / noise + mean.squared_norm_l2()) / 2.0;
        cost.is_finite().then_some(Self { deviations, noise, cost, mean, learnt, residuals, inverse, whitened })
    }

    /// A function that gives the block of `I − H` of some rows, for the hat matrix H.
    pub fn complement(&self, design: &Design) -> impl Fn(&[usize]) -> Mat<f64> {
        let (is_dual, noise) = (self.whitened.is_some(), self.noise);
        let columns = match is_dual {
            true => self.inverse.clone(),
            false => lower_times(&(&self.inverse * self.deviations.as_diagonal()), design.basis.transpose()),
        };
        move |rows| {
            let own = Mat::from_fn(columns.nrows(), rows.len(), |i, j| columns[(i, rows[j])]);
            let products = own.transpose() * &own;
            if is_dual {
                products * noise
            } else {
                Mat::<f64>::identity(rows.len(), rows.len()) * (1.0 + 1e-12) - products
            }
        }
    }

    /// Columns whose covariance is that of the posterior over the noise's variance. `normal` gives numbers of variance 1.
    pub fn draws(&self, count: usize, mut normal: impl FnMut() -> f64) -> Mat<f64> {
        let prior = Mat::from_fn(self.mean.nrows(), count, |_, _| normal());
        let Some(whitened) = &self.whitened else { return self.inverse.transpose() * prior };
        // Matheron's rule: a draw of the prior, less what the fit would make of it.
        let (noise, prior) = (Mat::from_fn(self.inverse.nrows(), count, |_, _| normal()), prior / self.noise.sqrt());
        &prior - whitened.transpose() * (whitened * &prior + &self.inverse * noise)
    }
}
