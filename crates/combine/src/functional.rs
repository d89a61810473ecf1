//! How well a combination does: its error on rows, and the functional of eq. 1.

use ndarray::Array1;
use opticom_assemble::{Block, RowSum, Source, accumulate};
use opticom_grid::GridSum;

use crate::{CombineError, GradientProduct, gradient_products};

/// `Σ w·(f(x) − y)²` and `Σ w`.
pub(crate) struct SquaredErrors<'a> {
    grids: &'a GridSum,
    pub sum: f64,
    pub weight: f64,
}

impl<'a> SquaredErrors<'a> {
    pub fn over(rows: &dyn Source, grids: &'a GridSum, progress: impl Fn(u64)) -> Result<Self, CombineError> {
        let mut errors = Self { grids, sum: 0.0, weight: 0.0 };
        accumulate(rows, std::slice::from_mut(&mut errors), progress)?;
        Ok(errors)
    }
}

impl RowSum for SquaredErrors<'_> {
    fn empty(&self) -> Self {
        Self { grids: self.grids, sum: 0.0, weight: 0.0 }
    }

    fn add(&mut self, block: &Block) {
        for ((value, target), weight) in
            self.grids.values(block.points()).iter().zip(block.targets()).zip(block.weights())
        {
            self.sum += weight * (value - target).powi(2);
            self.weight += weight;
        }
    }

    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.weight += other.weight;
    }
}

/// The weighted mean of `(f(x) − y)²`, in one pass.
pub fn mean_squared_error(rows: &dyn Source, grids: &GridSum) -> Result<f64, CombineError> {
    SquaredErrors::over(rows, grids, |_| {}).map(|errors| errors.sum / errors.weight)
}

/// The two terms of eq. 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Functional {
    /// `(1/M) Σ (f(xᵢ) − yᵢ)²`.
    pub error: f64,
    /// `‖∇f‖²`. It is exact for d-linear grids, and rests on the joint grids' interpolation for simplicial ones.
    pub roughness: f64,
}

impl Functional {
    /// Measures a combination of full grids on the rows.
    pub fn new(rows: &dyn Source, grids: &GridSum) -> Result<Self, CombineError> {
        let coefficients = Array1::from_iter(grids.terms.iter().map(|term| term.coefficient));
        let roughness =
            gradient_products(grids, GradientProduct::StructuralZeros)?.dot(&coefficients).dot(&coefficients);
        Ok(Self { error: mean_squared_error(rows, grids)?, roughness })
    }

    /// `R(f)`.
    pub fn value(&self, lambda: f64) -> f64 {
        self.error + lambda * self.roughness
    }
}
