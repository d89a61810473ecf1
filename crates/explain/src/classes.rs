//! How well a classifier's probabilities match the classes of a table.

use ndarray::Array2;
use opticom_model::{Model, Roc, Score};
use serde::{Deserialize, Serialize};

use crate::quality::tenths;

/// The points that are kept of a ROC curve, at most.
const ROC_POINTS: usize = 200;

/// The errors on the rows that were given, each counted by its weight.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassQuality {
    /// The rows that have a class, and a weight above zero.
    pub rows: usize,
    /// The mean negative logarithm of the true class's probability.
    pub log_loss: f64,
    /// The share of rows whose likeliest class is their own.
    pub accuracy: f64,
    /// The mean squared error of the probabilities.
    pub brier: f64,
    /// The classes that are explained, but for the first of two.
    pub curves: Vec<ClassCurves>,
    /// `confusion[i][j]` is the weight of the rows of class i whose likeliest class is j.
    pub confusion: Vec<Vec<f64>>,
}

/// One class against all others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassCurves {
    /// The class.
    pub label: String,
    /// For the rows whose probability lies in each tenth of its range: its mean, and their share with that class.
    pub calibration: Vec<[f64; 2]>,
    /// The shares of the other rows and of its own that reach each probability.
    pub roc: Vec<[f64; 2]>,
    /// The area under that curve, unless the table lacks the class or has no other.
    pub auc: Option<f64>,
}

impl ClassQuality {
    /// `truth` has each row's position among the classes, and `heads` those that are explained. `None` without any row.
    pub(crate) fn new(
        model: &Model,
        outputs: &Array2<f64>,
        truth: &[f64],
        weights: &[f64],
        heads: &[usize],
    ) -> Option<Self> {
        let (score, labels) = (Score::of(model, outputs, vec![truth.to_vec()], Some(weights)), model.output_names());
        let rows = Vec::from_iter((0..truth.len()).filter(|&row| weights[row] > 0.0 && !truth[row].is_nan()));
        let mut confusion = vec![vec![0.0; labels.len()]; labels.len()];
        for &row in rows.iter().filter(|&&row| truth[row] >= 0.0) {
            let likeliest = model.response.prediction(&outputs.row(row).to_vec());
            confusion[truth[row] as usize][likeliest as usize] += weights[row];
        }
        let curves = |&head: &usize| {
            let class = head + labels.len() - model.heads.len();
            let cases =
                rows.iter().map(|&row| (outputs[(row, class)], f64::from(truth[row] == class as f64), weights[row]));
            let mut roc = Roc::default();
            cases.clone().for_each(|(probability, is_own, weight)| roc.add(probability, is_own > 0.0, weight));
            let (auc, mut points) = (Some(roc.area()).filter(|area| area.is_finite()), Vec::from_iter(roc.curve()));
            points.retain(|_| auc.is_some());
            points.dedup_by(|later, kept| later[0] - kept[0] + later[1] - kept[1] < 2.0 / ROC_POINTS as f64);
            points.extend(auc.map(|_| [1.0; 2]));
            let highest = cases.clone().map(|case| case.0).fold(f64::MIN_POSITIVE, f64::max);
            let calibration = tenths(cases.map(|case| (case.0 / highest, case)));
            ClassCurves { label: labels[class].clone(), calibration, roc: points, auc }
        };
        (!rows.is_empty()).then(|| Self {
            rows: rows.len(),
            log_loss: score.loss().unwrap_or_default(),
            accuracy: score.accuracy().unwrap_or_default(),
            brier: score.brier().unwrap_or_default(),
            curves: heads.iter().map(curves).collect(),
            confusion,
        })
    }
}
