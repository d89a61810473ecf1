//! What every cross-validation does, wherever its rows lie.

use opticom_table::SkippedColumn;

use super::assignment::Folds;
use crate::goal::Goal;
use crate::limits::{OnlyStop, with_threads};
use crate::prepare::Codes;
use crate::rows::Sample;
use crate::{Error, Method, Model, Monitor, Options, Score};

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
    /// The names of the predicted columns.
    pub targets: Vec<String>,
    /// The columns that the last fit left out.
    pub skipped_columns: Vec<SkippedColumn>,
}

impl CrossValidation {
    /// That of no fold yet, with the options of each fit. A fold has too few rows to tell a code, so they get those of a
    /// sample of all. Each of several targets has its own, which its fits look for.
    pub(super) fn start(sample: &Sample, targets: usize, options: &Options) -> Result<(Self, Options), Error> {
        let (mut result, mut own) = (Self::default(), options.clone());
        if options.checked_method()? == Method::Adaptive && targets == 1 {
            let goal = Goal::new(&sample.data, options)?;
            goal.check_targets(&sample.data.target_name, &sample.extremes, options)?;
            let codes = Codes::new(&sample.data.target, &sample.extremes, goal.missing_targets(options));
            (own.missing_targets, result.notes) = (Some(codes.values()), codes.notes().collect());
        }
        Ok((result, own))
    }

    /// Adds what `one` gives for each repeat and each fold, on the options' threads.
    pub(super) fn run<E: From<Error> + Send>(
        mut self,
        folds: Folds,
        options: &Options,
        monitor: &dyn Monitor,
        one: impl Fn([usize; 2], &Options, &dyn Monitor) -> Result<(Model, Score), E> + Sync,
    ) -> Result<Self, E> {
        let (on_this_pool, total) =
            (Options { threads: None, ..options.clone() }, folds.count.saturating_mul(folds.repeats));
        with_threads(options.threads, || {
            for done in 0..total {
                monitor.progress("folds", done as u64, total as u64);
                let (model, score) = one([done / folds.count, done % folds.count], &on_this_pool, &OnlyStop(monitor))?;
                if monitor.should_stop() {
                    return Err(Error::Interrupted.into());
                }
                self.pooled.merge(&score);
                self.folds.push(score);
                let new = Vec::from_iter(model.report.notes.iter().filter(|note| !self.notes.contains(note)).cloned());
                self.notes.extend(new);
                self.targets = model.targets().into_iter().map(str::to_owned).collect();
                self.skipped_columns.clone_from(&model.report.skipped_columns);
            }
            Ok(self)
        })?
    }
}
