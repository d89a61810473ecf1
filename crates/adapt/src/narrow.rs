//! One trial of a narrow grid, and the cache of the matrices that trials share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use opticom_assemble::{CellGram, scatter};
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes};

use crate::candidate::{Candidate, Penalty};
use crate::state::{Solution, State, Trial};
use crate::{knob, rough, smooth};

/// The size of each of the cache's two generations.
const GENERATION_BYTES: usize = 48 << 20;

/// `BᵀWB` does not depend on the residual, so recent ones are kept. A miss costs time and changes no bit.
#[derive(Default)]
pub(crate) struct GramCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<Shape, Arc<CellGram<F32x8>>>,
    old: HashMap<Shape, Arc<CellGram<F32x8>>>,
    young_bytes: usize,
}

impl GramCache {
    fn get(&self, shape: &Shape, state: &State) -> Arc<CellGram<F32x8>> {
        let lock = || self.0.lock().expect("no thread panics while it holds the cache");
        if let Some(gram) = lock().young.get(shape) {
            return gram.clone();
        }
        let kept = lock().old.remove(shape);
        let gram = kept.unwrap_or_else(|| {
            let (mut gram, folds) = (CellGram::new(shape), &state.folds);
            gram.add_classed_rows(shape, state.problem.points, (&folds.classes, &folds.weights), &folds.trains);
            Arc::new(gram)
        });
        let mut cache = lock();
        cache.young_bytes += gram.bytes();
        if cache.young_bytes > GENERATION_BYTES {
            (cache.old, cache.young_bytes) = (std::mem::take(&mut cache.young), gram.bytes());
        }
        cache.young.insert(shape.clone(), gram.clone());
        gram
    }
}

/// The λ that a slope calls for. A slope below 1 means that the solution follows noise, and one above 1 that it is
/// smoothed too much.
pub(crate) fn next_lambda(lambda: f64, slope: f64) -> f64 {
    let most = knob("lmost", 4.0);
    (lambda * (knob("aim", 1.0) / slope).powf(knob("lpow", 2.0)).clamp(1.0 / most, knob("lup", most))).clamp(1e-4, 1e5)
}

/// Solves for the residual on one grid. Returns the trial, and the λ for the next one.
pub(crate) fn trial(state: &State, grams: &GramCache, candidate: &Candidate, lambda: f64) -> (Trial, f64) {
    let shape = candidate.shape();
    let gram = grams.get(&shape, state);
    let mut rhs = vec![F32x8::ZERO; shape.nodes()];
    scatter(&shape, state.problem.points, &state.training, &mut rhs);
    let attempt = |lambda| {
        let (nodes, _) = match candidate.penalty {
            Penalty::Rough => rough::solve(&shape, &gram, &rhs, lambda),
            Penalty::Smooth => smooth::solve(&shape, &gram, &rhs, lambda, state.folds.mass),
        };
        state.judge(Solution::Nodes(shape.clone(), nodes))
    };
    let first = attempt(lambda);
    let mode = knob("lmode", 0.0);
    if mode == 0.0 {
        let next = next_lambda(lambda, first.evidence.slope);
        return (first, next);
    }
    if first.evidence.significance < knob("z2", 1.0) {
        return (first, lambda * knob("lidle", 1.0));
    }
    let factor = knob("lfac", 5.0);
    let up = if mode == 1.0 {
        first.evidence.slope < knob("aim", 1.0)
    } else {
        first.evidence.gain.to_bits() >> 30 & 1 == 0
    };
    let other = (if up { lambda * factor } else { lambda / factor }).clamp(1e-4, 1e5);
    let second = attempt(other);
    if second.evidence.gain > first.evidence.gain { (second, other) } else { (first, lambda) }
}
