//! What a fit or a model asks of whoever reads a table for it.

use serde::{Deserialize, Serialize};

use crate::{Lags, Precedents, Values};

/// What a caller wants of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// Nothing: it is not parsed, and not part of the table.
    Skip,
    /// A placeholder: it is not parsed, and all its values are missing.
    Blank,
    /// Whatever its cells are.
    Any,
    /// Numbers. Any other cell is an error.
    Numbers,
    /// Numbers, in the column that is to be predicted. The error says so.
    Target,
    /// Labels if the cells are words or flags, and otherwise the same.
    NumbersOrClasses,
    /// Dates or timestamps. Any other cell is an error.
    Times,
    /// Labels, even where they look like numbers.
    Labels,
}

/// The type of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Numbers.
    Numbers,
    /// Dates or timestamps.
    Times,
    /// Labels.
    Labels,
}

impl Kind {
    /// The type of these cells.
    pub fn of(values: &Values) -> Self {
        match values {
            Values::Numeric(_) | Values::Sparse(_) => Self::Numbers,
            Values::Time(_) => Self::Times,
            Values::Categorical(_) => Self::Labels,
        }
    }

    /// How to read more cells of this type.
    pub fn want(self) -> Want {
        match self {
            Self::Numbers => Want::Numbers,
            Self::Times => Want::Times,
            Self::Labels => Want::Labels,
        }
    }
}

/// The columns that a model expects of a table. A reference to a model converts into it.
#[derive(Debug, Clone)]
pub struct ExpectedColumns<'a> {
    /// Each input's name, in the model's order, and how to read it: [`Want::Blank`] if the model never looks at it.
    pub inputs: Vec<(&'a str, Want)>,
    /// The names of the predicted columns.
    pub targets: Vec<&'a str>,
    /// The column that predictions are multiplied by, if the table has it.
    pub exposure: Option<&'a str>,
    /// The inputs that are earlier values of a column.
    pub lags: &'a Lags,
    /// How the columns were read in training.
    pub precedents: Precedents,
}
