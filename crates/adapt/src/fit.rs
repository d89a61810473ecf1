//! Runs a plan's searches and averages them into one model.

use opticom_assemble::Monitor;
use opticom_grid::{Grid, GridSum, Term};
use opticom_loss::{Loss, Standardisation};
use rayon::prelude::*;

use crate::checks::{ProblemError, check};
use crate::evidence::{Evidence, chance_level};
use crate::lanes::{FINAL, Split};
use crate::search::{Progress, Search};
use crate::state::{Grids, State};
use crate::{Plan, Problem, merge, narrow, wide};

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

/// Searches for the sums of grids that best predict new rows, on the current thread pool. Returns one for each output.
///
/// The result does not depend on the number of threads. A search that `monitor` stops gives its model so far.
pub fn fit_with_loss(
    problem: &Problem,
    loss: Loss,
    plan: &Plan,
    monitor: &dyn Monitor,
) -> Result<Vec<Fit>, ProblemError> {
    check(problem, loss, plan)?;
    let outputs = || problem.target.chunks(problem.rows());
    let units: Vec<Standardisation> = outputs().map(|targets| loss.standardisation(targets)).collect();
    let targets: Vec<f32> =
        outputs().zip(&units).flat_map(|(all, units)| all.iter().map(|&y| units.target(y))).collect();

    let progress = Progress::new(plan, monitor);
    let run = |index: usize| {
        if index > 0 && progress.should_stop() {
            return None;
        }
        let state = State::new(*problem, loss, Split::new(problem, plan, index), &targets, &plan.tuning);
        let mut search = Search::new(state, plan, index, &progress);
        narrow::run(&mut search);
        wide::run(&mut search);
        Some(search.state)
    };
    let mut states: Vec<State> = Vec::new();
    for searches in Vec::from_iter(0..plan.searches).chunks(plan.searches_at_once(problem)) {
        states.par_extend(searches.par_iter().copied().with_max_len(1).filter_map(run));
    }
    if progress.was_stopped() {
        // Searches that had hardly begun would spoil the average.
        states.sort_by(|a, b| a.noise().total_cmp(&b.noise()));
        states.truncate(1);
    }
    let average = |(output, units)| average(&mut states, output, units, plan, &progress);
    Ok(units.iter().enumerate().map(average).collect())
}

/// One output's mean over the searches.
fn average(states: &mut [State], output: usize, units: &Standardisation, plan: &Plan, progress: &Progress) -> Fit {
    let (rows, start) = (states[0].rows(), states[0].outputs[output].start.0[FINAL]);
    let auditor = |row: usize| states.iter().find(|state| state.split.class(row) == FINAL);
    let audited: Vec<bool> = (0..rows).map(|row| auditor(row).is_some()).collect();
    let unseen = |row: usize| {
        let State { split, outputs, .. } = auditor(row).unwrap_or(&states[0]);
        let constant = split.unseen(row, outputs[output].start);
        (constant, split.unseen(row, outputs[output].scores[row]) - constant)
    };
    let unseen: Vec<(f32, f32)> = (0..rows).map(unseen).collect();
    // Evidence far beyond what so many trials give by chance needs no audit, whose few rows may miss a rare effect.
    let strongest =
        states.iter().map(|state| state.strongest.shrinkage(chance_level(progress.trials() as usize) + 1.0));
    let shrinkage = strongest.fold(
        audit(&states[0], output, &unseen, &audited).shrinkage(plan.tuning.audit_significance * states[0].leniency()),
        f64::max,
    );

    let mut grids = Grids::default();
    if shrinkage > 0.0 {
        states.iter_mut().for_each(|state| grids.add(std::mem::take(&mut state.outputs[output].grids), 1.0));
    }
    let sparse = |(shape, nodes): (_, Vec<_>)| Grid::sparse(shape, &nodes).expect("stored nodes are distinct");
    let sparse: Vec<Grid> = grids.sparse.into_par_iter().map(sparse).collect();
    let left = plan.max_nodes.saturating_sub(sparse.iter().map(Grid::stored_nodes).sum());
    let coefficient = shrinkage * units.unit / states.len() as f64;
    let terms = merge::merge(grids.dense, left).into_iter().chain(sparse).map(|grid| Term { coefficient, grid });
    Fit {
        offset: units.score(start),
        grids: GridSum { terms: terms.collect() },
        held_out: unseen.iter().map(|(constant, rest)| units.score(constant + shrinkage as f32 * rest)).collect(),
        audited,
        trials: progress.trials(),
        stopped: progress.was_stopped(),
    }
}

/// Among thousands of trials, some pass their test by chance. So the whole model takes the test once more, as a trial
/// added to the constant, on rows that chose nothing.
fn audit(state: &State, output: usize, unseen: &[(f32, f32)], audited: &[bool]) -> Evidence {
    let (State { split, loss, .. }, own) = (state, &state.outputs[output]);
    let start = own.start.0[FINAL];
    let of_row = |row: usize| {
        let [scale, residual] = loss.derivatives(own.target[row], [start]).least_squares(0, split.weights[row]);
        (scale * (unseen[row].0 + unseen[row].1 - start), residual)
    };
    let rows = || (0..audited.len()).filter(|&row| audited[row]);
    let (values, residuals): (Vec<f32>, Vec<f32>) = rows().map(of_row).unzip();
    let groups = split.groups.map(|(groups, _)| crate::folds::renumber(rows().map(|row| groups[row])));
    Evidence::of_rows(&[(&values, &residuals)], groups.as_ref().map(|(groups, count)| (&groups[..], *count)))
}
