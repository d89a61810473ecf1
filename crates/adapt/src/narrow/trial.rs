//! One trial of a narrow grid.

use std::sync::Arc;

use opticom_assemble::{CellGram, scatter};
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes};

use super::candidate::Candidate;
use super::grams::GramCache;
use crate::Tuning;
use crate::lambda::{self, Walk};
use crate::output::Output;
use crate::state::State;
use crate::trial::{Solution, Trial};

/// One output's `BᵀHB`, `−Bᵀg` and sum of H.
struct System {
    gram: Arc<CellGram<F32x8>>,
    rhs: Vec<F32x8>,
    mass: F32x8,
}

impl System {
    fn new(shape: &Shape, output: &Output, state: &State, grams: &GramCache) -> Self {
        let mut rhs = vec![F32x8::ZERO; shape.nodes()];
        let Some(active) = &output.active else {
            scatter(shape, state.problem.points, &output.descent, &mut rhs);
            return Self { gram: grams.get(shape, state), rhs, mass: state.hessians.mass };
        };
        let gram = active.on(shape, state.problem.points, |shape, points| {
            scatter(shape, points, &active.descent, &mut rhs);
            active.hessians.gram(shape, points, &active.classes, &state.split)
        });
        Self { gram: gram.into(), rhs, mass: active.hessians.mass }
    }
}

/// Takes a Newton step on one grid. Returns the trial, and the λ for the next one.
///
/// The search for λ is spread over a grid's trials and those of its neighbours, so each takes at most one step of it.
pub(super) fn trial(state: &State, grams: &GramCache, candidate: &Candidate, lambda: f64) -> (Trial, f64) {
    let (shape, tuning) = (candidate.shape(), state.tuning);
    let systems = Vec::from_iter(state.outputs.iter().map(|output| System::new(&shape, output, state, grams)));
    let attempt = |lambda| {
        state.judge(|output| {
            let System { gram, rhs, mass } = &systems[output];
            let mut nodes = candidate.penalty.solve(&shape, gram, rhs, lambda, *mass, Tuning::GRID_SOLVE);
            state.outputs[output].constrained.project(&shape, &mut nodes, Some(gram));
            Solution::Nodes(shape.clone(), nodes)
        })
    };
    let first = attempt(lambda);
    // A slope of s says that the solution is s times too small, and a penalised one is about proportional to 1 / √λ.
    let change = first.evidence.slope.powi(-2).clamp(0.25, 4.0);
    let factor = change.max(change.recip()).powi(2);
    let search = |first, walk| lambda::search((lambda, first), walk, attempt, |trial: &Trial| trial.evidence, |_| 0.0);
    let (next, best) = if state.rows() < 2 * tuning.few_rows {
        search(first, Walk::full(tuning, 3))
    } else if first.evidence.significance() > tuning.significance && 2.0 * factor > tuning.lambda_factor {
        search(first, Walk { factor, solves: 2, patience: 1 })
    } else {
        (lambda * change, first)
    };
    (best, next.clamp(Tuning::GRID_LAMBDAS[0], Tuning::GRID_LAMBDAS[1]))
}
