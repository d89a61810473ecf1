//! The matrices of eq. 8 on one full grid, in compressed rows, for direct solvers and for analysis.
//!
//! Nodes are numbered as in [`Shape`](opticom_grid::Shape). For another version of `sprs`, or any other library, take a
//! matrix apart with `into_raw_storage`.
//!
//! ```
//! use opticom_assemble::{Block, matrices};
//! use opticom_grid::{Basis, Level};
//!
//! let (rows, level) = (Block::from_rows([([0.25], 2.0), ([1.0], 4.0)]), Level::from([1]));
//! let b = matrices::design(&rows, &level, Basis::Simplicial)?;
//! assert_eq!((b.shape(), b.data()), ((2, 3), &[0.5, 0.5, 1.0][..]));
//!
//! // BᵀB + λM·C for λ = 0.125.
//! let gram = matrices::gram(&rows, &level, Basis::Simplicial)?;
//! let system = &gram + &matrices::stiffness(&level, Basis::Simplicial)?.map(|entry| 0.125 * 2.0 * entry);
//! assert_eq!([system[[0, 0]], system[[0, 1]], system[[2, 2]]], [0.75, -0.25, 1.5]);
//! # Ok::<(), opticom_assemble::AssembleError>(())
//! ```

use opticom_grid::{Basis, GridError, Level, Shape};
use sprs::{CsMat, TriMat};

use crate::basis_values::BasisValues;
use crate::stiffness::{Stencil, line_matrices};
use crate::{AssembleError, Block, RowSum, Source, accumulate};

/// B, whose entry `(i, j)` is the basis function of node j at point i. Weights play no part.
pub fn design(rows: &dyn Source, level: &Level, basis: Basis) -> Result<CsMat<f64>, AssembleError> {
    weighted_design(rows, level, basis, |_| 1.0)
}

/// `BᵀW B`, where W holds the rows' weights.
pub fn gram(rows: &dyn Source, level: &Level, basis: Basis) -> Result<CsMat<f64>, AssembleError> {
    let b = weighted_design(rows, level, basis, f64::sqrt)?;
    Ok(&b.transpose_view().to_csr() * &b)
}

/// C, whose entry `(j, k)` is `⟨∇φⱼ, ∇φₖ⟩`. A row has 2d + 1 entries in the simplicial basis, and 3^d in the d-linear one.
pub fn stiffness(level: &Level, basis: Basis) -> Result<CsMat<f64>, GridError> {
    let shape = level.shape()?;
    if basis == Basis::Multilinear {
        let kron = |a: &CsMat<f64>, b: &CsMat<f64>| sprs::kronecker_product(a.view(), b.view());
        let add_axis = |(mass, stiffness), (m, a)| (kron(&mass, &m), &kron(&stiffness, &m) + &kron(&mass, &a));
        let lines = level.iter().map(|&level| line_matrices(level, level));
        return Ok(lines.fold((CsMat::eye(1), CsMat::zero((1, 1))), add_axis).1);
    }
    let mut entries = TriMat::new((shape.nodes(), shape.nodes()));
    Stencil::new(&shape).for_each_edge(|a, b, weight| {
        for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
            entries.add_triplet(row, column, sign * weight);
        }
    });
    Ok(entries.to_csr())
}

fn weighted_design(
    rows: &dyn Source,
    level: &Level,
    basis: Basis,
    factor: fn(f64) -> f64,
) -> Result<CsMat<f64>, AssembleError> {
    let shape = level.shape()?;
    let mut sums = [Rows { shape: &shape, basis, factor, entries: Vec::new(), rows: 0 }];
    accumulate(rows, &mut sums, |_| {})?;
    let [Rows { entries, rows, .. }] = sums;
    let mut matrix = TriMat::with_capacity((rows, shape.nodes()), entries.len());
    entries.into_iter().for_each(|(row, node, value)| matrix.add_triplet(row, node as usize, value));
    Ok(matrix.to_csr())
}

/// The entries of B, with each row times a function of its weight.
struct Rows<'a> {
    shape: &'a Shape,
    basis: Basis,
    factor: fn(f64) -> f64,
    entries: Vec<(usize, u32, f64)>,
    rows: usize,
}

impl RowSum for Rows<'_> {
    fn empty(&self) -> Self {
        Self { entries: Vec::new(), rows: 0, ..*self }
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.shape.axes().len())
    }

    fn add(&mut self, block: &Block) {
        let mut located = BasisValues::new(self.shape, self.basis);
        for range in block.points().blocks() {
            let at = located.locate(block.points().slice(range.clone()));
            for (i, &weight) in block.weights()[range].iter().enumerate() {
                let around = at.nodes.iter().zip(at.values).filter(|(_, values)| values[i] != 0.0);
                self.entries
                    .extend(around.map(|(nodes, values)| (self.rows, nodes[i], (self.factor)(weight) * values[i])));
                self.rows += 1;
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries.into_iter().map(|(row, node, value)| (self.rows + row, node, value)));
        self.rows += other.rows;
    }
}
