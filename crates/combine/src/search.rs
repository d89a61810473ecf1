//! The choice of the level and of λ on held-out rows.
//!
//! Levels rise from 0. On each, λ walks by decades from the previous level's best until the error rises, then tries
//! half a decade towards the better neighbour. Every solve starts from the last one on its grid.
//!
//! Among few rows, one extreme row can outweigh all other squared errors and send λ decades astray. So there the
//! absolute errors decide.

use std::collections::BTreeMap;

use opticom_assemble::{Monitor, Source};
use opticom_grid::{GridSum, IndexSet, Level};

use crate::combination::Recipe;
use crate::functional::Errors;
use crate::partials::Partials;
use crate::size::{Room, Size};
use crate::watch::Watch;
use crate::{CombineError, Settings};

/// λ is `10^(step/2)` for a step in this range.
const STEPS: std::ops::RangeInclusive<i32> = -24..=4;
/// A walk ends where a decade gains less than this share of the error.
const FLAT: f64 = 1e-5;
/// A level that gains less than this share of the error counts as a miss.
const GAIN: f64 = 1e-3;
/// The misses in a row that end the search. While little has been spent, one more is allowed.
const MISSES: u32 = 2;
const LITTLE: f64 = 0.02;
/// CG's tolerance. Held-out errors only have to be ranked.
const TOLERANCE: f64 = 1e-4;
/// With fewer rows than this, one fold is too few to judge by, and each is held out in turn.
const FEW_ROWS: u64 = 3000;
/// The work allowed, in the units of [`Size::work`]: about half a minute of one core, and more for more rows.
const BUDGET: f64 = 6e10;
const BUDGET_PER_ROW: f64 = 1e5;
/// The values of λ that a level usually takes.
const LAMBDAS: f64 = 4.0;

/// What a search found.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// The mean squared error of the chosen level and λ on the held-out rows.
    pub held_out_mse: f64,
    /// Why no higher level was tried.
    pub end: SearchEnd,
    /// The pairs of a level and a λ that were tried.
    pub trials: u32,
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SearchEnd {
    /// The error had stopped falling, or no higher level was allowed.
    Settled,
    /// This level would have passed the work budget.
    Budget(u8),
    /// This level would not have fitted in memory.
    Memory(u8),
    /// The monitor asked for it.
    Stopped,
}

/// The best trial so far.
pub(crate) struct Best {
    pub level: u8,
    pub lambda: f64,
    /// Its solutions on each split.
    pub grids: Vec<GridSum>,
    mse: f64,
    /// The mean squared error, or among few rows the square of the mean absolute one.
    error: f64,
}

struct Split<'a> {
    training: Partials<'a>,
    held_out: &'a dyn Source,
}

struct Searcher<'a> {
    splits: Vec<Split<'a>>,
    settings: &'a Settings,
    monitor: &'a dyn Monitor,
    rows: u64,
    best: Option<Best>,
    trials: u32,
    spent: f64,
    /// CG's iterations on a grid, averaged over the latest trial.
    iterations: f64,
}

/// One level's grids.
struct Stage {
    level: u8,
    scheme: Vec<(Level, f64)>,
    size: Size,
    room: Room,
}

/// Chooses what `settings` leaves open. There are at least two folds, and each has rows.
pub(crate) fn search(
    folds: &[&dyn Source],
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<(Best, Search), CombineError> {
    let (dimension, rows) = (folds[0].dimension(), folds.iter().map(|fold| fold.rows()).sum::<u64>());
    let held_out = (0..folds.len()).rev().take(if rows < FEW_ROWS { folds.len() } else { 1 });
    let others: Vec<_> = held_out.map(|fold| ([&folds[..fold], &folds[fold + 1..]].concat(), folds[fold])).collect();
    let splits = others
        .iter()
        .map(|(others, held_out)| Split { training: Partials::new(others, settings.basis), held_out: *held_out });
    let mut searcher = Searcher {
        splits: splits.collect(),
        settings,
        monitor,
        rows,
        best: None,
        trials: 0,
        spent: 0.0,
        iterations: 0.0,
    };

    let budget = BUDGET + BUDGET_PER_ROW * rows as f64;
    let (mut step, mut misses, mut end) = (-2 * (rows as f64).log10().round() as i32, 0, SearchEnd::Settled);
    for level in settings.level.map_or(0..=settings.max_level, |level| level..=level) {
        let (size, before) = (Size::regular(dimension, level), searcher.best.as_ref().map(|best| best.error));
        let lambdas = if settings.lambda.is_some() { 1.0 } else { LAMBDAS };
        if before.is_some() && searcher.spent + lambdas * searcher.work(&size) > budget {
            end = SearchEnd::Budget(level);
            break;
        }
        let room = match size.room(settings, rows, searcher.splits.len()) {
            Ok(room) => room,
            Err(error) if before.is_none() => return Err(error),
            Err(_) => {
                end = SearchEnd::Memory(level);
                break;
            }
        };
        let stage = Stage { level, scheme: IndexSet::regular(dimension, level).scheme(), size, room };
        let error = match settings.lambda {
            Some(lambda) => searcher.trial(&stage, lambda)?,
            None => walk(&mut step, |step| searcher.trial(&stage, 10_f64.powf(f64::from(step) / 2.0)))?,
        };
        let Some(error) = error else {
            end = SearchEnd::Stopped;
            break;
        };
        misses = if before.is_none_or(|before| error < (1.0 - GAIN) * before) { 0 } else { misses + 1 };
        if misses >= MISSES + u32::from(searcher.spent < LITTLE * budget) {
            break;
        }
    }
    let best = searcher.best.ok_or(CombineError::NotFinite)?;
    let search = Search { held_out_mse: best.mse, end, trials: searcher.trials };
    Ok((best, search))
}

impl Searcher<'_> {
    fn work(&self, size: &Size) -> f64 {
        self.splits.len() as f64 * size.work(self.settings, self.rows, self.iterations)
    }

    /// The held-out error, or `None` if told to stop.
    fn trial(&mut self, stage: &Stage, lambda: f64) -> Result<Option<f64>, CombineError> {
        let Stage { level, ref scheme, ref size, room } = *stage;
        let prefix = format!("level {level}, lambda {lambda:.0e}: ");
        let watch = Watch { monitor: self.monitor, prefix, can_stop: self.best.is_some() };
        let recipe = Recipe { scheme, technique: self.settings.technique, lambda, tolerance: TOLERANCE, room };
        let (mut sum, mut absolute, mut weight, mut iterations, mut grids) = (0.0, 0.0, 0.0, 0, Vec::new());
        for Split { training, held_out } in &mut self.splits {
            let Some(combination) = recipe.combine(training, &watch)? else { return Ok(None) };
            let errors = Errors::over(*held_out, &combination.grids, watch.stage("scoring", held_out.rows()))?;
            (sum, absolute, weight) = (sum + errors.sum, absolute + errors.absolute, weight + errors.weight);
            iterations += combination.convergence.iterations;
            grids.push(combination.grids);
        }
        self.iterations = iterations as f64 / (scheme.len() * self.splits.len()) as f64;
        self.spent += self.work(size);
        self.trials += 1;
        let mse = sum / weight;
        let error = if self.rows < FEW_ROWS { (absolute / weight).powi(2) } else { mse };
        if error < self.best.as_ref().map_or(f64::INFINITY, |best| best.error) {
            self.best = Some(Best { level, lambda, grids, mse, error });
        }
        Ok(Some(error))
    }
}

/// Moves `step` to a local minimum of `error` and returns the error there, or `None` as soon as `error` does.
fn walk<E>(step: &mut i32, mut error: impl FnMut(i32) -> Result<Option<f64>, E>) -> Result<Option<f64>, E> {
    let mut errors = BTreeMap::new();
    let mut next = Some(*step);
    while let Some(untried) = next {
        let Some(found) = error(untried)? else { return Ok(None) };
        errors.insert(untried, found);
        if found < errors[step] {
            *step = untried;
        }
        next = next_step(&errors, *step);
    }
    Ok(Some(errors[step]))
}

/// The step worth trying next, given the errors so far and the best of them.
fn next_step(errors: &BTreeMap<i32, f64>, best: i32) -> Option<i32> {
    let error = |step: i32| errors.get(&step).copied();
    if error(best - 1).or(error(best + 1)).is_some() {
        return None;
    }
    let is_flat = |error: f64| error <= (1.0 + FLAT) * errors[&best];
    let next = match (error(best - 2), error(best + 2)) {
        // A larger λ is the cheaper solve, so it comes first.
        (None, None) if STEPS.contains(&(best + 2)) => best + 2,
        (None, Some(above)) if is_flat(above) && errors.len() > 2 => return None,
        (None, _) => best - 2,
        (_, None) => best + 2,
        (Some(below), Some(above)) => best + if below < above { -1 } else { 1 },
    };
    STEPS.contains(&next).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walked(mut step: i32, error: impl Fn(f64) -> f64) -> (i32, u32) {
        let mut trials = 0;
        let counted = |step| {
            trials += 1;
            Ok::<_, ()>(Some(error(f64::from(step))))
        };
        walk(&mut step, counted).unwrap();
        (step, trials)
    }

    #[test]
    fn the_walk_finds_the_step_nearest_a_minimum() {
        for minimum in [-17.2, -9.1, -8.0, -6.9, 0.8_f64] {
            assert_eq!(walked(-8, |step| 1.0 + (step - minimum).powi(2)).0, minimum.round() as i32);
        }
        assert_eq!(walked(-8, |step| 1.0 + (step + 8.0).powi(2)), (-8, 4));
    }

    #[test]
    fn the_walk_ends_on_a_plateau_and_at_the_ends_of_the_range() {
        assert_eq!(walked(-8, |step| 1.0 + 10_f64.powf(step / 2.0)), (-12, 4));
        assert_eq!(walked(-8, |step| 100.0 + step).0, *STEPS.start());
        assert_eq!(walked(-8, |step| 100.0 - step).0, *STEPS.end());
    }
}
