//! From a table's units to the paper's: inputs on \[0, 1\], and a centred target.

use opticom_assemble::Block;
use opticom_grid::GridSum;
use opticom_model::{Feature, Input, InputKind, InvalidModel, Warp};

use crate::Dataset;

/// The input's axis, or `None` if it is constant.
///
/// Numbers are scaled by their training range, and labels are evenly spaced in sorted order. A missing or unseen value
/// counts as the median or the commonest label.
pub(super) fn feature(position: usize, input: &Input) -> Option<Result<Feature, InvalidModel>> {
    match &input.kind {
        InputKind::Numeric(numbers) => (numbers.min < numbers.max).then(|| {
            let warp = Warp::linear(numbers.min, numbers.max)?;
            Ok(Feature::Number { input: position, missing: warp.apply(numbers.median()), warp })
        }),
        InputKind::Categorical(known) => (known.labels.len() > 1).then(|| {
            let (last, shares) = (known.labels.len() - 1, &known.shares);
            let coordinates: Vec<f64> = (0..=last).map(|label| label as f64 / last as f64).collect();
            let commonest = (0..=last).fold(0, |best, label| if shares[label] > shares[best] { label } else { best });
            let missing = coordinates[commonest];
            Ok(Feature::Label { input: position, coordinates, missing, unseen: missing })
        }),
    }
}

/// The target and the weights, brought near 1 so that no sum of their squares overflows or vanishes.
pub(super) struct Target<'a> {
    values: &'a [f64],
    weights: Option<&'a [f64]>,
    heaviest: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The weighted standard deviation.
    pub deviation: f64,
    /// The largest distance from the mean.
    pub scale: f64,
}

impl<'a> Target<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        let (values, weights) = (&data.target[..], data.weights.as_deref());
        let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let mut target = Self { values, weights, heaviest, mean: 0.0, deviation: 0.0, scale: 0.0 };
        // Summing distances from one of the values keeps a small spread about a large mean exact.
        target.mean = values[0] + target.average(|row| values[row] - values[0]);
        target.scale = values.iter().map(|value| (value - target.mean).abs()).fold(0.0, f64::max);
        if target.scale > 0.0 {
            target.deviation = target.scale * target.average(|row| target.scaled(row).0.powi(2)).sqrt();
        }
        target
    }

    fn average(&self, value: impl Fn(usize) -> f64) -> f64 {
        let add = |(sum, total): (f64, f64), row| (sum + self.weight(row) * value(row), total + self.weight(row));
        let (sum, total) = (0..self.values.len()).fold((0.0, 0.0), add);
        sum / total
    }

    /// Any row's target and weight, on this scale.
    pub fn rescale(&self, value: f64, weight: f64) -> (f64, f64) {
        ((value - self.mean) / self.scale, (weight / self.heaviest).max(f64::MIN_POSITIVE))
    }

    /// The same for one of its own rows.
    pub fn scaled(&self, row: usize) -> (f64, f64) {
        self.rescale(self.values[row], self.weights.map_or(1.0, |weights| weights[row]))
    }

    fn weight(&self, row: usize) -> f64 {
        self.scaled(row).1
    }

    /// The grids in the target's units. The node values take the scale, so the coefficients stay the paper's.
    pub fn unscaled(&self, mut grids: GridSum) -> GridSum {
        let values = grids.terms.iter_mut().filter_map(|term| term.grid.dense_values_mut());
        values.flatten().for_each(|value| *value *= self.scale);
        grids
    }
}

/// The given rows on the unit cube. `cell` gives a row's input, and `outcome` its scaled target and weight.
pub(super) fn block(
    chosen: &[usize],
    features: &[Feature],
    cell: impl Fn(usize, usize) -> f64,
    outcome: impl Fn(usize) -> (f64, f64),
) -> Block {
    let mut coordinates = Vec::with_capacity(features.len() * chosen.len());
    for feature in features {
        coordinates.extend(chosen.iter().map(|&row| feature.coordinate(cell(row, feature.input()))));
    }
    let (targets, weights) = chosen.iter().map(|&row| outcome(row)).unzip();
    Block::new(coordinates, targets, Some(weights))
}
