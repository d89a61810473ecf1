//! The adaptive method on a table with lags.
//!
//! Two kinds of model compete by their free runs: grids that were fitted one step ahead, and a linear part with ridges
//! that was refined on its own outputs.

pub(crate) mod lag_selection;
mod pilots;
mod record;
mod ridges;

use std::ops::Range;

use opticom_dynamics::{Errors, identify_with};
use opticom_store::encoded_size;

use self::pilots::{Grids, Pilots};
use self::record::Steps;
use crate::goal::Goal;
use crate::{Dataset, Error, Model, Monitor, Options, Tuning};

/// A model, with the errors to expect of it.
type Judged = (Model, Errors);

/// `quick` fits grids to parts of the rows, and `grids` to all.
pub(crate) fn fit(
    data: &Dataset,
    options: &Options,
    monitor: &dyn Monitor,
    [quick, grids]: [Grids; 2],
) -> Result<Model, Error> {
    let goal = Goal::new(data, options)?;
    let steps = match data.classes.is_none() && !goal.has_exposure {
        true => Steps::new(data, options)?.filter(|own| own.record.rows() >= Tuning::INTERVAL_ROWS),
        false => None,
    };
    let Some(mut steps) = steps else { return grids(data, options, monitor) };
    // The report has yet to get the free run's error.
    let reserve = 48 * (1 + steps.scales.len() as u64);
    let options = &Options { max_size: options.max_size.map(|limit| limit.saturating_sub(reserve)), ..options.clone() };
    let bounds = ridges::bounds(&steps);
    steps.record = steps.record.bounded(&bounds);
    let judged: Vec<_> = steps.record.within(0..Tuning::JUDGED_STEPS).collect();

    let pilots = Pilots::new(&steps, options, monitor, quick)?;
    let ridges = goal.is_free_mean().then(|| identified(&steps, &pilots.last, &judged, options, monitor));
    let (model, errors) = match ridges.transpose()?.flatten() {
        Some(ridges) if ridges.1.score() + options.tuning.grid_reach < pilots.errors.score() => ridges,
        ridges => {
            let model = grids(data, options, monitor)?;
            let errors = pilots.expected_of(&model).at_least(&steps.errors(&model, &judged)?);
            ridges
                .filter(|own| own.1.score() < errors.score() + options.tuning.ridge_preference)
                .unwrap_or((model, errors))
        }
    };
    let mut parts = model.into_parts();
    let rmse =
        |target: usize| Some(errors.free_run[target].sqrt() * steps.scales[target][1]).filter(|own| own.is_finite());
    if steps.record.has_feedback() {
        parts.report.free_run_rmse = rmse(0);
        parts
            .report
            .heads
            .iter_mut()
            .take(steps.scales.len())
            .enumerate()
            .for_each(|(target, own)| own.free_run_rmse = rmse(target));
    }
    Ok(Model::new(parts)?)
}

/// The ridges, unless there is no room or no time for them.
fn identified(
    steps: &Steps,
    pilot: &Model,
    judged: &[Range<usize>],
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Option<Judged>, Error> {
    monitor.progress("running freely", 0, 1);
    let matters = |name: &String| {
        pilot.inputs.iter().zip(&pilot.report.importances).any(|(own, &share)| own.name == *name && share > 0.0)
    };
    let suggested =
        Vec::from_iter((0..steps.features.len()).filter(|&at| matters(&steps.inputs[steps.features[at].input()].name)));
    let (tuning, should_stop) = (ridges::tuning(steps, options), || monitor.should_stop());
    let Some(system) = identify_with(&steps.record, &suggested, &tuning, options.seed, &should_stop) else {
        return Ok(None);
    };
    let model = ridges::model(steps, &system, should_stop(), options)?;
    let errors = steps.errors(&model, judged)?.at_least(&system.errors);
    let fits = options.max_size.is_none_or(|limit| encoded_size(&model) <= limit);
    Ok(fits.then_some((model, errors)))
}
