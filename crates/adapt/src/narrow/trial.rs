//! One trial of a narrow grid.

use opticom_assemble::scatter;
use opticom_grid::simd::{F32x8, Lanes};

use super::candidate::Candidate;
use super::grams::GramCache;
use crate::Tuning;
use crate::lambda::{self, Walk};
use crate::state::{Output, Solution, State, Trial};

/// Takes a Newton step on one grid. Returns the trial, and the λ for the next one.
///
/// The search for λ is spread over a grid's trials and those of its neighbours, so each takes at most one step of it.
pub(super) fn trial(state: &State, grams: &GramCache, candidate: &Candidate, lambda: f64) -> (Trial, f64) {
    let (shape, tuning) = (candidate.shape(), state.tuning);
    let gram = grams.get(&shape, state);
    let right_side = |output: &Output| {
        let mut rhs = vec![F32x8::ZERO; shape.nodes()];
        scatter(&shape, state.problem.points, &output.descent, &mut rhs);
        rhs
    };
    let right_sides: Vec<_> = state.outputs.iter().map(right_side).collect();
    let attempt = |lambda| {
        state.judge(|output| {
            let nodes =
                candidate.penalty.solve(&shape, &gram, &right_sides[output], lambda, state.mass, Tuning::GRID_SOLVE);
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
