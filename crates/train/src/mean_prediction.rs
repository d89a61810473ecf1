//! The mean of a model's predictions on its training rows.

use opticom_grid::{BLOCK, Points};
use opticom_model::{InputError, Model, Rows, Table};
use rayon::prelude::*;

/// The coordinates that one thread holds, unless a single block has more.
const COORDINATES: usize = 1 << 16;

/// The weighted mean, or `None` if it is not finite. It reads only the inputs that have features, and does not
/// extrapolate, since training rows lie within the training range. The number of threads changes no bit.
pub(crate) fn mean_prediction(
    model: &Model,
    table: &Table,
    weights: Option<&[f64]>,
) -> Result<Option<f64>, InputError> {
    let (rows, features) = (Rows::of(model, table)?, &model.features);
    let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row] / heaviest);
    let total: f64 = (0..rows.len()).map(weight).sum();
    let step = BLOCK * (COORDINATES / BLOCK / features.len().max(1)).clamp(1, 16);
    let part = |coordinates: &mut Vec<f64>, first: usize| {
        let chunk = first..rows.len().min(first + step);
        coordinates.resize(features.len() * chunk.len(), 0.0);
        for (feature, out) in features.iter().zip(coordinates.chunks_mut(chunk.len())) {
            feature.column(&rows.column(feature.input(), chunk.clone()), out);
        }
        let sums = model.grids.values(Points::new(coordinates, chunk.len()));
        chunk.zip(sums).map(|(row, sum)| weight(row) / total * model.output.apply(sum)).sum::<f64>()
    };
    let parts: Vec<f64> = (0..rows.len()).into_par_iter().step_by(step).map_init(Vec::new, part).collect();
    Ok(Some(parts.iter().sum::<f64>()).filter(|mean| mean.is_finite() && !rows.is_empty()))
}
