//! The widths over which the Huber and the pinball loss are quadratic. They follow the residuals, so that a fit does not
//! depend on the target's units.

use crate::Loss;

/// Huber's 1.345 standard deviations of normal errors, in medians of their absolute values.
const HUBER_MEDIANS: f32 = 2.0;
/// A width shrinks by no more than this factor at a time. Where most targets are equal, it would otherwise fall to zero
/// before the others are fitted.
const ANNEALING: f32 = 0.7;
/// In standardised units, single precision resolves no less.
const NARROWEST: f32 = 1e-6;

impl Loss {
    /// Huber's loss, before a fit has set its threshold.
    pub const HUBER: Self = Self::Huber { threshold: 0.0 };

    /// The pinball loss of a quantile, before a fit has set its bandwidth.
    pub const fn quantile(level: f32) -> Self {
        Self::Quantile { level, bandwidth: 0.0, slope: 1.0 }
    }

    /// The same loss for so many times the rows that set its width.
    #[must_use]
    pub fn for_more_rows(self, times: f32) -> Self {
        let Self::Quantile { level, bandwidth, slope } = self else { return self };
        Self::Quantile { level, bandwidth: bandwidth / times.sqrt().sqrt(), slope }
    }

    /// The loss with the width that suits these absolute residuals. Other losses have none, and do not look at them.
    ///
    /// A quantile's band holds a share of the rows that falls with their number, as its bias must.
    #[must_use]
    pub fn with_width_for(self, distances: impl Iterator<Item = f32>) -> Self {
        let (Self::Huber { threshold: old } | Self::Quantile { bandwidth: old, .. }) = self else { return self };
        let mut distances = Vec::from_iter(distances.filter(|&distance| old > 0.0 || distance > 0.0));
        let rows = distances.len() as f32;
        let mut width = |share: f32, factor: f32| {
            let rank = (share * rows) as usize;
            let own = if rows > 0.0 { *distances.select_nth_unstable_by(rank, f32::total_cmp).1 } else { 0.0 };
            (factor * own).max(ANNEALING * old).max(NARROWEST)
        };
        let Self::Quantile { level, .. } = self else { return Self::Huber { threshold: width(0.5, HUBER_MEDIANS) } };
        let share = (level * (1.0 - level)).sqrt() * (5.0 / rows.sqrt().sqrt()).min(1.0);
        let bandwidth = width(share, 1.0);
        let inside = distances.iter().filter(|&&distance| distance <= bandwidth).count().max(1);
        Self::Quantile { level, bandwidth, slope: 2.0 * bandwidth * rows.max(1.0) / inside as f32 }
    }
}
