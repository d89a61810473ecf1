//! Preconditioned conjugate gradients (Hestenes and Stiefel 1952) for `A x = b`.
//!
//! A and the preconditioner `P ≈ A⁻¹` must be symmetric and positive semi-definite. The residual `r = b − A x` is
//! measured as `√(rᵀP r / bᵀP b)`: the iteration needs `rᵀP r` anyway, and it gives rows of every scale their due.

use opticom_grid::simd::{Lanes, Real, dot, vectorised};

use crate::Operator;

/// When to stop.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// The relative residual that every lane should reach.
    pub tolerance: f64,
    /// The most iterations to spend.
    pub iterations: usize,
}

/// Why the iteration ended. Later variants are worse, so `max` sums up several solves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stop {
    /// Every lane met the tolerance.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// In some lane an operator was not positive definite, or a number was not finite.
    Breakdown,
    /// The operators and the vectors differ in size, so nothing was done.
    WrongSize,
}

/// How a solve went.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The number of steps. Each takes one product with the matrix and one with the preconditioner.
    pub iterations: usize,
    /// The largest relative residual of any lane.
    pub residual: f64,
    /// Why the iteration ended.
    pub stop: Stop,
}

/// The solver's work vectors. Reuse one value for many systems of any size.
#[derive(Debug, Clone)]
pub struct ConjugateGradients<L> {
    residual: Vec<L>,
    direction: Vec<L>,
    /// Holds `P r` and `A p` in turn.
    image: Vec<L>,
}

impl<L> Default for ConjugateGradients<L> {
    fn default() -> Self {
        Self { residual: Vec::new(), direction: Vec::new(), image: Vec::new() }
    }
}

impl<L: Lanes> ConjugateGradients<L> {
    /// Improves `x` until `matrix · x = rhs` holds within the limits. A start of all zeros saves one product.
    ///
    /// Each lane has its own step lengths and rests once it has converged, so it gets the bits that it would get alone.
    pub fn solve(
        &mut self,
        matrix: &mut impl Operator<L>,
        preconditioner: &mut impl Operator<L>,
        rhs: &[L],
        x: &mut [L],
        limits: Limits,
    ) -> Outcome {
        if [Some(x.len()), matrix.size(), preconditioner.size()].into_iter().flatten().any(|size| size != rhs.len()) {
            return Outcome { iterations: 0, residual: f64::INFINITY, stop: Stop::WrongSize };
        }
        let Self { residual, direction, image } = self;
        rhs.clone_into(residual);
        image.resize(rhs.len(), L::ZERO);
        let reference = product_and_energy(preconditioner, residual, image);
        let mut energy = reference;
        if x.iter().any(|value| (0..L::COUNT).any(|i| value.lane(i) != L::Real::ZERO)) {
            // No relative tolerance can be met where the right-hand side is zero, except by starting from the answer.
            let keep = where_true::<L>(|i| reference.lane(i) != L::Real::ZERO, L::splat(L::Real::ONE));
            if (0..L::COUNT).any(|i| keep.lane(i) == L::Real::ZERO) {
                x.iter_mut().for_each(|x| *x = *x * keep);
            }
            matrix.apply(x, image);
            add_multiple(residual, L::ZERO - L::splat(L::Real::ONE), image);
            energy = product_and_energy(preconditioner, residual, image);
        }
        direction.clone_from(image);

        let goal = reference.scale(L::Real::from_f64(limits.tolerance * limits.tolerance));
        let (mut iterations, mut curvature) = (0, L::splat(L::Real::ONE));
        let is_open = |energy: L, curvature: L, i| energy.lane(i) > goal.lane(i) && curvature.lane(i) > L::Real::ZERO;
        while iterations < limits.iterations && (0..L::COUNT).any(|i| is_open(energy, curvature, i)) {
            iterations += 1;
            curvature = product_and_energy(matrix, direction, image);
            let step = where_true(|i| is_open(energy, curvature, i), energy / curvature);
            add_multiple(x, step, direction);
            add_multiple(residual, L::ZERO - step, image);
            let previous = std::mem::replace(&mut energy, product_and_energy(preconditioner, residual, image));
            let turn = where_true(|i| is_open(energy, curvature, i), energy / previous);
            vectorised(
                #[inline(always)]
                || {
                    for (direction, &image) in direction.iter_mut().zip(image.iter()) {
                        *direction = image + turn * *direction;
                    }
                },
            );
        }

        let mut outcome = Outcome { iterations, residual: 0.0, stop: Stop::Converged };
        for i in 0..L::COUNT {
            let (left, start) = (energy.lane(i).to_f64(), reference.lane(i).to_f64());
            let residual = if left == 0.0 { 0.0 } else { (left / start).sqrt() };
            let stop = match residual.is_finite() {
                true if energy.lane(i) <= goal.lane(i) => Stop::Converged,
                true if is_open(energy, curvature, i) => Stop::IterationLimit,
                _ => Stop::Breakdown,
            };
            outcome.residual = outcome.residual.max(if residual.is_nan() { f64::INFINITY } else { residual });
            outcome.stop = outcome.stop.max(stop);
        }
        outcome
    }
}

/// `value` in the lanes that `test` picks, and zero in the others.
fn where_true<L: Lanes>(test: impl Fn(usize) -> bool, value: L) -> L {
    L::from_fn(|i| if test(i) { value.lane(i) } else { L::Real::ZERO })
}

/// Sets `image = operator · x` and returns `xᵀ image`.
fn product_and_energy<L: Lanes>(operator: &mut impl Operator<L>, x: &[L], image: &mut [L]) -> L {
    operator.apply(x, image);
    vectorised(
        #[inline(always)]
        || dot(x, image),
    )
}

/// `y += factor · x`.
fn add_multiple<L: Lanes>(y: &mut [L], factor: L, x: &[L]) {
    vectorised(
        #[inline(always)]
        || {
            for (y, &x) in y.iter_mut().zip(x) {
                *y += factor * x;
            }
        },
    );
}
