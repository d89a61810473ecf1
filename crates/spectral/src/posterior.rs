//! The posterior of the coefficients, each over its prior deviation.
//!
//! With the scaled basis B, it solves the smaller of two equivalent systems: `BᵀB + σ²I`, which is linear in the rows, or
//! `BBᵀ + σ²I`.

use faer::linalg::solvers::{Llt, Solve};
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Col, ColRef, Mat, MatRef, Par, Side};

use crate::panels::{Panels, filled, inverse, outer, solved};

/// The basis functions' values at the rows, and their Gram matrix if the rows are more.
pub(crate) struct Design {
    pub basis: Panels,
    gram: Option<Panels>,
}

impl Design {
    pub fn new(basis: Panels) -> Self {
        let own = basis.view();
        Self { gram: (own.nrows() > own.ncols()).then(|| outer(own.transpose())), basis }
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
    /// The system's Cholesky factor L, and in the dual form `L⁻¹B`.
    factor: Llt<f64>,
    whitened: Option<Panels>,
}

impl Posterior {
    /// `None` if rounding leaves the system indefinite.
    pub fn new(Design { basis, gram }: &Design, target: &[f64], deviations: Col<f64>, noise: f64) -> Option<Self> {
        let basis = basis.view();
        let (rows, terms, target) = (basis.nrows(), basis.ncols(), ColRef::from_slice(target));
        let scaled = |matrix: MatRef<f64>, of_row: &(dyn Fn(usize) -> f64 + Sync)| {
            let of_rows = Vec::from_iter((0..matrix.nrows()).map(of_row));
            filled(matrix.nrows(), terms, |first, panel| {
                for (column, j) in panel.col_iter_mut().zip(first..) {
                    let (entries, deviation) = (matrix.col(j).iter().zip(&of_rows), deviations[j]);
                    column.iter_mut().zip(entries).for_each(|(out, (entry, own))| *out = own * entry * deviation);
                }
            })
        };
        let mut system = match gram {
            Some(gram) => scaled(gram.view(), &|i| deviations[i]),
            None => outer(scaled(basis, &|_| 1.0).view()),
        };
        system.view_mut().diagonal_mut().column_vector_mut().iter_mut().for_each(|own| *own += noise);
        let factor = system.view().llt(Side::Lower).ok()?;
        let logarithms = 2.0 * factor.L().diagonal().column_vector().iter().map(|own| own.ln()).sum::<f64>();
        let determinant = logarithms + rows.saturating_sub(terms) as f64 * noise.ln();
        let project = |values: ColRef<f64>| deviations.as_diagonal() * (basis.transpose() * values);

        let whitened = gram.is_none().then(|| solved(factor.L(), terms, |i, j| basis[(i, j)] * deviations[j]));
        let (mean, residuals, learnt) = if let Some(whitened) = &whitened {
            let dual = factor.solve(target);
            (
                project(dual.as_ref()),
                dual * noise,
                whitened.view().col_iter().map(|own| own.squared_norm_l2()).collect(),
            )
        } else {
            let (mean, inverse) = (factor.solve(project(target)), inverse(factor.L()));
            let learnt = inverse.view().col_iter().map(|own| (1.0 - noise * own.squared_norm_l2()).max(0.0)).collect();
            (mean.clone(), target - basis * (deviations.as_diagonal() * mean), learnt)
        };
        let cost = (determinant + residuals.squared_norm_l2() / noise + mean.squared_norm_l2()) / 2.0;
        cost.is_finite().then_some(Self { deviations, noise, cost, mean, learnt, residuals, factor, whitened })
    }

    /// A function that gives the block of `I − H` of each of some groups of rows, for the hat matrix H.
    pub fn complement(&self, design: &Design) -> impl Fn(&[&[usize]]) -> Vec<Mat<f64>> {
        let (lower, basis) = (self.factor.L(), design.basis.view());
        let dual = self.whitened.as_ref().map(|_| inverse(lower));
        move |groups| {
            if let Some(inverse) = dual.as_ref().map(Panels::view) {
                let own = |rows: &&[usize]| Mat::from_fn(inverse.nrows(), rows.len(), |i, j| inverse[(i, rows[j])]);
                return groups.iter().map(own).map(|own| own.transpose() * &own * self.noise).collect();
            }
            let rows = groups.concat();
            let columns = solved(lower, rows.len(), |j, at| basis[(rows[at], j)] * self.deviations[j]);
            let mut rest = columns.view();
            let block = |len: usize| {
                let (own, later) = rest.split_at_col(len);
                rest = later;
                Mat::<f64>::identity(len, len) * (1.0 + 1e-12) - own.transpose() * own
            };
            groups.iter().map(|rows| rows.len()).map(block).collect()
        }
    }

    /// Columns whose covariance is that of the posterior over the noise's variance. `normal` gives numbers of variance 1.
    pub fn draws(&self, count: usize, mut normal: impl FnMut() -> f64) -> Mat<f64> {
        let (lower, mut prior) = (self.factor.L(), Mat::from_fn(self.mean.nrows(), count, |_, _| normal()));
        let Some(whitened) = self.whitened.as_ref().map(Panels::view) else {
            solve_upper_triangular_in_place(lower.transpose(), prior.as_mut(), Par::Seq);
            return prior;
        };
        // Matheron's rule: a draw of the prior, less what the fit would make of it.
        let (noise, prior) = (Mat::from_fn(lower.nrows(), count, |_, _| normal()), prior / self.noise.sqrt());
        &prior - whitened.transpose() * (whitened * &prior + solved(lower, count, |i, j| noise[(i, j)]).view())
    }
}
