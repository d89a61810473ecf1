//! Training rows that have been surveyed and written to a temporary file.

use opticom_table::{Role, Task};

use crate::limits::within_limits;
use crate::local::Local;
use crate::rows::{Schema, Spill, Survey};
use crate::{DataError, Dataset, Error, Method, Model, Monitor, Options, Table, paper, pipeline, several};

/// A table that does not fit in memory.
pub struct Spilled {
    /// One for each target, since each has its own rows.
    targets: Vec<Rows>,
}

struct Rows {
    survey: Survey,
    spill: Spill,
}

impl Spilled {
    /// Settles the columns on the first rows, and takes them. `roles` has one role for each column.
    pub fn start(head: Table, roles: &[Role], options: &Options) -> Result<Self, Error> {
        let mut targets = Vec::from_iter(roles.iter().copied().filter(|role| role.is_target()));
        targets.sort_by_key(|role| if let Role::FurtherTarget(rank) = role { Some(*rank) } else { None });
        if targets.len() > 1 {
            Dataset::with_roles(head.borrowed(), roles, opticom_table::Extent::Part)?;
        }
        let options =
            Options { memory: Some(options.memory_budget() / targets.len().max(1) as u64), ..options.clone() };
        let of_target = |&target: &Role| {
            let alone = |&role: &Role| match role {
                Role::FurtherTarget(_) if role == target => Role::Target(Task::Regression),
                _ if role.is_target() && role != target => Role::Ignored,
                _ => role,
            };
            let (schema, head) = Schema::with_head(head.borrowed(), &Vec::from_iter(roles.iter().map(alone)))?;
            let spill = Spill::new(&schema).map_err(Error::Spill)?;
            let mut rows = Rows { survey: Survey::new(schema, &options, None), spill };
            rows.add(&head).map(|()| rows)
        };
        Ok(Self { targets: targets.iter().map(of_target).collect::<Result<_, _>>()? })
    }

    /// Takes the next rows.
    pub fn add(&mut self, table: Table) -> Result<(), Error> {
        self.targets.iter_mut().try_for_each(|rows| rows.add(&rows.survey.schema().part(table.borrowed())?))
    }

    /// Says that all rows have come.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.targets.iter_mut().try_for_each(|Rows { survey, spill }| match survey.rows() {
            0 => Err(DataError::NoRows(survey.schema().target.clone()).into()),
            _ => spill.finish().map_err(Error::Spill),
        })
    }

    /// Learns a model with the options that the rows were taken with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        let method = options.checked_method()?;
        let fit = |target: usize, options: &Options, monitor: &dyn Monitor| {
            let (sample, recodings) = self.targets[target].survey.sample()?;
            let chunks = self.targets[target].spill.recoded(recodings);
            match method {
                Method::Adaptive => pipeline::run(&Local { sample, chunks: Some(&chunks), options }, options, monitor),
                _ => paper::fit_sample(&sample, Some(&chunks), method, options, monitor),
            }
        };
        match self.targets.len() {
            1 => within_limits(options, monitor, |monitor| fit(0, options, monitor)),
            count => several::fit(count, options, monitor, fit),
        }
    }
}

impl Rows {
    fn add(&mut self, part: &Dataset) -> Result<(), Error> {
        self.survey.add_showing(part, self.survey.rows(), |chunk| self.spill.push(chunk).map_err(Error::Spill))
    }
}
