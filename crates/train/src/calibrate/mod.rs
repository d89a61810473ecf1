//! The fourth stage: what can be said of a model's errors, from rows that it never saw.

mod bounds;
mod estimate;
mod extrapolation;
mod held_out;
mod intervals;
mod unseen;

use ndarray::{Array2, Axis, aview1};
use opticom_model::ModelParts;

pub(crate) use self::bounds::{bounds, natural};
pub(crate) use self::extrapolation::holding_harms;
pub(crate) use self::held_out::{Doubts, HeldOut};
pub(crate) use self::intervals::{error_quantiles, spread};
pub(crate) use self::unseen::{Refit, between_levels, drift};
use crate::draft::{Open, Unseen};
use crate::finish::finish;
use crate::prepare::Codes;
use crate::rows::{Extremes, Sample};
use crate::size::Allowance;
use crate::{Dataset, DatasetParts, Error, Model, Options};

/// Sets the estimated errors and the intervals. `outputs` has each row's held-out outputs for an exposure of 1, and
/// `extremes` are those of all targets.
pub(crate) fn measure(
    parts: &mut ModelParts,
    data: &Dataset,
    (mut outputs, audited, unseen, doubts): (Array2<f64>, &[bool], Unseen, Option<&Doubts>),
    extremes: &Extremes,
    allowance: Allowance,
    options: &Options,
) -> Result<(), Error> {
    let (observed, mut observed_extremes) = (data.exposure.as_ref().map(|_| data.observed()), Extremes::default());
    if let Some((exposure, observed)) = data.exposure.as_ref().zip(observed.as_ref()) {
        outputs *= &aview1(&exposure.values).insert_axis(Axis(1));
        observed_extremes.add(&observed.target, |_| 0);
    }
    let (data, extremes) = observed.as_ref().map_or((data, extremes), |own| (own, &observed_extremes));
    let rows = || outputs.rows().into_iter().map(|row| row.to_slice().expect("a row is contiguous")).zip(&data.target);
    let estimate = |losses: Vec<f64>| estimate::mean_loss(data, &losses, audited, options.tuning.tail);
    parts.report.estimated_loss =
        estimate(rows().map(|(own, &y)| parts.loss(own, y)).collect()).map(|own| own + unseen.loss);
    if parts.classes().is_none() {
        let predictions = Vec::from_iter(rows().map(|(own, _)| parts.response.prediction(own)));
        let squares = predictions.iter().zip(&data.target).map(|(prediction, y)| (prediction - y).powi(2));
        parts.report.estimated_rmse = estimate(squares.collect()).map(|mse| (mse + unseen.variance).sqrt());
        let held_out = HeldOut { predictions: &predictions, audited, unseen, doubts };
        parts.spread = spread(parts, data, &held_out, extremes, allowance, options)?;
    }
    let audit_rows = audited.iter().filter(|&&audited| audited).count() as u64;
    parts.report.adaptive.iter_mut().for_each(|report| report.audit_rows = audit_rows);
    Ok(())
}

/// Measures a refined model by its `twin` on the sample's audit rows, and finishes it.
pub(crate) fn refined(
    model: Model,
    twin: &Model,
    open: &Open,
    sample: &Sample,
    options: &Options,
) -> Result<Model, Error> {
    let (mut parts, rows) = (model.into_parts(), open.rules.rows(sample, true));
    let learned_from = parts.report.rows;
    // A few rows or groups may leave the audit empty. The search's own figures then stand.
    if rows.len() < 2 {
        return finish(parts, &sample.data, learned_from, options);
    }
    let groups = open.rules.units(sample, &rows);
    let audit = Dataset::from_checked(DatasetParts { groups, ..open.rules.select(&sample.data, &rows) });
    let (outputs, audited) = (twin.rates(&audit.inputs)?.values, vec![true; rows.len()]);
    let extremes = Codes::new(&audit.target, &sample.extremes, Some(&open.rules.codes)).extremes;
    let allowance = Allowance(options.max_size.map(|_| parts.stored_nodes()));
    let searched = (parts.report.estimated_rmse, parts.report.estimated_loss);
    measure(&mut parts, &audit, (outputs, &audited, open.unseen, None), &extremes, allowance, options)?;
    // The audit has an eighth of the units. If those are a few groups, the search has measured more of them.
    if open.rules.classes.as_ref().is_some_and(|classes| classes.are_few()) {
        (parts.report.estimated_rmse, parts.report.estimated_loss) = searched;
    }
    finish(parts, &audit, learned_from, options)
}
