//! Losses for learning on scores: links, values and derivatives.
//!
//! A model adds up to a score s, and predicts the mean `μ = link⁻¹(s)`. A learner sees the targets only through the
//! derivatives of the loss by s. The methods take several scores for one target at once, so that they vectorise.
//!
//! ```
//! use opticom_loss::Loss;
//!
//! let at = Loss::Logistic.derivatives(1.0, [0.0]);
//! assert!(at.gradient == [-0.5] && (at.hessian[0] - 0.25).abs() < 1e-5);
//! assert_eq!(Loss::Logistic.mean(Loss::Logistic.link(0.5)), 0.5);
//! ```

mod exp;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::exp::exp;

/// Keeps a Newton step finite where the model is all but certain.
const LEAST_HESSIAN: f32 = 1e-6;

/// Half the deviance of an exponential family, as a function of the score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Loss {
    /// `½(y − s)²`, for any target.
    #[default]
    Squared,
    /// `ln(1 + eˢ) − y·s`, for targets from 0 to 1. The score is the log-odds.
    Logistic,
    /// `y·e^((1−p)s) / (p−1) + e^((2−p)s) / (2−p)`, for targets that are never negative and have a positive mean. The
    /// score is the logarithm of the mean.
    Tweedie {
        /// The variance is proportional to the mean to this power p, which lies strictly between 1 and 2.
        power: f32,
    },
}

/// The derivatives of a loss by the score, at N scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Derivatives<const N: usize> {
    /// The first derivative g.
    pub gradient: [f32; N],
    /// The second derivative h, which is positive.
    pub hessian: [f32; N],
}

impl<const N: usize> Derivatives<N> {
    /// A Newton step from the i-th score as least squares: the row's scale `√(w·h)`, and its scaled residual `−w·g / √(w·h)`.
    #[inline(always)]
    pub fn least_squares(&self, i: usize, weight: f32) -> [f32; 2] {
        let scale = (weight * self.hessian[i]).sqrt();
        [scale, -scale * self.gradient[i] / self.hessian[i]]
    }
}

/// A change of units that leaves the minimiser of a loss as it is, and lets single precision resolve the targets.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Standardisation {
    /// A standardised target is `(y − shift) / scale`.
    pub shift: f64,
    /// See `shift`.
    pub scale: f64,
    /// A standardised score s stands for the score `offset + unit · s`.
    pub offset: f64,
    /// See `offset`.
    pub unit: f64,
}

impl Standardisation {
    /// A target in the new units.
    #[inline]
    pub fn target(&self, y: f64) -> f32 {
        ((y - self.shift) / self.scale) as f32
    }

    /// A standardised score in the old units.
    #[inline]
    pub fn score(&self, standardised: f32) -> f64 {
        self.offset + self.unit * f64::from(standardised)
    }
}

impl Loss {
    /// Whether a target lies in the domain. None does if a power is out of its range.
    pub fn accepts(self, target: f64) -> bool {
        target.is_finite()
            && match self {
                Self::Squared => true,
                Self::Logistic => (0.0..=1.0).contains(&target),
                Self::Tweedie { power } => target >= 0.0 && 1.0 < power && power < 2.0,
            }
    }

    /// The score that predicts `mean`. At the targets' mean it is the best constant, from which a fit starts.
    pub fn link(self, mean: f64) -> f64 {
        match self {
            Self::Squared => mean,
            Self::Logistic => {
                let chance = mean.clamp(LEAST_HESSIAN.into(), 1.0 - f64::from(LEAST_HESSIAN));
                (chance / (1.0 - chance)).ln()
            }
            Self::Tweedie { .. } => mean.max(1e-6).ln(),
        }
    }

    /// The prediction for a score.
    pub fn mean(self, score: f64) -> f64 {
        match self {
            Self::Squared => score,
            Self::Logistic => (1.0 + (-score).exp()).recip(),
            Self::Tweedie { .. } => score.exp(),
        }
    }

    /// Whether the Hessian is 1 everywhere, so that one Newton step is exact.
    pub fn is_quadratic(self) -> bool {
        self == Self::Squared
    }

    /// Replaces each row's score by its loss.
    #[inline(always)]
    pub fn values(self, targets: &[f32], mut scores: Vec<f32>) -> Vec<f32> {
        let rows = scores.iter_mut().zip(targets);
        match self {
            Self::Squared => rows.for_each(|(s, y)| *s = 0.5 * (y - *s) * (y - *s)),
            Self::Logistic => rows.for_each(|(s, y)| *s = s.max(0.0) + exp(-s.abs()).ln_1p() - y * *s),
            Self::Tweedie { power: p } => {
                for (s, y) in rows {
                    *s = y * exp((1.0 - p) * *s) / (p - 1.0) + exp((2.0 - p) * *s) / (2.0 - p);
                }
            }
        }
        scores
    }

    /// The derivatives at each of the scores, for one target.
    #[inline(always)]
    pub fn derivatives<const N: usize>(self, target: f32, scores: [f32; N]) -> Derivatives<N> {
        let (mut gradient, mut hessian) = ([0.0; N], [1.0; N]);
        match self {
            Self::Squared => (0..N).for_each(|i| gradient[i] = scores[i] - target),
            Self::Logistic => (0..N).for_each(|i| {
                let chance = 1.0 / (1.0 + exp(-scores[i]));
                (gradient[i], hessian[i]) = (chance - target, chance * (1.0 - chance) + LEAST_HESSIAN);
            }),
            Self::Tweedie { power: p } => (0..N).for_each(|i| {
                let (a, b) = (target * exp((1.0 - p) * scores[i]), exp((2.0 - p) * scores[i]));
                (gradient[i], hessian[i]) = (b - a, (p - 1.0) * a + (2.0 - p) * b + LEAST_HESSIAN);
            }),
        }
        Derivatives { gradient, hessian }
    }

    /// The units in which to fit these targets, of which there is at least one.
    pub fn standardisation(self, targets: &[f64]) -> Standardisation {
        // Summing distances from one target keeps a small spread about a large mean exact.
        let mean = targets[0] + targets.iter().map(|y| (y - targets[0]) / targets.len() as f64).sum::<f64>();
        match self {
            Self::Squared => {
                let scale = targets.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - mean).abs()));
                Standardisation { shift: mean, scale, offset: mean, unit: scale }
            }
            Self::Logistic => Standardisation { shift: 0.0, scale: 1.0, offset: 0.0, unit: 1.0 },
            Self::Tweedie { .. } => Standardisation { shift: 0.0, scale: mean, offset: mean.ln(), unit: 1.0 },
        }
    }
}
