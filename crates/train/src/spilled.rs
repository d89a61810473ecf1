//! Training rows that have been surveyed and written to a temporary file.

use std::borrow::Cow;

use opticom_table::{LaggedParts, Role, Task};

use crate::fit::fit_lagged;
use crate::limits::within_limits;
use crate::local::Local;
use crate::rows::{Recodings, Sample, Schema, Spill, Stretches, Survey};
use crate::{DataError, Dataset, Error, Method, Model, Monitor, Options, Table, paper, pipeline, several};

/// A table that does not fit in memory.
pub struct Spilled {
    /// One for each target, since each has its own rows.
    targets: Vec<Rows>,
    /// The rows that were added, with or without a target.
    rows: u64,
    /// Set if some columns are lags. The stretches become a data set once all rows have come.
    lagged: Option<(LaggedParts, Option<Stretches>)>,
    stretches: Option<Dataset<'static>>,
}

struct Rows {
    survey: Survey,
    spill: Spill,
}

impl Spilled {
    /// Settles the columns on the first rows, and takes them. `roles` has one role for each column. If some are lags, all
    /// rows must come from `lagged`.
    pub fn start(head: Table, roles: &[Role], lagged: Option<&LaggedParts>, options: &Options) -> Result<Self, Error> {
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
        let targets = targets.iter().map(of_target).collect::<Result<_, _>>()?;
        let lagged = lagged.map(|parts| (parts.clone(), Some(Stretches::new(parts, &options))));
        let mut spilled = Self { targets, rows: 0, lagged, stretches: None };
        spilled.count(&head).map(|()| spilled)
    }

    fn count(&mut self, table: &Table) -> Result<(), Error> {
        self.rows += table.rows() as u64;
        self.lagged.iter_mut().flat_map(|own| &mut own.1).try_for_each(|own| own.add(table))
    }

    /// Takes the next rows.
    pub fn add(&mut self, table: Table) -> Result<(), Error> {
        self.count(&table)?;
        self.targets.iter_mut().try_for_each(|rows| rows.add(&rows.survey.schema().part(table.borrowed())?))
    }

    /// Says that all rows have come.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.targets.iter_mut().try_for_each(|Rows { survey, spill }| match survey.rows() {
            0 => Err(DataError::NoRows(survey.schema().target.clone()).into()),
            _ => spill.finish().map_err(Error::Spill),
        })?;
        if let Some((parts, stretches)) = &mut self.lagged {
            self.stretches = stretches.take().map(|own| own.finish(parts)).transpose()?;
        }
        Ok(())
    }

    /// Learns a model with the options that the rows were taken with, as [`fit_watched`](crate::fit_watched) does.
    pub fn fit(&self, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
        let method = options.checked_method()?;
        let on = |target: usize, inputs: Option<&Table>, options: &Options, monitor: &dyn Monitor| {
            let (mut sample, mut recodings) = self.sample(target)?;
            if let Some(wanted) = inputs {
                let kept =
                    Vec::from_iter(sample.data.inputs.columns().iter().map(|own| wanted.column(&own.name).is_ok()));
                sample.retain_inputs(&kept);
                recodings.inputs =
                    recodings.inputs.into_iter().zip(kept).filter(|own| own.1).map(|own| own.0).collect();
            }
            let chunks = self.targets[target].spill.recoded(recodings);
            match method {
                Method::Adaptive => pipeline::run(&Local { sample, chunks: Some(&chunks), options }, options, monitor),
                _ => paper::fit_sample(&sample, Some(&chunks), method, options, monitor),
            }
        };
        match (&self.stretches, self.targets.len()) {
            (Some(data), _) if method == Method::Adaptive => {
                let last = |target: usize, inputs: &Table, options: &Options, monitor: &dyn Monitor| {
                    on(target, Some(inputs), options, monitor)
                };
                let mut parts = fit_lagged(data, options, monitor, Some(&last))?.into_parts();
                if parts.report.rows <= data.rows() as u64
                    && (data.rows() as u64) < self.targets[0].survey.rows()
                    && options.max_size.is_none()
                {
                    parts.report.notes.push(format!("learned from stretches throughout the {} rows", self.rows));
                }
                Ok(Model::new(parts)?)
            }
            (_, 1) => within_limits(options, monitor, |monitor| on(0, None, options, monitor)),
            (_, count) => {
                several::fit(count, options, monitor, |target, options, monitor| on(target, None, options, monitor))
            }
        }
    }

    pub(crate) fn sample(&self, target: usize) -> Result<(Sample<'static>, Recodings), Error> {
        let (mut sample, recodings) = self.targets[target].survey.sample()?;
        if let Some((parts, _)) = &self.lagged {
            sample.data = Cow::Owned(sample.data.into_owned().having_lags(parts.lags.clone(), &parts.skipped));
        }
        Ok((sample, recodings))
    }

    /// The number of targets, and that of all rows.
    pub(crate) fn size(&self) -> (usize, u64) {
        (self.targets.len(), self.rows)
    }

    pub(crate) fn sampled_groups(&self) -> Vec<u32> {
        self.targets[0].survey.sampled_groups()
    }
}

impl Rows {
    fn add(&mut self, part: &Dataset) -> Result<(), Error> {
        self.survey.add_showing(part, self.survey.rows(), |chunk| self.spill.push(chunk).map_err(Error::Spill))
    }
}
