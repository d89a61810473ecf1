//! Regression and classification on sparse grids: fit a table, predict, explain.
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
//! Text formats and gzip are always read. The features `parquet`, `arrow-ipc`, `xlsx` and `zstd` add the others, and
//! `onnx` adds that export.

mod dataset;
mod error;
mod fit;
mod score;
pub mod stream;

pub use dataset::Dataset;
pub use error::Error;
pub use fit::{cross_validate, cross_validate_watched, fit, fit_watched, with_threads};
pub use opticom_grid::Basis;
pub use opticom_io::{ReadOptions, Source, TableReader, read_table};
pub use opticom_model::{
    Extrapolation, FitReport, IntervalError, Method, Model, Objective, Outputs, Predictions, Simulation,
};
pub use opticom_store::{load_model, save_model};
pub use opticom_table::{
    Classes, Column, DataError, LabelType, Labels, LagError, LagRange, MAX_CLASSES, MAX_LABELS, MAX_LAGS, Remedy,
    Roles, Sparse, Table, Task, Values,
};
pub use opticom_train::{
    CrossValidation, Effort, Folds, Monitor, Options, OptionsError, Score, Tuning, Unwatched, Validation, fit_validated,
};
pub use score::{read_validation, score, score_file};
pub use {opticom_explain as explain, opticom_grid as grid, opticom_model as model, opticom_table as table};

/// Tables in and out, model files and exports.
pub mod io {
    pub use opticom_io::*;
    pub use opticom_store::*;
}
