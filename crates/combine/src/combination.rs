//! One combination: the partial solutions for a scheme and a λ, and their coefficients.
//!
//! Opticom solves `H c = b` with `Hᵢⱼ = (1/M) Σ fᵢ·fⱼ + λ⟨∇fᵢ, ∇fⱼ⟩`. The paper's right-hand side is H's diagonal. We use
//! `bᵢ = (1/M) Σ y·fᵢ`, which equals it for exact partial solutions and still gives the best combination of inexact ones.

use opticom_assemble::{Source, Unwatched, accumulate};
use opticom_grid::{Grid, GridSum, Level, Term};
use opticom_solve::{Limits, truncated_solve};

use crate::checks::{check_lambda, check_rows};
use crate::gradient::{full_grids, limited_gradient_products};
use crate::partials::Partials;
use crate::products::ValueProducts;
use crate::size::Room;
use crate::watch::Watch;
use crate::{CombineError, Convergence, GradientProduct, Technique};

/// CG may take this many iterations, and a few more for each node of the longest line, which it has to cross.
const ITERATIONS: usize = 5000;
const ITERATIONS_PER_NODE: usize = 4;

/// A sum of partial solutions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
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
        let limits = |level: &Level| {
            let longest = level.iter().max().map_or(0, |&level| 1 << level);
            Limits { tolerance: self.tolerance, iterations: ITERATIONS + ITERATIONS_PER_NODE * longest }
        };
        let solved = partials.solve(self.scheme, self.lambda, &limits, self.room, watch)?;
        let Some((mut grids, outcomes)) = solved.filter(|_| !watch.should_stop()) else { return Ok(None) };
        let rank = (self.technique == Technique::Optimised)
            .then(|| optimise(partials.rows, &mut grids, self.lambda, self.room.products_at_once, watch));
        Ok(Some(Combination { rank: rank.transpose()?, grids, convergence: Convergence::of(&outcomes) }))
    }
}

/// The combination of any full grids of one basis that minimises eq. 1 on the rows, in one pass over them.
///
/// The grids may come from any solver, and need not be exact. The result's convergence counts no solve.
///
/// ```
/// use opticom_assemble::Block;
/// use opticom_combine::combine_grids;
/// use opticom_grid::{Basis, Grid};
///
/// let points = (0..100).map(|i| [f64::from(i / 10) / 9.0, f64::from(i % 10) / 9.0]);
/// let rows = Block::from_rows(points.map(|[x, y]| ([x, y], 2.0 * x - 3.0 * y)));
/// let own = |level: [u8; 2], t: usize| Grid::interpolating(&level, Basis::Simplicial, |x| x[t]);
/// let best = combine_grids(&rows, [own([2, 0], 0)?, own([0, 2], 1)?], 1e-12)?;
/// assert!((best.grids.terms[0].coefficient - 2.0).abs() < 1e-9 && (best.grids.terms[1].coefficient + 3.0).abs() < 1e-9);
/// # Ok::<(), opticom_combine::CombineError>(())
/// ```
pub fn combine_grids(
    rows: &dyn Source,
    grids: impl IntoIterator<Item = Grid>,
    lambda: f64,
) -> Result<Combination, CombineError> {
    let mut grids = GridSum { terms: grids.into_iter().map(|grid| Term { coefficient: 1.0, grid }).collect() };
    check_lambda(lambda)?;
    check_rows(rows, full_grids(&grids)?.first().ok_or(CombineError::NotFullGrids)?.0.len())?;
    let rank = optimise(rows, &mut grids, lambda, usize::MAX, &Watch::to_the_end(&Unwatched))?;
    Ok(Combination { grids, rank: Some(rank), convergence: Convergence::default() })
}

/// Sets the grids' coefficients, and returns the rank. At most `at_once` gradient products run at a time.
fn optimise(
    rows: &dyn Source,
    grids: &mut GridSum,
    lambda: f64,
    at_once: usize,
    watch: &Watch,
) -> Result<usize, CombineError> {
    let (count, mut values) = (grids.terms.len(), ValueProducts::new(grids));
    accumulate(rows, std::slice::from_mut(&mut values), watch.stage("combining values", rows.rows()))?;
    let finished = watch.counted_stage("combining gradients", (count * (count + 1) / 2) as u64);
    let gradients = limited_gradient_products(grids, GradientProduct::StructuralZeros, at_once, &finished)?;
    let rhs: Vec<f64> = (0..count).map(|i| values.mean_with_target(i)).collect();
    let best = truncated_solve(|i, j| values.mean(i, j), |i, j| lambda * gradients[i][j], &rhs)
        .ok_or(CombineError::NotFinite)?;
    grids.terms.iter_mut().zip(best.solution).for_each(|(term, coefficient)| term.coefficient = coefficient);
    Ok(best.rank)
}
