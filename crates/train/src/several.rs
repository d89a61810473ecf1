//! Several targets in one model.
//!
//! Each has its own rows, codes, link, bounds and intervals, and so its own fit. None is worse off for the others.

use std::time::Instant;

use opticom_store::encoded_size;

use crate::limits::within_limits;
use crate::{Error, Model, Monitor, Options, OptionsError};

/// `fit` learns the target at a position. The targets share the limits on time and size evenly.
pub(crate) fn fit(
    count: usize,
    options: &Options,
    monitor: &dyn Monitor,
    fit: impl Fn(usize, &Options, &dyn Monitor) -> Result<Model, Error> + Sync,
) -> Result<Model, Error> {
    if options.checked_loss()? == Some(opticom_model::Objective::Quantile) {
        return Err(OptionsError::Loss("quantiles are fitted for one target at a time").into());
    }
    let started = Instant::now();
    let of_target = |target: usize| {
        let time_limit = options.time_limit.map(|all| all.saturating_sub(started.elapsed()) / (count - target) as u32);
        let own = Options { time_limit, max_size: options.max_size.map(|all| all / count as u64), ..options.clone() };
        within_limits(&own, monitor, |monitor| fit(target, &own, monitor)).map_err(|error| match error {
            Error::TooSmall { limit, needed } => {
                Error::TooSmall { limit: limit * count as u64, needed: needed * count as u64 }
            }
            error => error,
        })
    };
    let model = Model::join((0..count).map(of_target).collect::<Result<_, _>>()?)?;
    match options.max_size.map(|limit| (limit, encoded_size(&model))) {
        Some((limit, needed)) if needed > limit => Err(Error::TooSmall { limit, needed }),
        _ => Ok(model),
    }
}
