//! What calibration is given.

use opticom_grid::GridSum;
use opticom_model::Feature;

use crate::draft::Unseen;

/// Predictions by models that did not learn from the rows. A row whose prediction is NaN is left out.
pub(crate) struct HeldOut<'a> {
    pub predictions: &'a [f64],
    /// Whether a row also took part in no choice.
    pub audited: &'a [bool],
    pub unseen: Unseen,
    pub doubts: Option<&'a Doubts>,
}

/// What a posterior knows of its own error.
pub(crate) struct Doubts {
    pub features: Vec<Feature>,
    /// As [`Spread::doubts`](opticom_model::Spread::doubts), on those features.
    pub draws: GridSum,
    /// For each row, the factor that they would give it if it had been held out.
    pub inflation: Vec<f64>,
}
