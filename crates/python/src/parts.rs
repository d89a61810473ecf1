//! The steps of a fit to a table that lies in parts, for `opticom.dask`. What passes between them is bytes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use opticom::io::Want;
use opticom::stream::{self, Draft, FitError, Message, Schema, Source, Step, Survey, Task};
use opticom::table::Dataset;
use opticom::{Monitor, Options};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCFunction;

use crate::error::{advised_error, guarded, value_error};
use crate::fit::{RoleNames, Settings, wants};
use crate::frame::{Columns, Frame};
use crate::model::Model;
use crate::threads;

fn fit_error(error: impl Into<FitError>) -> PyErr {
    let error = opticom::Error::from(error.into());
    advised_error(&error, error.remedy())
}

fn decode<T: Message>(bytes: &[u8]) -> PyResult<T> {
    T::decode(bytes).map_err(value_error)
}

/// Where a part begins: the rows of all earlier parts, and those of them that have a target and a weight.
type Start = (u64, u64);

fn part<'a>(columns: &'a Columns, schema: &Schema, (first_row, _): Start) -> PyResult<Dataset<'a>> {
    let wants: Vec<Want> = columns.names.iter().map(|name| schema.want(name)).collect();
    let mut table = columns.table(&wants, &schema.precedents)?;
    table.lines.set(0, first_row + 1);
    schema.part(table).map_err(fit_error)
}

/// The settings that all steps of one fit share.
#[pyclass(frozen, module = "opticom._native")]
pub(crate) struct Steps {
    options: Options,
    threads: usize,
}

#[pymethods]
impl Steps {
    #[new]
    fn new(settings: Settings, memory: Option<u64>, threads: usize) -> PyResult<Self> {
        let options = Options { memory, ..settings.options()? };
        options.checked_method().map_err(value_error)?;
        Ok(Self { options, threads })
    }

    /// The survey of no rows, with the columns' types settled on one part.
    fn blank_survey(&self, py: Python, frame: PyRef<Frame>, roles: RoleNames, total_rows: u64) -> PyResult<Vec<u8>> {
        let roles = roles.roles()?;
        frame.lend(py, |columns| {
            threads::run(py, self.threads, |_| {
                let head = columns.table(&wants(columns.names, &roles)?, &Default::default())?;
                let schema = Schema::new(head, &roles).map_err(fit_error)?;
                Ok(Survey::new(schema, &self.options, Some(total_rows)).encode())
            })
        })
    }

    fn survey(&self, py: Python, frame: PyRef<Frame>, blank: &[u8], start: Start) -> PyResult<Vec<u8>> {
        frame.lend(py, |columns| {
            threads::run(py, self.threads, |_| {
                let mut survey: Survey = decode(blank)?;
                survey.add(&part(columns, survey.schema(), start)?, start.1).map_err(fit_error)?;
                Ok(survey.encode())
            })
        })
    }

    #[staticmethod]
    fn merge(py: Python, first: &[u8], others: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let merge = || {
            let mut survey: Survey = decode(first)?;
            others.iter().try_for_each(|other| survey.merge(decode(other)?).map_err(fit_error))?;
            Ok(survey.encode())
        };
        py.detach(|| guarded(merge))
    }

    /// Runs a stage that needs the sample.
    fn run(&self, py: Python, survey: &[u8], task: &[u8]) -> PyResult<Vec<u8>> {
        threads::run(py, self.threads, |watch| {
            Ok(stream::run_on_survey(&decode(survey)?, decode(task)?, &self.options, watch)
                .map_err(fit_error)?
                .encode())
        })
    }

    fn sums<'py>(
        &self,
        py: Python<'py>,
        frame: PyRef<Frame>,
        blank: &[u8],
        start: Start,
        step: &[u8],
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let sums = frame.lend(py, |columns| {
            threads::run(py, self.threads, |_| {
                let part = part(columns, decode::<Survey>(blank)?.schema(), start)?;
                decode::<Step>(step)?.sums(&part, start.1).map_err(fit_error)
            })
        });
        Ok(sums?.into_pyarray(py))
    }

    /// Drives a whole fit. `cluster` has the methods `run` and `sum`, which call those above on its workers.
    fn train(&self, py: Python, cluster: Py<PyAny>) -> PyResult<Model> {
        threads::run(py, self.threads, |watch| {
            let source = Cluster { cluster, interrupted: watch.stop.clone(), failure: Mutex::default() };
            let model = stream::train(&source, &self.options, watch);
            model
                .map(Model)
                .map_err(|error| source.failure.into_inner().ok().flatten().unwrap_or_else(|| fit_error(error)))
        })
    }
}

/// Dask's partitions as a source of rows.
struct Cluster {
    cluster: Py<PyAny>,
    interrupted: Arc<AtomicBool>,
    /// The exception that ended the fit.
    failure: Mutex<Option<PyErr>>,
}

impl Cluster {
    /// The method gets the message, and a function that says whether to give up waiting.
    fn call<T>(&self, method: &str, message: &[u8], read: impl Fn(Bound<PyAny>) -> PyResult<T>) -> Result<T, FitError> {
        let interrupted = self.interrupted.clone();
        let answer = Python::attach(|py| {
            let is_interrupted = PyCFunction::new_closure(py, None, None, move |_, _| interrupted.load(Relaxed))?;
            read(self.cluster.bind(py).call_method1(method, (message, is_interrupted))?)
        });
        answer.map_err(|error| {
            self.failure.lock().into_iter().next().map(|mut failure| failure.replace(error));
            FitError::Interrupted
        })
    }
}

impl Source for Cluster {
    fn run(&self, task: Task, _: &dyn Monitor) -> Result<Draft, FitError> {
        self.call("run", &task.encode(), |draft| decode(draft.extract()?))
    }

    fn sum(&self, step: &Step, _: &dyn Monitor) -> Result<Option<Vec<f64>>, FitError> {
        self.call("sum", &step.encode(), |sums| Ok(Some(sums.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())))
    }
}
