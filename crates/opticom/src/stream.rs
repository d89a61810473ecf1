//! Fits to any number of rows. [`Data`] holds those of files in memory while they fit, and otherwise in a temporary
//! file. The other types are the steps of such a fit, for a scheduler whose rows lie on many machines.

use opticom_io::{Piece, Progress};
pub use opticom_io::{Shards, sample_rows};
use opticom_table::{Column, Dataset, Extent, Roles, TableBuilder, Values};
pub use opticom_train::Error as FitError;
pub use opticom_train::stream::*;

use crate::{Error, Model, Monitor, Options};

/// A table stays in memory up to this share of the budget.
const TABLE_SHARE: f64 = 0.25;

/// Rows that have been read once, and are ready for a fit.
pub struct Data(Place);

enum Place {
    Memory(Box<Dataset<'static>>, String),
    Disk(Box<Spilled>, Shards),
}

impl Data {
    /// Reads the shards on the current thread pool. `note` is told each file's name, and what its reader skipped or
    /// assumed. A table with lags is always held in memory.
    pub fn read(
        shards: Shards,
        roles: &Roles,
        options: &Options,
        monitor: &dyn Monitor,
        mut note: impl FnMut(&str, &str),
    ) -> Result<Self, Error> {
        let most_cells =
            if roles.lags.is_empty() { TABLE_SHARE * options.memory_budget() as f64 / 8.0 } else { f64::MAX };
        let (mut head, mut head_roles, mut cells) = (TableBuilder::default(), Vec::new(), 0);
        let mut spilled: Option<Spilled> = None;
        let progress = |Progress { rows, bytes, size }| {
            monitor.rows(rows);
            monitor.progress("reading", bytes, size);
        };
        let mut take = |Piece { table, roles, file }: Piece, is_sparse: bool| {
            if let Some(spilled) = &mut spilled {
                return spilled.add(table).map_err(|error| named(error, file));
            }
            if shards.count() > 1 {
                // Once the shards are joined, a fault's file is no longer known.
                Dataset::with_roles(table.clone(), roles, Extent::Part).map_err(|error| named(error, file))?;
            }
            cells += table.columns().iter().map(held_cells).sum::<usize>();
            roles.clone_into(&mut head_roles);
            head.append(table).map_err(|_| Error::OutOfMemory)?;
            if cells as f64 > most_cells && is_sparse {
                return Err(Error::OutOfMemory);
            } else if cells as f64 > most_cells {
                let head = std::mem::take(&mut head).finish();
                spilled = Some(Spilled::start(head, roles, options).map_err(|error| named(error, file))?);
            }
            Ok(())
        };
        // The first rows decide whether a table stays sparse. If it does not, it can be spilled.
        let mut is_sparse = None;
        shards.read(roles, progress, &mut note, |piece| {
            let is_sparse = *is_sparse.get_or_insert_with(|| piece.table.should_stay_sparse());
            if is_sparse || !piece.table.has_sparse_columns() {
                return take(piece, is_sparse);
            }
            let dense = |rows: Vec<usize>| Piece { table: piece.table.select(&rows).into_dense(), ..piece };
            piece.table.dense_runs().map(dense).try_for_each(|own| take(own, false))
        })?;
        let Some(mut spilled) = spilled else {
            let data = Dataset::with_lags(head.finish(), &head_roles, &roles.lags);
            return Ok(Self(Place::Memory(
                Box::new(data.map_err(|cause| named(cause, &shards.name()))?),
                shards.name(),
            )));
        };
        spilled.finish().map_err(|error| named(error, &shards.name()))?;
        shards.check_unchanged()?;
        Ok(Self(Place::Disk(Box::new(spilled), shards)))
    }

    /// Learns a model with the options that the rows were read with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        match &self.0 {
            Place::Memory(data, name) => {
                opticom_train::fit_watched(data, options, monitor).map_err(|error| named(error, name))
            }
            Place::Disk(spilled, shards) => {
                let model = spilled.fit(options, monitor).map_err(|error| named(error, &shards.name()))?;
                shards.check_unchanged()?;
                Ok(model)
            }
        }
    }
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
