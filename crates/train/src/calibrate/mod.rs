//! The fourth stage: what can be said of a model's errors, from rows that it never saw.

mod bounds;
mod estimate;
mod extrapolation;
mod held_out;
mod intervals;
mod unseen;

use opticom_model::ModelParts;

pub(crate) use self::bounds::bounds;
pub(crate) use self::extrapolation::holding_harms;
pub(crate) use self::held_out::HeldOut;
pub(crate) use self::intervals::spread;
pub(crate) use self::unseen::{Refit, between_levels, drift};
use crate::draft::Open;
use crate::finish::finish;
use crate::prepare::Codes;
use crate::rows::{Extremes, Sample};
use crate::size::Allowance;
use crate::{Dataset, DatasetParts, Error, Model, Options};

/// Sets the estimated error and the intervals. `extremes` are those of all targets.
pub(crate) fn measure(
    parts: &mut ModelParts,
    data: &Dataset,
    held_out: &HeldOut,
    extremes: &Extremes,
    allowance: Allowance,
    options: &Options,
) -> Result<(), Error> {
    parts.spread = spread(parts, data, held_out, extremes, allowance, options)?;
    parts.report.estimated_rmse = estimate::rmse(data, held_out, options.tuning.tail);
    let audit_rows = held_out.audited.iter().filter(|&&audited| audited).count() as u64;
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
    let (predictions, audited) = (twin.predict(&audit.inputs)?.values, vec![true; rows.len()]);
    let held_out = HeldOut { predictions: &predictions, audited: &audited, unseen_variance: open.unseen_variance };
    let extremes = Codes::new(&audit.target, &sample.extremes, Some(&open.rules.codes)).extremes;
    let allowance = Allowance(options.max_size.map(|_| parts.grids.stored_nodes()));
    let searched = parts.report.estimated_rmse;
    measure(&mut parts, &audit, &held_out, &extremes, allowance, options)?;
    // The audit has an eighth of the units. If those are a few groups, the search has measured more of them.
    if open.rules.classes.as_ref().is_some_and(|classes| classes.are_few()) {
        parts.report.estimated_rmse = searched;
    }
    finish(parts, &audit, learned_from, options)
}
