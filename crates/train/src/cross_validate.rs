//! The error of a whole fit, search included, on rows that it never saw.

use std::borrow::Cow;

use opticom_adapt::folds;

use crate::fit::fit_watched;
use crate::goal::Goal;
use crate::limits::{OnlyStop, with_threads};
use crate::prepare::Codes;
use crate::relation::Relation;
use crate::rows::Extremes;
use crate::scoring::score;
use crate::{DataError, Dataset, Error, Method, Monitor, Options, Score};

/// How often to split the rows, and into how many parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Folds {
    /// The parts of one split. Each is predicted by a fit to the others, or in time order to the earlier ones.
    pub count: usize,
    /// The number of different splits.
    pub repeats: usize,
}

impl Default for Folds {
    fn default() -> Self {
        Self { count: 10, repeats: 1 }
    }
}

/// The outcome of a cross-validation.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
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
    /// Rows fall into folds at random, by `options.seed`. Ordered rows are cut into runs instead, whose ends move with
    /// each repeat. Rows in time order get one run more: the oldest, which has the number `count` and is never predicted.
    pub fn assign(self, data: &Dataset, options: &Options, repeat: usize) -> Result<Vec<usize>, DataError> {
        let (relation, seed) = (Relation::of(data, options).0, folds::key(options.seed, repeat as u64));
        let is_forward = matches!(relation, Relation::Forward { .. });
        let rows = Vec::from_iter(0..data.rows() as u32);
        let groups = data.groups.as_ref().filter(|_| !is_forward);
        let unit_of = groups.unwrap_or(&rows);
        let (mut units, runs) = (folds::by_size(unit_of, seed), self.count + usize::from(is_forward));
        if self.count < 2 || runs > units.len() {
            let unit = if groups.is_some() { "groups" } else { "rows" };
            return Err(DataError::Folds { folds: self.count, unit, count: units.len() });
        }
        let mut assigned = vec![0; units.iter().max().map_or(0, |last| last + 1)];
        let (count, shift) = (units.len(), repeat * units.len() / runs.saturating_mul(self.repeats.max(repeat + 1)));
        if relation.is_ordered() || options.ordered || !data.lags.terms.is_empty() {
            units.sort_unstable();
            if relation == (Relation::Forward { newest_first: true }) {
                units.reverse();
            }
            // Time does not wrap round, so a repeat lengthens the oldest run instead.
            let run = |place: usize| match is_forward {
                true => {
                    (place.saturating_sub(shift.min(count - runs)) * runs / (count - shift.min(count - runs))
                        + self.count)
                        % runs
                }
                false => (place + count - shift) % count * runs / count,
            };
            units.iter().enumerate().for_each(|(place, &unit)| assigned[unit] = run(place));
        } else {
            folds::assign(&units, self.count, seed).for_each(|(unit, fold)| assigned[unit] = fold);
        }
        Ok(unit_of.iter().map(|&unit| assigned[unit as usize]).collect())
    }
}

/// Fits once a fold and scores each fit on the rows that it left out, with their weights.
/// If `monitor` stops it, the result is [`Error::Interrupted`].
pub fn cross_validate_watched(
    data: &Dataset,
    options: &Options,
    folds: Folds,
    monitor: &dyn Monitor,
) -> Result<CrossValidation, Error> {
    let mut on_this_pool = Options { threads: None, ..options.clone() };
    let mut result = CrossValidation::default();
    let mut data = Cow::Borrowed(data);
    // A fold has too few rows to tell a code. Each of several targets has its own, which its fits look for.
    if options.checked_method()? == Method::Adaptive && data.target_count() == 1 {
        let (goal, mut extremes) = (Goal::new(&data, options)?, Extremes::default());
        extremes.add(&data.target, |row| data.inputs.lines.line(row));
        goal.check_targets(&data.target_name, &extremes, options)?;
        let codes = Codes::new(&data.target, &extremes, goal.missing_targets(options));
        let values = on_this_pool.missing_targets.insert(codes.values());
        if !values.is_empty() {
            let kept = Vec::from_iter((0..data.rows()).filter(|&row| !values.contains(&data.target[row])));
            data = Cow::Owned(data.select(&kept));
        }
        result.notes.extend(codes.notes());
    }
    let (data, is_forward) = (&*data, matches!(Relation::of(&data, options).0, Relation::Forward { .. }));
    with_threads(options.threads, || {
        for repeat in 0..folds.repeats {
            let assigned = folds.assign(data, options, repeat)?;
            for fold in 0..folds.count {
                monitor.progress("folds", result.folds.len() as u64, folds.count.saturating_mul(folds.repeats) as u64);
                let rows = |is_wanted: &dyn Fn(usize) -> bool| {
                    Vec::from_iter((0..data.rows()).filter(|&row| is_wanted(assigned[row])))
                };
                let held_out = rows(&|own| own == fold);
                let others = rows(&|own| if is_forward { own < fold || own == folds.count } else { own != fold });
                let model = fit_watched(&data.select(&others), &on_this_pool, &OnlyStop(monitor))?;
                if monitor.should_stop() {
                    return Err(Error::Interrupted);
                }
                let score = score(&model, &data.select(&held_out))?;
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
