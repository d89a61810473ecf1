//! How large a model's errors are, and where.

use opticom_grid::GridSum;

use crate::{Feature, Input, InputKind, NumericInput, Warp};

/// The distribution of `target − prediction`. Its quantile at level p is `q(p) · exp(s(x))`, where s is the first of
/// the scales if `q(p)` is negative, and else the second.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The coordinates that the scales read. The prediction counts as one more input, after the last.
    pub features: Vec<Feature>,
    /// The logarithm of the relative size of the errors below the prediction, and of those above it.
    pub scales: [GridSum; 2],
    /// q, from rows that took part in no choice. It reaches as far as their number allows.
    pub quantiles: Warp,
    /// The lowest and the highest possible target, or ∓∞.
    pub range: [f64; 2],
    /// Whether targets are whole numbers. Rounding an interval inwards then loses none.
    pub whole: bool,
}

impl Spread {
    pub(crate) fn is_valid(&self, inputs: &[Input]) -> bool {
        let kind = InputKind::Numeric(NumericInput { time: false, min: 0.0, max: 0.0, quantiles: Vec::new() });
        let inputs = [inputs, &[Input { name: String::new(), kind, missing_share: 0.0 }]].concat();
        self.features.iter().all(|feature| feature.is_valid(&inputs))
            && self.scales.iter().all(|scale| scale.is_valid(self.features.len()))
            && self.range[0] <= self.range[1]
    }
}
