//! The columns of a table that comes in parts: their roles and types, settled on the first rows.

use std::collections::HashSet;

use opticom_table::{Column, Extent, Kind, Precedents, Role, SkippedColumn, Table, Task, Want};
use serde::{Deserialize, Serialize};

use super::tally::DECISIVE_LABELS;
use crate::{DataError, Dataset, Error, Roles};

/// How every part of a table is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schema {
    pub(super) inputs: Vec<InputColumn>,
    pub(crate) target: String,
    /// It is never left to be inferred.
    pub(super) task: Task,
    pub(super) exposure: Option<String>,
    pub(super) weights: Option<String>,
    pub(super) group: Option<String>,
    pub(super) skipped: Vec<SkippedColumn>,
    /// How the first rows were read.
    pub precedents: Precedents,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct InputColumn {
    pub name: String,
    pub kind: Kind,
    /// Whether it is left out if all rows show it to be an identifier.
    pub may_be_skipped: bool,
}

impl Schema {
    /// Settles the types on a table's first rows.
    pub fn new(head: Table, roles: &Roles) -> Result<Self, Error> {
        if !roles.lags.is_empty() {
            return Err(Error::NotInParts("lags need all rows in one place"));
        }
        let names: Vec<&str> = head.columns().iter().map(|column| column.name.as_str()).collect();
        if !roles.further_targets.is_empty() {
            return Err(Error::NotInParts("each target needs a fit of its own; join their models afterwards"));
        }
        let roles = roles.assign(&names)?;
        Ok(Self::with_head(head, &roles)?.0)
    }

    /// The same from one role for each column, with the checked rows.
    pub(crate) fn with_head<'a>(head: Table<'a>, roles: &[Role]) -> Result<(Self, Dataset<'a>), DataError> {
        let name = |role| Some(head.columns()[roles.iter().position(|&other| other == role)?].name.clone());
        let (weights, group) = (name(Role::Weights), name(Role::Group));
        let columns = || head.columns().iter().zip(roles.iter().copied());
        let open: HashSet<String> =
            columns().filter(|own| own.1 == Role::Input).map(|own| own.0.name.clone()).collect();
        // Few rows cannot tell an identifier from an input with many values, so that is left to the survey.
        let settled = |(column, role): (&Column, Role)| match role {
            Role::Input if head.rows() < DECISIVE_LABELS => kept_role(Kind::of(&column.values)),
            role => role,
        };
        let roles = Vec::from_iter(columns().map(settled));
        let data = Dataset::with_roles(head, &roles, Extent::Part)?;
        let task = match roles.iter().find(|role| role.is_target()) {
            Some(&Role::Target(task @ Task::Classes(_))) => task,
            _ if data.classes.is_some() => Task::Classification,
            _ => Task::Regression,
        };
        let mut schema = Self { task, weights, group, ..Self::of(&data) };
        schema.inputs.iter_mut().for_each(|input| input.may_be_skipped = open.contains(&input.name));
        Ok((schema, data))
    }

    /// The schema of rows that are checked already. Their weights and groups have no names.
    pub(crate) fn of(data: &Dataset) -> Self {
        let input =
            |own: &Column| InputColumn { name: own.name.clone(), kind: Kind::of(&own.values), may_be_skipped: false };
        let mut precedents = Precedents::default();
        precedents.add(&data.inputs);
        Self {
            precedents,
            inputs: data.inputs.columns().iter().map(input).collect(),
            target: data.target_name.clone(),
            task: data.classes.as_ref().map_or(Task::Regression, |classes| Task::Classes(classes.label_type)),
            exposure: data.exposure.as_ref().map(|own| own.name.clone()),
            weights: data.weights.is_some().then(String::new),
            group: data.groups.is_some().then(String::new),
            skipped: data.skipped_columns.clone(),
        }
    }

    /// Whether the rows of its parts have weights.
    pub(super) fn is_weighted(&self) -> bool {
        self.weights.is_some() || self.exposure.is_some()
    }

    /// How a column of a later part must be read.
    pub fn want(&self, name: &str) -> Want {
        self.columns().find(|column| column.0 == name).map_or(Want::Skip, |column| column.2)
    }

    fn columns(&self) -> impl Iterator<Item = (&str, Role, Want)> {
        (self.inputs.iter().map(|input| (input.name.as_str(), kept_role(input.kind), input.kind.want())))
            .chain([(self.target.as_str(), Role::Target(self.task), Role::Target(self.task).want())])
            .chain(self.exposure.as_deref().map(|name| (name, Role::Exposure, Want::Numbers)))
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

/// The role that keeps an input whatever it looks like.
fn kept_role(kind: Kind) -> Role {
    if kind == Kind::Labels { Role::Categorical } else { Role::Numeric }
}
