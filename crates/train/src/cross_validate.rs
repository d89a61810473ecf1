//! The error of a whole fit, search included, on rows that it never saw.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::{DataError, Dataset, Error, Monitor, Options, Score, Unwatched, fit_watched, with_threads};

/// How often to split the rows, and into how many parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Folds {
    /// The parts of one split. Each is predicted by a fit to the others.
    pub count: usize,
    /// The number of different splits.
    pub repeats: usize,
}

impl Default for Folds {
    fn default() -> Self {
        Self { count: 10, repeats: 1 }
    }
}

/// The outcome of [`cross_validate`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CrossValidation {
    /// All held-out predictions together. Each row counts once a repeat.
    pub pooled: Score,
    /// Each fold of the first repeat, then of the second, and so on.
    pub folds: Vec<Score>,
    /// The distinct notes of all fits.
    pub notes: Vec<String>,
}

impl Folds {
    /// The fold of each row in one repeat. No fold is empty, and a group is never split.
    ///
    /// Rows are dealt at random, by `options.seed`. With `options.ordered` the folds are runs of neighbouring rows
    /// instead, whose ends move with each repeat.
    pub fn assign(self, data: &Dataset, options: &Options, repeat: usize) -> Result<Vec<usize>, DataError> {
        let unit_of = |row: usize| data.groups.as_ref().map_or(row, |groups| groups[row] as usize);
        let mut sizes = vec![0_usize; (0..data.rows()).map(unit_of).max().map_or(0, |last| last + 1)];
        (0..data.rows()).for_each(|row| sizes[unit_of(row)] += 1);
        let mut units: Vec<usize> = (0..sizes.len()).filter(|&unit| sizes[unit] > 0).collect();
        if !(2..=units.len()).contains(&self.count) {
            let unit = if data.groups.is_some() { "groups" } else { "rows" };
            return Err(DataError::Folds { folds: self.count, unit, count: units.len() });
        }
        let mut folds = vec![0; sizes.len()];
        if options.is_ordered(data) {
            let shift = repeat * units.len() / self.count.saturating_mul(self.repeats.max(repeat + 1));
            units.rotate_left(shift);
            units.iter().enumerate().for_each(|(place, &unit)| folds[unit] = place * self.count / units.len());
        } else {
            let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
            rng.set_stream(repeat as u64);
            units.shuffle(&mut rng);
            let mut smallest: BinaryHeap<_> = (0..self.count).map(|fold| Reverse((0, fold))).collect();
            for unit in units {
                let Reverse((rows, fold)) = &mut *smallest.peek_mut().expect("there are at least two folds");
                (*rows, folds[unit]) = (*rows + sizes[unit], *fold);
            }
        }
        Ok((0..data.rows()).map(|row| folds[unit_of(row)]).collect())
    }
}

/// Fits once a fold and scores each fit on the rows that it left out, with their weights.
pub fn cross_validate(data: &Dataset, options: &Options, folds: Folds) -> Result<CrossValidation, Error> {
    cross_validate_watched(data, options, folds, &Unwatched)
}

/// [`cross_validate`], reporting to `monitor`. If that stops it, the result is [`Error::Interrupted`].
pub fn cross_validate_watched(
    data: &Dataset,
    options: &Options,
    folds: Folds,
    monitor: &dyn Monitor,
) -> Result<CrossValidation, Error> {
    options.checked_method()?;
    let on_this_pool = Options { threads: None, ..options.clone() };
    with_threads(options.threads, || {
        let mut result = CrossValidation::default();
        for repeat in 0..folds.repeats {
            let assigned = folds.assign(data, options, repeat)?;
            for fold in 0..folds.count {
                monitor.progress("folds", result.folds.len() as u64, folds.count.saturating_mul(folds.repeats) as u64);
                let (held_out, others): (Vec<_>, Vec<_>) = (0..data.rows()).partition(|&row| assigned[row] == fold);
                let model = fit_watched(&data.select(&others), &on_this_pool, &OnlyStop(monitor))?;
                if monitor.should_stop() {
                    return Err(Error::Interrupted);
                }
                let test = data.select(&held_out);
                let score = Score::new(&model.predict(&test.inputs)?.values, &test.target, test.weights());
                result.pooled.merge(&score);
                result.folds.push(score);
                let new: Vec<_> =
                    model.report.notes.iter().filter(|note| !result.notes.contains(note)).cloned().collect();
                result.notes.extend(new);
            }
        }
        Ok(result)
    })?
}

/// Hides the progress of one fold's fit.
struct OnlyStop<'a>(&'a dyn Monitor);

impl Monitor for OnlyStop<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}
