//! Runs a plan's searches and averages them into one model.

use std::collections::BTreeSet;
use std::ops::Range;

use opticom_assemble::Monitor;
use opticom_grid::{Grid, GridSum, Term};
use opticom_loss::{Loss, Standardisation};
use rayon::prelude::*;

use crate::checks::{ProblemError, check};
use crate::evidence::{Evidence, HeldOut, chance_level};
use crate::lanes::{FINAL, Split};
use crate::merge::narrow_values;
use crate::output::Output;
use crate::search::{Progress, Search};
use crate::state::State;
use crate::trial::Grids;
use crate::{Plan, Problem, Tuning, constraint, narrow, sparse, wide};

/// The result of a fit for one output: the score `offset + grids`, and what is known of its error.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The constant term.
    pub offset: f64,
    /// The rest of the function.
    pub grids: GridSum,
    /// For each row, the score of models that did not train on it.
    pub held_out: Vec<f64>,
    /// For each row, whether that score is also free of every choice of the search that gave it.
    pub audited: Vec<bool>,
    /// The loss, with the width that the search ended with.
    pub loss: Loss,
    /// The units of that width, and of any refinement.
    pub units: Standardisation,
    /// The number of grids solved.
    pub trials: u64,
    /// Whether the monitor ended the search.
    pub stopped: bool,
}

/// [`fit_with_loss`] for one output and squared error.
pub fn fit(problem: &Problem, plan: &Plan, monitor: &dyn Monitor) -> Result<Fit, ProblemError> {
    if problem.target.len() != problem.rows() {
        return Err(ProblemError::Lengths);
    }
    Ok(fit_with_loss(problem, Loss::Squared, plan, monitor)?.swap_remove(0))
}

/// [`fit_with_losses`] with one loss for all outputs.
pub fn fit_with_loss(
    problem: &Problem,
    loss: Loss,
    plan: &Plan,
    monitor: &dyn Monitor,
) -> Result<Vec<Fit>, ProblemError> {
    fit_with_losses(problem, &vec![loss; problem.target.len() / problem.rows().max(1)], plan, monitor)
}

/// Searches for the sums of grids that best predict new rows, on the current thread pool. Each output has a loss, and
/// gets a sum. The outputs share one queue of grids, and one test of each.
///
/// The result does not depend on the number of threads. A search that `monitor` stops gives its model so far.
pub fn fit_with_losses(
    problem: &Problem,
    losses: &[Loss],
    plan: &Plan,
    monitor: &dyn Monitor,
) -> Result<Vec<Fit>, ProblemError> {
    check(problem, losses, plan)?;
    let outputs = || problem.target.chunks(problem.rows());
    let units: Vec<Standardisation> = outputs().zip(losses).map(|(all, loss)| loss.standardisation(all)).collect();
    let targets: Vec<f32> =
        outputs().zip(&units).flat_map(|(all, units)| all.iter().map(|&y| units.target(y))).collect();

    let progress = Progress::new(plan, monitor);
    let run = |index: usize, nodes: usize| {
        if index > 0 && progress.should_stop() {
            return None;
        }
        let state = State::new(*problem, losses, Split::new(problem, plan, index), &targets, &plan.tuning);
        let mut search = Search::new(state, plan, index, nodes, &progress);
        let mut lines = problem.sparse.map(|columns| sparse::Stage::new(columns, &plan.tuning));
        lines.iter_mut().for_each(|own| own.run(&mut search));
        let before = search.state.error();
        narrow::run(&mut search);
        wide::run(&mut search);
        if let Some(lines) = &mut lines {
            // The lines have taken for noise whatever the grids now explain.
            if search.state.error() < (1.0 - Tuning::SPARSE_REFIT) * before {
                lines.run(&mut search);
            }
            search.spent += lines.work;
        }
        Some((search.state, (search.spent, nodes - search.budget.left * losses.len())))
    };
    let run_all = |indices: Range<usize>, nodes: usize| {
        let (mut all, each) = (Vec::new(), nodes / indices.len().max(1));
        for wave in Vec::from_iter(indices).chunks(plan.searches_at_once(problem)) {
            all.par_extend(wave.par_iter().with_max_len(1).filter_map(|&index| run(index, each)));
        }
        all.into_iter().unzip()
    };
    let (mut states, used): (Vec<State>, Vec<(f64, usize)>) = run_all(0..plan.searches, plan.max_nodes);
    let (work, nodes) = used.iter().fold((0.0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    states.extend(run_all(plan.searches..plan.affordable_searches(work, nodes), plan.max_nodes - nodes).0);
    if progress.was_stopped() {
        // Searches that had hardly begun would spoil the average.
        states.sort_by(|a, b| a.noise().total_cmp(&b.noise()));
        states.truncate(1);
    }
    let auditors = (0..problem.rows()).map(|row| states.iter().find(|state| state.split.class(row) == FINAL));
    let audited: Vec<bool> = auditors.clone().map(|auditor| auditor.is_some()).collect();
    let unseen = |output: usize| {
        let of_row = |(row, auditor): (usize, Option<&State>)| {
            let State { split, outputs, .. } = auditor.unwrap_or(&states[0]);
            let constant = split.unseen(row, outputs[output].start);
            (constant, split.unseen(row, outputs[output].scores[row]) - constant)
        };
        auditors.clone().enumerate().map(of_row).collect()
    };
    let unseen: Vec<Unseen> = (0..losses.len()).map(unseen).collect();
    // Evidence far beyond what so many trials give by chance needs no audit, whose few rows may miss a rare effect.
    let strongest =
        states.iter().map(|state| state.strongest.shrinkage(chance_level(progress.trials() as usize) + 1.0));
    let significance = plan.tuning.audit_significance * states[0].leniency();
    let shrinkage = strongest.fold(audit(&states[0], &unseen, &audited).shrinkage(significance), f64::max);
    let sums = if shrinkage > 0.0 { summed(&mut states, plan.max_nodes) } else { vec![Vec::new(); losses.len()] };
    let fit = |(output, ((unseen, units), grids)): (usize, ((Unseen, Standardisation), Vec<Grid>))| {
        let Output { start, loss, .. } = states[0].outputs[output];
        let coefficient = shrinkage * units.unit / states.len() as f64;
        Fit {
            offset: units.score(start.0[FINAL]),
            grids: GridSum { terms: grids.into_iter().map(|grid| Term { coefficient, grid }).collect() },
            held_out: unseen.iter().map(|(constant, rest)| units.score(constant + shrinkage as f32 * rest)).collect(),
            audited: audited.clone(),
            loss,
            units,
            trials: progress.trials(),
            stopped: progress.was_stopped(),
        }
    };
    Ok(unseen.into_iter().zip(units).zip(sums).enumerate().map(fit).collect())
}

/// Each row's score by models that never saw it: their constant, and the rest.
type Unseen = Vec<(f32, f32)>;

/// Each output's sum over the searches.
fn summed(states: &mut [State], max_nodes: usize) -> Vec<Vec<Grid>> {
    let mut all = Vec::from_iter(states[0].outputs.iter().map(|_| Grids::default()));
    for state in &mut *states {
        all.iter_mut().zip(&mut state.outputs).for_each(|(sum, own)| sum.add(std::mem::take(&mut own.grids), 1.0));
    }
    // Outputs with the same shapes are merged alike, and so share their look-ups in a prediction.
    let shapes = BTreeSet::from_iter(all.iter().flat_map(|own| own.dense.keys().cloned()));
    let stored: usize = all.iter().flat_map(|own| &own.sparse).map(|(_, nodes)| nodes.len()).sum();
    let (left, coordinates) = (max_nodes.saturating_sub(stored) / all.len(), states[0].problem.coordinates);
    let columns = states[0].problem.sparse;
    let negligible = Tuning::NEGLIGIBLE_LINES * states[0].error() * (states.len().pow(2) as f64 / all.len() as f64);
    let merged = |Grids { mut dense, sparse, slopes }| {
        shapes.iter().for_each(|shape| _ = dense.entry(shape.clone()).or_insert_with(|| vec![0.0; shape.nodes()]));
        let mut grids = constraint::merged(dense, coordinates, left);
        grids.retain(|grid| narrow_values(grid).is_some_and(|values| values.iter().any(|&value| value != 0.0)));
        let grid = |(shape, nodes): (_, Vec<_>)| Grid::sparse(shape, &nodes).expect("stored nodes are distinct");
        grids.par_extend(sparse.into_par_iter().map(grid));
        grids.extend(columns.into_iter().flat_map(|own| sparse::grids(own, &slopes, coordinates.len(), negligible)));
        grids
    };
    all.into_par_iter().map(merged).collect()
}

/// Among thousands of trials, some pass their test by chance. So the whole model takes the test once more, as a trial
/// added to the constant, on rows that chose nothing.
fn audit(State { split, outputs, .. }: &State, unseen: &[Unseen], audited: &[bool]) -> Evidence {
    let rows = || (0..audited.len()).filter(|&row| audited[row]);
    let of_output = |(own, unseen): (&Output, &Unseen)| {
        let start = own.start.0[FINAL];
        let of_row = |row: usize| {
            let [scale, residual] = own.loss.derivatives(own.target[row], [start]).least_squares(0, split.weights[row]);
            (scale * (unseen[row].0 + unseen[row].1 - start), residual)
        };
        rows().map(of_row).unzip()
    };
    let pairs: Vec<(Vec<f32>, Vec<f32>)> = outputs.iter().zip(unseen).map(of_output).collect();
    let held_out = Vec::from_iter(pairs.iter().map(|(values, residuals)| HeldOut { values, residuals, rows: None }));
    let groups = split.groups.map(|(groups, _)| crate::folds::renumber(rows().map(|row| groups[row])));
    Evidence::of_rows(&held_out, rows().count(), groups.as_ref().map(|(groups, count)| (&groups[..], *count)))
}
