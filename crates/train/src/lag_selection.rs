//! Finds the lags that a system really has.
//!
//! Lags stand in for each other: an old input explains much of what a newer output does. A greedy search therefore
//! picks up spurious ones early, and spends the rest of its work undoing them. So quick fits first drop the least
//! important inputs for as long as the held-out error allows, and the real fit sees only the others.

use opticom_model::Feature;

use crate::describe::describe;
use crate::{Dataset, DatasetParts, Effort, Error, Model, Monitor, Options, Table, Tuning, local};

/// The adaptive method on the inputs that help. The others stay in the model, unused, unless its size is limited.
pub(crate) fn fit(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let quick = Options { effort: Effort::Fast, ..options.clone() };
    let (mut kept, mut lowest, mut best) = (Vec::from_iter(0..data.inputs.columns().len()), f64::INFINITY, None);
    loop {
        let narrow = with_inputs(data, &kept)?;
        let pilot = local::fit(&narrow, &quick, monitor)?;
        let error = pilot.report.estimated_rmse.unwrap_or(f64::INFINITY);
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
    let is_final = options.effort == Effort::Fast || monitor.should_stop();
    let model = if is_final { pilot } else { local::fit(&with_inputs(data, &kept)?, options, monitor)? };
    if options.max_size.is_some() {
        return Ok(model);
    }
    let mut parts = model.into_parts();
    let shares = std::mem::replace(&mut parts.report.importances, vec![0.0; data.inputs.columns().len()]);
    kept.iter().zip(shares).for_each(|(&position, share)| parts.report.importances[position] = share);
    let fitted = std::mem::replace(&mut parts.inputs, describe(&data.inputs, data.weights()));
    kept.iter().zip(fitted).for_each(|(&position, input)| parts.inputs[position] = input);
    for feature in parts.features.iter_mut().chain(parts.spread.iter_mut().flat_map(|spread| &mut spread.features)) {
        let (Feature::Number { input, .. } | Feature::Label { input, .. }) = feature;
        // The place after the last input is the prediction's.
        *input = kept.get(*input).copied().unwrap_or(parts.inputs.len());
    }
    Ok(Model::new(parts)?)
}

fn with_inputs<'a>(data: &Dataset<'a>, kept: &[usize]) -> Result<Dataset<'a>, crate::DataError> {
    let columns = kept.iter().map(|&input| data.inputs.columns()[input].clone()).collect();
    let inputs = Table::with_lines(columns, data.rows(), data.inputs.lines.clone())?;
    Ok(Dataset::from_checked(DatasetParts { inputs, ..data.clone().into_parts() }))
}
