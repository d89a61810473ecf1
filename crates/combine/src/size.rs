//! The memory and work that a combination takes, known before any grid is listed.

use opticom_assemble::{NormalSums, Stiffness, blocks_at_once};
use opticom_grid::{Basis, Level};

use crate::products::CHUNK_ROWS;
use crate::{CombineError, Settings, Technique};

const NUMBER: f64 = size_of::<f64>() as f64;
/// A solution is held as the next start, in the current combination and in the best so far.
const SOLUTION_COPIES: f64 = 3.0;
/// CG's three vectors, the preconditioner, two diagonals, the right-hand side and the row starts.
const SOLVER_VECTORS: f64 = 8.0;
/// The opticom system, its two parts and the eigen solver's copies.
const SQUARE_MATRICES: f64 = 6.0;
/// For each node of a joint grid: two functions, a product, and two embeddings of about three terms.
const JOINT_NUMBERS: f64 = 15.0;

/// The grids of a combination, counted in floating point so that absurd ones do not overflow.
#[derive(Debug, Clone)]
pub(crate) struct Size {
    grids: f64,
    nodes: f64,
    /// The grid with the most nodes.
    largest: Level,
    /// No joint grid has more nodes.
    joint_nodes: f64,
}

fn line_nodes(level: u8) -> f64 {
    f64::from(level).exp2() + 1.0
}

fn nodes(level: &Level) -> f64 {
    level.iter().map(|&level| line_nodes(level)).product()
}

/// The most memory that one grid takes while it is assembled and solved.
pub(crate) fn system_bytes(level: &Level, basis: Basis, rows: u64) -> f64 {
    NormalSums::peak_bytes(level, basis, rows) + NUMBER * (SOLVER_VECTORS + Stiffness::NUMBERS_PER_NODE) * nodes(level)
}

impl Size {
    /// The grids with `n − d < |l|₁ ≤ n`, in O(d·n²) time.
    pub fn regular(dimension: usize, n: u8) -> Self {
        // The sum of `∏ₜ term(lₜ)` over the grids, from the coefficients of `(Σₗ term(l)·zˡ)^d`.
        let sum_over_grids = |term: fn(u8) -> f64| {
            let mut by_sum: Vec<f64> = (0..=n).map(|sum| f64::from(sum == 0)).collect();
            for _ in 0..dimension {
                by_sum = (0..=n).map(|sum| (0..=sum).map(|l| term(l) * by_sum[usize::from(sum - l)]).sum()).collect();
                if by_sum[usize::from(n)].is_infinite() {
                    break;
                }
            }
            by_sum.iter().rev().take(dimension.max(1)).sum()
        };
        let finest_on = |axes: usize| (0..dimension).map(|t| if t < axes { n } else { 0 }).collect();
        let (largest, joint_nodes) = (finest_on(1), nodes(&finest_on(2)));
        Self { grids: sum_over_grids(|_| 1.0), nodes: sum_over_grids(line_nodes), largest, joint_nodes }
    }

    /// The grids of any scheme that has one.
    pub fn of(scheme: &[(Level, f64)]) -> Self {
        let levels = || scheme.iter().map(|(level, _)| level);
        let largest = levels().fold(&scheme[0].0, |a, b| if nodes(b) > nodes(a) { b } else { a }).clone();
        let joint_nodes = levels().flat_map(|a| levels().map(|b| nodes(&a.join(b)))).fold(0.0, f64::max);
        Self { grids: scheme.len() as f64, nodes: levels().map(nodes).sum(), largest, joint_nodes }
    }

    /// The nodes that one gradient product works on.
    fn product_nodes(&self, settings: &Settings) -> f64 {
        match (settings.technique, settings.basis) {
            (Technique::Classical, _) => 0.0,
            (Technique::Optimised, Basis::Simplicial) => self.joint_nodes,
            (Technique::Optimised, Basis::Multilinear) => nodes(&self.largest),
        }
    }

    /// Shares out the memory, or refuses if even one grid at a time would not fit. `copies` combinations are held.
    pub fn room(&self, settings: &Settings, rows: u64, copies: usize) -> Result<Room, CombineError> {
        let mut held = NUMBER * SOLUTION_COPIES * self.nodes * copies as f64;
        if settings.technique == Technique::Optimised {
            let at_once = blocks_at_once() as f64;
            held += NUMBER * self.grids * ((SQUARE_MATRICES + at_once) * self.grids + at_once * CHUNK_ROWS as f64);
        }
        let product = NUMBER * (JOINT_NUMBERS + Stiffness::NUMBERS_PER_NODE) * self.product_nodes(settings);
        let needed = held + system_bytes(&self.largest, settings.basis, rows).max(product);
        let (dimension, level, allowed) = (self.largest.len(), self.largest.sum(), settings.memory);
        if needed > allowed as f64 {
            return Err(CombineError::TooLarge { dimension, level, needed, allowed });
        }
        self.largest.shape()?;
        let spare = allowed as f64 - needed;
        let working = needed - held + spare / 2.0;
        Ok(Room { working, kept: spare / 2.0 / copies as f64, products_at_once: ((working / product) as usize).max(1) })
    }

    /// The arithmetic that one λ takes, in operations on single numbers, with a vector instruction counted as one.
    pub fn work(&self, settings: &Settings, rows: u64, iterations_per_grid: f64) -> f64 {
        let dimension = self.largest.len() as f64;
        let (per_point, per_node) = match settings.basis {
            Basis::Simplicial => (8.0 * dimension, dimension / 2.0),
            Basis::Multilinear => (4.0 * dimension.exp2(), 10.0 * dimension),
        };
        let entries = NormalSums::entries(&self.largest, settings.basis, rows);
        let solving = iterations_per_grid * (2.0 * entries * self.grids + (per_node + 2.0) * self.nodes);
        let reading = rows as f64 * self.grids * per_point;
        // A pair's joint grid is about half the largest, and embedding in it costs eight operations a node.
        let gradients = (per_node + 8.0) * self.product_nodes(settings) / 2.0;
        let per_pair = rows as f64 / 8.0 + gradients + 4.0 * self.grids;
        let pairs = if settings.technique == Technique::Optimised { self.grids * self.grids / 2.0 } else { 0.0 };
        solving + reading + pairs * per_pair
    }
}

/// How the memory beside the solutions is shared out. It changes the speed of a fit, never its bits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Room {
    /// Bytes for the grids that are assembled and solved together.
    pub working: f64,
    /// Bytes for systems that wait for another λ or level.
    pub kept: f64,
    /// The number of gradient products that may run at a time.
    pub products_at_once: usize,
}

#[cfg(test)]
mod tests {
    use opticom_grid::IndexSet;

    use super::*;

    #[test]
    fn the_closed_form_counts_the_listed_grids() {
        for (dimension, n) in [(1, 5), (2, 6), (3, 1), (4, 5), (7, 3)] {
            let (closed, listed) = (Size::regular(dimension, n), Size::of(&IndexSet::regular(dimension, n).scheme()));
            assert_eq!((closed.grids, closed.nodes), (listed.grids, listed.nodes));
            assert_eq!((nodes(&closed.largest), closed.joint_nodes), (nodes(&listed.largest), listed.joint_nodes));
        }
    }
}
