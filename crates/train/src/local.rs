//! The source for rows on this machine, and the stages that any source runs on its sample.

use std::borrow::Cow;

use crate::draft::{Draft, Sent};
use crate::goal::Goal;
use crate::limits::{OnlyStop, within_limits};
use crate::pipeline::{Source, Stage, Task, run};
use crate::prepare::sparse::with_frequent_dense;
use crate::refine::Step;
use crate::rows::{Budget, Chunks, InMemory, Sample, Schema, Survey};
use crate::{Dataset, Error, Model, Monitor, Options, calibrate, memory, search};

pub(crate) struct Local<'a, 'd> {
    pub sample: Sample<'d>,
    /// All rows, unless the sample has them.
    pub chunks: Option<&'a dyn Chunks>,
    pub options: &'a Options,
}

impl Source for Local<'_, '_> {
    fn run(&self, Task(stage): Task, monitor: &dyn Monitor) -> Result<Draft, Error> {
        let Self { sample, options, .. } = self;
        if sample.population.is_some() {
            memory::release_freed();
        }
        match stage {
            Stage::Search => {
                let refit = |data: &Dataset, options: &Options| fit(data, options, &OnlyStop(monitor));
                search::run(sample, options, monitor, &refit)
            }
            Stage::Calibrate { model, twin, open } => {
                let model = calibrate::refined(model.0, &twin.0, &open, sample, options)?;
                Ok(Draft { model: Sent(model), open: None })
            }
        }
    }

    fn sum(&self, step: &Step, monitor: &dyn Monitor) -> Result<Option<Vec<f64>>, Error> {
        memory::release_freed();
        step.total(self.chunks.expect("only a sample leaves a draft open"), monitor).map_err(Error::Spill)
    }
}

/// The adaptive method on a table in memory.
pub(crate) fn fit(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let whole = |data| run(&Local { sample: Sample::whole(data), chunks: None, options }, options, monitor);
    if data.inputs.has_sparse_columns() {
        let most = Budget::dense_columns(options, data).ok_or(Error::OutOfMemory)?;
        return whole(Cow::Owned(with_frequent_dense(data, &Goal::new(data, options)?, most, options)));
    }
    if !Budget::needs_sample(options, data) {
        return whole(Cow::Borrowed(data));
    }
    let mut survey = Survey::new(Schema::of(data), options, Some(data.rows() as u64));
    survey.add(data, 0)?;
    let (mut sample, _) = survey.sample()?;
    drop(survey);
    let mut parts = sample.data.into_owned().into_parts();
    parts.lags = data.lags.clone();
    sample.data = Cow::Owned(Dataset::from_checked(parts));
    let chunks = sample
        .population
        .as_ref()
        .map(|all| InMemory::new(data, &all.inputs, sample.data.classes.as_ref(), 0))
        .transpose()?;
    run(&Local { sample, chunks: chunks.as_ref().map(|chunks| chunks as _), options }, options, monitor)
}

/// Runs a task on the sample of a survey of all rows, within the options' threads and time.
pub fn run_on_survey(survey: &Survey, task: Task, options: &Options, monitor: &dyn Monitor) -> Result<Draft, Error> {
    within_limits(options, monitor, |monitor| {
        Local { sample: survey.sample()?.0, chunks: None, options }.run(task, monitor)
    })
}
