//! Everything that can go wrong in the library, by cause.

use opticom_io::{DataInFile, ReadError};
use opticom_model::{InputError, IntervalError, InvalidModel};
use opticom_table::{DataError, Remedy};
use opticom_train::OptionsError;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    Search(#[from] opticom_train::ProblemError),
    /// Not even a constant model has a file that small.
    #[error("no model of these columns fits in {limit} bytes; even a constant one takes {needed}")]
    TooSmall {
        /// The size that was asked for.
        limit: u64,
        /// The size of the columns' description and the report.
        needed: u64,
    },
    /// A file's data cannot be learned from.
    #[error("{file}: {cause}")]
    DataInFile {
        /// The file's name.
        file: String,
        /// What is wrong.
        cause: DataError,
    },
    /// A table cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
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

impl Error {
    /// The setting that would help, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Data(cause) | Self::DataInFile { cause, .. } => cause.remedy(),
            Self::Read(cause) => cause.remedy(),
            _ => None,
        }
    }

    /// Names the file that faulty data came from.
    pub(crate) fn in_file(self, file: &str) -> Self {
        if let Self::Data(cause) = self { Self::DataInFile { file: file.to_owned(), cause } } else { self }
    }
}

impl From<DataInFile> for Error {
    fn from(DataInFile { file, cause }: DataInFile) -> Self {
        Self::DataInFile { file, cause }
    }
}

impl From<opticom_train::Error> for Error {
    fn from(error: opticom_train::Error) -> Self {
        use opticom_train::Error as Fit;
        match error {
            Fit::Options(cause) => cause.into(),
            Fit::Data(cause) => cause.into(),
            Fit::Combine(cause) => cause.into(),
            Fit::Search(cause) => cause.into(),
            Fit::TooSmall { limit, needed } => Self::TooSmall { limit, needed },
            Fit::Spill(cause) => Self::Spill(cause),
            Fit::OutOfMemory => Self::OutOfMemory,
            Fit::NotInParts(reason) => Self::NotInParts(reason),
            Fit::Interrupted => Self::Interrupted,
            Fit::Input(cause) => cause.into(),
            Fit::Interval(cause) => cause.into(),
            Fit::Model(cause) => cause.into(),
            Fit::Threads(cause) => cause.into(),
        }
    }
}
