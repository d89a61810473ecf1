//! A fitted sparse grid model in the user's columns and units.
//!
//! A prediction has three steps. [`Feature`]s turn the [`Input`]s into coordinates on the unit cube, a
//! [`GridSum`](opticom_grid::GridSum) is evaluated there, and the [`Output`] turns the sum into the target's units.

mod expected;
mod feature;
mod gradient;
mod imputation;
mod input;
mod interval;
mod model;
mod output;
mod predict;
mod report;
mod rows;
mod simulate;
mod spread;
mod unknown;
mod warp;

pub use feature::Feature;
pub use input::{CategoricalInput, Input, InputKind, NumericInput};
pub use interval::IntervalError;
pub use model::{Extrapolation, InvalidModel, Model, ModelParts};
pub use opticom_table::{
    Column, Labels, Lag, Lags, NameError, Numbers, RowLines, Runs, SkippedColumn, Table, TableBuilder, TableError,
    Values, find_name, find_names,
};
pub use output::{Link, Output};
pub use predict::Predictions;
pub use report::{AdaptiveReport, FitReport, Method, PaperReport};
pub use rows::{InputError, Rows};
pub use simulate::Simulation;
pub use spread::Spread;
pub use unknown::{CellCount, UnknownCells};
pub use warp::Warp;
