//! One trial of a wide grid.
//!
//! Most nodes hold a row or two, so `BᵀB` is lumped into its row sums and each node becomes a shrunken local mean,
//! `α = −Bᵀg / (BᵀH1 + μ)`.

use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use opticom_grid::{Shape, Simplices};

use crate::Tuning;
use crate::lanes::FINAL;
use crate::state::{Grids, Solution, State, Trial};

/// The work of one trial in about processor cycles.
pub(super) fn cost(shape: &Shape, rows: usize) -> f64 {
    (rows * (shape.lines().len() + 2)) as f64 * 20.0
}

/// Numbers the touched nodes from 0, by open addressing.
struct Numbering {
    /// A node, and its number plus one.
    table: Vec<(u32, u32)>,
    nodes: Vec<u32>,
}

impl Numbering {
    #[inline(always)]
    fn slot(&self, node: u32) -> usize {
        let mut slot = (u64::from(node).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        loop {
            slot &= self.table.len() - 1;
            let (stored, number) = self.table[slot];
            if (stored == node) | (number == 0) {
                return slot;
            }
            slot += 1;
        }
    }

    /// Makes room for `more` nodes, and keeps the table at most half full.
    fn reserve(&mut self, more: usize) {
        if 2 * (self.nodes.len() + more) > self.table.len() {
            self.table = vec![(0, 0); (4 * (self.nodes.len() + more)).next_power_of_two()];
            for (number, &node) in (1..).zip(&self.nodes) {
                let slot = self.slot(node);
                self.table[slot] = (node, number);
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, node: u32) -> u32 {
        let slot = self.slot(node);
        if self.table[slot].1 == 0 {
            self.nodes.push(node);
            self.table[slot] = (node, self.nodes.len() as u32);
        }
        self.table[slot].1 - 1
    }
}

/// Takes a Newton step on one wide grid.
pub(super) fn trial(state: &State, shape: &Shape) -> Trial {
    let (points, vertices) = (state.problem.points, shape.lines().len() + 1);
    let mut numbering = Numbering { table: Vec::new(), nodes: Vec::new() };
    let mut design: Vec<(u32, f32)> = Vec::with_capacity(points.len() * vertices);
    vectorised(
        #[inline(always)]
        || {
            let mut simplices = Simplices::default();
            for block in points.blocks() {
                simplices.locate(shape, points.slice(block.clone()));
                numbering.reserve(block.len() * vertices);
                for i in 0..block.len() {
                    for (nodes, weights) in simplices.nodes().iter().zip(simplices.weights()) {
                        design.push((numbering.number(nodes[i]), weights[i]));
                    }
                }
            }
        },
    );
    // A node that adds this little to the squared predictions is not worth its look-up.
    let least = (state.tuning.wide_pruning * state.noise()) as f32;
    state.judge(|output| {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = vec![[F32x8::ZERO; 2]; numbering.nodes.len()];
                for (row, simplex) in design.chunks_exact(vertices).enumerate() {
                    let (descent, hessian) = (state.outputs[output].descent[row], state.hessian(row));
                    for &(number, weight) in simplex {
                        let [sum, mass] = &mut sums[number as usize];
                        *sum += descent.scale(weight);
                        *mass += hessian.scale(weight);
                        keep_iterations_apart();
                    }
                }
                for [sum, mass] in &mut sums {
                    let value = *sum / (*mass + F32x8::splat(Tuning::WIDE_SHRINKAGE));
                    *sum = F32x8::from_fn(|i| {
                        if value.0[i] * value.0[i] * mass.0[i].sqrt() > least { value.0[i] } else { 0.0 }
                    });
                    keep_iterations_apart();
                }
                let mut values = Vec::with_capacity(points.len());
                for simplex in design.chunks_exact(vertices) {
                    let mut value = F32x8::ZERO;
                    for &(number, weight) in simplex {
                        value += sums[number as usize][0].scale(weight);
                        keep_iterations_apart();
                    }
                    values.push(value);
                }
                let nodes = numbering.nodes.iter().zip(&sums).map(|(&number, [value, _])| (number, value.0[FINAL]));
                let sparse = vec![(shape.clone(), nodes.filter(|&(_, value)| value != 0.0).collect())];
                Solution::Rows(values, Grids { sparse, ..Grids::default() })
            },
        )
    })
}
