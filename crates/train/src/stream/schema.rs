//! The columns of a table that comes in parts: their roles and types, settled on the first rows.

use opticom_table::{Extent, Kind, Role, SkippedColumn, Table, Want};
use serde::{Deserialize, Serialize};

use crate::{DataError, Dataset, Error, Roles};

/// How every part of a table is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schema {
    pub(super) inputs: Vec<(String, Kind)>,
    pub(super) target: String,
    pub(super) weights: Option<String>,
    pub(super) group: Option<String>,
    pub(super) skipped: Vec<SkippedColumn>,
}

impl Schema {
    /// Settles the types on a table's first rows, and skips the columns that are identifiers there.
    pub fn new(head: Table, roles: &Roles) -> Result<Self, Error> {
        if !roles.lags.is_empty() {
            return Err(Error::NotInParts("lags need all rows in one place"));
        }
        let names: Vec<&str> = head.columns().iter().map(|column| column.name.as_str()).collect();
        let roles = roles.assign(&names)?;
        Ok(Self::with_head(head, &roles)?.0)
    }

    /// The same from one role for each column, with the checked rows.
    pub(super) fn with_head<'a>(head: Table<'a>, roles: &[Role]) -> Result<(Self, Dataset<'a>), DataError> {
        let name = |role| Some(head.columns()[roles.iter().position(|&other| other == role)?].name.clone());
        let (weights, group) = (name(Role::Weights), name(Role::Group));
        let data = Dataset::with_roles(head, roles, Extent::Part)?;
        Ok((Self { weights, group, ..Self::of(&data) }, data))
    }

    /// The schema of rows that are checked already. Their weights and groups have no names.
    pub(super) fn of(data: &Dataset) -> Self {
        Self {
            inputs: data.inputs.columns().iter().map(|input| (input.name.clone(), Kind::of(&input.values))).collect(),
            target: data.target_name.clone(),
            weights: data.weights.is_some().then(String::new),
            group: data.groups.is_some().then(String::new),
            skipped: data.skipped_columns.clone(),
        }
    }

    /// How a column of a later part must be read.
    pub fn want(&self, name: &str) -> Want {
        self.columns().find(|column| column.0 == name).map_or(Want::Skip, |column| column.2)
    }

    fn columns(&self) -> impl Iterator<Item = (&str, Role, Want)> {
        let role = |kind| if kind == Kind::Labels { Role::Categorical } else { Role::Numeric };
        (self.inputs.iter().map(move |(name, kind)| (name.as_str(), role(*kind), kind.want())))
            .chain([(self.target.as_str(), Role::Target, Want::Target)])
            .chain(self.weights.as_deref().map(|name| (name, Role::Weights, Want::Numbers)))
            .chain(self.group.as_deref().map(|name| (name, Role::Group, Want::Labels)))
    }

    /// Checks a part, which may have no rows and may have its columns in any order.
    pub fn part<'a>(&self, table: Table<'a>) -> Result<Dataset<'a>, DataError> {
        let names: Vec<&str> = self.columns().map(|column| column.0).collect();
        let roles: Vec<Role> = self.columns().map(|column| column.1).collect();
        Dataset::with_roles(table.arranged(&names)?, &roles, Extent::Part)
    }
}
