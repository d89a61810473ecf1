//! The smoothness term of eq. 8 on a full grid: `C = ⟨∇φⱼ, ∇φₖ⟩`, applied without storing the matrix.

mod cubes;
mod multilinear;
mod simplicial;

use opticom_grid::{Basis, GridError, Level};

use self::cubes::Cubes;
pub use self::multilinear::MixedStiffness;
#[cfg(feature = "sprs")]
pub(crate) use self::multilinear::line_matrices;
pub(crate) use self::simplicial::Stencil;

/// The Laplacian of one grid, with natural boundary conditions. A product takes O(d·N) time. In the simplicial
/// basis it is fastest if the last three axes have level 0.
#[derive(Debug, Clone)]
pub struct Stiffness {
    kind: Kind,
    nodes: usize,
}

#[derive(Debug, Clone)]
enum Kind {
    Simplicial(Stencil),
    Cubes(Cubes),
    Multilinear(MixedStiffness),
}

impl Stiffness {
    /// The most numbers that either basis keeps for each node.
    pub const NUMBERS_PER_NODE: f64 = 6.0;

    /// The operator of the grid of this level.
    pub fn new(level: &Level, basis: Basis) -> Result<Self, GridError> {
        let shape = level.shape()?;
        let kind = match basis {
            Basis::Simplicial => Cubes::new(&shape).map_or_else(|| Kind::Simplicial(Stencil::new(&shape)), Kind::Cubes),
            Basis::Multilinear => Kind::Multilinear(MixedStiffness::new(level, level)?),
        };
        Ok(Self { kind, nodes: shape.nodes() })
    }

    /// The diagonal of C.
    pub fn diagonal(&self) -> Vec<f64> {
        match &self.kind {
            Kind::Simplicial(stencil) => stencil.diagonal(),
            Kind::Cubes(cubes) => cubes.diagonal(),
            Kind::Multilinear(sweeps) => sweeps.diagonal(),
        }
    }

    /// Adds `factor · C x` to `out`. Both need one number a node.
    pub fn add_product(&mut self, factor: f64, x: &[f64], out: &mut [f64]) -> Result<(), GridError> {
        [x, out].into_iter().try_for_each(|values| GridError::check_count(self.nodes, values))?;
        match &mut self.kind {
            Kind::Simplicial(stencil) => stencil.add_product(factor, x, out),
            Kind::Cubes(cubes) => cubes.add_product(factor, x, out),
            Kind::Multilinear(sweeps) => {
                out.iter_mut().zip(sweeps.product(x)?).for_each(|(out, product)| *out += factor * product);
            }
        }
        Ok(())
    }
}
