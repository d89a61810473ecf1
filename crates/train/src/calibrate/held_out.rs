//! What calibration is given.

use crate::draft::Unseen;

/// Predictions by models that did not learn from the rows. A row whose prediction is NaN is left out.
pub(crate) struct HeldOut<'a> {
    pub predictions: &'a [f64],
    /// Whether a row also took part in no choice.
    pub audited: &'a [bool],
    pub unseen: Unseen,
}
