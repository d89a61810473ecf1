//! What the entry points ask of their arguments. Rows themselves are checked by each pass.

use opticom_assemble::{RowError, Source};

use crate::CombineError;

pub(crate) fn check_lambda(lambda: f64) -> Result<(), CombineError> {
    (lambda.is_finite() && lambda > 0.0).then_some(()).ok_or(CombineError::Lambda(lambda))
}

/// There are rows, and they have the grids' dimension.
pub(crate) fn check_rows(rows: &dyn Source, expected: usize) -> Result<(), CombineError> {
    match (rows.rows(), rows.dimension()) {
        (0, _) => Err(CombineError::TooFewRows),
        (_, found) if found != expected => Err(RowError::Dimension { expected, found }.into()),
        _ => Ok(()),
    }
}
