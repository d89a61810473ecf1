//! Fits to any number of rows. [`Data`] holds those of files in memory while they fit, and otherwise in a temporary
//! file. The other types are the steps of such a fit, for a scheduler whose rows lie on many machines.

use opticom_io::{Piece, Progress};
pub use opticom_io::{Shards, sample_rows};
use opticom_table::{Column, Dataset, Extent, LagRange, LaggedParts, Role, Roles, Table, TableBuilder, Values};
pub use opticom_train::Error as FitError;
pub use opticom_train::stream::*;

use crate::{CrossValidation, Error, Folds, Model, Monitor, Options};

/// A table stays in memory up to this share of the budget.
const TABLE_SHARE: f64 = 0.25;

/// Rows that have been read once, and are ready for a fit.
pub struct Data(Place);

enum Place {
    Memory(Box<Dataset<'static>>, String),
    Disk(Box<Spilled>, Box<Files>),
}

/// How spilled rows were read.
struct Files {
    shards: Shards,
    roles: Roles,
    /// One for each column of the spilled rows.
    columns: Vec<Role>,
    /// As it was before the first row.
    lagged: Option<LaggedParts>,
}

impl Data {
    /// Reads the shards on the current thread pool. `note` is told each file's name, and what its reader skipped or
    /// assumed. A sparse table is always held in memory.
    pub fn read(
        shards: Shards,
        roles: &Roles,
        options: &Options,
        monitor: &dyn Monitor,
        mut note: impl FnMut(&str, &str),
    ) -> Result<Self, Error> {
        let most_cells = TABLE_SHARE * options.memory_budget() as f64 / 8.0;
        let (mut head, mut columns, mut cells) = (TableBuilder::default(), Vec::new(), 0);
        let (mut spilled, mut lagged, mut first_lagged) = (None::<Spilled>, None, None);
        let progress = |Progress { rows, bytes, size }| {
            monitor.rows(rows);
            monitor.progress("reading", bytes, size);
        };
        let mut take = |table: Table<'static>, own: &[Role]| {
            if let Some(spilled) = &mut spilled {
                return Ok(spilled.add(with_lags(&mut lagged, table)?)?);
            }
            if shards.count() > 1 {
                // Once the shards are joined, a fault's file is no longer known.
                Dataset::with_roles(table.clone(), own, Extent::Part)?;
            }
            let (lags, is_sparse) = (lag_count(&roles.lags, own.len()), table.has_sparse_columns());
            cells +=
                table.columns().iter().map(held_cells).sum::<usize>() + if is_sparse { 0 } else { lags * table.rows() };
            own.clone_into(&mut columns);
            if head.append(table).is_err() || (is_sparse && cells as f64 > most_cells) {
                return Err(Error::OutOfMemory);
            }
            if cells as f64 > most_cells {
                let head = std::mem::take(&mut head).finish();
                first_lagged = (lags > 0).then(|| LaggedParts::new(&head, own, &roles.lags)).transpose()?;
                first_lagged.iter().for_each(|parts| columns.clone_from(&parts.roles));
                lagged.clone_from(&first_lagged);
                spilled =
                    Some(Spilled::start(with_lags(&mut lagged, head)?, &columns, first_lagged.as_ref(), options)?);
            }
            Ok(())
        };
        read_pieces(&shards, roles, progress, &mut note, &mut take)?;
        let Some(mut spilled) = spilled else {
            let data = Dataset::with_lags(head.finish(), &columns, &roles.lags);
            return Ok(Self(Place::Memory(
                Box::new(data.map_err(|cause| named(cause, &shards.name()))?),
                shards.name(),
            )));
        };
        spilled.finish().map_err(|error| named(error, &shards.name()))?;
        shards.check_unchanged()?;
        Ok(Self(Place::Disk(
            spilled.into(),
            Files { shards, roles: roles.clone(), columns, lagged: first_lagged }.into(),
        )))
    }

    /// Learns a model with the options that the rows were read with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        match &self.0 {
            Place::Memory(data, name) => {
                opticom_train::fit_watched(data, options, monitor).map_err(|error| named(error, name))
            }
            Place::Disk(spilled, files) => {
                let model = spilled.fit(options, monitor).map_err(|error| named(error, &files.shards.name()))?;
                files.shards.check_unchanged()?;
                Ok(model)
            }
        }
    }

    /// The same as [`cross_validate_watched`](crate::cross_validate_watched). Files that do not fit in memory are read
    /// twice more for each fold.
    pub fn cross_validate(
        self,
        options: &Options,
        folds: Folds,
        monitor: &dyn Monitor,
    ) -> Result<CrossValidation, Error> {
        let (spilled, Files { shards, roles, columns, lagged }) = match self.0 {
            Place::Memory(data, _) => {
                return Ok(opticom_train::cross_validate_watched(&data, options, folds, monitor)?);
            }
            Place::Disk(spilled, files) => (*spilled, *files),
        };
        if !shards.can_be_read_again() {
            return Err(Error::NotInParts("to cross-validate a table that does not fit in memory, save it as a file"));
        }
        let read = |take: Take| {
            let mut lagged = lagged.clone();
            read_pieces(&shards, &roles, |_| (), &mut |_, _| (), &mut |table, _| {
                Ok(take(with_lags(&mut lagged, table)?)?)
            })?;
            Ok::<_, Error>(shards.check_unchanged()?)
        };
        cross_validate_in_passes((spilled, &columns, lagged.as_ref()), read, options, folds, monitor)
    }
}

/// Shows `take` the rows with their roles, and names the file in its errors. The first rows decide whether a table stays
/// sparse. If it does not, it can be spilled.
fn read_pieces(
    shards: &Shards,
    roles: &Roles,
    progress: impl Fn(Progress) + Sync,
    note: &mut dyn FnMut(&str, &str),
    take: &mut (impl FnMut(Table<'static>, &[Role]) -> Result<(), Error> + Send),
) -> Result<(), Error> {
    let mut is_sparse = None;
    shards.read(roles, progress, note, |Piece { table, roles, file }| {
        let taken = match *is_sparse.get_or_insert_with(|| table.should_stay_sparse()) || !table.has_sparse_columns() {
            true => take(table, roles),
            false => table.dense_runs().try_for_each(|rows| take(table.select(&rows).into_dense(), roles)),
        };
        taken.map_err(|error| error.in_file(file))
    })
}

fn with_lags(lagged: &mut Option<LaggedParts>, table: Table<'static>) -> Result<Table<'static>, Error> {
    match lagged {
        Some(parts) => Ok(parts.next(table)?),
        None => Ok(table),
    }
}

/// At most how many lags a table of so many columns gets.
fn lag_count(ranges: &[LagRange], columns: usize) -> usize {
    let of_range = |own: &LagRange| {
        own.steps.clone().filter(|&steps| steps > 0).count() * own.column.as_ref().map_or(columns, |_| 1)
    };
    ranges.iter().map(of_range).sum()
}

/// The memory of a column, in cells of eight bytes. An identifier has a distinct label for every row.
fn held_cells(Column { values, .. }: &Column) -> usize {
    match values {
        Values::Categorical(labels) => {
            values.rows() + labels.names.iter().map(|name| 12 + name.len() / 8).sum::<usize>()
        }
        Values::Sparse(sparse) => 3 * sparse.entries().len() / 2,
        _ => values.rows(),
    }
}

fn named(error: impl Into<Error>, file: &str) -> Error {
    error.into().in_file(file)
}
