//! Training data from a table in memory or from a file.

use opticom_io::{ReadOptions, Source, TableReader};
use opticom_table::{self as table, Column, DataError, Role, Roles, Table};

use crate::{Error, Monitor, Unwatched};

/// Checked training data. It reads as a [`table::Dataset`], and can also come from a file.
#[derive(Debug, Clone)]
pub struct Dataset<'a>(table::Dataset<'a>);

impl<'a> Dataset<'a> {
    /// Splits a table by the columns' roles, checks it as [`Dataset::new`] does, and skips identifiers and free text.
    pub fn from_table(table: Table<'a>, roles: &Roles) -> Result<Self, DataError> {
        table::Dataset::from_table(table, roles).map(Self)
    }

    /// Checks the rows, and drops those without a target or with a weight of zero. Every column stays an input.
    pub fn new(
        inputs: Table<'a>,
        target: Column,
        weights: Option<Column>,
        groups: Option<Column>,
    ) -> Result<Self, DataError> {
        table::Dataset::new(inputs, target, weights, groups).map(Self)
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Dataset<'static> {
        Dataset(self.0.select(rows))
    }
}

impl Dataset<'static> {
    /// Reads a table in any format, with nothing but its columns' roles given. The path `-` is standard input.
    pub fn read(source: impl Into<Source>, roles: &Roles) -> Result<Self, Error> {
        Self::from_reader(TableReader::open(&source.into(), &ReadOptions::default())?, roles, &Unwatched)
    }

    /// Reads the rows of an opened table, on the current thread pool. Ignored columns are never parsed.
    pub fn from_reader(mut reader: TableReader, roles: &Roles, monitor: &dyn Monitor) -> Result<Self, Error> {
        let (file, size) = (reader.file().to_owned(), reader.size().unwrap_or(0));
        let in_file = |cause| Error::DataInFile { file: file.clone(), cause };
        let (lags, mut roles) = (&roles.lags, reader.roles(roles).map_err(in_file)?);
        roles.iter().enumerate().for_each(|(column, role)| reader.want(column, role.want()));
        let table = reader.batches()?.into_table(|batch| monitor.progress("reading", batch.bytes_read, size))?;
        roles.retain(|&role| role != Role::Ignored);
        table::Dataset::with_lags(table, &roles, lags).map(Self).map_err(in_file)
    }
}

impl<'a> std::ops::Deref for Dataset<'a> {
    type Target = table::Dataset<'a>;

    fn deref(&self) -> &table::Dataset<'a> {
        &self.0
    }
}
