//! A fitted sparse grid model in the user's columns and units.
//!
//! A prediction has three steps. [`Feature`]s turn the [`Input`]s into coordinates on the unit cube, a
//! [`GridSum`](opticom_grid::GridSum) is evaluated there, and the [`Output`] turns the sum into the target's units.

mod builder;
mod feature;
mod gradient;
mod input;
mod labels;
mod lags;
mod model;
mod names;
mod output;
mod predict;
mod report;
mod rows;
mod spread;
mod table;
mod warp;

pub use builder::TableBuilder;
pub use feature::Feature;
pub use input::{CategoricalInput, Input, InputKind, NumericInput};
pub use labels::Labels;
pub use lags::{Lag, Lags, Runs, Simulation};
pub use model::{Extrapolation, InvalidModel, Model, ModelParts};
pub use names::{NameError, find_name, find_names};
pub use output::{Link, Output};
pub use predict::Predictions;
pub use report::{AdaptiveReport, FitReport, Method, PaperReport, SkippedColumn};
pub use rows::{InputError, Rows};
pub use spread::{IntervalError, Spread};
pub use table::{Column, Numbers, RowLines, Table, TableError, Values};
pub use warp::Warp;
