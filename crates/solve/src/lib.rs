//! Preconditioned conjugate gradients over SIMD lanes, and small direct solves.
//!
//! [`ConjugateGradients`] needs only an [`Operator`], which a closure can be. With
//! [`F32x8`](opticom_grid::simd::F32x8) in place of `f64` it solves eight independent systems in lock step.
//!
//! ```
//! use opticom_solve::{ConjugateGradients, Jacobi, Limits, Stop};
//!
//! let mut matrix = |x: &[f64], out: &mut [f64]| out.copy_from_slice(&[4.0 * x[0] + x[1], x[0] + 3.0 * x[1]]);
//! let mut x = [0.0; 2];
//! let limits = Limits { tolerance: 1e-12, iterations: 10 };
//! let mut solver = ConjugateGradients::default();
//! let outcome = solver.solve(&mut matrix, &mut Jacobi::new([4.0, 3.0]), &[6.0, 7.0], &mut x, limits);
//! assert_eq!((outcome.stop, outcome.iterations), (Stop::Converged, 2));
//! assert!((x[0] - 1.0).abs() < 1e-12 && (x[1] - 2.0).abs() < 1e-12);
//! ```

mod cg;
mod eigen;
mod operator;

pub use cg::{ConjugateGradients, Limits, Outcome, Stop};
pub use eigen::{Truncated, truncated_solve};
pub use operator::{Jacobi, Operator};
