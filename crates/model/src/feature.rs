//! The coordinates that grids read, as functions of a row.

use crate::{Cycle, Input, Warp};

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
    /// The place of a time within its day, week or year.
    Cycle {
        /// The input's position.
        input: usize,
        /// Which of them.
        cycle: Cycle,
        /// The coordinate of a missing time.
        missing: f64,
    },
}

impl Feature {
    /// The position of the input that it reads.
    #[inline]
    pub fn input(&self) -> usize {
        let (Self::Number { input, .. } | Self::Label { input, .. } | Self::Cycle { input, .. }) = self;
        *input
    }

    /// Makes it read the input at another position.
    pub fn set_input(&mut self, position: usize) {
        let (Self::Number { input, .. } | Self::Label { input, .. } | Self::Cycle { input, .. }) = self;
        *input = position;
    }

    /// The coordinate for a value of its input, coded as in [`Rows`](crate::Rows).
    #[inline]
    pub fn coordinate(&self, value: f64) -> f64 {
        match self {
            Self::Number { missing, .. } | Self::Label { missing, .. } if value.is_nan() => *missing,
            Self::Number { warp, .. } => warp.apply(value),
            Self::Cycle { cycle, missing, .. } => {
                Some(cycle.coordinate(value)).filter(|u| !u.is_nan()).unwrap_or(*missing)
            }
            Self::Label { unseen, .. } if value < 0.0 => *unseen,
            Self::Label { coordinates, unseen, .. } => coordinates.get(value as usize).copied().unwrap_or(*unseen),
        }
    }

    /// [`Feature::coordinate`] for many values.
    pub fn column(&self, values: &[f64], out: &mut [f64]) {
        match self {
            Self::Number { warp, missing, .. } => {
                warp.apply_all(values, out);
                out.iter_mut().for_each(|out| *out = if out.is_nan() { *missing } else { *out });
            }
            _ => out.iter_mut().zip(values).for_each(|(out, &value)| *out = self.coordinate(value)),
        }
    }

    /// The coordinates of all `features` for `len` rows. Both `inputs` and the result run column by column.
    pub fn coordinates(features: &[Feature], inputs: &[f64], len: usize) -> Vec<f64> {
        let mut coordinates = vec![0.0; features.len() * len];
        for (feature, out) in features.iter().zip(coordinates.chunks_mut(len.max(1))) {
            feature.column(&inputs[feature.input() * len..][..len], out);
        }
        coordinates
    }

    pub(crate) fn is_valid(&self, inputs: &[Input]) -> bool {
        match self {
            Self::Number { input, .. } | Self::Cycle { input, .. } => {
                inputs.get(*input).and_then(Input::numeric).is_some()
            }
            Self::Label { input, coordinates, .. } => {
                inputs.get(*input).and_then(Input::categorical).is_some_and(|c| c.labels.len() == coordinates.len())
            }
        }
    }
}
