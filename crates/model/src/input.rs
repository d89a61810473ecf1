//! What a model knows of each input column: its kind and its distribution in training.

use opticom_table::{LabelMatch, find_labels};

/// A column that a model reads.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// The column's name.
    pub name: String,
    /// Numbers or labels.
    pub kind: InputKind,
    /// The share of training rows without a value.
    pub missing_share: f64,
}

/// The two kinds of input.
#[derive(Debug, Clone, PartialEq)]
pub enum InputKind {
    /// Numbers or times.
    Numeric(NumericInput),
    /// Labels.
    Categorical(CategoricalInput),
}

/// The distribution of a numeric input.
#[derive(Debug, Clone, PartialEq)]
pub struct NumericInput {
    /// Whether the numbers are seconds since 1970, read from dates or timestamps.
    pub time: bool,
    /// The smallest training value.
    pub min: f64,
    /// The largest training value.
    pub max: f64,
    /// Equally likely training values in rising order: of n, the i-th is the quantile at `(i + ½) / n`.
    pub quantiles: Vec<f64>,
}

impl NumericInput {
    /// The middle training value.
    pub fn median(&self) -> f64 {
        self.quantiles[self.quantiles.len() / 2]
    }
}

/// The distribution of a categorical input.
#[derive(Debug, Clone, PartialEq)]
pub struct CategoricalInput {
    /// The training labels, sorted by their bytes.
    pub labels: Vec<String>,
    /// Each label's share of the training rows that have a label.
    pub shares: Vec<f64>,
}

impl CategoricalInput {
    /// What stands in a row for a label that training never saw.
    pub const UNSEEN: f64 = -1.0;

    /// The number that stands for `label` in a row: its index, or [`Self::UNSEEN`].
    pub fn code(&self, label: &str) -> f64 {
        self.labels.binary_search_by(|known| known.as_str().cmp(label)).map_or(Self::UNSEEN, |index| index as f64)
    }

    /// The [code](Self::code) of each name, or NaN for a missing label. Spelling may differ; see [`find_labels`].
    pub fn codes(&self, names: &[String]) -> Vec<f64> {
        let code = |found| match found {
            LabelMatch::Known(label) => label as f64,
            LabelMatch::Unseen => Self::UNSEEN,
            LabelMatch::Missing => f64::NAN,
        };
        find_labels(&self.labels, names).into_iter().map(code).collect()
    }
}

impl Input {
    /// The distribution, if the input is numeric.
    pub fn numeric(&self) -> Option<&NumericInput> {
        match &self.kind {
            InputKind::Numeric(numeric) => Some(numeric),
            InputKind::Categorical(_) => None,
        }
    }

    /// The distribution, if the input is categorical.
    pub fn categorical(&self) -> Option<&CategoricalInput> {
        match &self.kind {
            InputKind::Numeric(_) => None,
            InputKind::Categorical(categorical) => Some(categorical),
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let is_share = |share: &f64| (0.0..=1.0).contains(share);
        is_share(&self.missing_share)
            && match &self.kind {
                InputKind::Numeric(NumericInput { min, max, quantiles, .. }) => {
                    let rising = [min].into_iter().chain(quantiles).chain([max]).is_sorted();
                    rising && !quantiles.is_empty() && min.is_finite() && max.is_finite()
                }
                InputKind::Categorical(CategoricalInput { labels, shares }) => {
                    labels.len() == shares.len() && labels.is_sorted_by(|a, b| a < b) && shares.iter().all(is_share)
                }
            }
    }
}
