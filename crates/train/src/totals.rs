//! Makes a model's predictions add up to the targets' total.

use opticom_grid::{BLOCK, Points};
use opticom_model::{Feature, Folded, InputError, Link, ModelParts, Output, Rows, Table};
use rayon::prelude::*;

use crate::Dataset;

/// The coordinates that one thread holds, unless a single block has more.
const COORDINATES: usize = 1 << 16;

/// Weighted sums over rows. Targets count from the prediction for a sum of zero, which keeps a large mean exact.
pub(crate) struct Totals {
    origin: f64,
    sums: [f64; Self::NUMBERS],
}

impl Totals {
    pub const NUMBERS: usize = 4;

    /// One row's terms of the sums: its weight, its prediction, its residual, and the prediction's slope by the offset.
    pub fn terms(output: &Output, sum: f64, target: f64, weight: f64) -> [f64; Self::NUMBERS] {
        let prediction = output.apply(sum);
        [1.0, prediction - output.apply(0.0), target - prediction, output.secant(sum, sum)].map(|term| weight * term)
    }

    /// From the sums of the [terms](Self::terms).
    pub fn new(output: &Output, sums: [f64; Self::NUMBERS]) -> Self {
        Self { origin: output.apply(0.0), sums }
    }

    /// The totals of a model's own training rows, which need no extrapolation. The number of threads changes no bit.
    pub fn of(model: &ModelParts, data: &Dataset) -> Result<Self, InputError> {
        let folded = Folded::new(model, &data.inputs)?;
        let (model, table) = folded.as_ref().map_or((model, &data.inputs), |own| (&own.model, &own.table));
        Self::on(model, table, data)
    }

    /// The same, where `table` stands for the rows' inputs.
    pub fn on(model: &ModelParts, table: &Table, data: &Dataset) -> Result<Self, InputError> {
        let (rows, features) = (Rows::of(model, table)?, &model.features);
        let heaviest = data.weights().map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row] / heaviest) / rows.len() as f64;
        let step = BLOCK * (COORDINATES / BLOCK / features.len().max(1)).clamp(1, 16);
        let part = |coordinates: &mut Vec<f64>, first: usize| {
            let chunk = first..rows.len().min(first + step);
            coordinates.resize(features.len() * chunk.len(), 0.0);
            let fill =
                |(feature, out): (&Feature, _)| feature.column(&rows.column(feature.input(), chunk.clone()), out);
            features.iter().zip(coordinates.chunks_mut(chunk.len())).for_each(fill);
            let sums = model.grids.values(Points::new(coordinates, chunk.len()));
            Self::add(chunk.zip(sums).map(|(row, sum)| Self::terms(&model.output, sum, data.target[row], weight(row))))
        };
        let parts: Vec<_> = (0..rows.len()).into_par_iter().step_by(step).map_init(Vec::new, part).collect();
        Ok(Self::new(&model.output, Self::add(parts.into_iter())))
    }

    pub fn add(terms: impl Iterator<Item = [f64; Self::NUMBERS]>) -> [f64; Self::NUMBERS] {
        terms.fold([0.0; Self::NUMBERS], |sums, terms| std::array::from_fn(|i| sums[i] + terms[i]))
    }

    pub fn mean_prediction(&self) -> f64 {
        self.origin + self.sums[1] / self.sums[0]
    }

    /// Moves the offset until the totals agree, which is exact unless a learned link bends, or rows cross a bound. Returns by how much.
    pub fn restore(&self, model: &mut ModelParts) -> f64 {
        let [weight, _, residual, slope] = self.sums;
        let change =
            if let Link::Log { .. } = model.output.link { (residual / slope).ln_1p() } else { residual / slope };
        if !change.is_finite() {
            return 0.0;
        }
        model.output.offset += change;
        model.report.mean_prediction = Some(self.mean_prediction() + residual / weight);
        change
    }
}
