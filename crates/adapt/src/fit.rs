//! Runs a plan's searches and averages them into one model.

use std::collections::BTreeMap;

use opticom_assemble::Monitor;
use opticom_grid::{GridSum, Term};
use rayon::prelude::*;

use crate::evidence::Evidence;
use crate::folds::FINAL;
use crate::search::{Progress, Search};
use crate::state::State;
use crate::{Plan, Problem, merge, narrow, prune, wide};

/// The result of a fit: the function `offset + grids`, and what is known of its error.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The constant term.
    pub offset: f64,
    /// The rest of the function.
    pub grids: GridSum,
    /// For each row, the value of models that did not train on it.
    pub held_out: Vec<f64>,
    /// For each row, whether that value is also free of every choice of the search that gave it.
    pub audited: Vec<bool>,
    /// The number of grids solved.
    pub trials: u64,
    /// Whether the monitor ended the search.
    pub stopped: bool,
}

/// Searches for the sum of grids that best predicts new rows, on the current thread pool.
///
/// The result does not depend on the number of threads. A search that `monitor` stops gives its model so far.
pub fn fit(problem: &Problem, plan: &Plan, monitor: &dyn Monitor) -> Fit {
    // The lanes are single precision, so the target is centred and scaled first.
    let (first, rows) = (problem.target[0], problem.rows());
    let centre = first + problem.target.iter().map(|y| (y - first) / rows as f64).sum::<f64>();
    let unit = problem.target.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - centre).abs()));
    let target: Vec<f32> = problem.target.iter().map(|y| ((y - centre) / unit) as f32).collect();

    let progress = Progress::new(plan, monitor);
    let run = |index: usize| {
        let mut search = Search::new(problem, &target, plan, index, &progress);
        narrow::run(&mut search);
        wide::run(&mut search);
        search.state
    };
    let mut states: Vec<State> = (0..plan.searches).into_par_iter().with_max_len(1).map(run).collect();
    if progress.was_stopped() {
        // Searches that had hardly begun would spoil the average.
        let least = states.iter().map(State::noise).fold(f64::INFINITY, f64::min);
        states.retain(|state| state.noise() <= 1.25 * least);
    }

    let mean = states.iter().map(|state| state.mean).sum::<f64>() / states.len() as f64;
    let auditor = |row: usize| states.iter().find(|state| usize::from(state.folds.classes[row]) == FINAL);
    let audited: Vec<bool> = (0..rows).map(|row| auditor(row).is_some()).collect();
    let unseen = |row: usize| target[row] - auditor(row).unwrap_or(&states[0]).unseen_residual(row) - mean as f32;
    let unseen: Vec<f32> = (0..rows).map(unseen).collect();
    let trust = trust(&states[0], &unseen, &Vec::from_iter(target.iter().map(|y| y - mean as f32)), &audited);

    let offset = centre + unit * mean;
    let coefficient = trust * unit / states.len() as f64;
    Fit {
        offset,
        grids: if trust > 0.0 { sum(states, coefficient, plan) } else { GridSum::default() },
        held_out: unseen.iter().map(|&value| offset + trust * unit * f64::from(value)).collect(),
        audited,
        trials: progress.trials(),
        stopped: progress.was_stopped(),
    }
}

/// Among thousands of trials, some pass every test by chance. If the audit rows do not confirm that the model knows
/// anything at all, it is shrunk: to the mean below one standard error, and not at all above three.
fn trust(state: &State, values: &[f32], target: &[f32], audited: &[bool]) -> f64 {
    let voiced = |numbers: &[f32]| -> Vec<f32> {
        let rows = numbers.iter().zip(&state.folds.weights).zip(audited);
        rows.map(|((number, weight), &audited)| if audited { number * weight.sqrt() } else { 0.0 }).collect()
    };
    // A few audit rows among many can miss a real effect, such as that of a rare label. Overwhelming folds count too.
    let folds = state.best_significance / 4.0;
    let audit = Evidence::of(&voiced(values), &voiced(target), None).significance;
    ((audit.max(folds) - 1.0) / 2.0).clamp(0.0, 1.0)
}

/// The grids of all searches, as few and as small as they can be made.
fn sum(states: Vec<State>, coefficient: f64, plan: &Plan) -> GridSum {
    let (mut dense, mut sparse) = (BTreeMap::new(), Vec::new());
    for state in states {
        state.pieces.dense.into_iter().for_each(|(shape, values)| merge::add(&mut dense, shape, values, 1.0));
        sparse.extend(state.pieces.sparse);
    }
    let mut grids = merge::merge(dense, plan.narrow_nodes());
    let left = plan.max_nodes.saturating_sub(grids.iter().map(|grid| grid.stored_nodes()).sum());
    grids.extend(prune::prune(sparse, left));
    GridSum { terms: grids.into_iter().map(|grid| Term { coefficient, grid }).collect() }
}
