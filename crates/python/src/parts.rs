//! The steps of a fit to a table that lies in parts, for `opticom.dask`. What passes between them is bytes.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use opticom::Options;
use opticom::io::Want;
use opticom::stream::{self, Draft, Message, Refined, Schema, Searched, Step, Survey};
use opticom::table::Dataset;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::{guarded, value_error};
use crate::fit::{RoleNames, Settings, wants};
use crate::frame::{Columns, Frame};
use crate::model::Model;
use crate::threads;

fn decode<T: Message>(bytes: &[u8]) -> PyResult<T> {
    T::decode(bytes).map_err(value_error)
}

/// Where a part begins: the rows of all earlier parts, and those of them that have a target and a weight.
type Start = (u64, u64);

fn part<'a>(columns: &'a Columns, schema: &Schema, (first_row, _): Start) -> PyResult<Dataset<'a>> {
    let wants: Vec<Want> = columns.names.iter().map(|name| schema.want(name)).collect();
    let mut table = columns.table(&wants)?;
    table.lines.set(0, first_row + 1);
    schema.part(table).map_err(value_error)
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
                let schema =
                    Schema::new(columns.table(&wants(columns.names, &roles)?)?, &roles).map_err(value_error)?;
                Ok(Survey::new(schema, &self.options, Some(total_rows)).encode())
            })
        })
    }

    fn survey(&self, py: Python, frame: PyRef<Frame>, blank: &[u8], start: Start) -> PyResult<Vec<u8>> {
        frame.lend(py, |columns| {
            threads::run(py, self.threads, |_| {
                let mut survey: Survey = decode(blank)?;
                survey.add(&part(columns, survey.schema(), start)?, start.1).map_err(value_error)?;
                Ok(survey.encode())
            })
        })
    }

    #[staticmethod]
    fn merge(py: Python, first: &[u8], others: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let merge = || {
            let mut survey: Survey = decode(first)?;
            others.iter().try_for_each(|other| survey.merge(decode(other)?).map_err(value_error))?;
            Ok(survey.encode())
        };
        py.detach(|| guarded(merge))
    }

    /// The model if the sample held every row, and otherwise the draft to refine.
    fn search(&self, py: Python, survey: &[u8]) -> PyResult<(Option<Model>, Vec<u8>)> {
        threads::run(py, self.threads, |watch| {
            Ok(match decode::<Survey>(survey)?.search(&self.options, watch).map_err(value_error)? {
                Searched::Whole(model) => (Some(Model(model)), Vec::new()),
                Searched::Sample(draft) => (None, draft.encode()),
            })
        })
    }

    fn refinement(&self, py: Python, draft: &[u8]) -> PyResult<Refinement> {
        let start = |_: &_| Ok(stream::Refinement::new(decode::<Draft>(draft)?, &self.options));
        Ok(Refinement { refinement: threads::run(py, self.threads, start)?, threads: self.threads })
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
                decode::<Step>(step)?.sums(&part, start.1).map_err(value_error)
            })
        });
        Ok(sums?.into_pyarray(py))
    }

    fn finish(&self, py: Python, survey: &[u8], refined: &[u8]) -> PyResult<Model> {
        threads::run(py, self.threads, |_| {
            decode::<Survey>(survey)?.finish(decode::<Refined>(refined)?, &self.options).map(Model).map_err(value_error)
        })
    }
}

/// Decides what each pass sums. It stays on the client.
#[pyclass(module = "opticom._native")]
pub(crate) struct Refinement {
    refinement: stream::Refinement,
    threads: usize,
}

#[pymethods]
impl Refinement {
    fn step(&self, py: Python) -> PyResult<Option<Vec<u8>>> {
        threads::run(py, self.threads, |_| Ok(self.refinement.step().map_err(value_error)?.map(|step| step.encode())))
    }

    fn take(&mut self, py: Python, sums: PyReadonlyArray1<f64>) -> PyResult<()> {
        let sums = sums.as_slice()?;
        threads::run(py, self.threads, |_| {
            self.refinement.take(sums);
            Ok(())
        })
    }

    fn stop(&mut self) {
        self.refinement.stop();
    }

    fn finish(&self, py: Python) -> PyResult<Vec<u8>> {
        threads::run(py, self.threads, |_| Ok(self.refinement.finish().map_err(value_error)?.encode()))
    }
}
