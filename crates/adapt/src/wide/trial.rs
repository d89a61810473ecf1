//! One trial of a wide grid.
//!
//! Most nodes hold a row or two, so `BᵀB` is lumped into its row sums and each node becomes a shrunken local mean,
//! `α = −Bᵀg / (BᵀH1 + μ)`.

use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use opticom_grid::{Shape, Simplices};

use crate::lanes::FINAL;
use crate::state::State;
use crate::trial::{Grids, Solution, Trial};

/// The work of one trial in about processor cycles.
pub(super) fn cost(shape: &Shape, state: &State) -> f64 {
    (shape.lines().len() + 2) as f64 * (state.rows() * (12 + 2 * state.outputs.len()) + 6 * state.active_rows()) as f64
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
    state.judge(|output| {
        let (own, simplex) = (&state.outputs[output], |row: usize| &design[row * vertices..][..vertices]);
        vectorised(
            #[inline(always)]
            || {
                let Some(active) = &own.active else {
                    let mut sums = vec![[F32x8::ZERO; 2]; numbering.nodes.len()];
                    for (row, &descent) in own.descent.iter().enumerate() {
                        add_row(&mut sums, simplex(row), |number| number, [descent, state.hessian(row)]);
                    }
                    return solution(state, shape, sums, &numbering.nodes, design.chunks_exact(vertices), |number| {
                        number
                    });
                };
                // The few nodes that these rows touch get places from 1 on, and all others share the place 0.
                let (mut places, mut nodes) = (vec![0; numbering.nodes.len()], vec![0]);
                for &(number, _) in active.rows.iter().flat_map(|&row| simplex(row as usize)) {
                    if places[number as usize] == 0 {
                        places[number as usize] = nodes.len() as u32;
                        nodes.push(numbering.nodes[number as usize]);
                    }
                }
                let (mut sums, place) = (vec![[F32x8::ZERO; 2]; nodes.len()], |number: u32| places[number as usize]);
                for (i, &row) in active.rows.iter().enumerate() {
                    add_row(
                        &mut sums,
                        simplex(row as usize),
                        place,
                        [active.descent[i], active.hessians.at(i, &state.split)],
                    );
                }
                solution(state, shape, sums, &nodes, design.chunks_exact(vertices), place)
            },
        )
    })
}

/// Adds a row's descent and Hessian to the sums of its simplex's nodes. `place` finds a node's by its number.
#[inline(always)]
fn add_row(
    sums: &mut [[F32x8; 2]],
    simplex: &[(u32, f32)],
    place: impl Fn(u32) -> u32,
    [descent, hessian]: [F32x8; 2],
) {
    for &(number, weight) in simplex {
        let [sum, mass] = &mut sums[place(number) as usize];
        *sum += descent.scale(weight);
        *mass += hessian.scale(weight);
        keep_iterations_apart();
    }
}

/// The grid with the sums of these `nodes`, and its value on each row's simplex.
#[inline(always)]
fn solution<'d>(
    state: &State,
    shape: &Shape,
    mut sums: Vec<[F32x8; 2]>,
    nodes: &[u32],
    simplices: impl Iterator<Item = &'d [(u32, f32)]>,
    place: impl Fn(u32) -> u32,
) -> Solution {
    // A node that adds this little to the squared predictions is not worth its look-up.
    let least = (state.tuning.wide_pruning * state.noise()) as f32;
    let shrinkage = F32x8::splat(state.tuning.wide_shrinkage as f32);
    for [sum, mass] in &mut sums {
        let value = *sum / (*mass + shrinkage);
        *sum = F32x8::from_fn(|i| if value.0[i] * value.0[i] * mass.0[i].sqrt() > least { value.0[i] } else { 0.0 });
        keep_iterations_apart();
    }
    let mut values = Vec::with_capacity(state.rows());
    for simplex in simplices {
        let mut value = F32x8::ZERO;
        for &(number, weight) in simplex {
            value += sums[place(number) as usize][0].scale(weight);
            keep_iterations_apart();
        }
        values.push(value);
    }
    let nodes = nodes.iter().zip(&sums).map(|(&node, [value, _])| (node, value.0[FINAL]));
    let sparse = vec![(shape.clone(), nodes.filter(|&(_, value)| value != 0.0).collect())];
    Solution::Rows(values, Grids { sparse, ..Grids::default() })
}
