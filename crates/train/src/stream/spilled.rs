//! Training rows that have been surveyed and written to a temporary file.

use opticom_table::Role;

use super::dealer::{Dealer, in_order};
use super::spill::Spill;
use super::{Refinement, Schema, Survey};
use crate::{DataError, Dataset, Error, Method, Model, Monitor, Options, Table, fit, paper};

/// A table that does not fit in memory.
pub struct Spilled {
    survey: Survey,
    spill: Spill,
}

impl Spilled {
    /// Settles the columns on the first rows, and takes them. `roles` has one role for each column.
    pub fn start(head: Table, roles: &[Role], options: &Options) -> Result<Self, Error> {
        let (schema, head) = Schema::with_head(head, roles)?;
        let spill = Spill::new(schema.inputs.len(), schema.weights.is_some(), schema.group.is_some());
        let mut spilled = Self { survey: Survey::new(schema, options, None), spill: spill.map_err(Error::Spill)? };
        spilled.add_part(&head).map(|()| spilled)
    }

    /// Takes the next rows.
    pub fn add(&mut self, table: Table) -> Result<(), Error> {
        self.add_part(&self.survey.schema.part(table)?)
    }

    fn add_part(&mut self, part: &Dataset) -> Result<(), Error> {
        self.survey.add_showing(part, self.survey.rows, |chunk| self.spill.push(chunk).map_err(Error::Spill))
    }

    /// Says that all rows have come.
    pub fn finish(&mut self) -> Result<(), Error> {
        if self.survey.rows == 0 {
            return Err(DataError::NoRows(self.survey.schema.target.clone()).into());
        }
        self.spill.flush().map_err(Error::Spill)
    }

    /// Learns a model with the options that the rows were taken with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        let Self { survey, spill } = self;
        let (method, sample) = (options.checked_method()?, survey.sample.rows());
        if sample.len() as u64 == survey.rows {
            return fit::fit_watched(&survey.dataset(&in_order(sample), &survey.inputs()?)?, options, monitor);
        }
        fit::within_limits(options, monitor, |monitor| {
            let parts = if method == Method::Adaptive {
                let draft = survey.draft(options, monitor)?;
                let chunks = spill.recoded(survey.codes(&draft.model.inputs));
                survey.measured(Refinement::new(draft, options).run(&chunks, monitor)?, options)?
            } else {
                let (inputs, dealer) = (survey.inputs()?, Dealer::new(survey, &sample, options.ordered));
                let (chunks, data) = (spill.recoded(survey.codes(&inputs)), survey.dataset(&sample, &inputs)?);
                let units = sample.iter().map(|row| dealer.unit(row.number, row.group)).collect();
                let all = paper::Streamed { chunks: &chunks, dealer: &dealer, rows: survey.rows, sample_units: units };
                paper::fit_rows(&data, inputs, Some(&all), method, options, monitor)?
            };
            survey.completed(parts, method, options)
        })
    }
}
