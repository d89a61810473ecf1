//! The last stage of every method: what the report says of the rows and of the model.

use opticom_model::ModelParts;

use crate::totals::Totals;
use crate::{Dataset, Error, FitReport, Model, Options};

/// Completes the model of `rows` rows, of which `data` has some or all. A mean prediction that is known is kept.
pub(crate) fn finish(parts: ModelParts, data: &Dataset, rows: u64, options: &Options) -> Result<Model, Error> {
    let mean =
        parts.report.mean_prediction.map_or_else(|| Totals::of(&parts, data).map(|t| t.mean_prediction()), Ok)?;
    let mut report = FitReport {
        method: options.checked_method()?,
        rows,
        rows_without_target: data.rows_without_target,
        rows_without_weight: data.rows_without_weight,
        skipped_columns: data.skipped_columns.clone(),
        mean_prediction: Some(mean).filter(|mean| mean.is_finite()),
        missing_marks: options.missing_marks.clone(),
        units: data.inputs.units.clone(),
        widens_intervals: true,
        ..parts.report
    };
    if rows == 1 {
        report.notes.push("one row shows no effect and no error, so the model only repeats its target".into());
    }
    let model = Model::new(ModelParts { lags: data.lags.clone(), report, ..parts })?;
    let importances = opticom_explain::weighted_importances(&model, &data.inputs, data.weights(), options.seed)?;
    Ok(model.with_importances(importances))
}

/// Drops the features that no grid reads.
pub(crate) fn compact(mut parts: ModelParts) -> ModelParts {
    let features = parts.grids.drop_unused_coordinates().into_iter().map(|used| parts.features[used].clone()).collect();
    ModelParts { features, ..parts }
}
