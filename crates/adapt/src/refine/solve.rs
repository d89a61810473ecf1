//! Solves one grid from its sums, with the λ that the held-out sums prefer.
//!
//! On a fold with sums G and b, adding δ to the model lowers the squared error by exactly `2 δ·b − δ·Gδ`.

use opticom_assemble::CellGram;
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes, dot};
use opticom_solve::Limits;

use super::lanes::{FOLDS, held_out, mirrored, without_held_out};
use super::pass::{Request, Totals, read_lanes};
use crate::narrow::candidate::Penalty;
use crate::narrow::{rough, smooth};

/// A correction need not be exact: what it leaves stays in the residual.
const LOOSE: Limits = Limits { tolerance: 0.03, iterations: 25 };
/// A whole term is far larger than its error.
const TIGHT: Limits = Limits { tolerance: 2e-5, iterations: 60 };
/// λ, in rows, is `STEP` to one of these powers.
const RUNGS: std::ops::RangeInclusive<i32> = -6..=10;
const STEP: f64 = 6.0;
/// The standard errors by which a solution's held-out slope must exceed zero.
const SIGNIFICANCE: f64 = 2.5;

/// One grid of a refinement.
pub(super) struct Term {
    pub shape: Shape,
    /// What the rounds so far have added, if any has.
    pub correction: Option<Vec<F32x8>>,
    /// The base's part on these coordinates, if it has one.
    known: Option<Vec<F32x8>>,
    /// It does not depend on the residual, so it is summed once.
    gram: Option<CellGram<F32x8>>,
    /// Each way to solve it, with the rung of its last λ.
    ways: Vec<(Way, i32)>,
}

#[derive(Clone, Copy)]
struct Way {
    penalty: Penalty,
    /// Whether the penalty is on the whole term instead of the correction. That removes the sample's noise and kinks
    /// for free, where a correction would have to learn each of them.
    whole: bool,
}

/// A solution, and for each fold its `δ·b` and `δ·Gδ`.
struct Solution {
    nodes: Vec<F32x8>,
    agreement: [f64; FOLDS],
    size: [f64; FOLDS],
}

impl Solution {
    fn gain(&self) -> f64 {
        let gain = 2.0 * self.agreement.iter().sum::<f64>() - self.size.iter().sum::<f64>();
        if gain.is_finite() { gain } else { f64::NEG_INFINITY }
    }

    /// With related rows the standard error is unknown, so every fold must agree as well.
    fn is_significant(&self, noise: f64, related: bool) -> bool {
        self.gain() > 0.0
            && self.agreement.iter().sum::<f64>() > SIGNIFICANCE * (noise * self.size.iter().sum::<f64>()).sqrt()
            && (!related || self.agreement.iter().all(|&agreement| agreement > 0.0))
    }
}

impl Term {
    pub fn new(shape: Shape, known: Option<Vec<F32x8>>) -> Self {
        let is_curved = shape.axes().iter().all(|entry| entry.axis.level().is_some_and(|l| l <= smooth::MAX_LEVEL));
        let way = |penalty, whole| (Way { penalty, whole }, if whole { 0 } else { 3 });
        let mut ways = vec![way(Penalty::Rough, false)];
        ways.extend(is_curved.then_some(way(Penalty::Smooth, false)));
        ways.extend(known.is_some().then_some(way(if is_curved { Penalty::Smooth } else { Penalty::Rough }, true)));
        Self { shape, correction: None, known, gram: None, ways }
    }

    /// The sums that it needs next, unless it has nothing more to give.
    pub fn request(&self) -> Option<Request> {
        (!self.ways.is_empty()).then(|| Request { shape: self.shape.clone(), with_gram: self.gram.is_none() })
    }

    /// The best correction and the best change of the whole term, as far as they are significant.
    pub fn solve(&mut self, sums: &[f64], totals: &Totals, related: bool) -> Vec<Vec<F32x8>> {
        let (rhs, entries) = sums.split_at(F32x8::COUNT * self.shape.nodes());
        let gram = self.gram.get_or_insert_with(|| {
            let mut gram = CellGram::new(&self.shape);
            gram.by_node().copy_from_slice(&read_lanes(entries));
            gram
        });
        let mut current = self.known.clone().unwrap_or_else(|| vec![F32x8::ZERO; self.shape.nodes()]);
        current.iter_mut().zip(self.correction.iter().flatten()).for_each(|(node, &correction)| *node += correction);
        let system = System { shape: &self.shape, gram, rhs: read_lanes(rhs), current, mass: totals.mass };

        let mut best: [Option<Solution>; 2] = [None, None];
        for (way, rung) in &mut self.ways {
            let (solution, best) = (system.best(*way, rung), &mut best[usize::from(way.whole)]);
            if solution.is_significant(totals.noise, related)
                && best.as_ref().is_none_or(|b| b.gain() < solution.gain())
            {
                *best = Some(solution);
            }
        }
        // A main effect stays, as later rounds may need it to offset an interaction.
        let is_main_effect = self.known.is_some() && self.shape.axes().len() == 1;
        if best.iter().all(Option::is_none) && !is_main_effect {
            (self.ways, self.gram) = (Vec::new(), None);
        }
        best.into_iter().flatten().map(|solution| solution.nodes).collect()
    }
}

struct System<'a> {
    shape: &'a Shape,
    gram: &'a CellGram<F32x8>,
    rhs: Vec<F32x8>,
    /// The whole term so far.
    current: Vec<F32x8>,
    mass: F32x8,
}

impl System<'_> {
    /// Moves `rung` for as long as the gain rises. A grid on one axis is cheap, and tries every rung: a rare label or
    /// range gains only at a small λ, which may lie beyond a dip.
    fn best(&self, way: Way, rung: &mut i32) -> Solution {
        let (start, mut best) = (*rung, self.solve(way, *rung));
        for direction in [1, -1] {
            for next in (1..).map(|steps| start + direction * steps).take_while(|next| RUNGS.contains(next)) {
                let solution = self.solve(way, next);
                if solution.gain() > best.gain() {
                    (best, *rung) = (solution, next);
                } else if self.shape.axes().len() > 1 {
                    break;
                }
            }
            if *rung != start && self.shape.axes().len() > 1 {
                break;
            }
        }
        best
    }

    fn solve(&self, way: Way, rung: i32) -> Solution {
        let mut rhs = if way.whole { self.times_gram(&self.current) } else { vec![F32x8::ZERO; self.rhs.len()] };
        rhs.iter_mut().zip(&self.rhs).for_each(|(sum, &rhs)| *sum = without_held_out(*sum + rhs));
        let (lambda, limits) = (STEP.powi(rung), if way.whole { TIGHT } else { LOOSE });
        let mut nodes = match way.penalty {
            Penalty::Rough => rough::solve(self.shape, self.gram, &rhs, lambda, limits),
            Penalty::Smooth => smooth::solve(self.shape, self.gram, &rhs, lambda, self.mass, limits),
        };
        for (node, &current) in nodes.iter_mut().zip(&self.current) {
            *node = mirrored(if way.whole { *node - current } else { *node });
        }
        let (agreement, size) = (held_out(dot(&nodes, &self.rhs)), held_out(dot(&nodes, &self.times_gram(&nodes))));
        Solution { nodes, agreement, size }
    }

    fn times_gram(&self, nodes: &[F32x8]) -> Vec<F32x8> {
        let mut image = vec![F32x8::ZERO; nodes.len()];
        self.gram.apply(nodes, &mut image, &mut Vec::new());
        image
    }
}
