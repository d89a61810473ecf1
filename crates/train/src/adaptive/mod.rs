//! The adaptive method on a table: chooses the rows, the views of the inputs and the target's scale, then searches.

mod curve;
mod estimate;
mod sample;
pub(crate) mod sampled;
mod scale;
mod size;
mod views;
mod wild;

use opticom_adapt::{Coordinate, Plan};
use opticom_model::{AdaptiveReport, Extrapolation, FitReport, Input, ModelParts};

use self::sample::Sample;
use self::views::Views;
use crate::describe::describe;
use crate::spread::{self, HeldOut};
use crate::stream::{self, Budget};
use crate::{Dataset, Error, Monitor, Options};

pub(crate) fn fit(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<ModelParts, Error> {
    if Budget::needs_sample(options, data.inputs.columns().len(), data.rows()) {
        return stream::fit_table(data, options, monitor);
    }
    let wild = wild::rows(data, options, monitor)?;
    let sample = Sample::new(data, &wild, options.ordered);
    let search = |room| {
        Ok(compact(search_on(&sample, describe(&sample.data.inputs, sample.data.weights()), options, room, monitor)?.0))
    };
    let mut parts = size::within(options.max_size, search)?;
    if let Some(report) = &mut parts.report.adaptive {
        report.wild_lines = wild.iter().map(|&row| data.inputs.lines.line(row)).collect();
    }
    Ok(parts)
}

/// Drops the features that no grid reads.
pub(crate) fn compact(mut parts: ModelParts) -> ModelParts {
    let features = parts.grids.drop_unused_coordinates().into_iter().map(|used| parts.features[used].clone()).collect();
    ModelParts { features, ..parts }
}

/// One model, of at most `room` node values if that is given. It has a feature for each of the coordinates.
fn search_on(
    sample: &Sample,
    mut inputs: Vec<Input>,
    options: &Options,
    room: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<(ModelParts, Vec<Coordinate>), Error> {
    let data = &*sample.data;
    let views = Views::new(&inputs, data, room.is_none_or(size::is_ample))?;
    let mut plan = Plan::new(options.effort, data.rows(), options.seed).with_memory(options.memory.unwrap_or(u64::MAX));
    if let Some(last) = sample.groups.iter().flatten().max() {
        plan = plan.with_groups(*last as usize + 1);
    }
    if let Some(room) = room {
        plan = plan.with_max_nodes(room);
    }
    let bounded = options.extrapolation == Extrapolation::Hold;
    let scale::Scaled { fit, output, predictions } = scale::fit(&views.problem(sample), &plan, bounded, monitor);

    let held_out = HeldOut { predictions: &predictions, audited: &fit.audited };
    let spread = spread::fit(data, &inputs, &held_out, options.effort)?;
    if room.is_some_and(|room| !size::is_ample(room)) {
        size::thin(&mut inputs);
    }
    let adaptive = AdaptiveReport {
        trials: fit.trials,
        audit_rows: fit.audited.iter().filter(|&&audited| audited).count() as u64,
        wild_lines: Vec::new(),
        stopped_early: fit.stopped,
    };
    let report = FitReport {
        estimated_rmse: estimate::rmse(data, &held_out),
        target_deviation: estimate::deviation(data),
        adaptive: Some(adaptive),
        ..FitReport::default()
    };
    let coordinates = views.problem(sample).coordinates.to_vec();
    let parts = ModelParts {
        target: data.target_name.clone(),
        inputs,
        features: views.features,
        grids: fit.grids,
        output,
        extrapolation: options.extrapolation,
        spread,
        lags: data.lags.clone(),
        report,
    };
    Ok((parts, coordinates))
}
