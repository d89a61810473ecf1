//! Regression on sparse grids: fit a table, predict, explain.

mod adaptive;
mod dataset;
mod describe;
mod error;
mod fit;
mod memory;
mod options;
mod paper;

pub use dataset::{DataError, Dataset, Roles};
pub use error::Error;
pub use fit::{fit, fit_watched, with_threads};
pub use opticom_adapt::Effort;
pub use opticom_assemble::{Monitor, Unwatched};
pub use opticom_grid::Basis;
pub use opticom_model::{Column, Extrapolation, FitReport, Labels, Method, Model, Predictions, Table, Values};
pub use options::{Options, OptionsError};
pub use {opticom_grid as grid, opticom_io as io, opticom_model as model};
