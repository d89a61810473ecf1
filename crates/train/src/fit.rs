//! The entry point of every fit in memory: checks the settings, then runs the method on its threads and within its time.

use crate::dynamic::{self, lag_selection};
use crate::limits::within_limits;
use crate::{Dataset, Error, Method, Model, Monitor, Options, Table, Unwatched, local, paper, several};

/// Learns a model.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model, Error> {
    fit_watched(data, options, &Unwatched)
}

/// Learns a model, and reports to `monitor`. A search that the monitor stops returns its best model so far.
pub fn fit_watched(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    match options.checked_method()? {
        Method::Adaptive if !data.lags.terms.is_empty() => fit_lagged(data, options, monitor, None),
        Method::Adaptive => {
            each_target(data, options, monitor, |_, data, options, monitor| local::fit(data, options, monitor))
        }
        method => {
            each_target(data, options, monitor, |_, data, options, monitor| paper::fit(data, method, options, monitor))
        }
    }
}

/// Fits the target at a position to all rows of a longer record, on the inputs that a table has.
pub(crate) type OnAllRows<'a> = &'a (dyn Fn(usize, &Table, &Options, &dyn Monitor) -> Result<Model, Error> + Sync);

/// The adaptive method with lags. If `data` is only a sample, `on_all_rows` makes the last fit of grids.
pub(crate) fn fit_lagged(
    data: &Dataset,
    options: &Options,
    monitor: &dyn Monitor,
    on_all_rows: Option<OnAllRows>,
) -> Result<Model, Error> {
    let grids = |data: &Dataset, options: &Options, monitor: &dyn Monitor, last: Option<OnAllRows>| {
        each_target(data, options, monitor, |target, data, options, monitor| {
            let last = last.map(|fit| move |inputs: &Table, options: &Options| fit(target, inputs, options, monitor));
            lag_selection::fit(data, options, monitor, last.as_ref().map(|own| own as _))
        })
    };
    let quick = |data: &Dataset, options: &Options, monitor: &dyn Monitor| grids(data, options, monitor, None);
    let full = |data: &Dataset, options: &Options, monitor: &dyn Monitor| grids(data, options, monitor, on_all_rows);
    let unlimited = Options { threads: None, time_limit: None, ..options.clone() };
    within_limits(options, monitor, |monitor| dynamic::fit(data, &unlimited, monitor, [&quick, &full]))
}

fn each_target(
    data: &Dataset,
    options: &Options,
    monitor: &dyn Monitor,
    fit: impl Fn(usize, &Dataset, &Options, &dyn Monitor) -> Result<Model, Error> + Sync,
) -> Result<Model, Error> {
    match data.target_count() {
        1 => within_limits(options, monitor, |monitor| fit(0, data, options, monitor)),
        count => several::fit(count, options, monitor, |target, options, monitor| {
            fit(target, &data.for_target(target), options, monitor)
        }),
    }
}
