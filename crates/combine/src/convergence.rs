//! How CG fared on the grids of one combination.

use opticom_solve::{Outcome, Stop};

/// The outcomes of many solves.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The iterations of all.
    pub iterations: u64,
    /// The solves that stopped short of their tolerance.
    pub unconverged: usize,
    /// The largest relative residual.
    pub residual: f64,
}

impl Convergence {
    pub(crate) fn of(outcomes: &[Outcome]) -> Self {
        Self {
            iterations: outcomes.iter().map(|outcome| outcome.iterations as u64).sum(),
            unconverged: outcomes.iter().filter(|outcome| outcome.stop != Stop::Converged).count(),
            residual: outcomes.iter().map(|outcome| outcome.residual).fold(0.0, f64::max),
        }
    }
}
