//! The last stage of every method: what the report says of the rows and of the model.

use opticom_model::{Folded, ModelParts};
use rayon::prelude::*;

use crate::distances;
use crate::size::Allowance;
use crate::totals::Totals;
use crate::{Dataset, Error, FitReport, Model, Options};

/// Completes the model of `rows` rows, of which `data` has some or all. A mean prediction that is known is kept.
pub(crate) fn finish(parts: ModelParts, data: &Dataset, rows: u64, options: &Options) -> Result<Model, Error> {
    let mut report = FitReport {
        method: options.checked_method()?,
        rows,
        rows_without_target: data.rows_without_target,
        rows_without_weight: data.rows_without_weight,
        skipped_columns: data.skipped_columns.clone(),
        missing_marks: options.missing_marks.clone(),
        units: data.inputs.units.clone(),
        widens_intervals: true,
        ..parts.report
    };
    if rows == 1 {
        report.notes.push("one row shows no effect and no error, so the model only repeats its target".into());
    }
    let model = Model::new(ModelParts { lags: data.lags.clone(), report, ..parts })?;
    let folded = Folded::new(&model, &data.inputs)?;
    let (small, table) = folded.as_ref().map_or((&model, &data.inputs), |own| (&own.model, &own.table));
    let of_head = |(position, head): (usize, &Model)| {
        let known = head.report.mean_prediction;
        let mean = known.map_or_else(|| Totals::on(head, table, data).map(|totals| totals.mean_prediction()), Ok)?;
        let importances = opticom_explain::weighted_importances(head, table, data.weights(), options.seed)?;
        let importances = folded.as_ref().map(|own| own.unfold_shares(position, &importances)).unwrap_or(importances);
        Ok(FitReport {
            mean_prediction: Some(mean).filter(|mean| mean.is_finite()),
            importances,
            ..head.report.clone()
        })
    };
    let reports = small.regressions().par_iter().enumerate().map(of_head).collect::<Result<Vec<_>, Error>>()?;
    let mut parts = model.into_parts();
    match &reports[..] {
        [only] => {
            (parts.report.mean_prediction, parts.report.importances) = (only.mean_prediction, only.importances.clone())
        }
        _ => parts.report.set_heads(reports),
    }
    distances::add(&mut parts, data, Allowance::of(options.max_size))?;
    Ok(Model::new(parts)?)
}
