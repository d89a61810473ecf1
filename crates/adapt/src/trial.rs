//! What a proposer offers to a round.

use std::collections::BTreeMap;

use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes};

use crate::evidence::Evidence;
use crate::lanes::FINAL;
use crate::merge;

/// Grids with the final lane's values.
#[derive(Default)]
pub(crate) struct Grids {
    /// Multilinear grids.
    pub dense: BTreeMap<Shape, Vec<f64>>,
    /// Simplicial grids, with the numbers and values of the nodes that they store.
    pub sparse: Vec<(Shape, Vec<(u32, f32)>)>,
    /// A constant and the slopes of the sparse columns in every lane, or nothing.
    pub slopes: Vec<F32x8>,
}

impl Grids {
    pub fn add(&mut self, other: Self, coefficient: f64) {
        other.dense.into_iter().for_each(|(shape, values)| merge::add(&mut self.dense, shape, values, coefficient));
        for (shape, mut nodes) in other.sparse {
            nodes.iter_mut().for_each(|(_, value)| *value *= coefficient as f32);
            self.sparse.push((shape, nodes));
        }
        self.slopes.resize(self.slopes.len().max(other.slopes.len()), F32x8::ZERO);
        self.slopes.iter_mut().zip(other.slopes).for_each(|(sum, own)| *sum += own.scale(coefficient as f32));
    }
}

/// A change of one output's score, in every lane.
pub(crate) enum Solution {
    /// A narrow grid's nodes. Its values at the rows are computed again if it is used.
    Nodes(Shape, Vec<F32x8>),
    /// The values at the rows, and the grids that give the final lane's.
    Rows(Vec<F32x8>, Grids),
}

impl Solution {
    pub fn into_grids(self) -> Grids {
        match self {
            Self::Nodes(shape, nodes) => {
                let values = nodes.iter().map(|node| node.0[FINAL].into()).collect();
                Grids { dense: [(shape, values)].into(), ..Grids::default() }
            }
            Self::Rows(_, grids) => grids,
        }
    }
}

/// What a proposer offers: for each output a solution with its held-out values, and their evidence.
pub(crate) struct Trial {
    pub solutions: Vec<(Solution, Vec<f32>)>,
    pub evidence: Evidence,
}

impl Trial {
    /// The shapes of its multilinear grids, which are the same for every output.
    pub fn dense_shapes(&self) -> Vec<&Shape> {
        match &self.solutions[0].0 {
            Solution::Nodes(shape, _) => vec![shape],
            Solution::Rows(_, grids) => grids.dense.keys().collect(),
        }
    }

    /// The stored nodes of its simplicial grids, for the average output.
    pub fn sparse_nodes(&self) -> usize {
        let of_output = |(solution, _): &(Solution, _)| match solution {
            Solution::Nodes(..) => 0,
            Solution::Rows(_, grids) => grids.sparse.iter().map(|(_, nodes)| nodes.len()).sum(),
        };
        self.solutions.iter().map(of_output).sum::<usize>() / self.solutions.len()
    }
}
