//! Finds the lags that a system really has.
//!
//! Lags stand in for each other: an old input explains much of what a newer output does. A greedy search therefore
//! picks up spurious ones early, and spends the rest of its work undoing them. So quick fits first drop the least
//! important inputs for as long as the held-out error allows, and the real fit sees only the others.

use crate::describe::describe;
use crate::goal::Goal;
use crate::{Dataset, DatasetParts, Effort, Error, Model, Monitor, Options, Table, Tuning, local};

/// Fits all rows of a longer record, on the inputs that a table has.
pub(crate) type LastFit<'a> = &'a dyn Fn(&Table, &Options) -> Result<Model, Error>;

/// The adaptive method on the inputs that help. The others stay in the model, unused, unless its size is limited.
pub(crate) fn fit(
    data: &Dataset,
    options: &Options,
    monitor: &dyn Monitor,
    last: Option<LastFit>,
) -> Result<Model, Error> {
    let monotone = Goal::new(data, options)?;
    let for_inputs = |data: &Dataset, effort| {
        let present =
            |names: &[String]| Vec::from_iter(names.iter().filter(|own| data.inputs.column(own).is_ok()).cloned());
        let (increasing, decreasing) = (present(&monotone.increasing), present(&monotone.decreasing));
        Options { effort, increasing, decreasing, ..options.clone() }
    };
    let on = |data: &Dataset, effort| local::fit(data, &for_inputs(data, effort), monitor);
    let (mut kept, mut lowest, mut best) = (Vec::from_iter(0..data.inputs.columns().len()), f64::INFINITY, None);
    loop {
        let narrow = with_inputs(data, &kept)?;
        let pilot = on(&narrow, Effort::Fast)?;
        let error = pilot.report.estimated_loss.map_or(f64::INFINITY, f64::sqrt);
        let mut ranked: Vec<_> = pilot.report.importances.iter().copied().zip(kept.iter().copied()).collect();
        if best.is_none() || error <= options.tuning.lag_tolerance * lowest {
            best = Some((kept, pilot));
        }
        lowest = lowest.min(error);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let useful = ranked.iter().filter(|&&(share, _)| share >= Tuning::NEGLIGIBLE_LAG).count();
        kept = ranked.iter().take(useful.min(ranked.len() - (ranked.len() / 4).max(1))).map(|input| input.1).collect();
        kept.sort_unstable();
        if kept.is_empty() || error > Tuning::HOPELESS_LAGS * lowest || monitor.should_stop() {
            break;
        }
    }
    let (kept, pilot) = best.expect("the first pilot is always kept");
    let narrow = with_inputs(data, &kept)?;
    let model = match last {
        _ if monitor.should_stop() => pilot,
        Some(fit) => fit(&narrow.inputs, &for_inputs(&narrow, options.effort))?,
        None if options.effort == Effort::Fast => pilot,
        None => on(&narrow, options.effort)?,
    };
    if options.max_size.is_some() {
        return Ok(model);
    }
    // All rows may have shown an input to be an identifier.
    let mut parts = model.into_parts();
    let kept = Vec::from_iter(parts.inputs.iter().flat_map(|own| data.inputs.position(&own.name)));
    for all in parts.report.heads.iter_mut().map(|head| &mut head.importances).chain([&mut parts.report.importances]) {
        let shares = std::mem::replace(all, vec![0.0; data.inputs.columns().len()]);
        kept.iter().zip(shares).for_each(|(&position, share)| all[position] = share);
    }
    let fitted = std::mem::replace(&mut parts.inputs, describe(&data.inputs, data.weights()));
    kept.iter().zip(fitted).for_each(|(&position, input)| parts.inputs[position] = input);
    let spreads = parts.heads.iter_mut().flat_map(|head| &mut head.spread);
    for feature in parts.features.iter_mut().chain(spreads.flat_map(|spread| &mut spread.features)) {
        // The place after the last input is the prediction's.
        feature.set_input(kept.get(feature.input()).copied().unwrap_or(parts.inputs.len()));
    }
    Ok(Model::new(parts)?)
}

fn with_inputs<'a>(data: &Dataset<'a>, kept: &[usize]) -> Result<Dataset<'a>, crate::DataError> {
    let columns = kept.iter().map(|&input| data.inputs.columns()[input].clone()).collect();
    let inputs = Table::with_lines(columns, data.rows(), data.inputs.lines.clone())?;
    Ok(Dataset::from_checked(DatasetParts { inputs, ..data.clone().into_parts() }))
}
