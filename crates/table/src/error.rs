//! Why a table cannot be learned from, and the limits that it may pass.

use crate::{NameError, Remedy, TableError};

/// The most inputs that lags may add, and so also the longest lag.
pub const MAX_LAGS: usize = 2000;
/// The most labels that an input may have. An identifier is skipped before this applies.
pub const MAX_LABELS: usize = 1_000_000;

/// The most classes that a target may have.
pub const MAX_CLASSES: usize = 1000;

/// Data that cannot be learned from.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DataError {
    /// A role names no column, or several.
    #[error(transparent)]
    Name(#[from] NameError),
    /// The columns differ in length.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The lags cannot be built.
    #[error(transparent)]
    Lags(#[from] LagError),
    /// One column was given two roles that exclude each other.
    #[error("column {name:?} cannot be both {first} and {second}")]
    TwoRoles {
        /// The column.
        name: String,
        /// One role.
        first: &'static str,
        /// The other.
        second: &'static str,
    },
    /// An input has more than [`MAX_LABELS`] labels.
    #[error("column {0:?} has more than {MAX_LABELS} labels")]
    TooManyLabels(String),
    /// A column whose role needs numbers has labels.
    #[error("column {name:?} is {role}, and must hold numbers")]
    NotNumeric {
        /// Such as "the target".
        role: &'static str,
        /// The column.
        name: String,
    },
    /// A cell holds a number that it may not.
    #[error("line {line}: column {name:?}: {fault}")]
    Value {
        /// The line of the file, or the row counted from 1.
        line: u64,
        /// The column.
        name: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// There is nothing to tell apart.
    #[error("the target {name:?} has only one class, {label:?}; a classifier needs at least two")]
    OneClass {
        /// The column.
        name: String,
        /// Its label.
        label: String,
    },
    /// The target has more than [`MAX_CLASSES`] labels.
    #[error("the target {0:?} has more than {MAX_CLASSES} classes")]
    TooManyClasses(String),
    /// The target is an identifier or free text.
    #[error("the target {0:?} has another label in nearly every row, so it has no classes to learn")]
    NoClasses(String),
    /// Classes come with another target, or with an exposure.
    #[error("column {0:?} holds classes, so it must be the only target, and cannot have an exposure")]
    ClassesAlone(String),
    /// No column is left to predict.
    #[error("there is no column to predict")]
    NoTarget,
    /// No row has a target and a positive weight.
    #[error("no row has a value of {0:?} and a weight above zero")]
    NoRows(String),
    /// There are fewer than two folds, or fewer rows or groups than folds.
    #[error("cannot split {count} {unit} into {folds} folds")]
    Folds {
        /// The folds that were asked for.
        folds: usize,
        /// "rows" or "groups".
        unit: &'static str,
        /// How many of those there are.
        count: usize,
    },
}

impl DataError {
    /// The setting that would help, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::TooManyLabels(_) => Some(Remedy::Ignore),
            Self::OneClass { .. } | Self::TooManyClasses(_) | Self::NoClasses(_) => Some(Remedy::Target),
            _ => None,
        }
    }
}

/// Lags that cannot be built.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LagError {
    /// The text is no range.
    #[error("expected lags such as 3, 1-3 or COLUMN:1-3, of at most {MAX_LAGS} rows")]
    Syntax,
    /// The column is neither an input nor the target.
    #[error("cannot lag this column: {0}")]
    Column(NameError),
    /// There would be more than [`MAX_LAGS`].
    #[error("the lags would add more than {MAX_LAGS} inputs; give each column its own, as in y:1-3,u:0-2")]
    TooMany,
    /// Each lag would be a dense column.
    #[error("a table of many sparse columns cannot have lags")]
    Sparse,
    /// Lags would look into the future.
    #[error("lags need the oldest row first, but column {0:?} runs backwards in time")]
    Backwards(String),
    /// No row has a full history.
    #[error("no run has more than {0} rows, which the longest lag needs")]
    TooShort(usize),
}
