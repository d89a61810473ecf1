//! One trial of a narrow grid, and the cache of the matrices that trials share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use opticom_assemble::{CellGram, scatter};
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes};

use super::candidate::{Candidate, Penalty};
use super::{LIMITS, rough, smooth};
use crate::evidence::Evidence;
use crate::state::{Solution, State, Trial};

/// `BᵀWB` does not depend on the residual, so recent ones are kept. A miss costs time and changes no bit.
pub(super) struct GramCache {
    generations: Mutex<Generations>,
    generation_bytes: usize,
}

#[derive(Default)]
struct Generations {
    young: HashMap<Shape, Arc<CellGram<F32x8>>>,
    old: HashMap<Shape, Arc<CellGram<F32x8>>>,
    young_bytes: usize,
}

impl GramCache {
    pub fn new(generation_bytes: usize) -> Self {
        Self { generations: Mutex::default(), generation_bytes }
    }

    fn get(&self, shape: &Shape, state: &State) -> Arc<CellGram<F32x8>> {
        let lock = || self.generations.lock().expect("no thread panics while it holds the cache");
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
        if cache.young_bytes > self.generation_bytes {
            (cache.old, cache.young_bytes) = (std::mem::take(&mut cache.young), gram.bytes());
        }
        cache.young.insert(shape.clone(), gram.clone());
        gram
    }
}

/// Solves for the residual on one grid. Returns the trial, and the λ for the next one.
///
/// The held-out slope steers λ: below 1 the solution follows noise, and above 1 it is smoothed too much. A trial that
/// matters and is far off is solved once more.
pub(super) fn trial(state: &State, grams: &GramCache, candidate: &Candidate, lambda: f64) -> (Trial, f64) {
    let shape = candidate.shape();
    let gram = grams.get(&shape, state);
    let mut rhs = vec![F32x8::ZERO; shape.nodes()];
    scatter(&shape, state.problem.points, &state.training, &mut rhs);
    let attempt = |lambda| {
        let nodes = match candidate.penalty {
            Penalty::Rough => rough::solve(&shape, &gram, &rhs, lambda, LIMITS),
            Penalty::Smooth => smooth::solve(&shape, &gram, &rhs, lambda, state.folds.mass, LIMITS),
        };
        state.judge(Solution::Nodes(shape.clone(), nodes))
    };
    let first = attempt(lambda);
    let Evidence { slope, significance, gain } = first.evidence;
    let change = slope.powi(-2).clamp(0.25, 4.0);
    let scaled = |factor: f64| (lambda * factor).clamp(1e-4, 1e5);
    if significance < 2.0 || (0.75..1.35).contains(&slope) {
        return (first, scaled(change));
    }
    let second = attempt(scaled(change * change));
    if second.evidence.gain > gain { (second, scaled(change * change)) } else { (first, lambda) }
}
