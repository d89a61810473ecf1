//! Training rows that have been surveyed and written to a temporary file.

use opticom_table::Role;

use crate::limits::within_limits;
use crate::local::Local;
use crate::pipeline;
use crate::rows::{Schema, Spill, Survey};
use crate::{DataError, Dataset, Error, Method, Model, Monitor, Options, Table, paper};

/// A table that does not fit in memory.
pub struct Spilled {
    survey: Survey,
    spill: Spill,
}

impl Spilled {
    /// Settles the columns on the first rows, and takes them. `roles` has one role for each column.
    pub fn start(head: Table, roles: &[Role], options: &Options) -> Result<Self, Error> {
        let (schema, head) = Schema::with_head(head, roles)?;
        let spill = Spill::new(&schema).map_err(Error::Spill)?;
        let mut spilled = Self { survey: Survey::new(schema, options, None), spill };
        spilled.add_part(&head).map(|()| spilled)
    }

    /// Takes the next rows.
    pub fn add(&mut self, table: Table) -> Result<(), Error> {
        self.add_part(&self.survey.schema().part(table)?)
    }

    fn add_part(&mut self, part: &Dataset) -> Result<(), Error> {
        self.survey.add_showing(part, self.survey.rows(), |chunk| self.spill.push(chunk).map_err(Error::Spill))
    }

    /// Says that all rows have come.
    pub fn finish(&mut self) -> Result<(), Error> {
        if self.survey.rows() == 0 {
            return Err(DataError::NoRows(self.survey.schema().target.clone()).into());
        }
        self.spill.finish().map_err(Error::Spill)
    }

    /// Learns a model with the options that the rows were taken with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        let method = options.checked_method()?;
        within_limits(options, monitor, |monitor| {
            let (sample, recodings) = self.survey.sample()?;
            let chunks = self.spill.recoded(recodings);
            match method {
                Method::Adaptive => pipeline::run(&Local { sample, chunks: Some(&chunks), options }, options, monitor),
                _ => paper::fit_sample(&sample, Some(&chunks), method, options, monitor),
            }
        })
    }
}
