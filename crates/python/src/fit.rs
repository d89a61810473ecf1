//! A fit, from the estimator's parameters.

use std::time::Duration;

use opticom::io::Want;
use opticom::model::find_names;
use opticom::stream::FitError;
use opticom::{Dataset, LabelType, Monitor, Options, Roles, Task, Validation};
use opticom_cli::{BASES, EFFORTS, EXTRAPOLATIONS, LOSSES, METHODS};
use pyo3::prelude::*;

use crate::error::{advised_error, value_error};
use crate::frame::{Columns, Frame};
use crate::model::{self, Model};
use crate::threads::{self, Watch};

const LABEL_TYPES: &[(&str, LabelType)] = &[
    ("text", LabelType::Text),
    ("integer", LabelType::Integer),
    ("float", LabelType::Float),
    ("flag", LabelType::Flag),
];

/// The dictionary `Settings` of `_native.pyi`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    method: Option<String>,
    loss: Option<String>,
    power: Option<f64>,
    quantiles: Vec<f64>,
    increasing: Vec<String>,
    decreasing: Vec<String>,
    level: Option<u8>,
    reg_lambda: Option<f64>,
    basis: Option<String>,
    effort: String,
    ordered: bool,
    independent: bool,
    missing_targets: Option<Vec<f64>>,
    extrapolate: Option<String>,
    time_limit: Option<f64>,
    max_size: Option<u64>,
    seed: u64,
}

impl Settings {
    pub fn options(&self) -> PyResult<Options> {
        Ok(Options {
            method: self.method.as_deref().map(|name| choose("method", name, METHODS)).transpose()?,
            loss: self.loss.as_deref().map(|name| choose("loss", name, LOSSES)).transpose()?,
            power: self.power,
            quantiles: self.quantiles.clone(),
            increasing: self.increasing.clone(),
            decreasing: self.decreasing.clone(),
            level: self.level,
            lambda: self.reg_lambda,
            basis: self.basis.as_deref().map(|name| choose("basis", name, BASES)).transpose()?,
            effort: choose("effort", &self.effort, EFFORTS)?,
            ordered: self.ordered,
            independent: self.independent,
            missing_targets: self.missing_targets.clone(),
            extrapolation: choose("extrapolate", self.extrapolate.as_deref().unwrap_or("hold"), EXTRAPOLATIONS)?,
            always_hold: self.extrapolate.is_some(),
            time_limit: self.time_limit.map(Duration::try_from_secs_f64).transpose().map_err(value_error)?,
            max_size: self.max_size,
            seed: self.seed,
            ..Options::default()
        })
    }
}

fn choose<T: Copy>(parameter: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        value_error(format!("{parameter} must be one of {names:?}, not {name:?}"))
    })
}

/// The dictionary `Roles` of `_native.pyi`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct RoleNames {
    targets: Vec<String>,
    /// Set for a classifier.
    label_type: Option<String>,
    exposure: Option<String>,
    weights: Option<String>,
    group: Option<String>,
    categorical: Vec<String>,
    numeric: Vec<String>,
    lags: Vec<String>,
}

impl RoleNames {
    pub fn roles(self) -> PyResult<Roles> {
        let Self { mut targets, label_type, exposure, weights, group, categorical, numeric, lags } = self;
        let lags = lags.iter().map(|range| range.parse()).collect::<Result<_, _>>().map_err(value_error)?;
        let label_type = label_type.map(|name| choose("label_type", &name, LABEL_TYPES)).transpose()?;
        let (task, further_targets) =
            (label_type.map_or(Task::Regression, Task::Classes), targets.split_off(targets.len().min(1)));
        Ok(Roles {
            target: targets.pop(),
            further_targets,
            task,
            exposure,
            weights,
            group,
            categorical,
            numeric,
            lags,
            ..Roles::default()
        })
    }
}

/// How a fit reads each of the columns.
pub(crate) fn wants(names: &[String], roles: &Roles) -> PyResult<Vec<Want>> {
    let mut wants = vec![Want::Any; names.len()];
    let named = [
        (&roles.categorical[..], Want::Labels),
        (roles.group.as_slice(), Want::Labels),
        (&roles.numeric, Want::Numbers),
    ];
    for (wanted, want) in named {
        let positions = find_names(names, wanted.iter().map(String::as_str)).map_err(value_error)?;
        positions.into_iter().for_each(|position| wants[position] = want);
    }
    Ok(wants)
}

/// An exception of a fit with validation rows.
struct Failure(PyErr);

impl From<FitError> for Failure {
    fn from(error: FitError) -> Self {
        Self(value_error(error))
    }
}

fn learn(
    columns: &Columns,
    valid: Option<(&Columns, Option<&str>)>,
    roles: &Roles,
    options: &Options,
    watch: &Watch,
) -> PyResult<Model> {
    let table = columns.table(&wants(columns.names, roles)?, &Default::default())?;
    let data = Dataset::from_table(table, roles).map_err(|error| advised_error(&error, error.remedy()))?;
    let fit =
        |options: &Options, monitor: &dyn Monitor| opticom::fit_watched(&data, options, monitor).map_err(value_error);
    let Some((valid, weights)) = valid else { return fit(options, watch).map(Model) };
    let rows = |model: &opticom::Model| {
        let table = model::table(model, valid, weights).map_err(Failure)?;
        Validation::new(model, table, weights).map_err(|error| Failure(value_error(format!("eval_set: {error}"))))
    };
    let model = opticom::fit_validated(options, watch, |options, monitor| fit(options, monitor).map_err(Failure), rows);
    model.map(Model).map_err(|failure| failure.0)
}

/// Learns a model. If an exception such as `KeyboardInterrupt` ended the search, it comes with the best model so far.
/// `valid` has the validation rows, and the name of their weights.
#[pyfunction]
pub(crate) fn fit(
    py: Python,
    frame: PyRef<Frame>,
    valid: Option<(PyRef<Frame>, Option<String>)>,
    roles: RoleNames,
    settings: Settings,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Model, Option<PyErr>)> {
    let (roles, options) = (roles.roles()?, settings.options()?);
    frame.lend(py, |columns| {
        let run = |valid: Option<(&Columns, Option<&str>)>| {
            let work = |watch: &Watch| learn(columns, valid, &roles, &options, watch);
            match threads::run_watched(py, threads, progress.as_ref(), work) {
                (Ok(model), interruption) => Ok((model, interruption)),
                (Err(error), interruption) => Err(interruption.unwrap_or(error)),
            }
        };
        valid.map_or_else(|| run(None), |(valid, weights)| valid.lend(py, |own| run(Some((own, weights.as_deref())))))
    })
}
