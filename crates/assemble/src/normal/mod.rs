//! The data's side of eq. 8 on one full grid: `BᵀW B` and `BᵀW y`, where W holds the rows' weights.
//!
//! With many rows the matrix is summed entry by entry, in memory that does not depend on their number. With few rows
//! in many dimensions B is far smaller than the matrix, so B is kept.

mod blocked;
mod design;
mod midpoints;
mod symmetric;

use opticom_grid::simd::{dot, vectorised};
use opticom_grid::{Axis, BLOCK, Basis, GridError, Level, Shape};

use self::blocked::Blocked;
use self::design::Design;
use self::midpoints::Midpoints;
use self::symmetric::Symmetric;
use crate::basis_values::{BasisValues, Located, functions_per_point};
use crate::{BLOCK_ROWS, Block, RowSum};

/// The bytes of a stored entry: a column and a value.
const ENTRY_BYTES: f64 = 12.0;

/// The normal equations while rows are being added.
#[derive(Debug, Clone)]
pub struct NormalSums {
    shape: Shape,
    basis: Basis,
    matrix: Growing,
    rhs: Vec<f64>,
    weight: f64,
}

#[derive(Debug, Clone)]
enum Growing {
    Entries(Midpoints),
    Rows(Design),
}

impl NormalSums {
    /// Sums over no rows. `rows`, the number that will be added in all, picks the storage.
    pub fn new(level: &Level, basis: Basis, rows: u64) -> Result<Self, GridError> {
        Self::with_axis_order(level, &Vec::from_iter(0..level.len()), basis, rows)
    }

    /// The same on the grid whose axis k reads the coordinate `order[k]`, and has the level `level[k]`.
    pub fn with_axis_order(level: &Level, order: &[usize], basis: Basis, rows: u64) -> Result<Self, GridError> {
        if order.len() != level.len() || !(0..order.len()).all(|t| order.contains(&t)) {
            return Err(GridError::Levels);
        }
        let shape = Shape::new(order.iter().zip(level.iter()).map(|(&t, &level)| (t, Axis::line(level))))?;
        let matrix = match sums_entries(level, basis, rows) {
            true => Growing::Entries(Midpoints::new(&shape)),
            false => Growing::Rows(Design::new(functions_per_point(level.len(), basis))),
        };
        Ok(Self { rhs: vec![0.0; shape.nodes()], shape, basis, matrix, weight: 0.0 })
    }

    /// The most entries that the finished matrix stores, which is also the cost of a product with it.
    pub fn entries(level: &Level, basis: Basis, rows: u64) -> f64 {
        match sums_entries(level, basis, rows) {
            true => midpoints::coupled_pairs(level, basis),
            false => rows as f64 * functions_per_point(level.len(), basis) as f64,
        }
    }

    /// The most memory that the sums and their finished form take together, in bytes.
    pub fn peak_bytes(level: &Level, basis: Basis, rows: u64) -> f64 {
        let copies = if sums_entries(level, basis, rows) { 2.0 } else { 3.0 };
        let block = BasisValues::bytes(level.len(), basis);
        copies * ENTRY_BYTES * Self::entries(level, basis, rows) + block
    }

    /// The form that multiplies vectors. It serves every λ.
    pub fn finish(self) -> NormalEquations {
        let matrix = match self.matrix {
            Growing::Entries(sums) if sums.suits_blocks(&self.shape, self.basis) => {
                Finished::Blocks(sums.blocked(&self.shape))
            }
            Growing::Entries(midpoints) => Finished::Entries(midpoints.sparse(&self.shape, self.basis)),
            Growing::Rows(design) => match design.gram_if_smaller(self.shape.nodes()) {
                Some(gram) => Finished::Entries(gram),
                None => Finished::Rows(design),
            },
        };
        NormalEquations { matrix, rhs: self.rhs, weight: self.weight }
    }
}

/// Whether the matrix has fewer entries than B, and few enough for 32-bit positions.
fn sums_entries(level: &Level, basis: Basis, rows: u64) -> bool {
    let in_rows = rows as f64 * functions_per_point(level.len(), basis) as f64;
    midpoints::coupled_pairs(level, basis) <= in_rows.min(i32::MAX.into())
}

impl RowSum for NormalSums {
    fn empty(&self) -> Self {
        let matrix = match &self.matrix {
            Growing::Entries(midpoints) => Growing::Entries(midpoints.empty()),
            Growing::Rows(design) => Growing::Rows(design.empty()),
        };
        Self { shape: self.shape.clone(), basis: self.basis, matrix, rhs: vec![0.0; self.rhs.len()], weight: 0.0 }
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.shape.axes().len())
    }

    fn add(&mut self, block: &Block) {
        let (points, mut located) = (block.points(), BasisValues::new(&self.shape, self.basis));
        vectorised(
            #[inline(always)]
            || {
                for range in points.blocks() {
                    let at = located.locate(points.slice(range.clone()));
                    let rows = Weighted { targets: &block.targets()[range.clone()], weights: &block.weights()[range] };
                    match &mut self.matrix {
                        Growing::Entries(midpoints) => midpoints.add(&at, rows, &mut self.rhs),
                        Growing::Rows(design) => {
                            rows.add_rhs(&at, &mut self.rhs);
                            design.push(&at, rows.weights);
                        }
                    }
                }
                self.weight += dot(block.weights(), &[1.0; BLOCK_ROWS]);
            },
        );
    }

    fn merge(&mut self, other: Self) {
        match (&mut self.matrix, other.matrix) {
            (Growing::Entries(ours), Growing::Entries(theirs)) => ours.merge(&theirs),
            (Growing::Rows(ours), Growing::Rows(theirs)) => ours.append(theirs),
            _ => panic!("only parts of the same sum merge"),
        }
        add_to(&mut self.rhs, &other.rhs);
        self.weight += other.weight;
    }

    fn merges_cheaply(&self) -> bool {
        matches!(&self.matrix, Growing::Entries(midpoints) if midpoints.len() <= BLOCK_ROWS)
    }
}

/// The targets and weights of some located points.
#[derive(Clone, Copy)]
struct Weighted<'a> {
    targets: &'a [f64],
    weights: &'a [f64],
}

impl Weighted<'_> {
    #[inline(always)]
    fn add_rhs(self, at: &Located, rhs: &mut [f64]) {
        for ((i, weight), target) in (0..BLOCK).zip(self.weights).zip(self.targets) {
            for (nodes, values) in at.nodes.iter().zip(at.values) {
                rhs[nodes[i] as usize] += weight * values[i] * target;
            }
        }
    }
}

fn add_to(sums: &mut [f64], parts: &[f64]) {
    assert_eq!(sums.len(), parts.len(), "only parts of the same sum merge");
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

/// The finished normal equations.
#[derive(Debug, Clone)]
pub struct NormalEquations {
    matrix: Finished,
    rhs: Vec<f64>,
    weight: f64,
}

#[derive(Debug, Clone)]
enum Finished {
    Entries(Symmetric),
    Blocks(Blocked),
    Rows(Design),
}

impl NormalEquations {
    /// `BᵀW y`.
    pub fn rhs(&self) -> &[f64] {
        &self.rhs
    }

    /// The sum of the weights: the paper's M.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The diagonal of `BᵀW B`.
    pub fn diagonal(&self) -> Vec<f64> {
        match &self.matrix {
            Finished::Entries(matrix) => matrix.diagonal().to_vec(),
            Finished::Blocks(matrix) => matrix.diagonal.clone(),
            Finished::Rows(design) => design.gram_diagonal(self.rhs.len()),
        }
    }

    /// Overwrites `out` with `BᵀW B x`. Both need one number a node.
    pub fn product(&self, x: &[f64], out: &mut [f64]) -> Result<(), GridError> {
        [x, out].into_iter().try_for_each(|values| GridError::check_count(self.rhs.len(), values))?;
        match &self.matrix {
            Finished::Entries(matrix) => matrix.product(x, out),
            Finished::Blocks(matrix) => matrix.product(x, out),
            Finished::Rows(design) => design.gram_product(x, out),
        }
        Ok(())
    }

    /// The number of stored entries.
    pub fn entries(&self) -> usize {
        match &self.matrix {
            Finished::Entries(matrix) => matrix.entries(),
            Finished::Blocks(matrix) => matrix.entries(),
            Finished::Rows(design) => design.entries(),
        }
    }

    /// The memory in use, in bytes.
    pub fn bytes(&self) -> f64 {
        ENTRY_BYTES * self.entries() as f64 + 24.0 * self.rhs.len() as f64
    }
}
