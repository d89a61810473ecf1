//! The coordinates that grids read, as functions of a row.

use crate::{Input, Warp};

/// One coordinate. An input may have several, each with its own warp, or none if the model ignores it.
#[derive(Debug, Clone, PartialEq)]
pub enum Feature {
    /// A warped numeric input.
    Number {
        /// The input's position.
        input: usize,
        /// From the input's units to \[0, 1\].
        warp: Warp,
        /// The coordinate of a missing value: NaN if it has a node of its own.
        missing: f64,
    },
    /// A categorical input.
    Label {
        /// The input's position.
        input: usize,
        /// The coordinate of each training label.
        coordinates: Vec<f64>,
        /// The coordinate of a missing label.
        missing: f64,
        /// The coordinate of a label that training never saw.
        unseen: f64,
    },
    /// A warped weighted sum of earlier `Number` features, none of which gives NaN.
    Direction {
        /// Each feature's position, with its weight.
        weights: Vec<(usize, f64)>,
        /// From the sum to \[0, 1\].
        warp: Warp,
    },
}

impl Feature {
    /// The coordinate for a row whose inputs `input` gives. `earlier` gives the coordinates of earlier features.
    #[inline]
    pub fn coordinate(&self, input: impl Fn(usize) -> f64, earlier: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Number { input: position, warp, missing } => {
                let x = input(*position);
                if x.is_nan() { *missing } else { warp.apply(x) }
            }
            Self::Label { input: position, coordinates, missing, unseen } => match input(*position) {
                code if code.is_nan() => *missing,
                code if code < 0.0 => *unseen,
                code => coordinates.get(code as usize).copied().unwrap_or(*unseen),
            },
            Self::Direction { weights, warp } => {
                warp.apply(weights.iter().fold(0.0, |sum, &(feature, weight)| sum + weight * earlier(feature)))
            }
        }
    }

    /// The coordinates of all `features` for `len` rows. Both `inputs` and the result run column by column.
    pub fn coordinates(features: &[Feature], inputs: &[f64], len: usize) -> Vec<f64> {
        let mut coordinates = vec![0.0; features.len() * len];
        for (position, feature) in features.iter().enumerate() {
            let (earlier, rest) = coordinates.split_at_mut(position * len);
            feature.column(inputs, earlier, &mut rest[..len]);
        }
        coordinates
    }

    /// [`Feature::coordinate`] for `out.len()` rows. `inputs` and `earlier` run column by column.
    pub fn column(&self, inputs: &[f64], earlier: &[f64], out: &mut [f64]) {
        let len = out.len();
        match self {
            Self::Number { input, warp, missing } => {
                warp.apply_all(&inputs[input * len..][..len], out);
                out.iter_mut().for_each(|out| *out = if out.is_nan() { *missing } else { *out });
            }
            Self::Label { input, .. } => {
                out.iter_mut()
                    .zip(&inputs[input * len..])
                    .for_each(|(out, &code)| *out = self.coordinate(|_| code, |_| 0.0));
            }
            Self::Direction { weights, warp } => warp.apply_all(&weighted_sums(weights, earlier, len), out),
        }
    }

    /// The inputs on which this feature depends, given the features that it belongs to.
    pub fn inputs(&self, features: &[Feature]) -> Vec<usize> {
        match self {
            Self::Number { input, .. } | Self::Label { input, .. } => vec![*input],
            Self::Direction { weights, .. } => {
                weights.iter().flat_map(|&(feature, _)| features[feature].inputs(features)).collect()
            }
        }
    }

    pub(crate) fn is_valid(&self, inputs: &[Input], earlier: &[Feature]) -> bool {
        match self {
            Self::Number { input, .. } => inputs.get(*input).and_then(Input::numeric).is_some(),
            Self::Label { input, coordinates, .. } => {
                inputs.get(*input).and_then(Input::categorical).is_some_and(|c| c.labels.len() == coordinates.len())
            }
            Self::Direction { weights, .. } => weights.iter().all(|&(feature, weight)| {
                weight.is_finite()
                    && matches!(earlier.get(feature), Some(Self::Number { missing, .. }) if missing.is_finite())
            }),
        }
    }
}

/// The sum behind a direction, for each of `len` rows.
pub(crate) fn weighted_sums(weights: &[(usize, f64)], coordinates: &[f64], len: usize) -> Vec<f64> {
    let mut sums = vec![0.0; len];
    for &(member, weight) in weights {
        sums.iter_mut().zip(&coordinates[member * len..]).for_each(|(sum, coordinate)| *sum += weight * coordinate);
    }
    sums
}
