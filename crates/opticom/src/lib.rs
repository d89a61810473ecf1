//! Regression on sparse grids: fit a table, predict, explain.

mod adaptive;
mod cross_validate;
mod dataset;
mod describe;
mod error;
mod fit;
mod lag_selection;
mod lags;
mod memory;
mod options;
mod paper;
mod read;
mod roles;
mod score;
mod screen;
mod spread;
pub mod stream;

pub use cross_validate::{CrossValidation, Folds, cross_validate, cross_validate_watched};
pub use dataset::{DataError, Dataset, MAX_LABELS};
pub use error::Error;
pub use fit::{fit, fit_watched, with_threads};
pub use lags::{LagError, LagRange, MAX_LAGS};
pub use opticom_adapt::Effort;
pub use opticom_assemble::{Monitor, Unwatched};
pub use opticom_grid::Basis;
pub use opticom_io::{ReadOptions, Source, TableReader, load_model, read_table, save_model};
pub use opticom_model::{
    Column, Extrapolation, FitReport, IntervalError, Labels, Method, Model, Predictions, Simulation, Table, Values,
};
pub use options::{Options, OptionsError};
pub use roles::Roles;
pub use score::{Score, score, score_file};
pub use {opticom_explain as explain, opticom_grid as grid, opticom_io as io, opticom_model as model};
