//! Which column of a table does what.

use crate::{DataError, LagRange, Want, find_names};

/// The columns with a special role, by name. Every other column is an input, unless it is an identifier.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles {
    /// The column to predict. Left unset, it is the last one without another role.
    pub target: Option<String>,
    /// The column of row weights.
    pub weights: Option<String>,
    /// The column whose equal values mark related rows.
    pub group: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Inputs whose cells are labels, even if they look like numbers or identifiers.
    pub categorical: Vec<String>,
    /// Inputs whose cells are numbers, even if they look like labels or identifiers.
    pub numeric: Vec<String>,
    /// Earlier rows of the inputs and the target to use as inputs, if the rows are in time order.
    pub lags: Vec<LagRange>,
}

/// What one column does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An input of the type that its cells have, unless it is an identifier.
    Input,
    /// An input of labels.
    Categorical,
    /// An input of numbers.
    Numeric,
    /// The column to predict.
    Target,
    /// The row weights.
    Weights,
    /// Equal values mark related rows.
    Group,
    /// Left out.
    Ignored,
}

impl Role {
    /// How a column with this role is read.
    pub fn want(self) -> Want {
        match self {
            Self::Input => Want::Any,
            Self::Target => Want::Target,
            Self::Numeric | Self::Weights => Want::Numbers,
            Self::Categorical | Self::Group => Want::Labels,
            Self::Ignored => Want::Skip,
        }
    }

    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Input => "an input",
            Self::Categorical => "a categorical input",
            Self::Numeric => "a numeric input",
            Self::Target => "the target",
            Self::Weights => "the weights",
            Self::Group => "the group",
            Self::Ignored => "ignored",
        }
    }
}

impl Roles {
    /// The role of each column. Exactly one is the target.
    pub fn assign(&self, names: &[impl AsRef<str>]) -> Result<Vec<Role>, DataError> {
        let mut roles = vec![Role::Input; names.len()];
        let named = [
            (self.target.as_slice(), Role::Target),
            (self.weights.as_slice(), Role::Weights),
            (self.group.as_slice(), Role::Group),
            (&self.ignore, Role::Ignored),
            (&self.categorical, Role::Categorical),
            (&self.numeric, Role::Numeric),
        ];
        for (wanted, role) in named {
            for position in find_names(names, wanted.iter().map(String::as_str))? {
                match (roles[position], role) {
                    (Role::Input, _) => roles[position] = role,
                    // Neither is an input anyway.
                    (Role::Weights | Role::Group, Role::Ignored) | (Role::Group | Role::Ignored, Role::Categorical) => {
                    }
                    (first, _) if first == role => {}
                    (first, second) => {
                        let name = names[position].as_ref().to_owned();
                        return Err(DataError::TwoRoles { name, first: first.phrase(), second: second.phrase() });
                    }
                }
            }
        }
        if self.target.is_none() {
            *roles.iter_mut().rfind(|role| **role == Role::Input).ok_or(DataError::NoTarget)? = Role::Target;
        }
        Ok(roles)
    }
}
