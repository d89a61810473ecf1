//! The regression problem on one full grid.

use opticom_assemble::{Source, Unwatched};
use opticom_grid::{Grid, Level};
use opticom_solve::{Limits, Outcome};

use crate::checks::{check_lambda, check_rows};
use crate::partials::Partials;
use crate::size::Size;
use crate::watch::Watch;
use crate::{CombineError, Settings, Technique};

/// The solution on one grid.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GridSolution {
    /// The function.
    pub grid: Grid,
    /// CG's iterations, its relative residual, and why it stopped.
    pub outcome: Outcome,
}

/// Solves `(BᵀW B + λM·C) α = BᵀW y` (eq. 8) by diagonally preconditioned CG, in one pass over the rows.
///
/// Of `settings`, only the basis and the memory are read. A solve that misses its `limits` is no error: its outcome says so.
///
/// ```
/// use opticom_assemble::Block;
/// use opticom_combine::{Limits, Settings, Stop, solve_grid};
/// use opticom_grid::Level;
///
/// let rows = Block::from_rows((0..=100).map(|i| f64::from(i) / 100.0).map(|x| ([x], (x - 0.5).abs())));
/// let limits = Limits { tolerance: 1e-10, iterations: 100 };
/// let solution = solve_grid(&rows, &Level::from([3]), 1e-9, limits, &Settings::default())?;
/// assert_eq!(solution.outcome.stop, Stop::Converged);
/// assert!((solution.grid.value_at(|_| 0.2) - 0.3).abs() < 1e-6);
/// # Ok::<(), opticom_combine::CombineError>(())
/// ```
pub fn solve_grid(
    rows: &dyn Source,
    level: &Level,
    lambda: f64,
    limits: Limits,
    settings: &Settings,
) -> Result<GridSolution, CombineError> {
    check_lambda(lambda)?;
    check_rows(rows, level.len())?;
    if limits.tolerance.is_nan() || limits.tolerance < 0.0 {
        return Err(CombineError::Tolerance(limits.tolerance));
    }
    let (scheme, settings) = ([(level.clone(), 1.0)], Settings { technique: Technique::Classical, ..*settings });
    let room = Size::of(&scheme).room(&settings, rows.rows(), 1)?;
    let solved = Partials::new(rows, settings.basis).solve(
        &scheme,
        lambda,
        &|_| limits,
        room,
        &Watch::to_the_end(&Unwatched),
    )?;
    let (mut grids, outcomes) = solved.expect("this watch never stops");
    Ok(GridSolution { grid: grids.terms.swap_remove(0).grid, outcome: outcomes[0] })
}
