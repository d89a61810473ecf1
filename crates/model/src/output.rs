//! From the sum of the grids to the target's units.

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
        match self.link {
            Link::Identity => self.offset + sum,
            Link::Log { shift } => (self.offset + sum).exp() - shift,
        }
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
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.floor <= self.ceiling && self.apply(0.0).is_finite()
    }
}
