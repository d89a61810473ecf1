//! Regression on sparse grids: fit a table, predict, explain.
//!
//! A [`Table`] becomes a checked [`Dataset`], and [`fit`] turns that into a [`Model`]. [`read_table`] reads files,
//! [`save_model`] and [`load_model`] store models, and [`explain`] says what a model has learned.
//!
//! ```
//! use opticom::{Column, Dataset, Options, Roles, Table};
//!
//! let speed: Vec<f64> = (0..300).map(|i| f64::from(i) / 10.0).collect();
//! let road = (0..300).map(|i| if i % 2 == 0 { "dry" } else { "wet" });
//! let distance = speed.iter().zip(road.clone()).map(|(v, road)| v * v / if road == "dry" { 16.0 } else { 9.0 });
//! let table = Table::new(vec![
//!     Column::numeric("speed", speed.clone()),
//!     Column::categorical("road", road),
//!     Column::numeric("distance", distance),
//! ])?;
//!
//! // The last column is the target, unless the roles name another.
//! let model = opticom::fit(&Dataset::from_table(table, &Roles::default())?, &Options::default())?;
//! let new = Table::new(vec![Column::numeric("speed", [12.0]), Column::categorical("road", ["wet"])])?;
//! assert!((model.predict(&new)?.values[0] - 16.0).abs() < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Text formats and gzip are always read. The features `parquet`, `arrow-ipc`, `xlsx` and `zstd` add the others.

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
