//! The partial solutions: eq. 8, `(BᵀB + λM·C) α = Bᵀy`, on each full grid.

use std::collections::BTreeMap;

use opticom_assemble::{NormalEquations, NormalSums, Source, Stiffness, accumulate};
use opticom_grid::{Basis, Grid, GridSum, Level, Term};
use opticom_solve::{ConjugateGradients, Jacobi, Limits, Outcome};
use rayon::prelude::*;

use crate::CombineError;
use crate::axis_order::{axis_order, inverse, reorder_axes, reordered};
use crate::size::{Room, system_bytes};
use crate::watch::Watch;

/// One grid's system for any λ, with its axes in their fastest order.
struct System {
    normal: NormalEquations,
    stiffness: Stiffness,
    diagonals: [Vec<f64>; 2],
}

impl System {
    fn new(sums: NormalSums, level: &Level, basis: Basis) -> Result<Self, CombineError> {
        let (normal, stiffness) = (sums.finish(), Stiffness::new(&sorted(level).0, basis)?);
        if !normal.rhs().iter().all(|value| (value * value).is_finite()) {
            return Err(CombineError::NotFinite);
        }
        Ok(Self { diagonals: [normal.diagonal(), stiffness.diagonal()], normal, stiffness })
    }

    fn solve(&mut self, lambda: f64, limits: Limits, values: &mut Vec<f64>) -> Outcome {
        let Self { normal, stiffness, diagonals: [data, smoothness] } = self;
        let factor = lambda * normal.weight();
        let mut jacobi = Jacobi::new(data.iter().zip(smoothness).map(|(data, smoothness)| data + factor * *smoothness));
        let mut matrix = |x: &[f64], out: &mut [f64]| {
            normal.product(x, out).and(stiffness.add_product(factor, x, out)).expect("all belong to one grid");
        };
        values.resize(data.len(), 0.0);
        ConjugateGradients::default().solve(&mut matrix, &mut jacobi, normal.rhs(), values, limits)
    }
}

/// The level with its axes in their fastest order, and that order.
fn sorted(level: &Level) -> (Level, Vec<usize>) {
    let order = axis_order([level; 2]);
    (reordered(level, &order), order)
}

/// What is known of one grid.
#[derive(Default)]
struct State {
    system: Option<System>,
    /// The latest solution, from which the next solve starts. Its axes are in the system's order.
    values: Vec<f64>,
}

/// One grid's turn.
struct Task<'a> {
    level: &'a Level,
    state: &'a mut State,
    sums: Option<NormalSums>,
    bytes: f64,
    keep: bool,
}

/// Solves grids on one set of rows, and remembers their systems and solutions for the next λ and level.
pub(crate) struct Partials<'a> {
    pub rows: &'a dyn Source,
    basis: Basis,
    states: BTreeMap<Level, State>,
}

impl<'a> Partials<'a> {
    pub fn new(rows: &'a dyn Source, basis: Basis) -> Self {
        Self { rows, basis, states: BTreeMap::new() }
    }

    /// Starts the next solves from the solutions that other rows gave.
    pub fn start_from(&mut self, grids: &GridSum) -> Result<(), CombineError> {
        for (level, values) in crate::gradient::full_grids(grids)? {
            reorder_axes(&level, values, &sorted(&level).1, &mut self.states.entry(level.clone()).or_default().values);
        }
        Ok(())
    }

    /// The solutions on the grids of `scheme`, in its order and with its coefficients, and how CG fared on each.
    /// It is `None` if told to stop.
    pub fn solve(
        &mut self,
        scheme: &[(Level, f64)],
        lambda: f64,
        limits: &(dyn Fn(&Level) -> Limits + Sync),
        room: Room,
        watch: &Watch,
    ) -> Result<Option<(GridSum, Vec<Outcome>)>, CombineError> {
        let (rows, basis, row_count) = (self.rows, self.basis, self.rows.rows());
        let mut known = std::mem::take(&mut self.states);
        let mut states: Vec<State> = scheme.iter().map(|(level, _)| known.remove(level).unwrap_or_default()).collect();
        drop(known);
        let (mut tasks, mut kept) = (Vec::new(), 0.0);
        for ((level, _), state) in scheme.iter().zip(&mut states) {
            let bytes = system_bytes(level, basis, row_count);
            kept += bytes;
            tasks.push(Task { level, state, sums: None, bytes, keep: kept <= room.kept });
        }

        let finished = watch.counted_stage("solving grids", scheme.len() as u64);
        let run = |task: &mut Task| {
            if watch.should_stop() {
                return Ok(None);
            }
            assemble(rows, basis, std::slice::from_mut(task), |_| {})?;
            if let Some(sums) = task.sums.take() {
                task.state.system = Some(System::new(sums, task.level, basis)?);
            }
            let State { system, values } = &mut *task.state;
            let outcome = system.as_mut().map(|system| system.solve(lambda, limits(task.level), values));
            system.take_if(|_| !task.keep);
            finished(1);
            Ok::<_, CombineError>(outcome)
        };
        let (mut all, mut rest) = (Vec::new(), &mut tasks[..]);
        while !rest.is_empty() {
            let wave;
            (wave, rest) = rest.split_at_mut(wave_len(rest, room.working));
            if !rows.is_in_memory() {
                assemble(rows, basis, wave, watch.stage("reading rows", row_count))?;
            }
            let outcomes = wave.par_iter_mut().with_max_len(1).map(run).collect::<Result<Option<Vec<_>>, _>>()?;
            let Some(outcomes) = outcomes else { return Ok(None) };
            all.extend(outcomes);
        }

        let mut terms = Vec::new();
        for ((level, coefficient), state) in scheme.iter().zip(states) {
            let ((own, order), mut values) = (sorted(level), Vec::with_capacity(state.values.len()));
            reorder_axes(&own, &state.values, &inverse(&order), &mut values);
            let grid = Grid::dense(level.shape()?, basis, values)?;
            terms.push(Term { coefficient: *coefficient, grid });
            self.states.insert(level.clone(), state);
        }
        Ok(Some((GridSum { terms }, all)))
    }
}

/// How many of the next tasks fit in `bytes` together: at least one.
fn wave_len(tasks: &[Task], mut bytes: f64) -> usize {
    let fits = |task: &&Task| {
        bytes -= task.bytes;
        bytes >= 0.0
    };
    tasks.iter().take_while(fits).count().max(1)
}

/// Gives sums to every task that has neither sums nor a system, in one pass or none.
fn assemble(rows: &dyn Source, basis: Basis, tasks: &mut [Task], progress: impl Fn(u64)) -> Result<(), CombineError> {
    let mut bare: Vec<_> = tasks.iter_mut().filter(|task| task.sums.is_none() && task.state.system.is_none()).collect();
    if bare.is_empty() {
        return Ok(());
    }
    let sums = bare.iter().map(|task| sorted(task.level));
    let sums = sums.map(|(level, order)| NormalSums::with_axis_order(&level, &order, basis, rows.rows()));
    let mut sums = sums.collect::<Result<Vec<_>, _>>()?;
    accumulate(rows, &mut sums, progress)?;
    bare.iter_mut().zip(sums).for_each(|(task, sums)| task.sums = Some(sums));
    Ok(())
}
