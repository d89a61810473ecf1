//! The adaptive method on a table.

use opticom_model::ModelParts;

use crate::{Dataset, Error, Method, Monitor, Options};

/// The search is not connected yet, so the default is opticom.
pub(crate) fn fit(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<ModelParts, Error> {
    crate::paper::fit(data, Method::Opticom, options, monitor)
}
