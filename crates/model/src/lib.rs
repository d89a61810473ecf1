//! A fitted sparse grid model in the user's columns and units.
//!
//! A prediction has three steps. [`Feature`]s turn the [`Input`]s into coordinates on the unit cube, a
//! [`GridSum`](opticom_grid::GridSum) is evaluated there, and the [`Output`] turns the sum into the target's units.
//! A model of several classes, quantiles or targets has one such [`Head`] for each, and its [`Response`] joins them.

mod cycle;
mod expected;
mod feature;
mod folded;
mod gradient;
mod heads;
mod history;
mod imputation;
mod input;
mod interval;
mod join;
mod model;
mod objective;
mod output;
mod predict;
mod report;
mod response;
mod roc;
mod rows;
mod score;
mod simulate;
mod spread;
mod trends;
mod unknown;
mod warp;

pub use cycle::Cycle;
pub use feature::Feature;
pub use folded::Folded;
pub use input::{CategoricalInput, Input, InputKind, NumericInput};
pub use interval::IntervalError;
pub use model::{Extrapolation, Head, InvalidModel, Model, ModelParts};
pub use objective::Objective;
pub use opticom_table::{
    Classes, Column, LabelType, Labels, Lag, Lags, NameError, Numbers, RowLines, Runs, SkippedColumn, Sparse, Table,
    TableBuilder, TableError, Values, find_name, find_names,
};
pub use output::{Curve, Link, Output};
pub use predict::{Outputs, Predictions};
pub use report::{AdaptiveReport, FitReport, HeadReport, Method, PaperReport};
pub use response::Response;
pub use roc::Roc;
pub use rows::{InputError, Rows};
pub use score::Score;
pub use simulate::Simulation;
pub use spread::Spread;
pub use unknown::{CellCount, UnknownCells};
pub use warp::Warp;
