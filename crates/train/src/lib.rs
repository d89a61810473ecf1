//! Fits a model to a [`Dataset`], in memory or [in passes](stream) over any number of rows.
//!
//! The adaptive method is one pipeline: prepare, search, refine, calibrate and finish. It is written once over a
//! [`Source`](stream::Source) of rows. This crate knows neither terminals nor the formats of tables.

mod calibrate;
mod cross_validate;
mod describe;
mod distances;
mod draft;
mod dynamic;
mod error;
mod finish;
mod fit;
mod goal;
mod learn;
mod limits;
mod local;
mod memory;
mod options;
mod paper;
mod pipeline;
mod prepare;
mod refine;
mod relation;
mod rows;
mod scoring;
mod search;
mod several;
mod size;
mod spilled;
mod thinning;
mod totals;
mod tuning;
mod validation;
mod wire;

pub use cross_validate::{CrossValidation, Folds, cross_validate_watched};
pub use error::Error;
pub use fit::{fit, fit_watched};
pub use limits::with_threads;
pub use opticom_adapt::{Effort, ProblemError};
pub use opticom_assemble::{Monitor, Unwatched};
use opticom_grid::Basis;
pub use opticom_model::Score;
use opticom_model::{Extrapolation, FitReport, Method, Model};
use opticom_table::{DataError, Dataset, DatasetParts, MAX_LABELS, Roles, Table};
pub use options::{Options, OptionsError};
pub use scoring::Truths;
pub use tuning::Tuning;
pub use validation::{Validation, fit_validated};

/// Fits to rows that are not in memory: in a temporary file, or in parts on many machines.
///
/// A scheduler settles a [`Schema`](stream::Schema) on some rows, and merges the [`Survey`](stream::Survey)s of all
/// parts. It then implements [`Source`](stream::Source), and calls [`train`](stream::train).
pub mod stream {
    pub use crate::cross_validate::{Take, cross_validate_in_passes};
    pub use crate::draft::Draft;
    pub use crate::local::run_on_survey;
    pub use crate::pipeline::{Source, Task, train};
    pub use crate::refine::Step;
    pub use crate::rows::{Schema, Survey};
    pub use crate::spilled::Spilled;
    pub use crate::wire::Message;
}
