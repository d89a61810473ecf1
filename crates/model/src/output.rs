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
        let unbounded = match self.link {
            Link::Identity => self.offset + sum,
            Link::Log { shift } => (self.offset + sum).exp() - shift,
        };
        unbounded.clamp(self.floor, self.ceiling)
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.floor <= self.ceiling && self.apply(0.0).is_finite()
    }
}
