//! The entry point of every fit: checks the settings, then runs the method on its threads and within its time.

use std::time::Instant;

use opticom_model::ModelParts;

use crate::mean_prediction::mean_prediction;
use crate::{Dataset, Error, FitReport, Method, Model, Monitor, Options, Unwatched, adaptive, lag_selection, paper};

/// Learns a model.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model, Error> {
    fit_watched(data, options, &Unwatched)
}

/// Learns a model, and reports to `monitor`. A search that the monitor stops returns its best model so far.
pub fn fit_watched(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let method = options.checked_method()?;
    let options = &Options { ordered: options.is_ordered(data), ..options.clone() };
    within_limits(options, monitor, |monitor| {
        let parts = match method {
            Method::Adaptive if !data.lags.terms.is_empty() => lag_selection::fit(data, options, monitor)?,
            Method::Adaptive => adaptive::fit(data, options, monitor)?,
            Method::Opticom | Method::Classical => paper::fit(data, method, options, monitor)?,
        };
        finish(parts, data, method, options)
    })
}

/// Runs `work` on the threads that the options name, with a monitor that also keeps their time limit.
pub(crate) fn within_limits<T: Send>(
    options: &Options,
    monitor: &dyn Monitor,
    work: impl FnOnce(&dyn Monitor) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    with_threads(options.threads, || work(&WithDeadline { monitor, deadline }))?
}

/// Adds what is the same for every method. A mean prediction that the report already has is kept.
pub(crate) fn finish(parts: ModelParts, data: &Dataset, method: Method, options: &Options) -> Result<Model, Error> {
    let report = FitReport {
        method,
        rows: data.rows() as u64,
        rows_without_target: data.rows_without_target,
        rows_without_weight: data.rows_without_weight,
        skipped_columns: data.skipped_columns.clone(),
        widens_intervals: true,
        ..parts.report
    };
    let model =
        Model::new(ModelParts { extrapolation: options.extrapolation, lags: data.lags.clone(), report, ..parts })?;
    let importances = opticom_explain::weighted_importances(&model, &data.inputs, data.weights(), options.seed)?;
    let mean = match model.report.mean_prediction {
        None => mean_prediction(&model, &data.inputs, data.weights())?,
        known => known,
    };
    let mut parts = model.with_importances(importances).into_parts();
    parts.report.mean_prediction = mean;
    Ok(Model::new(parts)?)
}

/// Runs `work` on a pool of its own with that many threads, or on the current pool if no number is given.
pub fn with_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    match threads {
        Some(threads) => Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work)),
        None => Ok(work()),
    }
}

struct WithDeadline<'a> {
    monitor: &'a dyn Monitor,
    deadline: Option<Instant>,
}

impl Monitor for WithDeadline<'_> {
    fn progress(&self, stage: &str, done: u64, total: u64) {
        self.monitor.progress(stage, done, total);
    }

    fn rows(&self, rows: u64) {
        self.monitor.rows(rows);
    }

    fn should_stop(&self) -> bool {
        self.monitor.should_stop() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
