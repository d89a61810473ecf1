//! One combination: the partial solutions for a scheme and a λ, and their coefficients.
//!
//! Opticom solves `H c = b` with `Hᵢⱼ = (1/M) Σ fᵢ·fⱼ + λ⟨∇fᵢ, ∇fⱼ⟩`. The paper's right-hand side is H's diagonal. We use
//! `bᵢ = (1/M) Σ y·fᵢ`, which equals it for exact partial solutions and still gives the best combination of inexact ones.

use opticom_assemble::accumulate;
use opticom_grid::{GridSum, Level};
use opticom_solve::truncated_solve;

use crate::gradient::limited_gradient_products;
use crate::partials::Partials;
use crate::products::ValueProducts;
use crate::size::Room;
use crate::watch::Watch;
use crate::{CombineError, Convergence, GradientProduct, Technique};

/// A sum of partial solutions.
#[derive(Debug, Clone, PartialEq)]
pub struct Combination {
    /// The function.
    pub grids: GridSum,
    /// The number of eigenvalues of the opticom system that were kept, of one for each grid.
    pub rank: Option<usize>,
    /// How CG fared on the grids.
    pub convergence: Convergence,
}

/// Everything that defines a combination, but for its rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub scheme: &'a [(Level, f64)],
    pub technique: Technique,
    pub lambda: f64,
    /// CG's relative residual.
    pub tolerance: f64,
    pub room: Room,
}

impl Recipe<'_> {
    /// Solves and combines, or returns `None` if told to stop.
    pub fn combine(&self, partials: &mut Partials, watch: &Watch) -> Result<Option<Combination>, CombineError> {
        let solved = partials.solve(self.scheme, self.lambda, self.tolerance, self.room, watch)?;
        let Some((mut grids, convergence)) = solved.filter(|_| !watch.should_stop()) else { return Ok(None) };
        if self.technique == Technique::Classical {
            return Ok(Some(Combination { grids, rank: None, convergence }));
        }

        let (count, mut values) = (grids.terms.len(), ValueProducts::new(&grids));
        let progress = watch.stage("combining values", partials.rows.rows());
        accumulate(partials.rows, std::slice::from_mut(&mut values), progress)?;
        let finished = watch.counted_stage("combining gradients", (count * (count + 1) / 2) as u64);
        let (product, at_once) = (GradientProduct::StructuralZeros, self.room.products_at_once);
        let gradients = limited_gradient_products(&grids, product, at_once, &finished)?;
        let rhs: Vec<f64> = (0..count).map(|i| values.mean_with_target(i)).collect();
        let (data, smoothness) = (|i, j| values.mean(i, j), |i, j| self.lambda * gradients[[i, j]]);
        let best = truncated_solve(data, smoothness, &rhs).ok_or(CombineError::NotFinite)?;
        grids.terms.iter_mut().zip(best.solution).for_each(|(term, coefficient)| term.coefficient = coefficient);
        Ok(Some(Combination { grids, rank: Some(best.rank), convergence }))
    }
}
