//! How CG fared on the grids of one combination.

use opticom_solve::{Outcome, Stop};

/// The outcomes of many solves.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Convergence {
    /// The iterations of all.
    pub iterations: u64,
    /// The solves that stopped short of their tolerance.
    pub unconverged: usize,
    /// The largest relative residual.
    pub residual: f64,
}

impl Convergence {
    pub(crate) fn add(&mut self, outcome: Outcome) {
        self.iterations += outcome.iterations as u64;
        self.unconverged += usize::from(outcome.stop != Stop::Converged);
        self.residual = self.residual.max(outcome.residual);
    }
}
