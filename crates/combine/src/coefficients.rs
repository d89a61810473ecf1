//! Opticom for any variational problem (section 4).
//!
//! The combination of `f₁ … fₘ` that is nearest to an unknown u in some norm has the coefficients `H c = b`, with the Gram
//! matrix `Hᵢⱼ = ⟨fᵢ, fⱼ⟩` and `bᵢ = ⟨fᵢ, u⟩`. If each fᵢ is u's projection in that norm, as a Galerkin solution is in the
//! energy norm, then `bᵢ = Hᵢᵢ`, and u is not needed.

use opticom_solve::{Truncated, truncated_solve};

use crate::CombineError;

/// The share of a Gram matrix's largest entry by which it may fail to be symmetric.
const ASYMMETRY: f64 = 1e-6;

/// The best coefficients of a combination.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Coefficients {
    /// One for each partial solution.
    pub values: Vec<f64>,
    /// The number of the Gram matrix's eigenvalues that were kept. Dependent solutions lower it, and are no error.
    pub rank: usize,
}

/// The coefficients from a Gram matrix, given by its rows, in O(m³) time. Without `rhs`, b is its diagonal.
///
/// ```
/// use opticom_combine::optimal_coefficients;
///
/// // The projections of (1, 2) onto the directions (1, 0) and (1, 1) are (1, 0) and (1.5, 1.5).
/// let best = optimal_coefficients(&[[1.0, 1.5], [1.5, 4.5]], None)?;
/// assert!((best.values[0] + 1.0).abs() < 1e-12 && (best.values[1] - 4.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), opticom_combine::CombineError>(())
/// ```
pub fn optimal_coefficients(gram: &[impl AsRef<[f64]>], rhs: Option<&[f64]>) -> Result<Coefficients, CombineError> {
    let (size, entry) = (gram.len(), |i: usize, j: usize| gram[i].as_ref()[j]);
    if gram.iter().any(|row| row.as_ref().len() != size) || rhs.is_some_and(|rhs| rhs.len() != size) {
        return Err(CombineError::Gram("be square, and as long as the right-hand side"));
    }
    let diagonal = Vec::from_iter((0..size).map(|i| entry(i, i)));
    let rounding = ASYMMETRY * diagonal.iter().copied().fold(0.0, f64::max);
    if !gram.iter().flat_map(AsRef::as_ref).chain(rhs.unwrap_or_default()).all(|number| number.is_finite()) {
        return Err(CombineError::Gram("be finite, as must the right-hand side"));
    }
    if (0..size).any(|i| diagonal[i] < 0.0 || (0..i).any(|j| (entry(i, j) - entry(j, i)).abs() > rounding)) {
        return Err(CombineError::Gram("be symmetric, with no negative number on its diagonal"));
    }
    let Truncated { solution, rank, .. } =
        truncated_solve(entry, |_, _| 0.0, rhs.unwrap_or(&diagonal)).ok_or(CombineError::NotFinite)?;
    Ok(Coefficients { values: solution, rank })
}

/// The coefficients of projections of any type, given the `product` in which they are projections.
///
/// It is called once for each pair.
///
/// ```
/// use opticom_combine::combine_projections;
///
/// // The projections of (1, 2, 3) onto two planes and onto their common line.
/// let partials = [[1.0, 2.0, 0.0], [1.0, 0.0, 3.0], [1.0, 0.0, 0.0]];
/// let best = combine_projections(&partials, |f, g| f.iter().zip(g).map(|(f, g)| f * g).sum())?;
/// assert!(best.values.iter().zip([1.0, 1.0, -1.0]).all(|(c, classical)| (c - classical).abs() < 1e-12));
/// # Ok::<(), opticom_combine::CombineError>(())
/// ```
pub fn combine_projections<T>(
    partials: &[T],
    mut product: impl FnMut(&T, &T) -> f64,
) -> Result<Coefficients, CombineError> {
    let mut gram = vec![vec![0.0; partials.len()]; partials.len()];
    for (i, j) in (0..partials.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        gram[i][j] = product(&partials[i], &partials[j]);
        gram[j][i] = gram[i][j];
    }
    optimal_coefficients(&gram, None)
}
