//! The losses as users know them.

use serde::{Deserialize, Serialize};

/// What a fit minimises.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Objective {
    /// The squared error, for a mean.
    #[default]
    Squared,
    /// The absolute error, for a median.
    Absolute,
    /// Half the squared error up to a threshold and linear beyond it, for a centre that gross errors hardly move.
    Huber,
    /// Poisson's deviance, for the mean of counts.
    Poisson,
    /// The gamma deviance, for the mean of positive amounts.
    Gamma,
    /// Tweedie's deviance, for the mean of amounts of which many are zero.
    Tweedie,
    /// The pinball loss, for quantiles.
    Quantile,
    /// The negative logarithm of the probability of the true class.
    LogLoss,
}

impl Objective {
    /// What a reader calls its value.
    pub fn name(self) -> &'static str {
        match self {
            Self::Squared => "squared error",
            Self::Absolute => "absolute error",
            Self::Huber => "Huber loss",
            Self::Poisson => "Poisson deviance",
            Self::Gamma => "gamma deviance",
            Self::Tweedie => "Tweedie deviance",
            Self::Quantile => "pinball loss",
            Self::LogLoss => "log loss",
        }
    }

    /// For a deviance, the power of the mean that the variance is proportional to. `tweedie` is that of Tweedie's.
    pub fn variance_power(self, tweedie: Option<f64>) -> Option<f64> {
        match self {
            Self::Poisson => Some(1.0),
            Self::Gamma => Some(2.0),
            Self::Tweedie => tweedie.or(Some(1.5)),
            _ => None,
        }
    }
}

/// The unit deviance of Tweedie's family.
pub(crate) fn deviance(y: f64, mean: f64, power: f64) -> f64 {
    let (a, b) = (1.0 - power, 2.0 - power);
    2.0 * match power {
        _ if y == 0.0 && power < 2.0 => mean.powf(b) / b,
        1.0 => y * (y / mean).ln() - y + mean,
        2.0 if y > 0.0 => (mean / y).ln() + y / mean - 1.0,
        _ => y.powf(b) / (a * b) - y * mean.powf(a) / a + mean.powf(b) / b,
    }
}
