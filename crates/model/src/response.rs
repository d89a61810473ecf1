//! What a model's heads stand for, and how their values become its outputs.

use crate::Classes;

/// What the heads of a model stand for.
#[derive(Debug, Clone, PartialEq)]
pub enum Response {
    /// Each predicts a target of its own.
    Targets,
    /// Each gives a quantile of one target, at these rising levels. A row's values are sorted, so they never cross.
    Quantiles(Vec<f64>),
    /// Each gives a class's log-odds, up to a constant. Of two classes only the second has a head.
    Classes(Classes),
}

impl Response {
    /// The number of outputs of so many heads.
    pub(crate) fn outputs(&self, heads: usize) -> usize {
        if let Self::Classes(classes) = self { classes.labels.len() } else { heads }
    }

    pub(crate) fn fits(&self, heads: usize, has_exposure: bool) -> bool {
        match self {
            Self::Targets => heads > 0,
            _ if has_exposure => false,
            Self::Quantiles(levels) => {
                heads > 0
                    && heads == levels.len()
                    && [0.0].iter().chain(levels).chain(&[1.0]).is_sorted_by(|a, b| a < b)
            }
            Self::Classes(Classes { labels, .. }) => {
                matches!((heads, labels.len()), (1, 2)) || (heads > 2 && heads == labels.len())
            }
        }
    }

    /// Turns one row's values of the heads into its outputs. Of two classes, the first has the value 0.
    pub fn join(&self, row: &mut [f64]) {
        match self {
            Self::Targets => {}
            Self::Quantiles(_) => row.sort_unstable_by(f64::total_cmp),
            Self::Classes(_) => {
                let largest = row.iter().copied().fold(f64::MIN, f64::max);
                row.iter_mut()
                    .for_each(|value| *value = if *value == largest { 1.0 } else { (*value - largest).exp() });
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|value| *value /= total);
            }
        }
    }

    /// The position of the output that stands for all: the first target, or the quantile nearest to 0.5.
    pub fn lead(&self) -> usize {
        let Self::Quantiles(levels) = self else { return 0 };
        // Of two that are as near, rounding must not decide.
        (0..levels.len()).min_by_key(|&position| (1e9 * (levels[position] - 0.5).abs()).round() as u64).unwrap_or(0)
    }

    /// The one number for a row's outputs: the leading one, or the position of the likeliest class.
    pub fn prediction(&self, outputs: &[f64]) -> f64 {
        match self {
            Self::Classes(_) => {
                (0..outputs.len()).rev().max_by(|&a, &b| outputs[a].total_cmp(&outputs[b])).unwrap_or(0) as f64
            }
            _ => outputs[self.lead()],
        }
    }
}
