//! Linear maps that are known only by their action.

use opticom_grid::simd::{Lanes, Real, vectorised};

/// A square linear map that acts on each lane by itself. A system's matrix is one, and so is its preconditioner.
pub trait Operator<L> {
    /// Overwrites `out` with the image of `x`. The operator is mutable so that it can own work space.
    fn apply(&mut self, x: &[L], out: &mut [L]);

    /// The number of unknowns, if it is fixed. A solver checks it.
    fn size(&self) -> Option<usize> {
        None
    }
}

impl<L, F: FnMut(&[L], &mut [L])> Operator<L> for F {
    fn apply(&mut self, x: &[L], out: &mut [L]) {
        self(x, out);
    }
}

/// The diagonal preconditioner. An unknown whose diagonal entry is not positive keeps its starting value.
#[derive(Debug, Clone)]
pub struct Jacobi<L> {
    inverse: Vec<L>,
}

impl<L> Default for Jacobi<L> {
    fn default() -> Self {
        Self { inverse: Vec::new() }
    }
}

impl<L: Lanes> Jacobi<L> {
    /// The preconditioner for a matrix with this diagonal.
    pub fn new(diagonal: impl IntoIterator<Item = L>) -> Self {
        let mut jacobi = Self::default();
        jacobi.set(diagonal);
        jacobi
    }

    /// Changes to another diagonal, of any length, and keeps the allocation.
    pub fn set(&mut self, diagonal: impl IntoIterator<Item = L>) {
        self.inverse.clear();
        self.inverse.extend(diagonal);
        vectorised(
            #[inline(always)]
            || {
                for entry in &mut self.inverse {
                    *entry = L::splat(L::Real::ONE).over_positive(*entry);
                }
            },
        );
    }
}

impl<L: Lanes> Operator<L> for Jacobi<L> {
    fn size(&self) -> Option<usize> {
        Some(self.inverse.len())
    }

    fn apply(&mut self, x: &[L], out: &mut [L]) {
        assert_eq!(x.len(), self.inverse.len(), "one diagonal entry an unknown");
        vectorised(
            #[inline(always)]
            || {
                for ((out, &x), &inverse) in out.iter_mut().zip(x).zip(&self.inverse) {
                    *out = x * inverse;
                }
            },
        );
    }
}
