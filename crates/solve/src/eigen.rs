//! Small symmetric systems that may be singular, or indefinite through their own error.

use nalgebra::{DMatrix, DVector, SymmetricEigen};

/// Eigenvalues below this share of the largest are rounding error.
const RELATIVE_FLOOR: f64 = 1e-13;
/// QR steps allowed for each eigenvalue. Two or three are usual.
const STEPS: usize = 100;

/// The solution of a system within the span of its trustworthy eigenvectors.
#[derive(Debug, Clone, PartialEq)]
pub struct Truncated {
    /// The minimiser of `½ xᵀA x − bᵀx` in that span.
    pub solution: Vec<f64>,
    /// The dimension of the span.
    pub rank: usize,
}

/// Solves `A x = b` for a symmetric A that would be positive semi-definite if it were exact. Takes O(n³) time.
///
/// A negative eigenvalue shows how inexact A is, so only those above `max(10⁻¹³·w_max, −w_min)` are kept. `entry(i, j)`
/// is asked for `j ≤ i`. Returns `None` if a number is not finite.
pub fn truncated_solve(entry: impl Fn(usize, usize) -> f64, rhs: &[f64]) -> Option<Truncated> {
    let size = rhs.len();
    if size == 0 {
        return Some(Truncated { solution: Vec::new(), rank: 0 });
    }
    let matrix = DMatrix::from_fn(size, size, |i, j| entry(i.max(j), i.min(j)));
    if !matrix.iter().chain(rhs).all(|number| number.is_finite()) {
        return None;
    }
    let SymmetricEigen { eigenvalues, eigenvectors } = SymmetricEigen::try_new(matrix, f64::EPSILON, STEPS * size)?;
    let floor = (RELATIVE_FLOOR * eigenvalues.max()).max(-eigenvalues.min());
    let parts = eigenvectors.tr_mul(&DVector::from_column_slice(rhs));
    let parts = parts.zip_map(&eigenvalues, |part, value| if value > floor { part / value } else { 0.0 });
    let rank = eigenvalues.iter().filter(|&&value| value > floor).count();
    Some(Truncated { solution: (eigenvectors * parts).as_slice().to_vec(), rank })
}
