//! Training data from a file.

use opticom_io::{ReadOptions, Source, TableReader};

use crate::roles::Role;
use crate::{Dataset, Error, Monitor, Roles, Unwatched};

impl Dataset<'static> {
    /// Reads a table in any format, with nothing but its columns' roles given. The path `-` is standard input.
    pub fn read(source: impl Into<Source>, roles: &Roles) -> Result<Self, Error> {
        Self::from_reader(TableReader::open(&source.into(), &ReadOptions::default())?, roles, &Unwatched)
    }

    /// Reads the rows of an opened table, on the current thread pool. Ignored columns are never parsed.
    pub fn from_reader(mut reader: TableReader, roles: &Roles, monitor: &dyn Monitor) -> Result<Self, Error> {
        let (file, size) = (reader.file().to_owned(), reader.size().unwrap_or(0));
        let in_file = |cause| Error::DataInFile { file: file.clone(), cause };
        let (lags, mut roles) = (&roles.lags, roles.assign(reader.names()).map_err(in_file)?);
        roles.iter().enumerate().for_each(|(column, role)| reader.want(column, role.want()));
        let table = reader.batches()?.into_table(|batch| monitor.progress("reading", batch.bytes_read, size))?;
        roles.retain(|&role| role != Role::Ignored);
        Self::with_lags(table, &roles, lags).map_err(in_file)
    }
}
