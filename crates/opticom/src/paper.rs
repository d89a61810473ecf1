//! The paper's two methods on a table.

use opticom_model::{Extrapolation, FitReport, ModelParts, Output};

use crate::describe::describe;
use crate::{Dataset, Error, Method, Monitor, Options};

/// So far the mean alone: the combination techniques are not connected yet.
pub(crate) fn fit(data: &Dataset, _: Method, _: &Options, _: &dyn Monitor) -> Result<ModelParts, Error> {
    Ok(ModelParts {
        target: data.target_name.clone(),
        inputs: describe(&data.inputs),
        features: Vec::new(),
        grids: Default::default(),
        output: Output::shifted(data.target.iter().sum::<f64>() / data.rows() as f64),
        extrapolation: Extrapolation::Hold,
        report: FitReport::default(),
    })
}
