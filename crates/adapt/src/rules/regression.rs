//! Least squares on terms that come and go.

use nalgebra::{DMatrix, DVector};
use opticom_grid::simd::{dot, vectorised};

/// Added to the diagonal, as a share of it, so that equal terms can be solved and one of them dropped.
const RIDGE: f64 = 1e-7;
/// Single precision resolves no smaller mean square of a standardised target.
pub(super) const ROUNDING_NOISE: f64 = 1e-8;

pub(super) struct Term<T> {
    pub name: T,
    pub values: Vec<f32>,
    pub coefficient: f64,
    /// With the target, with each earlier term, and with itself.
    products: Vec<f64>,
}

pub(super) struct Regression<T> {
    pub target: Vec<f32>,
    pub terms: Vec<Term<T>>,
    pub residuals: Vec<f32>,
    pub noise: f64,
}

/// Short sums in single precision, and their total in double.
fn product(a: &[f32], b: &[f32]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let mut total = 0.0;
            for (a, b) in a.chunks(512).zip(b.chunks(512)) {
                total += f64::from(dot(a, b));
            }
            total
        },
    )
}

impl<T> Regression<T> {
    /// For a target of mean 0 and variance 1.
    pub fn new(target: Vec<f32>) -> Self {
        Self { residuals: target.clone(), target, terms: Vec::new(), noise: 1.0 }
    }

    pub fn push(&mut self, name: T, values: Vec<f32>) {
        let others = [&self.target].into_iter().chain(self.terms.iter().map(|term| &term.values)).chain([&values]);
        let products = others.map(|other| product(&values, other)).collect();
        self.terms.push(Term { name, values, coefficient: 0.0, products });
    }

    /// Solves for the coefficients. Terms that `may_go` are dropped, the least first, until each gains `least` rows' noise.
    pub fn solve(&mut self, least: f64, may_go: impl Fn(&T) -> bool) {
        let entry = |i: usize, j: usize| {
            let product = self.terms[i.max(j)].products[1 + i.min(j)];
            if i == j { product * (1.0 + RIDGE) + RIDGE } else { product }
        };
        let Some(factor) = DMatrix::from_fn(self.terms.len(), self.terms.len(), entry).cholesky() else {
            // Rounding has left the newest term no direction of its own.
            self.terms.pop();
            return self.solve(least, may_go);
        };
        let mut coefficients = factor.solve(&DVector::from_fn(self.terms.len(), |i, _| self.terms[i].products[0]));
        self.set(&coefficients);
        if !self.terms.iter().any(|term| may_go(&term.name)) {
            return;
        }
        let (mut inverse, before) = (factor.inverse(), self.terms.len());
        loop {
            let gain = |i: usize| (i, coefficients[i].powi(2) / inverse[(i, i)]);
            let gains = (0..self.terms.len()).filter(|&i| may_go(&self.terms[i].name)).map(gain);
            let weakest = gains.min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((at, _)) = weakest.filter(|own| own.1 < least * self.noise) else { break };
            // Holding one coefficient at zero changes the inverse by rank one.
            let column = inverse.column(at).clone_owned();
            coefficients = (&coefficients - &column * (coefficients[at] / column[at])).remove_row(at);
            inverse.ger(-column[at].recip(), &column, &column, 1.0);
            inverse = inverse.remove_row(at).remove_column(at);
            self.terms.remove(at);
            self.terms[at..].iter_mut().for_each(|term| _ = term.products.remove(1 + at));
        }
        if self.terms.len() < before {
            self.set(&coefficients);
        }
    }

    fn set(&mut self, coefficients: &DVector<f64>) {
        self.residuals.copy_from_slice(&self.target);
        for (term, &coefficient) in self.terms.iter_mut().zip(coefficients) {
            term.coefficient = coefficient;
            self.residuals.iter_mut().zip(&term.values).for_each(|(r, value)| *r -= coefficient as f32 * value);
        }
        self.noise = (product(&self.residuals, &self.residuals) / self.target.len() as f64).max(ROUNDING_NOISE);
    }

    /// Gives every term new values, which need a new solve.
    pub fn renew(&mut self, values: impl Fn(&T) -> Vec<f32>) {
        for term in std::mem::take(&mut self.terms) {
            let values = values(&term.name);
            self.push(term.name, values);
        }
    }
}
