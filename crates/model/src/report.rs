//! What a fit found out, beside the function itself. It holds no time, so equal fits give equal files.

use opticom_table::{SkippedColumn, Units};
use serde::{Deserialize, Serialize};

use crate::Objective;

/// How the grids and their coefficients are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// A search for grids on few inputs, steered by cross-validation.
    #[default]
    Adaptive,
    /// The optimised combination technique of Garcke (2006).
    Opticom,
    /// The classical combination technique.
    Classical,
}

/// The summary of a fit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FitReport {
    /// The method that was used.
    pub method: Method,
    /// What the fit minimised.
    pub loss: Objective,
    /// The variance power of Tweedie's loss, or the threshold of Huber's in the target's units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss_parameter: Option<f64>,
    /// The inputs with which the prediction never falls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub increasing: Vec<String>,
    /// The inputs with which it never rises.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decreasing: Vec<String>,
    /// The rows that the model learned from.
    pub rows: u64,
    /// Rows dropped because they have no target.
    pub rows_without_target: u64,
    /// Rows dropped because their weight is zero.
    pub rows_without_weight: u64,
    /// Columns that carry nothing to learn from, and are not inputs.
    pub skipped_columns: Vec<SkippedColumn>,
    /// The standard deviation of the target: the error of predicting its mean.
    pub target_deviation: f64,
    /// The error to expect on new rows.
    pub estimated_rmse: Option<f64>,
    /// The mean loss to expect on them.
    pub estimated_loss: Option<f64>,
    /// The error to expect of a model with lags when it runs on its own outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_run_rmse: Option<f64>,
    /// Each class's share of the training rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub class_shares: Vec<f64>,
    /// What differs between the heads, if there are several. The importances here are the mean of theirs, and of several
    /// targets the other figures are the first one's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<HeadReport>,
    /// For each input, its share of what the model explains. The shares sum to 1, or are all 0.
    pub importances: Vec<f64>,
    /// The weighted mean of the predictions on the training rows, which is the baseline of the contributions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_prediction: Option<f64>,
    /// Whether a cell that the model cannot know widens its row's interval. It does not in models of release 0.1.0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub widens_intervals: bool,
    /// The targets that were taken to mean "missing".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_targets: Vec<f64>,
    /// The cells that the user declared missing, in place of the usual marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_marks: Option<Vec<String>>,
    /// The units that numbers were written with.
    #[serde(skip_serializing_if = "Units::is_empty")]
    pub units: Units,
    /// Whether the columns really were called `x0`, `x1` and so on, as those of a matrix are by default.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_names: bool,
    /// Whatever the user should know: a search cut short, a solver that did not converge.
    pub notes: Vec<String>,
    /// Set by the paper's two methods.
    pub paper: Option<PaperReport>,
    /// Set by the adaptive method.
    pub adaptive: Option<AdaptiveReport>,
}

/// The fields of a [`FitReport`] that each head has for itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct HeadReport {
    pub rows: u64,
    pub target_deviation: f64,
    pub estimated_rmse: Option<f64>,
    pub estimated_loss: Option<f64>,
    pub free_run_rmse: Option<f64>,
    pub loss_parameter: Option<f64>,
    pub importances: Vec<f64>,
    pub mean_prediction: Option<f64>,
    pub missing_targets: Vec<f64>,
}

impl FitReport {
    /// The report of one head alone.
    #[must_use]
    pub fn of_head(&self, position: usize) -> Self {
        let shared = Self { heads: Vec::new(), class_shares: Vec::new(), ..self.clone() };
        let Some(own) = self.heads.get(position).cloned() else { return shared };
        Self {
            rows: own.rows,
            target_deviation: own.target_deviation,
            estimated_rmse: own.estimated_rmse,
            estimated_loss: own.estimated_loss,
            free_run_rmse: own.free_run_rmse,
            loss_parameter: own.loss_parameter,
            importances: own.importances,
            mean_prediction: own.mean_prediction,
            missing_targets: own.missing_targets,
            ..shared
        }
    }

    /// Keeps what these reports of single heads say, and the mean of their importances.
    pub fn set_heads(&mut self, reports: impl IntoIterator<Item = Self>) {
        let head = |own: Self| HeadReport {
            rows: own.rows,
            target_deviation: own.target_deviation,
            estimated_rmse: own.estimated_rmse,
            estimated_loss: own.estimated_loss,
            free_run_rmse: own.free_run_rmse,
            loss_parameter: own.loss_parameter,
            importances: own.importances,
            mean_prediction: own.mean_prediction,
            missing_targets: own.missing_targets,
        };
        self.heads = reports.into_iter().map(head).collect();
        let inputs = self.heads.first().map_or(0, |first| first.importances.len());
        let sums =
            Vec::from_iter((0..inputs).map(|input| self.heads.iter().map(|own| own.importances[input]).sum::<f64>()));
        let total = sums.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        self.importances = sums.into_iter().map(|sum| sum / total).collect();
    }
}

/// The details of a classical or optimised combination.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PaperReport {
    /// The level n.
    pub level: u8,
    /// The weight λ of the smoothness term.
    pub lambda: f64,
    /// The number of eigenvalues of the opticom system that were kept.
    pub rank: Option<usize>,
    /// CG iterations, summed over the grids.
    pub iterations: u64,
    /// Grids on which CG stopped short of its tolerance.
    pub unconverged_grids: usize,
}

/// The details of an adaptive search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AdaptiveReport {
    /// Grids solved.
    pub trials: u64,
    /// The rows behind `estimated_rmse`, which took part in no choice.
    pub audit_rows: u64,
    /// The first lines whose targets were taken to mean "missing".
    pub wild_lines: Vec<u64>,
    /// Whether a time limit or an interruption ended the search.
    pub stopped_early: bool,
}
