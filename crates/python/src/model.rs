//! A fitted model, and everything that can be asked of it.

use std::path::PathBuf;

use numpy::ndarray::{Array2, s};
use numpy::{IntoPyArray, PyArray2};
use opticom::explain::{Contributor, explain_weighted, html_report, waterfalls};
use opticom::io::{self, ModelFileError, Want};
use opticom::model::{Input, InputKind, ModelParts, Rows, find_name, find_names};
use opticom::table::Precedents;
use opticom::{Monitor, Table};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{file_error, guarded, value_error};
use crate::frame::{Columns, Frame};
use crate::threads::{self, Watch};

/// Up to this many rows, waking a thread takes longer than it could save. The library predicts them without its pool.
const FEW_ROWS: usize = 512;
/// The inputs that a summary lists. A sparse table has far more.
const SUMMARY_INPUTS: usize = 200;
/// Contributions look for Ctrl-C after this many rows for each thread.
const PIECE_ROWS: usize = 8192;

type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Labels = Vec<Option<Vec<String>>>;

#[pyclass(frozen, module = "opticom._native")]
pub(crate) struct Model(pub opticom::Model);

#[pymethods]
impl Model {
    /// Reads the bytes of a model file.
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guarded(|| io::decode_model(bytes).map(Self).map_err(value_error)))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let translate = |error| match error {
            ModelFileError::Io(error) => file_error(&error, &path),
            error => value_error(format!("{}: {error}", path.display())),
        };
        py.detach(|| guarded(|| io::load_model(&path).map(Self).map_err(translate)))
    }

    /// The bytes of its file.
    fn encode<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| io::encode_model(&self.0)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (self.encode(py),)
    }

    /// The same model, which remembers that `x0`, `x1` and so on were its columns' own names.
    fn with_own_names(&self) -> PyResult<Self> {
        let mut parts = ModelParts::clone(&self.0);
        parts.report.own_names = true;
        opticom::Model::new(parts).map(Self).map_err(value_error)
    }

    fn has_classes(&self) -> bool {
        self.0.classes().is_some()
    }

    /// What `opticom fit --json` prints.
    fn report(&self) -> String {
        opticom_cli::summary::json(&self.0).to_string()
    }

    /// What `opticom fit` prints.
    fn summary(&self) -> String {
        opticom_cli::summary::text(&self.0, SUMMARY_INPUTS)
    }

    /// The column that each input is read from.
    fn columns(&self) -> Vec<String> {
        sources(&self.0)
    }

    /// The column that tells the runs of a model with lags apart.
    fn group(&self) -> Option<String> {
        self.0.lags.group.clone()
    }

    /// The model of several targets from one of each.
    #[staticmethod]
    fn join(models: Vec<PyRef<Self>>) -> PyResult<Self> {
        guarded(|| {
            opticom::Model::join(models.iter().map(|own| own.0.clone()).collect()).map(Self).map_err(value_error)
        })
    }

    /// The position of the output that `prediction` is.
    fn lead(&self) -> usize {
        self.0.response.lead()
    }

    /// Each row's targets, quantiles or probabilities, and the number of rows outside the training range.
    fn outputs<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<(Matrix<'py>, usize)> {
        let outputs = frame.lend(py, |columns| {
            let predict = || self.0.outputs(&table(&self.0, columns, None)?).map_err(value_error);
            if columns.rows <= FEW_ROWS && columns.are_numbers() && self.0.heads.len() == 1 {
                py.detach(|| guarded(predict))
            } else {
                threads::run(py, threads, |_| predict())
            }
        })?;
        Ok((outputs.values.into_pyarray(py), outputs.outside))
    }

    fn head_values<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<Matrix<'py>> {
        Ok(self.on(py, &frame, threads, |table, _| self.0.head_values(table).map_err(value_error))?.into_pyarray(py))
    }

    /// Predicts one row of a model without lags and labels. Gives `None` for a row that is too short, too long or
    /// infinite, for which `predict` has the message.
    fn predict_row(&self, row: numpy::PyReadonlyArray2<f64>) -> PyResult<Option<f64>> {
        let row = row.as_slice().ok().filter(|row| row.len() == self.0.inputs.len());
        guarded(|| Ok(row.filter(|row| !row.iter().any(|x| x.is_infinite())).map(|row| self.0.predict_row(row))))
    }

    /// The ends of the intervals, or without a coverage the deviations, and a note on each kind of cell that the model
    /// cannot know.
    fn errors<'py>(
        &self,
        py: Python<'py>,
        frame: PyRef<Frame>,
        coverage: Option<f64>,
        threads: usize,
    ) -> PyResult<(Matrix<'py>, Vec<String>)> {
        let (ends, notes) = self.on(py, &frame, threads, |table, _| {
            let ends = coverage.map_or_else(|| self.0.deviations(table), |own| self.0.interval(table, own));
            let ends = ends.map_err(value_error)?;
            Ok((ends, self.0.unknown_cells(table).map_err(value_error)?.notes(&self.0, true)))
        })?;
        Ok((ends.into_pyarray(py), notes))
    }

    /// One matrix for each head.
    fn gradients<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<Vec<Matrix<'py>>> {
        let heads = self.on(py, &frame, threads, |table, _| self.0.gradients(table).map_err(value_error))?;
        Ok(heads.into_iter().map(|own| own.into_pyarray(py)).collect())
    }

    /// For each head, one column for each input and then the baseline.
    fn contributions<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<Vec<Matrix<'py>>> {
        let heads = self.on(py, &frame, threads, |table, watch| {
            Rows::of(&self.0, table).and_then(|own| own.check_dense_size(self.0.heads.len())).map_err(value_error)?;
            let (contributor, rows) = (Contributor::new(&self.0, 0), table.rows());
            let mut heads = vec![Array2::zeros((rows, self.0.inputs.len() + 1)); self.0.heads.len()];
            // Lags reach across pieces.
            let step =
                if self.0.lags.terms.is_empty() { PIECE_ROWS * rayon::current_num_threads() } else { rows.max(1) };
            for start in (0..rows).step_by(step).take_while(|_| !watch.should_stop()) {
                let end = rows.min(start + step);
                let pieces =
                    contributor.with_baselines(&table.select(&Vec::from_iter(start..end))).map_err(value_error)?;
                heads
                    .iter_mut()
                    .zip(pieces)
                    .for_each(|(shares, piece)| shares.slice_mut(s![start..end, ..]).assign(&piece));
            }
            Ok(heads)
        })?;
        Ok(heads.into_iter().map(|own| own.into_pyarray(py)).collect())
    }

    /// What the model reads of each row, coded as for an export, and the labels of each input that has any.
    fn cells<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<(Matrix<'py>, Labels)> {
        let cells = self.on(py, &frame, threads, |table, _| {
            Ok(Rows::of(&self.0, table)
                .map_err(value_error)?
                .map_blocks(self.0.inputs.len(), |block, _| block.to_vec()))
        })?;
        let labels = self.0.inputs.iter().map(|input| input.categorical().map(|own| own.labels.clone()));
        Ok((cells.into_pyarray(py), labels.collect()))
    }

    fn simulate<'py>(&self, py: Python<'py>, frame: PyRef<Frame>, threads: usize) -> PyResult<Matrix<'py>> {
        let all = self.on(py, &frame, threads, |table, _| self.0.simulate_all(table).map_err(value_error))?;
        Ok(Array2::from_shape_fn((all[0].values.len(), all.len()), |(row, own)| all[own].values[row]).into_pyarray(py))
    }

    /// The explanation as JSON, and as an HTML report.
    fn explain(
        &self,
        py: Python,
        frame: Option<PyRef<Frame>>,
        weights: Option<numpy::PyReadonlyArray1<f64>>,
        rows: Option<Vec<usize>>,
        seed: u64,
        threads: usize,
    ) -> PyResult<(String, String)> {
        let weights = weights.map(|weights| weights.as_array().to_vec());
        let work = |table: Option<&Table>| {
            let mut explanation = explain_weighted(&self.0, table, weights.as_deref(), seed).map_err(value_error)?;
            if let Some((table, rows)) = table.zip(rows.as_ref()) {
                explanation.waterfalls = waterfalls(&self.0, table, rows, seed).map_err(value_error)?;
            }
            Ok((serde_json::to_string(&explanation).map_err(value_error)?, html_report(&self.0, &explanation)))
        };
        match frame {
            Some(frame) => self.on(py, &frame, threads, |table, _| work(Some(table))),
            None => threads::run(py, threads, |_| work(None)),
        }
    }

    fn export_c(&self, py: Python, prefix: &str, single: bool, threads: usize) -> PyResult<String> {
        threads::run(py, threads, |_| match single {
            true => io::export_c_float(&self.0, prefix).map_err(value_error),
            false => io::export_c(&self.0, prefix).map_err(value_error),
        })
    }

    fn export_onnx<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &threads::run(py, threads, |_| Ok(io::export_onnx(&self.0)))?))
    }

    fn export_json(&self, py: Python, threads: usize) -> PyResult<String> {
        threads::run(py, threads, |_| Ok(io::export_json(&self.0)))
    }
}

impl Model {
    /// Reads the frame as this model's inputs, and runs `work` on them.
    fn on<T: Send>(
        &self,
        py: Python,
        frame: &Frame,
        threads: usize,
        work: impl FnOnce(&Table, &Watch) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        frame.lend(py, |columns| threads::run(py, threads, |watch| work(&table(&self.0, columns, None)?, watch)))
    }
}

/// The inputs with the types that they had in training, and the targets, the exposure, the group and the `weights` if they
/// are there.
pub(crate) fn table<'a>(model: &opticom::Model, columns: &'a Columns, weights: Option<&str>) -> PyResult<Table<'a>> {
    let mut wants = vec![Want::Skip; columns.names.len()];
    let mut precedents = Precedents::default();
    if !columns.are_numbers() {
        precedents = model.precedents();
        let targets = model.targets().into_iter().map(|name| (Some(name), model.target_want()));
        let numbers = [model.exposure.as_deref(), weights].map(|name| (name, Want::Numbers));
        for (name, want) in targets.chain(numbers).chain([(model.lags.group.as_deref(), Want::Labels)]) {
            let position = name.and_then(|name| find_name(columns.names.iter().map(String::as_str), name).ok());
            position.into_iter().for_each(|position| wants[position] = want);
        }
        let positions = find_names(columns.names, sources(model).iter().map(String::as_str)).map_err(value_error)?;
        positions.into_iter().zip(&model.inputs).for_each(|(position, input)| wants[position] = want(input));
    }
    columns.table(&wants, &precedents)
}

fn sources(model: &opticom::Model) -> Vec<String> {
    let lags = model.lags.by_name();
    model.inputs.iter().map(|input| lags.get(&input.name).map_or(&input.name, |lag| &lag.column).clone()).collect()
}

fn want(input: &Input) -> Want {
    match &input.kind {
        InputKind::Numeric(numeric) if numeric.time => Want::Times,
        InputKind::Numeric(_) => Want::Numbers,
        InputKind::Categorical(_) => Want::Labels,
    }
}
