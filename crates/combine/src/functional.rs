//! How well a combination does: its error on rows, and the functional of eq. 1.

use opticom_assemble::{Block, RowSum, Source, accumulate};
use opticom_grid::GridSum;

use crate::checks::check_rows;
use crate::{CombineError, GradientProduct, gradient_products};

/// `Σ w·(f(x) − y)²`, `Σ w·|f(x) − y|` and `Σ w`.
pub(crate) struct Errors<'a> {
    grids: &'a GridSum,
    pub sum: f64,
    pub absolute: f64,
    pub weight: f64,
}

impl<'a> Errors<'a> {
    pub fn over(rows: &dyn Source, grids: &'a GridSum, progress: impl Fn(u64)) -> Result<Self, CombineError> {
        let mut errors = Self { grids, sum: 0.0, absolute: 0.0, weight: 0.0 };
        accumulate(rows, std::slice::from_mut(&mut errors), progress)?;
        Ok(errors)
    }
}

impl RowSum for Errors<'_> {
    fn empty(&self) -> Self {
        Self { grids: self.grids, sum: 0.0, absolute: 0.0, weight: 0.0 }
    }

    fn add(&mut self, block: &Block) {
        for ((value, target), weight) in
            self.grids.values(block.points()).iter().zip(block.targets()).zip(block.weights())
        {
            self.sum += weight * (value - target).powi(2);
            self.absolute += weight * (value - target).abs();
            self.weight += weight;
        }
    }

    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.absolute += other.absolute;
        self.weight += other.weight;
    }
}

/// The weighted mean of `(f(x) − y)²`, in one pass.
pub fn mean_squared_error(rows: &dyn Source, grids: &GridSum) -> Result<f64, CombineError> {
    check_rows(rows, rows.dimension())?;
    if !grids.is_valid(rows.dimension()) {
        return Err(if grids.is_valid(usize::MAX) { CombineError::NotFullGrids } else { CombineError::NotFinite });
    }
    Errors::over(rows, grids, |_| {}).map(|errors| errors.sum / errors.weight)
}

/// The two terms of eq. 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Functional {
    /// `(1/M) Σ (f(xᵢ) − yᵢ)²`.
    pub error: f64,
    /// `‖∇f‖²`. It is exact for d-linear grids, and rests on the joint grids' interpolation for simplicial ones.
    pub roughness: f64,
}

impl Functional {
    /// Measures a combination of full grids on the rows.
    pub fn new(rows: &dyn Source, grids: &GridSum) -> Result<Self, CombineError> {
        let weighted = |numbers: Vec<f64>| numbers.iter().zip(&grids.terms).map(|(x, term)| x * term.coefficient).sum();
        let products = gradient_products(grids, GradientProduct::StructuralZeros)?;
        let roughness = weighted(products.into_iter().map(weighted).collect());
        Ok(Self { error: mean_squared_error(rows, grids)?, roughness })
    }

    /// `R(f)`.
    pub fn value(&self, lambda: f64) -> f64 {
        self.error + lambda * self.roughness
    }
}
