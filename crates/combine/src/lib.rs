//! The classical and the optimised combination technique for regression (Garcke 2006).
//!
//! [`fit`] minimises `(1/M) Σ (f(xᵢ) − yᵢ)² + λ‖∇f‖²` (eq. 1) on every full grid of a sparse grid on the unit cube, and
//! combines the solutions. Centre the targets first: the optimised coefficients depend on their mean.
//!
//! ```
//! use opticom_assemble::{Block, Unwatched};
//! use opticom_combine::{Settings, fit};
//!
//! let points = (0..900).map(|i| [f64::from(i / 30) / 29.0, f64::from(i % 30) / 29.0]);
//! let rows = Block::from_rows(points.map(|[x, y]| ([x, y], x * x - y * y)));
//! let settings = Settings { level: Some(4), lambda: Some(1e-6), ..Settings::default() };
//! let fitted = fit(&[&rows], &settings, &Unwatched)?;
//! assert!((fitted.grids.value_at(|t| [0.8, 0.3][t]) - 0.55).abs() < 1e-2);
//! # Ok::<(), opticom_combine::CombineError>(())
//! ```
//!
//! The parts are public too. [`solve_grid`] solves on one grid, and [`combine_grids`] runs opticom on any full grids.
//! [`optimal_coefficients`] and [`combine_projections`] do so for any other problem, such as a PDE.
//!
//! Rows are only ever read in passes of mergeable sums. With the level and λ given, one pass assembles all grids whose
//! systems fit in memory together, and opticom takes one more for the products of the solutions. A search assembles
//! each grid once, and for each level and λ reads the training rows once (opticom only) and the held-out rows once.

mod axis_order;
mod checks;
mod coefficients;
mod combination;
mod convergence;
mod error;
mod fit;
mod functional;
mod gradient;
mod one_grid;
mod partials;
mod products;
mod search;
mod settings;
mod size;
mod watch;

pub use coefficients::{Coefficients, combine_projections, optimal_coefficients};
pub use combination::{Combination, combine_grids};
pub use convergence::Convergence;
pub use error::CombineError;
pub use fit::{Fit, fit, fit_index_set};
pub use functional::{Functional, mean_squared_error};
pub use gradient::{GradientProduct, gradient_products};
pub use one_grid::{GridSolution, solve_grid};
pub use opticom_solve::{Limits, Outcome, Stop};
pub use search::{Search, SearchEnd};
pub use settings::{Settings, Technique};
