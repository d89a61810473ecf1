//! The entry point of every fit in memory: checks the settings, then runs the method on its threads and within its time.

use crate::dynamic::{self, lag_selection};
use crate::limits::within_limits;
use crate::{Dataset, Error, Method, Model, Monitor, Options, Unwatched, local, paper, several};

/// Learns a model.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model, Error> {
    fit_watched(data, options, &Unwatched)
}

/// Learns a model, and reports to `monitor`. A search that the monitor stops returns its best model so far.
pub fn fit_watched(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let method = options.checked_method()?;
    let one = |data: &Dataset, options: &Options, monitor: &dyn Monitor| match method {
        Method::Adaptive if !data.lags.terms.is_empty() => lag_selection::fit(data, options, monitor),
        Method::Adaptive => local::fit(data, options, monitor),
        Method::Opticom | Method::Classical => paper::fit(data, method, options, monitor),
    };
    let all = |data: &Dataset, options: &Options, monitor: &dyn Monitor| match data.target_count() {
        1 => within_limits(options, monitor, |monitor| one(data, options, monitor)),
        count => several::fit(count, options, monitor, |target, options, monitor| {
            one(&data.for_target(target), options, monitor)
        }),
    };
    if method != Method::Adaptive || data.lags.terms.is_empty() {
        return all(data, options, monitor);
    }
    let unlimited = Options { threads: None, time_limit: None, ..options.clone() };
    within_limits(options, monitor, |monitor| dynamic::fit(data, &unlimited, monitor, &all))
}
