//! How large a model's errors are, and where.

use opticom_grid::{GridSum, Points};

use crate::{Feature, Input, InputKind, NumericInput, Warp};

/// The distribution of `target − prediction`. Its quantile at level p is `q(p) · √(exp(2·s(x)) + Σ d(x)²)`, where s is
/// the first of the scales if `q(p)` is negative, and else the second, and each d is one of the doubts.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The coordinates that the scales and the doubts read. The prediction counts as one more input, after the last.
    pub features: Vec<Feature>,
    /// The logarithm of the relative size of the errors below the prediction, and of those above it.
    pub scales: [GridSum; 2],
    /// Terms that are small near the training rows, and grow away from them. Each is squared by itself.
    pub doubts: GridSum,
    /// q, from rows that took part in no choice. It reaches as far as their number allows.
    pub quantiles: Warp,
    /// The lowest and the highest possible target, or ∓∞.
    pub range: [f64; 2],
    /// Whether targets are whole numbers. Rounding an interval inwards then loses none.
    pub whole: bool,
}

impl Spread {
    /// For each point, the factor on the negative values of q, and that on the others.
    pub(crate) fn sizes(&self, points: Points<f64>) -> [Vec<f64>; 2] {
        let (mut squares, mut doubts) = (vec![0.0; points.len()], vec![0.0; points.len()]);
        for term in &self.doubts.terms {
            doubts.fill(0.0);
            term.grid.add_values(points, term.coefficient, &mut doubts);
            squares.iter_mut().zip(&doubts).for_each(|(sum, doubt)| *sum += doubt * doubt);
        }
        let sizes = |scale: &GridSum| {
            scale
                .values(points)
                .iter()
                .zip(&squares)
                .map(|(s, own)| if *own == 0.0 { s.exp() } else { ((2.0 * s).exp() + own).sqrt() })
                .collect()
        };
        self.scales.each_ref().map(sizes)
    }

    /// The mean of q² where q is negative, and where it is not, each times its probability.
    pub fn squares(&self) -> [f64; 2] {
        const LEVELS: u32 = 4096;
        let mut sums = [0.0; 2];
        for q in (0..LEVELS).map(|i| self.quantiles.apply((f64::from(i) + 0.5) / f64::from(LEVELS))) {
            sums[usize::from(q >= 0.0)] += q * q / f64::from(LEVELS);
        }
        sums
    }

    /// The root mean square of q.
    pub fn typical_error(&self) -> f64 {
        self.squares().iter().sum::<f64>().sqrt()
    }

    pub(crate) fn is_valid(&self, inputs: &[Input]) -> bool {
        let kind = InputKind::Numeric(NumericInput { time: false, min: 0.0, max: 0.0, quantiles: Vec::new() });
        let inputs = [inputs, &[Input { name: String::new(), kind, missing_share: 0.0 }]].concat();
        self.features.iter().all(|feature| feature.is_valid(&inputs))
            && self.scales.iter().chain([&self.doubts]).all(|scale| scale.is_valid(self.features.len()))
            && self.range[0] <= self.range[1]
    }
}
