//! Training rows from files: in memory while they fit, and otherwise in a temporary file.

use opticom_model::{Column, Table, TableBuilder, Values};

use super::dealer::{Dealer, in_order};
use super::shards::{Piece, Shards};
use super::spill::Spill;
use super::{Refinement, Schema, Survey};
use crate::dataset::Extent;
use crate::roles::Role;
use crate::{DataError, Dataset, Error, Method, Model, Monitor, Options, Roles, fit, paper};

/// A table stays in memory up to this share of the budget.
const TABLE_SHARE: f64 = 0.25;

/// Rows that have been read once, and are ready for a fit.
pub struct Data(Place);

enum Place {
    Memory(Box<Dataset<'static>>),
    Disk(Box<Streamed>, Shards),
}

struct Streamed {
    survey: Survey,
    spill: Spill,
}

impl Streamed {
    fn start(head: TableBuilder, roles: &[Role], options: &Options) -> Result<Self, Error> {
        let (schema, head) = Schema::with_head(head.finish(), roles)?;
        let spill = Spill::new(schema.inputs.len(), schema.weights.is_some(), schema.group.is_some());
        let mut streamed = Self { survey: Survey::new(schema, options, None), spill: spill.map_err(Error::Spill)? };
        streamed.add(&head).map(|()| streamed)
    }

    fn add(&mut self, part: &Dataset) -> Result<(), Error> {
        self.survey.add_showing(part, self.survey.rows, |chunk| self.spill.push(chunk).map_err(Error::Spill))
    }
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
        let mut streamed: Option<Streamed> = None;
        shards.read(roles, monitor, &mut note, |Piece { table, roles, file }| {
            let in_file = |error| named(error, file);
            if let Some(streamed) = &mut streamed {
                let part = streamed.survey.schema.part(table).map_err(|cause| in_file(cause.into()))?;
                return streamed.add(&part).map_err(in_file);
            }
            if shards.count() > 1 {
                // Once the shards are joined, a fault's file is no longer known.
                Dataset::with_roles(table.clone(), roles, Extent::Part).map_err(|e| in_file(e.into()))?;
            }
            cells += table.rows() * roles.len() + label_cells(&table);
            roles.clone_into(&mut head_roles);
            head.append(table).map_err(|_| Error::OutOfMemory)?;
            if cells as f64 > most_cells {
                streamed = Some(Streamed::start(std::mem::take(&mut head), roles, options).map_err(in_file)?);
            }
            Ok(())
        })?;
        let Some(mut streamed) = streamed else {
            let data = Dataset::with_lags(head.finish(), &head_roles, &roles.lags);
            return Ok(Self(Place::Memory(Box::new(data.map_err(|cause| named(cause.into(), &shards.name()))?))));
        };
        if streamed.survey.rows == 0 {
            return Err(named(DataError::NoRows(streamed.survey.schema.target).into(), &shards.name()));
        }
        streamed.spill.flush().map_err(Error::Spill)?;
        shards.check_unchanged()?;
        Ok(Self(Place::Disk(Box::new(streamed), shards)))
    }

    /// Learns a model with the options that the rows were read with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        let (Streamed { survey, spill }, shards) = match &self.0 {
            Place::Memory(data) => return fit::fit_watched(data, options, monitor),
            Place::Disk(streamed, shards) => (&**streamed, shards),
        };
        let (method, sample) = (options.checked_method()?, survey.sample.rows());
        if sample.len() as u64 == survey.rows {
            return fit::fit_watched(&survey.dataset(&in_order(sample), &survey.inputs()?)?, options, monitor);
        }
        fit::within_limits(options, monitor, |monitor| {
            let parts = if method == Method::Adaptive {
                let draft = survey.draft(options, monitor)?;
                let chunks = spill.recoded(survey.codes(&draft.model.inputs));
                shards.check_unchanged()?;
                survey.measured(Refinement::new(draft, options).run(&chunks, monitor)?, options)?
            } else {
                let (inputs, dealer) = (survey.inputs()?, Dealer::new(survey, &sample, options.ordered));
                let (chunks, data) = (spill.recoded(survey.codes(&inputs)), survey.dataset(&sample, &inputs)?);
                let units = sample.iter().map(|row| dealer.unit(row.number, row.group)).collect();
                let all = paper::Streamed { chunks: &chunks, dealer: &dealer, rows: survey.rows, sample_units: units };
                paper::fit_rows(&data, inputs, Some(&all), method, options, monitor)?
            };
            shards.check_unchanged()?;
            survey.completed(parts, method, options)
        })
    }
}

/// The memory of a table's distinct labels, in cells of eight bytes. An identifier has one for every row.
fn label_cells(table: &Table) -> usize {
    let cells = |column: &Column| match &column.values {
        Values::Categorical(labels) => labels.names.iter().map(|name| 12 + name.len() / 8).sum(),
        _ => 0,
    };
    table.columns().iter().map(cells).sum()
}

fn named(error: Error, file: &str) -> Error {
    if let Error::Data(cause) = error { Error::DataInFile { file: file.to_owned(), cause } } else { error }
}
