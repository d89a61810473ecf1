//! Fits a model to a [`Dataset`], in memory or [in passes](stream) over any number of rows.
//!
//! This crate knows neither terminals nor the formats of tables.

mod adaptive;
mod cross_validate;
mod describe;
mod error;
mod fit;
mod lag_selection;
mod mean_prediction;
mod memory;
mod options;
mod paper;
mod score;
mod spread;
pub mod stream;
mod thinning;

pub use cross_validate::{CrossValidation, Folds, cross_validate, cross_validate_watched};
pub use error::Error;
pub use fit::{fit, fit_watched, with_threads};
pub use opticom_adapt::Effort;
pub use opticom_assemble::{Monitor, Unwatched};
use opticom_grid::Basis;
use opticom_model::{Extrapolation, FitReport, Method, Model};
use opticom_table::{DataError, Dataset, DatasetParts, MAX_LABELS, Roles, Table};
pub use options::{Options, OptionsError};
pub use score::Score;
