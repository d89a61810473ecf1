//! The entry point of every fit in memory: checks the settings, then runs the method on its threads and within its time.

use crate::limits::within_limits;
use crate::{Dataset, Error, Method, Model, Monitor, Options, Unwatched, lag_selection, local, paper, several};

/// Learns a model.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model, Error> {
    fit_watched(data, options, &Unwatched)
}

/// Learns a model, and reports to `monitor`. A search that the monitor stops returns its best model so far.
pub fn fit_watched(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let method = options.checked_method()?;
    let fit = |data: &Dataset, options: &Options, monitor: &dyn Monitor| match method {
        Method::Adaptive if !data.lags.terms.is_empty() => lag_selection::fit(data, options, monitor),
        Method::Adaptive => local::fit(data, options, monitor),
        Method::Opticom | Method::Classical => paper::fit(data, method, options, monitor),
    };
    match data.target_count() {
        1 => within_limits(options, monitor, |monitor| fit(data, options, monitor)),
        count => several::fit(count, options, monitor, |target, options, monitor| {
            fit(&data.for_target(target), options, monitor)
        }),
    }
}
