//! Uncorrelated combinations of the regressors.
//!
//! Neighbouring lags are nearly equal, and what matters is often a small difference of them, such as a velocity. Their
//! principal components are scaled to one size, so that one prior and one damping suit them all.

use faer::{Mat, Side};

use crate::Record;
use crate::structure::Structure;

/// The means and the covariance of the regressors.
pub(crate) struct Moments {
    pub means: Vec<f64>,
    covariance: Mat<f64>,
}

/// The combinations of one structure: first those of the outputs, then those of the inputs.
#[derive(Debug, Clone)]
pub(crate) struct Whitening {
    /// Each combination's weight on each regressor.
    pub weights: Vec<Vec<f64>>,
    /// Each one's variance, which is below 1 near the floor.
    pub variances: Vec<f64>,
}

impl Moments {
    const ROWS: usize = 8192;

    pub fn of(record: &Record) -> Self {
        let (rows, width) = (record.rows().min(Self::ROWS), record.lags.len());
        let cell = |row: usize, position: usize| record.regressors(row * record.rows() / rows)[position];
        let means = Vec::from_iter((0..width).map(|j| (0..rows).map(|row| cell(row, j)).sum::<f64>() / rows as f64));
        let centred = Mat::from_fn(rows, width, |row, j| (cell(row, j) - means[j]) / (rows as f64).sqrt());
        Self { covariance: centred.transpose() * &centred, means }
    }

    /// `noise` is the floor on the variance of the outputs' combinations, and `input_floor` that of the inputs' as a
    /// share of their own.
    pub fn whitening(&self, record: &Record, structure: &Structure, noise: f64, input_floor: f64) -> Option<Whitening> {
        let mut whitening = Whitening { weights: Vec::new(), variances: Vec::new() };
        for (positions, share) in structure.regressors.iter().zip([0.0, input_floor]).filter(|own| !own.0.is_empty()) {
            let start = |position: usize| {
                structure
                    .increments
                    .iter()
                    .copied()
                    .find(|&last| record.lags[last].signal == record.lags[position].signal)
            };
            let differences = Mat::from_fn(record.lags.len(), positions.len(), |position, j| {
                f64::from(position == positions[j]) - f64::from(start(positions[j]) == Some(position))
            });
            let covariance = differences.transpose() * &self.covariance * &differences;
            let floor = noise + share * covariance.diagonal().column_vector().sum() / positions.len() as f64;
            let eigen = covariance.self_adjoint_eigen(Side::Lower).ok()?;
            let components = &differences * eigen.U();
            for (component, variance) in components.col_iter().zip(eigen.S().column_vector().iter()) {
                let floored = variance.max(0.0) + floor;
                whitening.weights.push(component.iter().map(|weight| weight / floored.sqrt()).collect());
                whitening.variances.push(variance.max(0.0) / floored);
            }
        }
        Some(whitening)
    }
}
