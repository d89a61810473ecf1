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

mod bandwidth;
mod curve;
mod exp;
mod softmax;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::curve::Curve;
use self::exp::{exp, ln};
pub use self::softmax::LogSumExp;

/// Added to the Hessian under a learned link, whose mean slope is about 1. A step on a plateau would otherwise run over its edge.
const DAMPING: f32 = 0.1;
/// Keeps a Newton step finite where the model is all but certain.
const LEAST_HESSIAN: f32 = 1e-6;
/// The most that one row's Newton step may ask of a logarithm. A surprising row would ask for one over its chance, and the
/// overshoot would make its neighbours ask for more.
const LONGEST_STEP: f32 = 3.0;
/// The least Hessian of Huber's loss. It bounds what a gross error adds to the squared residuals.
const LEAST_HUBER_WEIGHT: f32 = 0.02;

/// A loss as a function of the score. The first four are half the deviance of an exponential family, less a constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Loss {
    /// `½(y − s)²`, for any target.
    #[default]
    Squared,
    /// `ln(1 + eˢ) − y·s`, for targets from 0 to 1. The score is the log-odds.
    Logistic,
    /// `−y·s`, for the indicator of one of several classes. The score is its log-probability; see [`LogSumExp`].
    Softmax,
    /// `y·e^((1−p)s) / (p−1) + e^((2−p)s) / (2−p)`, for targets that are never negative and have a positive mean. The
    /// score is the logarithm of the mean.
    Tweedie {
        /// The variance is proportional to the mean to this power p, from 1 for Poisson's loss to 2 for gamma.
        power: f32,
    },
    /// `½u²` for an error `u = s − y` within the threshold, and linear beyond it.
    Huber {
        /// See [`Loss::with_width_for`].
        threshold: f32,
    },
    /// The pinball loss `u·(1[u > 0] − level)`, averaged over errors within the bandwidth of u.
    Quantile {
        /// The share of the targets that lie below the score.
        level: f32,
        /// See [`Loss::with_width_for`].
        bandwidth: f32,
        /// The factor that makes the mean Hessian 1: one over the density of the errors at zero.
        slope: f32,
    },
    /// `½(y − curve(s))²`: squared error through a learned link, in standardised units.
    Linked(Curve),
}

/// The derivatives of a loss by the score, at N scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Derivatives<const N: usize> {
    /// The first derivative g.
    pub gradient: [f32; N],
    /// The second derivative h, or a positive stand-in where that can vanish.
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
        ((y - self.shift) / self.scale).clamp(-1e30, 1e30) as f32
    }

    /// A standardised score in the old units.
    #[inline]
    pub fn score(&self, standardised: f32) -> f64 {
        self.offset + self.unit * f64::from(standardised)
    }
}

impl Loss {
    /// Whether a target lies in the domain. None does if a power or a level is out of its range.
    pub fn accepts(self, target: f64) -> bool {
        target.is_finite()
            && match self {
                Self::Squared | Self::Huber { .. } | Self::Linked(_) => true,
                Self::Logistic | Self::Softmax => (0.0..=1.0).contains(&target),
                Self::Tweedie { power } => target >= 0.0 && (1.0..=2.0).contains(&power),
                Self::Quantile { level, .. } => 0.0 < level && level < 1.0,
            }
    }

    /// The score that predicts `mean`. At the targets' mean it is the best constant of an exponential family.
    pub fn link(self, mean: f64) -> f64 {
        match self {
            Self::Squared | Self::Huber { .. } | Self::Quantile { .. } => mean,
            Self::Linked(curve) => curve.inverse(mean),
            Self::Logistic => {
                let chance = mean.clamp(LEAST_HESSIAN.into(), 1.0 - f64::from(LEAST_HESSIAN));
                (chance / (1.0 - chance)).ln()
            }
            Self::Softmax | Self::Tweedie { .. } => mean.max(1e-6).ln(),
        }
    }

    /// The prediction for a score.
    pub fn mean(self, score: f64) -> f64 {
        match self {
            Self::Squared | Self::Huber { .. } | Self::Quantile { .. } => score,
            Self::Linked(curve) => curve.value(score),
            Self::Logistic => (1.0 + (-score).exp()).recip(),
            Self::Softmax | Self::Tweedie { .. } => score.exp(),
        }
    }

    /// Whether the Hessian is 1 everywhere, so that one Newton step is exact.
    pub fn is_quadratic(self) -> bool {
        self == Self::Squared
    }

    /// Whether the Hessian depends on the score.
    pub fn has_varying_hessian(self) -> bool {
        !matches!(self, Self::Squared | Self::Quantile { .. })
    }

    /// Whether the targets say which class a row has.
    pub fn is_for_classes(self) -> bool {
        matches!(self, Self::Logistic | Self::Softmax)
    }

    /// The level of the targets' quantile from which a fit starts, if it does not start from their mean.
    pub fn starting_quantile(self) -> Option<f32> {
        match self {
            Self::Huber { .. } => Some(0.5),
            Self::Quantile { level, .. } => Some(level),
            _ => None,
        }
    }

    /// Replaces each row's score by its loss.
    #[inline(always)]
    pub fn values(self, targets: &[f32], mut scores: Vec<f32>) -> Vec<f32> {
        let rows = scores.iter_mut().zip(targets);
        match self {
            Self::Squared => rows.for_each(|(s, y)| *s = 0.5 * (y - *s) * (y - *s)),
            Self::Linked(curve) => rows.for_each(|(s, y)| *s = 0.5 * (y - curve.value((*s).into()) as f32).powi(2)),
            Self::Logistic => rows.for_each(|(s, y)| *s = s.max(0.0) + ln(1.0 + exp(-s.abs())) - y * *s),
            Self::Softmax => rows.for_each(|(s, y)| *s *= -y),
            Self::Tweedie { power: 1.0 } => rows.for_each(|(s, y)| *s = exp(*s) - y * *s),
            Self::Tweedie { power: 2.0 } => rows.for_each(|(s, y)| *s += y * exp(-*s)),
            // Less its value at a score of zero, which for a gross error would swallow every change.
            Self::Huber { threshold } => rows.for_each(|(s, y)| *s = huber_change(-y, *s, threshold)),
            Self::Quantile { level, bandwidth, slope } => rows.for_each(|(s, y)| {
                *s = slope * (huber_change(-y, *s, bandwidth) / (2.0 * bandwidth) + (0.5 - level) * *s);
            }),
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
            // Gauss and Newton's Hessian, which leaves the curvature out.
            Self::Linked(curve) => {
                let [means, slopes] = curve.at(scores.map(f64::from));
                for i in 0..N {
                    let (error, slope) = (means[i] as f32 - target, slopes[i] as f32);
                    (gradient[i], hessian[i]) = (slope * error, slope * slope + DAMPING);
                }
            }
            Self::Logistic => (0..N).for_each(|i| {
                let chance = 1.0 / (1.0 + exp(-scores[i]));
                (gradient[i], hessian[i]) = (chance - target, chance * (1.0 - chance) + LEAST_HESSIAN);
            }),
            Self::Softmax => (0..N).for_each(|i| {
                let chance = exp(scores[i]);
                (gradient[i], hessian[i]) = (chance - target, (chance * (1.0 - chance)).abs() + LEAST_HESSIAN);
            }),
            // The weight of iteratively reweighted least squares, whose parabola lies above the loss.
            Self::Huber { threshold } => (0..N).for_each(|i| {
                let error = scores[i] - target;
                gradient[i] = error.max(-threshold).min(threshold);
                hessian[i] = (threshold / error.abs().max(threshold)).max(LEAST_HUBER_WEIGHT);
            }),
            Self::Quantile { level, bandwidth, slope } => (0..N).for_each(|i| {
                gradient[i] = slope * ((0.5 + 0.5 * (scores[i] - target) / bandwidth).clamp(0.0, 1.0) - level);
            }),
            Self::Tweedie { power: p } => (0..N).for_each(|i| {
                let (a, b) = (target * exp((1.0 - p) * scores[i]), exp((2.0 - p) * scores[i]));
                (gradient[i], hessian[i]) = (b - a, (p - 1.0) * a + (2.0 - p) * b + LEAST_HESSIAN);
            }),
        }
        if matches!(self, Self::Logistic | Self::Softmax | Self::Tweedie { .. }) {
            (0..N).for_each(|i| hessian[i] = hessian[i].max(gradient[i].abs() / LONGEST_STEP));
        }
        Derivatives { gradient, hessian }
    }

    /// The units in which to fit these targets, of which there is at least one.
    pub fn standardisation(self, targets: &[f64]) -> Standardisation {
        // Summing distances from one target keeps a small spread about a large mean exact.
        let mean = targets[0] + targets.iter().map(|y| (y - targets[0]) / targets.len() as f64).sum::<f64>();
        match self {
            Self::Squared | Self::Linked(_) => {
                let scale = targets.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - mean).abs()));
                Standardisation { shift: mean, scale, offset: mean, unit: scale }
            }
            Self::Logistic | Self::Softmax => Standardisation { shift: 0.0, scale: 1.0, offset: 0.0, unit: 1.0 },
            Self::Tweedie { .. } => Standardisation { shift: 0.0, scale: mean, offset: mean.ln(), unit: 1.0 },
            Self::Huber { .. } | Self::Quantile { .. } => {
                let median = |mut values: Vec<f64>| {
                    let middle = values.len() / 2;
                    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
                };
                let shift = median(targets.to_vec()).unwrap_or(mean);
                let distances = targets.iter().map(|y| (y - shift).abs()).filter(|&distance| distance > 0.0);
                let scale = median(distances.collect()).unwrap_or(1.0);
                Standardisation { shift, scale, offset: shift, unit: scale }
            }
        }
    }
}

/// The change of Huber's loss from the error `from` to `from + step`.
#[inline(always)]
fn huber_change(from: f32, step: f32, threshold: f32) -> f32 {
    let (a, b) = (from.max(-threshold).min(threshold), (from + step).max(-threshold).min(threshold));
    b * step + (b - a) * (from - 0.5 * (a + b))
}
