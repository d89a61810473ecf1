//! Small symmetric systems that may be singular, or indefinite through their own error.

use nalgebra::{DMatrix, DVector, SymmetricEigen};

/// Eigenvalues below this share of the largest are rounding error.
const RELATIVE_FLOOR: f64 = 1e-13;
/// QR steps allowed for each eigenvalue. Two or three are usual.
const STEPS: usize = 100;

/// The solution of a system within the span of its trustworthy eigenvectors.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Truncated {
    /// The minimiser of `½ xᵀA x − bᵀx` in that span.
    pub solution: Vec<f64>,
    /// The dimension of the span.
    pub rank: usize,
}

/// Solves `(E + N) x = b` in O(n³) time. E is positive semi-definite, and N would be too if it were exact.
///
/// A negative eigenvalue shows how inexact the sum is, so only those above `max(10⁻¹³·w_max, −w_min)` are kept. That
/// misses one which N has pushed to just above zero, so an eigenvector v also needs `w > ½·vᵀE v`. The entries `(i, j)`
/// are asked for with `j ≤ i`. Returns `None` if a number is not finite.
pub fn truncated_solve(
    exact: impl Fn(usize, usize) -> f64,
    inexact: impl Fn(usize, usize) -> f64,
    rhs: &[f64],
) -> Option<Truncated> {
    let size = rhs.len();
    if size == 0 {
        return Some(Truncated { solution: Vec::new(), rank: 0 });
    }
    let exact = DMatrix::from_fn(size, size, |i, j| exact(i.max(j), i.min(j)));
    let matrix = DMatrix::from_fn(size, size, |i, j| exact[(i, j)] + inexact(i.max(j), i.min(j)));
    if !matrix.iter().chain(rhs).all(|number| number.is_finite()) {
        return None;
    }
    let SymmetricEigen { eigenvalues, eigenvectors } = SymmetricEigen::try_new(matrix, f64::EPSILON, STEPS * size)?;
    let floor = (RELATIVE_FLOOR * eigenvalues.max()).max(-eigenvalues.min());
    let (images, rhs) = (exact * &eigenvectors, DVector::from_column_slice(rhs));
    let (mut solution, mut rank) = (DVector::zeros(size), 0);
    for ((vector, image), &value) in eigenvectors.column_iter().zip(images.column_iter()).zip(&eigenvalues) {
        if value > floor.max(vector.dot(&image) / 2.0) {
            solution.axpy(vector.dot(&rhs) / value, &vector, 1.0);
            rank += 1;
        }
    }
    Some(Truncated { solution: solution.as_slice().to_vec(), rank })
}
