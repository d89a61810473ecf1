//! The adaptive method, written once for rows in memory, in a file and on a cluster.
//!
//! Prepare and search run where the sample is. If that is not the whole table, refine then asks for sums over all rows,
//! and calibrate returns to the sample.

use opticom_model::ModelParts;
use opticom_store::encoded_size;
use serde::{Deserialize, Serialize};

use crate::draft::{Draft, Open, Sent};
use crate::limits::within_limits;
use crate::refine::{self, Step};
use crate::size::with_trends;
use crate::{Error, Method, Model, Monitor, Options};

/// Rows, wherever they lie. Whatever crosses this trait is a [`Message`](crate::stream::Message), and holds no row.
pub trait Source: Sync {
    /// Runs a task where the sample is, by [`run_on_survey`](crate::stream::run_on_survey).
    fn run(&self, task: Task, monitor: &dyn Monitor) -> Result<Draft, Error>;

    /// The total of [`Step::sums`] over all rows, or `None` if the monitor stopped the pass.
    fn sum(&self, step: &Step, monitor: &dyn Monitor) -> Result<Option<Vec<f64>>, Error>;
}

/// A stage that needs the sample.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task(pub(crate) Stage);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Stage {
    Search,
    /// Measures a refined model by its twin, which never saw the audit rows.
    Calibrate {
        model: Box<Sent>,
        twin: Box<Sent>,
        open: Box<Open>,
    },
}

/// Learns a model by the adaptive method, within the options' threads and time.
pub fn train(source: &dyn Source, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    if options.checked_method()? != Method::Adaptive {
        return Err(Error::NotInParts("the paper's methods run on one machine only"));
    }
    within_limits(options, monitor, |monitor| run(source, options, monitor))
}

pub(crate) fn run(source: &dyn Source, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    let Draft { model: Sent(draft), open } = source.run(Task(Stage::Search), monitor)?;
    let Some(open) = open else { return Ok(with_trends(draft)) };
    let [model, twin] = refine::refine(&draft, &open, options, monitor, |step| source.sum(step, monitor))?;
    let stage = Stage::Calibrate { model: Sent(model).into(), twin: Sent(twin).into(), open: open.into() };
    let model = with_trends(source.run(Task(stage), monitor)?.model.0);
    if options.max_size.is_none_or(|limit| encoded_size(&model) <= limit) {
        return Ok(model);
    }
    // The size limit left no room for what the passes found. The draft fits, and its report describes it.
    Ok(with_trends(Model::new(ModelParts::clone(&draft).compact())?))
}
