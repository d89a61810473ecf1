//! The adaptive method's steps for a sample that stands for more rows.

use opticom_adapt::Coordinate;
use opticom_model::{Input, ModelParts};

use super::sample::Sample;
pub(crate) use super::size::{nodes_in, report_bytes};
pub(crate) use super::wild::rows as wild_rows;
use super::{compact, estimate, search_on, size};
use crate::spread::{self, HeldOut};
use crate::{Dataset, Error, Monitor, Options};

/// The search on `data`, whose `inputs` describe all rows. The model has a feature for each of the coordinates, and
/// leaves a third of any size limit to its refinement.
pub(crate) fn search(
    data: &Dataset,
    inputs: &[Input],
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<(ModelParts, Vec<Coordinate>), Error> {
    let (sample, last) = (Sample::new(data, &[], options.ordered), std::cell::Cell::new(None));
    let attempt = |room| {
        let (parts, coordinates) = search_on(&sample, inputs.to_vec(), options, room, monitor)?;
        last.set(Some((parts.clone(), coordinates)));
        Ok(compact(parts))
    };
    match size::within(options.max_size.map(|limit| limit / 3 * 2), attempt) {
        Err(Error::TooSmall { .. }) => size::within(options.max_size, attempt),
        other => other,
    }?;
    Ok(last.take().expect("a search has run"))
}

/// Sets the error and the intervals from the predictions for rows that took part in no choice.
pub(crate) fn measure(
    parts: &mut ModelParts,
    audit: &Dataset,
    predictions: &[f64],
    options: &Options,
) -> Result<(), Error> {
    let held_out = HeldOut { predictions, audited: &vec![true; audit.rows()] };
    parts.spread = spread::fit(audit, &parts.inputs, &held_out, options.effort)?;
    parts.report.estimated_rmse = estimate::rmse(audit, &held_out);
    parts.report.adaptive.iter_mut().for_each(|report| report.audit_rows = audit.rows() as u64);
    Ok(())
}
