//! The smoothness term of eq. 8 on a full grid: `C = ⟨∇φⱼ, ∇φₖ⟩`, applied without storing the matrix.

mod multilinear;
mod simplicial;

use opticom_grid::{Basis, GridError, Level};

pub use self::multilinear::MixedStiffness;
use self::simplicial::Stencil;

/// The Laplacian of one grid, with natural boundary conditions. A product takes O(d·N) time.
#[derive(Debug, Clone)]
pub struct Stiffness(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Simplicial(Stencil),
    Multilinear(MixedStiffness),
}

impl Stiffness {
    /// The most numbers that either basis keeps for each node.
    pub const NUMBERS_PER_NODE: f64 = 6.0;

    /// The operator of the grid of this level.
    pub fn new(level: &Level, basis: Basis) -> Result<Self, GridError> {
        Ok(Self(match basis {
            Basis::Simplicial => Kind::Simplicial(Stencil::new(&level.shape()?)),
            Basis::Multilinear => Kind::Multilinear(MixedStiffness::new(level, level)?),
        }))
    }

    /// The diagonal of C.
    pub fn diagonal(&self) -> Vec<f64> {
        match &self.0 {
            Kind::Simplicial(stencil) => stencil.diagonal(),
            Kind::Multilinear(sweeps) => sweeps.diagonal(),
        }
    }

    /// Adds `factor · C x` to `out`. Panics unless both have one number a node.
    pub fn add_product(&mut self, factor: f64, x: &[f64], out: &mut [f64]) {
        assert_eq!(x.len(), out.len(), "one number a node");
        match &mut self.0 {
            Kind::Simplicial(stencil) => stencil.add_product(factor, x, out),
            Kind::Multilinear(sweeps) => {
                out.iter_mut().zip(sweeps.product(x)).for_each(|(out, product)| *out += factor * product);
            }
        }
    }
}
