//! Identifies a dynamic system, `y(t) = f(y(t−1), …, u(t), u(t−1), …)`, by the error of its free runs.
//!
//! f is a linear part plus a few ridge functions, so it extrapolates. It is fitted one step ahead, and then over ever
//! longer stretches on its own outputs, where noise on the measured outputs no longer biases it. Free runs on held-out
//! stretches choose the lags, the form and the moment to stop.
//!
//! ```
//! use opticom_dynamics::{Record, Regressor, Tuning, identify};
//!
//! // y(t) = 0.8·y(t−1) + 0.2·u(t)², with the regressors y(t−1) and u(t).
//! let (mut regressors, mut outputs, mut y) = (Vec::new(), Vec::new(), 0.0);
//! for t in 0..400 {
//!     let u = (f64::from(t / 5) * 0.618).fract();
//!     regressors.extend([y, u]);
//!     y = 0.8 * y + 0.2 * u * u;
//!     outputs.push(y);
//! }
//! let lags = [Regressor { signal: 0, steps: 1 }, Regressor { signal: 1, steps: 0 }];
//! let record = Record::new(&lags, regressors, outputs, vec![0..400])?;
//!
//! let system = identify(&record, &Tuning::default(), 0, &|| false).expect("the record is long enough");
//! assert!((system.functions[0].value_at(|t| [0.5, 0.5][t]) - 0.45).abs() < 1e-3);
//! # Ok::<(), opticom_dynamics::RecordError>(())
//! ```

mod ensemble;
mod form;
mod judge;
mod record;
mod refine;
mod search;
mod shapes;
mod structure;
mod system;
#[cfg(test)]
mod tests;
mod tuning;
mod whitening;

pub use ensemble::{Identified, identify, identify_with};
pub use record::{Errors, Fold, Record, RecordError, Regressor};
pub use tuning::Tuning;
