//! Fits a smooth function with a sparse series of Legendre polynomials: the spectral form of a sparse grid.
//!
//! Each coefficient has a normal prior whose log variance is linear in traits of its index. That is eq. 1 of Garcke (2006)
//! with a mixed, anisotropic norm in place of the gradient's. The few numbers of that law maximise the evidence, the index
//! set becomes the indices of the largest variance, and the two steps alternate.
//!
//! ```
//! use opticom_grid::Points;
//! use opticom_spectral::{Problem, Spectrum, Variable};
//!
//! let spread = |step: f64| (0..100).map(move |i| (f64::from(i) * step).fract());
//! let x: Vec<f64> = spread(0.7548777).chain(spread(0.5698403)).collect();
//! let target: Vec<f64> = (0..100).map(|i| (3.0 * x[i]).sin() * x[100 + i].exp()).collect();
//! let variables = [0, 1].map(Variable::new);
//! let problem = Problem::new(&variables, Points::new(&x, 100), &target, None)?;
//!
//! let mut spectrum = Spectrum::new(problem);
//! spectrum.grow(640, 0.01, &|| false);
//! let fit = spectrum.fit(None, 0, 0).expect("the rows have a series");
//! assert!((fit.series.value_at(|t| [0.3, 0.6][t]) - 0.9_f64.sin() * 0.6_f64.exp()).abs() < 1e-5);
//! # Ok::<(), opticom_spectral::ProblemError>(())
//! ```

mod fit;
mod index_set;
mod panels;
mod posterior;
mod prior;
mod problem;
mod spectrum;
#[cfg(test)]
mod tests;

pub use fit::Fit;
pub use problem::{Problem, ProblemError, Variable};
pub use spectrum::Spectrum;
