//! Everything that can go wrong in a fit, by cause.

use opticom_model::{InputError, IntervalError, InvalidModel};

use crate::{DataError, OptionsError};

/// Why a fit failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings are wrong, whatever the data.
    #[error(transparent)]
    Options(#[from] OptionsError),
    /// The data cannot be learned from.
    #[error(transparent)]
    Data(#[from] DataError),
    /// One of the paper's methods was refused for its size, or failed.
    #[error(transparent)]
    Combine(#[from] opticom_combine::CombineError),
    /// The numbers are too extreme for the search.
    #[error(transparent)]
    Search(#[from] opticom_adapt::ProblemError),
    /// Not even a constant model has a file that small.
    #[error("no model of these columns fits in {limit} bytes; even a constant one takes {needed}")]
    TooSmall {
        /// The size that was asked for.
        limit: u64,
        /// The size of the columns' description and the report.
        needed: u64,
    },
    /// Rows that do not fit in memory cannot be kept on disk either.
    #[error("cannot use a temporary file in {}: {}; TMPDIR can name another folder", std::env::temp_dir().display(), .0)]
    Spill(std::io::Error),
    /// The system refused memory for rows that must be held.
    #[error("the table does not fit in memory")]
    OutOfMemory,
    /// A table that comes in parts cannot be fitted so.
    #[error("{0}")]
    NotInParts(&'static str),
    /// The monitor stopped work that has no partial result.
    #[error("interrupted")]
    Interrupted,
    /// A table lacks a model's inputs.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A model cannot give the interval that was asked for.
    #[error(transparent)]
    Interval(#[from] IntervalError),
    /// The numbers are too extreme to give a finite model.
    #[error(transparent)]
    Model(#[from] InvalidModel),
    /// The system refused to start threads.
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
