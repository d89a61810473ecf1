//! One grid of a refinement, solved and judged from its sums.
//!
//! If a fold has the sums G and b, the held-out values v of a solution δ have `v·r = δ·b` and `v·v = δ·Gδ` there.

use opticom_assemble::CellGram;
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes, dot};

use super::lanes::{held_out, mirrored, without_held_out};
use super::pass::{Request, Totals, read_lanes};
use crate::Tuning;
use crate::evidence::Evidence;
use crate::lambda::{self, Walk};
use crate::penalty::Penalty;

pub(super) struct Term {
    pub shape: Shape,
    /// The held-out gain of its last solve.
    pub gain: f64,
    /// What the rounds so far have added, if any has.
    pub correction: Option<Vec<F32x8>>,
    /// The base's part on these coordinates, if it has one.
    known: Option<Vec<F32x8>>,
    /// It is summed once, at the base's scores.
    gram: Option<CellGram<F32x8>>,
    /// Each way to solve it, with its last λ. It is `None` for a slope, which needs no penalty.
    ways: Option<Vec<(Way, f64)>>,
}

#[derive(Clone, Copy)]
struct Way {
    penalty: Penalty,
    /// Whether the penalty is on the whole term instead of the correction. That removes the sample's noise and kinks
    /// for free, where a correction would have to learn each of them.
    whole: bool,
}

impl Term {
    pub fn new(shape: Shape, known: Option<Vec<F32x8>>, tuning: &Tuning) -> Self {
        let smoothest = Penalty::Curvature.on(shape.axes().iter().map(|entry| entry.axis));
        let way = |penalty, whole| (Way { penalty, whole }, tuning.first_lambda.powi(if whole { 0 } else { 3 }));
        let mut ways = vec![way(Penalty::Gradient, false)];
        ways.extend((smoothest == Penalty::Curvature).then_some(way(smoothest, false)));
        ways.extend(known.is_some().then_some(way(smoothest, true)));
        Self { shape, gain: 0.0, correction: None, known, gram: None, ways: Some(ways) }
    }

    /// A straight line on one coordinate.
    pub fn slope(shape: Shape) -> Self {
        Self { shape, gain: 0.0, correction: None, known: None, gram: None, ways: None }
    }

    pub fn is_slope(&self) -> bool {
        self.ways.is_none()
    }

    /// Takes no further part. Its correction stays.
    pub fn close(&mut self) {
        (self.ways, self.gram) = (Some(Vec::new()), None);
    }

    pub fn is_open(&self) -> bool {
        self.ways.as_ref().is_none_or(|ways| !ways.is_empty())
    }

    /// The sums that it needs next, unless it has nothing more to give.
    pub fn request(&self) -> Option<Request> {
        self.is_open().then(|| Request { shape: self.shape.clone(), with_gram: self.gram.is_none() })
    }

    /// The best correction and the best change of the whole term, as far as they may be significant.
    pub fn solve(&mut self, sums: &[f64], totals: &Totals, tuning: &Tuning) -> Vec<Vec<F32x8>> {
        let (rhs, entries) = sums.split_at(F32x8::COUNT * self.shape.nodes());
        let gram = self.gram.get_or_insert_with(|| {
            let mut gram = CellGram::new(&self.shape);
            gram.by_node().copy_from_slice(&read_lanes(entries));
            gram
        });
        let mut current = self.known.clone().unwrap_or_else(|| vec![F32x8::ZERO; self.shape.nodes()]);
        current.iter_mut().zip(self.correction.iter().flatten()).for_each(|(node, &correction)| *node += correction);
        let system = System { shape: &self.shape, gram, rhs: read_lanes(rhs), current, totals };
        let Some(ways) = &mut self.ways else { return vec![system.slope()] };

        // A grid on one axis is cheap, and a rare label or range gains only at a small λ, which may lie beyond a dip.
        let is_main_effect = self.shape.axes().len() == 1;
        let walk =
            Walk { factor: tuning.lambda_factor, solves: usize::MAX, patience: if is_main_effect { 6 } else { 1 } };
        let mut best: [Option<(Vec<F32x8>, Evidence)>; 2] = [None, None];
        for (way, lambda) in ways.iter_mut() {
            let (first, attempt) = ((*lambda, system.solve(*way, *lambda)), |lambda| system.solve(*way, lambda));
            let solution;
            (*lambda, solution) = lambda::search(first, walk, attempt, |solution| solution.1, |_| 0.0);
            let best = &mut best[usize::from(way.whole)];
            let is_better = best.as_ref().is_none_or(|other| other.1.gain < solution.1.gain);
            if is_better && solution.1.significance() > tuning.significance {
                *best = Some(solution);
            }
        }
        self.gain = best.iter().flatten().map(|own| own.1.gain).fold(0.0, f64::max);
        // A main effect stays, as later rounds may need it to offset an interaction.
        if best.iter().all(Option::is_none) && !(is_main_effect && self.known.is_some()) {
            self.close();
        }
        best.into_iter().flatten().map(|(nodes, _)| nodes).collect()
    }
}

struct System<'a> {
    shape: &'a Shape,
    gram: &'a CellGram<F32x8>,
    rhs: Vec<F32x8>,
    /// The whole term so far.
    current: Vec<F32x8>,
    totals: &'a Totals,
}

impl System<'_> {
    /// The change of the term. Its evidence takes the noise as even, since the sums do not tell rows apart.
    fn solve(&self, way: Way, lambda: f64) -> (Vec<F32x8>, Evidence) {
        let mut rhs = if way.whole { self.times_gram(&self.current) } else { vec![F32x8::ZERO; self.rhs.len()] };
        rhs.iter_mut().zip(&self.rhs).for_each(|(sum, &rhs)| *sum = without_held_out(*sum + rhs));
        let limits = if way.whole { Tuning::TERM_SOLVE } else { Tuning::GRID_SOLVE };
        let mut nodes = way.penalty.solve(self.shape, self.gram, &rhs, lambda, self.totals.mass, limits);
        for (node, &current) in nodes.iter_mut().zip(&self.current) {
            *node = mirrored(if way.whole { *node - current } else { *node });
        }
        let (agreement, size) = (held_out(dot(&nodes, &self.rhs)), held_out(dot(&nodes, &self.times_gram(&nodes))));
        (nodes, Evidence::new(agreement, size, self.totals.noise / size, u32::MAX.into()))
    }

    /// The least-squares multiple of the centred coordinate.
    fn slope(&self) -> Vec<F32x8> {
        let masses = self.times_gram(&[F32x8::splat(1.0); 2]);
        let mean = masses[1].over_positive(masses[0] + masses[1]);
        let centred = [F32x8::ZERO - mean, F32x8::splat(1.0) - mean];
        let multiple = dot(&centred, &self.rhs).over_positive(dot(&centred, &self.times_gram(&centred)));
        centred.map(|node| mirrored(multiple * node)).into()
    }

    fn times_gram(&self, nodes: &[F32x8]) -> Vec<F32x8> {
        let mut image = vec![F32x8::ZERO; nodes.len()];
        self.gram.apply(nodes, &mut image, &mut Vec::new());
        image
    }
}
