//! The calls that learn, with the library's one [`Error`].

use crate::{CrossValidation, Dataset, Error, Folds, Model, Monitor, Options, Unwatched};

/// Learns a model.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model, Error> {
    fit_watched(data, options, &Unwatched)
}

/// Learns a model, and reports to `monitor`. A search that the monitor stops returns its best model so far.
pub fn fit_watched(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    Ok(opticom_train::fit_watched(data, options, monitor)?)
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
    Ok(opticom_train::cross_validate_watched(data, options, folds, monitor)?)
}

/// Runs `work` on a pool of its own with that many threads, or on the current pool if no number is given.
pub fn with_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(opticom_train::with_threads(threads, work)?)
}
