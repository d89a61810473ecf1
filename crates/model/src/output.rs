//! From the sum of the grids to the target's units.

pub use opticom_loss::Curve;

/// The scale on which the grids add up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Link {
    /// The target itself.
    Identity,
    /// `ln(target + shift)`.
    Log {
        /// Lets a target be zero.
        shift: f64,
    },
    /// The inverse of a curve that the fit learned.
    Learned(Curve),
}

impl Link {
    /// The value for a score.
    #[inline]
    pub fn value(&self, score: f64) -> f64 {
        match self {
            Self::Identity => score,
            Self::Log { shift } => score.exp() - shift,
            Self::Learned(curve) => curve.value(score),
        }
    }

    /// The score for a value.
    pub fn score(&self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log { shift } => (value + shift).ln(),
            Self::Learned(curve) => curve.inverse(value),
        }
    }

    /// `identity`, `log` or `learned`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Log { .. } => "log",
            Self::Learned(_) => "learned",
        }
    }
}

/// `prediction = clamp(link⁻¹(offset + sum), floor, ceiling)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Output {
    /// The constant term, on the link's scale.
    pub offset: f64,
    /// The scale of the sum.
    pub link: Link,
    /// The lowest prediction, or −∞.
    pub floor: f64,
    /// The highest prediction, or ∞.
    pub ceiling: f64,
}

impl Output {
    /// The sum plus a constant, without bounds.
    pub fn shifted(offset: f64) -> Self {
        Self { offset, link: Link::Identity, floor: f64::NEG_INFINITY, ceiling: f64::INFINITY }
    }

    /// The prediction for a sum of grids.
    #[inline]
    pub fn apply(&self, sum: f64) -> f64 {
        self.unbounded(sum).clamp(self.floor, self.ceiling)
    }

    #[inline]
    fn unbounded(&self, sum: f64) -> f64 {
        self.link.value(self.offset + sum)
    }

    /// The prediction's change over the sum's change between two sums, or its derivative if they are equal.
    #[inline]
    pub fn secant(&self, from: f64, to: f64) -> f64 {
        let (low, high) = (self.unbounded(from.min(to)), self.unbounded(from.max(to)));
        if low < self.floor || high > self.ceiling {
            return if from == to { 0.0 } else { (self.apply(to) - self.apply(from)) / (to - from) };
        }
        match self.link {
            Link::Identity => 1.0,
            Link::Log { .. } if from == to => (self.offset + from).exp(),
            Link::Log { .. } => (self.offset + from).exp() * (to - from).exp_m1() / (to - from),
            // Close sums would lose their digits in a difference.
            Link::Learned(curve) if (to - from).abs() < 1e-6 * (curve.knots[1] - curve.knots[0]) => {
                curve.at([self.offset + from.midpoint(to)])[1][0]
            }
            Link::Learned(_) => (high - low) / (to - from).abs(),
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let rises = if let Link::Learned(curve) = &self.link { curve.is_valid() } else { true };
        rises && self.floor <= self.ceiling && self.apply(0.0).is_finite()
    }
}
