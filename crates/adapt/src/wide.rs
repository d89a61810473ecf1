//! Wide grids: simplicial, on many inputs, with only the nodes that rows touch.
//!
//! Most nodes hold a row or two, so `BᵀB` is lumped into its row sums and each node becomes a shrunken local mean,
//! `α = BᵀWr / (BᵀW1 + μ)`. They pick up the local structure that no sum of narrow grids has.

use opticom_grid::simd::{F32x8, Lanes, vectorised};
use opticom_grid::{Shape, Simplices};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::folds::FINAL;
use crate::state::{Piece, Solution, State, Trial};
use crate::{Coordinate, knob};

/// A wide grid to try.
#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    /// Each coordinate with its level, which is rounded at random.
    levels: Vec<(usize, f64)>,
    /// μ, in rows.
    shrinkage: f64,
}

impl Recipe {
    /// A recipe whose coordinates are drawn from `pool` by their weights.
    pub fn random(pool: &[(usize, f64)], rng: &mut ChaCha8Rng) -> Self {
        let width =
            rng.random_range(pool.len().min(knob("wmin", 4.0) as usize)..=pool.len().min(knob("wmax", 12.0) as usize));
        let level = rng.random_range(0.5..knob("wlev", 4.0));
        Self::draw(pool, width, level, knob("mu", 0.5), rng)
    }

    fn draw(pool: &[(usize, f64)], width: usize, level: f64, shrinkage: f64, rng: &mut ChaCha8Rng) -> Self {
        let chosen = pool.sample_weighted(rng, width, |entry| entry.1).expect("weights are positive");
        let chosen: Vec<_> = chosen.collect();
        let mean = chosen.iter().map(|entry| entry.1.log2()).sum::<f64>() / chosen.len() as f64;
        Self {
            levels: chosen
                .iter()
                .map(|entry| (entry.0, level + knob("wtilt", 0.0) * (entry.1.log2() - mean)))
                .collect(),
            shrinkage,
        }
    }

    /// A similar recipe.
    pub fn vary(&self, pool: &[(usize, f64)], rng: &mut ChaCha8Rng) -> Self {
        let mut levels = self.levels.clone();
        if rng.random_bool(knob("wredraw", 0.5)) {
            let level = levels.iter().map(|entry| entry.1).sum::<f64>() / levels.len() as f64;
            let width =
                (levels.len() + rng.random_range(0..3)).saturating_sub(1).clamp(pool.len().min(2), pool.len().min(14));
            return Self::draw(pool, width, level + rng.random_range(-0.4..0.4), self.shrinkage, rng);
        }
        for _ in 0..2 {
            let &(coordinate, _) = pool.choose_weighted(rng, |entry| entry.1).expect("weights are positive");
            let position = rng.random_range(0..levels.len());
            if levels.iter().all(|entry| entry.0 != coordinate) {
                levels[position].0 = coordinate;
            }
        }
        levels.iter_mut().for_each(|entry| entry.1 += rng.random_range(-0.7..0.7));
        Self { levels, shrinkage: self.shrinkage }
    }

    /// Moves μ towards the value that a trial's slope calls for.
    pub fn adjust(&mut self, slope: f64) {
        self.shrinkage = (self.shrinkage * (knob("waim", 1.0) / slope).clamp(0.5, 2.0)).clamp(0.02, 20.0);
    }

    /// The shape, made coarser until its nodes can be numbered.
    pub fn shape(&self, coordinates: &[Coordinate], rng: &mut ChaCha8Rng) -> Shape {
        let round = |&(t, level): &(usize, f64)| (coordinates[t].axis((level + rng.random::<f64>()) as u8), t);
        let mut axes: Vec<_> = self.levels.iter().map(round).collect();
        loop {
            axes.sort_unstable();
            if let Ok(shape) = Shape::new(axes.iter().map(|&(axis, t)| (t, axis))) {
                return shape;
            }
            let (finest, t) = axes.pop().expect("one axis always fits");
            axes.extend(finest.level().filter(|&level| level > 0).map(|level| (coordinates[t].axis(level - 1), t)));
        }
    }

    pub fn shrinkage(&self) -> f64 {
        self.shrinkage
    }
}

/// The work of one trial in about processor cycles.
pub(crate) fn cost(shape: &Shape, rows: usize) -> f64 {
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

pub(crate) fn trial(state: &State, shape: &Shape, shrinkage: f64) -> Trial {
    let (points, vertices) = (state.problem.points, shape.lines().len() + 1);
    let mut numbering = Numbering { table: Vec::new(), nodes: Vec::new() };
    let mut design: Vec<(u32, f32)> = Vec::with_capacity(points.len() * vertices);
    let (values, entries) = vectorised(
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
            let mut sums = vec![[F32x8::ZERO; 2]; numbering.nodes.len()];
            for (row, simplex) in design.chunks_exact(vertices).enumerate() {
                let (residual, mass) = (state.training[row], state.folds.training_weight(row));
                for &(number, weight) in simplex {
                    let [sum, total] = &mut sums[number as usize];
                    *sum += residual.scale(weight);
                    *total += mass.scale(weight);
                }
            }
            let mut nodes: Vec<F32x8> =
                sums.iter().map(|&[sum, mass]| sum / (mass + F32x8::splat(shrinkage as f32))).collect();
            let evaluate = |nodes: &[F32x8]| {
                let mut values = Vec::with_capacity(points.len());
                for simplex in design.chunks_exact(vertices) {
                    let mut value = F32x8::ZERO;
                    for &(number, weight) in simplex {
                        value += nodes[number as usize].scale(weight);
                    }
                    values.push(value);
                }
                values
            };
            let mut values = evaluate(&nodes);
            for _ in 0..knob("wits", 0.0) as usize {
                let mut pulls = vec![F32x8::ZERO; nodes.len()];
                for (row, simplex) in design.chunks_exact(vertices).enumerate() {
                    let left = state.training[row] - values[row] * state.folds.training_weight(row);
                    simplex.iter().for_each(|&(number, weight)| pulls[number as usize] += left.scale(weight));
                }
                let mu = F32x8::splat(shrinkage as f32);
                for ((node, pull), sum) in nodes.iter_mut().zip(pulls).zip(&sums) {
                    *node += ((pull - mu * *node) / (sum[1] + mu)).scale(1.5);
                }
                values = evaluate(&nodes);
            }
            let entries = numbering.nodes.iter().zip(&nodes).zip(&sums).filter(|(_, sum)| sum[1].0[FINAL] > 0.0);
            (values, entries.map(|((&node, value), sum)| (node, value.0[FINAL], sum[1].0[FINAL])).collect())
        },
    );
    state.judge(Solution::Rows(values, vec![Piece::Sparse(shape.clone(), entries)]))
}
