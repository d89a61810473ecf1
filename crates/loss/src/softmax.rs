//! The sum that ties the scores of several classes together.

use crate::exp::{exp, ln};

/// `ln Σₖ e^sₖ` of N rows or lanes, taken one class at a time. A score less this sum is a log-probability.
#[derive(Debug, Clone, Copy)]
pub struct LogSumExp<const N: usize> {
    /// The largest score so far, which keeps the exponentials finite.
    largest: [f32; N],
    sum: [f32; N],
}

impl<const N: usize> Default for LogSumExp<N> {
    fn default() -> Self {
        Self { largest: [f32::MIN; N], sum: [0.0; N] }
    }
}

impl<const N: usize> LogSumExp<N> {
    /// Takes one more class.
    #[inline(always)]
    pub fn add(&mut self, scores: [f32; N]) {
        for (i, &score) in scores.iter().enumerate() {
            let (largest, sum) = (self.largest[i], self.sum[i]);
            let ratio = exp(-(score - largest).abs());
            self.sum[i] = if score > largest { sum * ratio + 1.0 } else { sum + ratio };
            // The zero keeps this from becoming a masked store, which is slow on some processors.
            self.largest[i] = if score > largest { score } else { largest } + 0.0;
        }
    }

    /// The logarithm of the sum of at least one class.
    #[inline(always)]
    pub fn value(&self) -> [f32; N] {
        let mut values = self.largest;
        (0..N).for_each(|i| values[i] += ln(self.sum[i]));
        values
    }
}
