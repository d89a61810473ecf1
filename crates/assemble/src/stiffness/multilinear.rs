//! C in the d-linear basis, within one grid or between two: `Σₜ Aₜ ⊗ (⊗ₛ≠ₜ Mₛ)`.
//!
//! Aₜ and Mₜ are the stiffness and mass matrices of one axis. From `u = x, v = 0`, the sweep
//! `(u, v) ← (Mₜu, Mₜv + Aₜu)` along each axis leaves the product in v.
//!
//! Between two levels these matrices are rectangular. A coarse hat's slope is constant between coarse nodes, so Aₜ is
//! zero at every other node: the structural zeros of Griebel (1991). Axes that shrink are swept first, so that no
//! intermediate array is larger than the larger grid, and the joint grid is never built.

use opticom_grid::simd::vectorised;
use opticom_grid::{GridError, Level};
use sprs::{CsMat, TriMat};

/// The matrix `⟨∇φⱼ, ∇ψₖ⟩` between the d-linear bases of two full grids. A product takes O(d·(N₁ + N₂)) time.
#[derive(Debug, Clone)]
pub struct MixedStiffness {
    nodes: usize,
    sweeps: Vec<Sweep>,
    /// u and v, and their next values.
    work: [Vec<f64>; 4],
}

#[derive(Debug, Clone)]
struct Sweep {
    mass: CsMat<f64>,
    stiffness: CsMat<f64>,
    /// The axis's stride when its turn comes.
    stride: usize,
}

impl MixedStiffness {
    /// The operator from values on the grid `from` to the grid `to`, which must have the same dimension.
    pub fn new(from: &Level, to: &Level) -> Result<Self, GridError> {
        if from.len() != to.len() {
            return Err(GridError::Levels);
        }
        let (shape, _) = (from.shape()?, to.shape()?);
        let mut sizes: Vec<usize> = shape.lines().iter().map(|line| line.axis.nodes()).collect();
        let mut order: Vec<usize> = (0..from.len()).collect();
        order.sort_by_key(|&t| to[t].cmp(&from[t]));
        let sweep = |t: usize| {
            let (mass, stiffness) = line_matrices(from[t], to[t]);
            sizes[t] = mass.rows();
            Sweep { mass, stiffness, stride: sizes[t + 1..].iter().product() }
        };
        Ok(Self { nodes: shape.nodes(), sweeps: order.into_iter().map(sweep).collect(), work: Default::default() })
    }

    /// For each node of `to`, the product of its basis function's gradient with that of the function with values `x`.
    pub fn product(&mut self, x: &[f64]) -> Result<&[f64], GridError> {
        GridError::check_count(self.nodes, x)?;
        let [u, v, next_u, next_v] = &mut self.work;
        x.clone_into(u);
        zero(v, x.len());
        for Sweep { mass, stiffness, stride } in &self.sweeps {
            let len = u.len() / mass.cols() * mass.rows();
            zero(next_u, len);
            zero(next_v, len);
            add_along_axis(mass, *stride, u, next_u);
            add_along_axis(mass, *stride, v, next_v);
            add_along_axis(stiffness, *stride, u, next_v);
            std::mem::swap(u, next_u);
            std::mem::swap(v, next_v);
        }
        Ok(v)
    }

    /// The diagonal, when both grids are the same.
    pub(super) fn diagonal(&self) -> Vec<f64> {
        let mut pairs = vec![(1.0, 0.0)];
        for Sweep { mass, stiffness, .. } in &self.sweeps {
            let line: Vec<_> = (0..mass.rows()).map(|i| (mass[[i, i]], stiffness[[i, i]])).collect();
            pairs = pairs.iter().flat_map(|&(u, v)| line.iter().map(move |(m, a)| (m * u, m * v + a * u))).collect();
        }
        pairs.into_iter().map(|(_, v)| v).collect()
    }
}

fn zero(values: &mut Vec<f64>, len: usize) {
    values.clear();
    values.resize(len, 0.0);
}

/// Adds the product of `matrix` with every line of `x` that has this stride.
fn add_along_axis(matrix: &CsMat<f64>, stride: usize, x: &[f64], out: &mut [f64]) {
    let (starts, columns, entries) = (matrix.indptr(), matrix.indices(), matrix.data());
    vectorised(
        #[inline(always)]
        || {
            for (x, out) in x.chunks_exact(matrix.cols() * stride).zip(out.chunks_exact_mut(matrix.rows() * stride)) {
                for (row, out) in starts.iter_outer_sz().zip(out.chunks_exact_mut(stride)) {
                    for (column, entry) in columns[row.clone()].iter().zip(&entries[row]) {
                        for (out, x) in out.iter_mut().zip(&x[column * stride..]) {
                            *out += entry * x;
                        }
                    }
                }
            }
        },
    );
}

/// The mass and stiffness matrices between the hats of two levels on \[0, 1\], with a row for each hat of `to`.
pub(crate) fn line_matrices(from: u8, to: u8) -> (CsMat<f64>, CsMat<f64>) {
    let size = ((1 << to) + 1, (1 << from) + 1);
    let (mut mass, mut stiffness) = (TriMat::new(size), TriMat::new(size));
    // The two hats of `level` on a cell of a level at least as fine, each with its values at the cell's ends.
    let hats = |level: u8, finer: u8, cell: usize| {
        let (parts, first) = (1 << (finer - level), cell >> (finer - level));
        let [start, end] = [cell % parts, cell % parts + 1].map(|part| part as f64 / parts as f64);
        [(first, 1.0 - start, 1.0 - end), (first + 1, start, end)]
    };
    let (coarse, fine) = (from.min(to), from.max(to));
    for cell in 0..1 << fine {
        for (row, a0, a1) in hats(to, fine, cell) {
            for (column, b0, b1) in hats(from, fine, cell) {
                mass.add_triplet(row, column, (a0 * (2.0 * b0 + b1) + a1 * (b0 + 2.0 * b1)) / f64::from(6 << fine));
            }
        }
    }
    let slope = f64::from(1 << coarse);
    for cell in 0..1 << coarse {
        for (i, j, sign) in [(0, 0, 1.0), (0, 1, -1.0), (1, 0, -1.0), (1, 1, 1.0)] {
            stiffness.add_triplet((cell + i) << (to - coarse), (cell + j) << (from - coarse), sign * slope);
        }
    }
    (mass.to_csr(), stiffness.to_csr())
}
