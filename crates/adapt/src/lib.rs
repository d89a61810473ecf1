//! Dimension-adaptive search for a sum of grids, steered by cross-validation.
//!
//! The method is opticom, iterated on the residual. Each round solves the regression problem on a few dozen small
//! grids, combines the best by their held-out values, and queues their neighbours.
//!
//! ```
//! use opticom_adapt::{Coordinate, Effort, Plan, Problem, fit};
//! use opticom_assemble::Unwatched;
//! use opticom_grid::Points;
//!
//! // 1,000 points in three dimensions, coordinate by coordinate. The third does not matter.
//! let spread = |step: f64| (0..1000).map(move |i| (f64::from(i) * step).fract() as f32);
//! let x: Vec<f32> = spread(0.8191725).chain(spread(0.6710436)).chain(spread(0.5497004)).collect();
//! let target: Vec<f64> = (0..1000).map(|i| f64::from(3.0 * x[i]).sin() * f64::from(x[1000 + i])).collect();
//! let coordinates = [0, 1, 2].map(Coordinate::line);
//! let points = Points::new(&x, 1000);
//! let problem = Problem { coordinates: &coordinates, points, target: &target, weights: None, groups: None, sparse: None };
//!
//! let model = fit(&problem, &Plan::new(Effort::Fast, 1000, 0), &Unwatched)?;
//! let value = model.offset + model.grids.value_at(|t| [0.3, 0.6, 0.5][t]);
//! assert!((value - 0.9_f64.sin() * 0.6).abs() < 0.01);
//! # Ok::<(), opticom_adapt::ProblemError>(())
//! ```

mod active;
mod checks;
mod combination;
mod constraint;
mod evidence;
mod fit;
pub mod folds;
mod hessians;
mod lambda;
mod lanes;
mod link;
mod merge;
mod narrow;
mod node_budget;
mod output;
mod penalty;
mod plan;
mod polynomial;
mod problem;
pub mod refine;
pub mod rules;
mod schedule;
mod screen;
mod search;
mod sparse;
mod sparse_columns;
mod state;
mod step;
mod stored;
#[cfg(test)]
mod tests;
mod trial;
mod tuning;
mod wide;

pub use checks::ProblemError;
pub use evidence::share_by_evidence;
pub use fit::{Fit, fit, fit_with_loss, fit_with_losses};
pub use lanes::FEWEST_GROUPS;
pub use opticom_loss::Loss;
pub use plan::{Effort, Plan};
pub use problem::{Constraint, Coordinate, Problem, Role};
pub use sparse_columns::SparseColumns;
pub use tuning::Tuning;
