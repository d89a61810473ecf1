//! The two regularised solves on a narrow grid: `(BᵀHB + λC) α = −Bᵀg` in every lane, which is the paper's eq. 8.

mod curvature;
mod gradient;

use opticom_assemble::CellGram;
use opticom_grid::simd::F32x8;
use opticom_grid::{Axis, Shape};
use opticom_solve::Limits;

pub(crate) use self::curvature::MAX_LEVEL as MAX_CURVED_LEVEL;

/// What C measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Penalty {
    /// As in the paper.
    Gradient,
    Curvature,
}

impl Penalty {
    /// This penalty if it applies to a grid with these axes. Up to level 1 there is little curvature to measure.
    pub fn on(self, mut axes: impl Iterator<Item = Axis> + Clone) -> Self {
        let has_modes = axes.clone().all(|axis| axis.level().is_some_and(|level| level <= MAX_CURVED_LEVEL));
        if has_modes && axes.any(|axis| axis.level() > Some(1)) { self } else { Self::Gradient }
    }

    /// Returns the nodes. `mass` is each lane's sum of H.
    pub fn solve(
        self,
        shape: &Shape,
        gram: &CellGram<F32x8>,
        rhs: &[F32x8],
        lambda: f64,
        mass: F32x8,
        limits: Limits,
    ) -> Vec<F32x8> {
        match self {
            Self::Gradient => gradient::solve(shape, gram, rhs, lambda, limits),
            Self::Curvature => curvature::solve(shape, gram, rhs, lambda, mass, limits),
        }
    }
}
