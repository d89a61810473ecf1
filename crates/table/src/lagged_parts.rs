//! The rows that a fit with lags learns from, for a table that comes in parts.

use crate::lagged::Lagged;
use crate::{DataError, History, LagRange, Lags, Role, SkippedColumn, Table};

/// Turns each part into what [`Dataset::with_lags`](crate::Dataset::with_lags) would make of those rows.
#[derive(Debug, Clone)]
pub struct LaggedParts {
    /// One for each column of a part that it returns.
    pub roles: Vec<Role>,
    /// The lags among those columns.
    pub lags: Lags,
    /// The columns that only count time.
    pub skipped: Vec<SkippedColumn>,
    names: Vec<String>,
    history: History,
}

impl LaggedParts {
    /// Settles the columns on the first rows, but does not take them. `roles` has one role for each column.
    pub fn new(head: &Table, roles: &[Role], ranges: &[LagRange]) -> Result<Self, DataError> {
        let Lagged { table, roles, lags, skipped } = Lagged::new(head, roles, ranges)?;
        let names = table.into_columns().into_iter().map(|column| column.name).collect();
        Ok(Self { roles, history: History::new(lags.clone()), lags, skipped, names })
    }

    /// The rows of the next part whose history is complete.
    pub fn next(&mut self, part: Table<'static>) -> Result<Table<'static>, DataError> {
        let (table, complete) = self.history.extend(part)?;
        let table = table.arranged(&self.names)?;
        Ok(if complete.len() == table.rows() { table } else { table.select(&complete) })
    }
}
