//! Which column of a table does what.

use serde::{Deserialize, Serialize};

use crate::{DataError, LabelType, LagRange, Want, find_names};

/// Whether the target holds numbers or classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Classes if it holds labels or flags. Several targets, or one with an exposure, hold numbers.
    #[default]
    Inferred,
    /// Numbers. Flags count as 0 and 1.
    Regression,
    /// Classes, even if they look like numbers.
    Classification,
    /// Classes of a known type, each spelled in one way only.
    Classes(LabelType),
}

impl Task {
    /// The type of the classes, if it is given.
    pub fn label_type(self) -> Option<LabelType> {
        if let Self::Classes(label_type) = self { Some(label_type) } else { None }
    }
}

/// The columns with a special role, by name. Every other column is an input, unless it is an identifier.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles {
    /// The column to predict. Left unset, it is the last one without another role.
    pub target: Option<String>,
    /// Other columns to predict with the same model. Each may have gaps of its own.
    pub further_targets: Vec<String>,
    /// Whether the target holds numbers or classes.
    pub task: Task,
    /// The target is a rate times this column, such as the years that a policy ran.
    pub exposure: Option<String>,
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
    Target(Task),
    /// Another one, with its rank among those.
    FurtherTarget(usize),
    /// The target is a rate times this.
    Exposure,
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
            Self::Target(Task::Inferred) => Want::NumbersOrClasses,
            Self::Target(Task::Regression) | Self::FurtherTarget(_) => Want::Target,
            Self::Numeric | Self::Weights | Self::Exposure => Want::Numbers,
            Self::Target(_) | Self::Categorical | Self::Group => Want::Labels,
            Self::Ignored => Want::Skip,
        }
    }

    /// Whether the column is to be predicted.
    pub fn is_target(self) -> bool {
        matches!(self, Self::Target(_) | Self::FurtherTarget(_))
    }

    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Input => "an input",
            Self::Categorical => "a categorical input",
            Self::Numeric => "a numeric input",
            Self::Target(_) => "the target",
            Self::FurtherTarget(_) => "a further target",
            Self::Exposure => "the exposure",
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
        let needs_numbers =
            self.task == Task::Inferred && (self.exposure.is_some() || !self.further_targets.is_empty());
        let target = Role::Target(if needs_numbers { Task::Regression } else { self.task });
        let further = self.further_targets.chunks(1).zip((0..).map(Role::FurtherTarget));
        let named = [
            (self.target.as_slice(), target),
            (self.exposure.as_slice(), Role::Exposure),
            (self.weights.as_slice(), Role::Weights),
            (self.group.as_slice(), Role::Group),
            (&self.ignore, Role::Ignored),
            (&self.categorical, Role::Categorical),
            (&self.numeric, Role::Numeric),
        ];
        for (wanted, role) in named.into_iter().chain(further) {
            for position in find_names(names, wanted.iter().map(String::as_str))? {
                match (roles[position], role) {
                    (Role::Input, _) => roles[position] = role,
                    // Neither is an input anyway.
                    (Role::Weights | Role::Group | Role::Exposure, Role::Ignored)
                    | (Role::Group | Role::Ignored, Role::Categorical) => {}
                    (first, _) if first == role => {}
                    (first, second) => {
                        let name = names[position].as_ref().to_owned();
                        return Err(DataError::TwoRoles { name, first: first.phrase(), second: second.phrase() });
                    }
                }
            }
        }
        if self.target.is_none() {
            *roles.iter_mut().rfind(|role| **role == Role::Input).ok_or(DataError::NoTarget)? = target;
        }
        Ok(roles)
    }
}
