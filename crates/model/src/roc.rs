//! How well a probability ranks the rows of one class above the others.

use std::collections::BTreeMap;

/// The most distinct probabilities that are kept apart. Beyond them, the last bits no longer count.
const STEPS: usize = 1 << 20;

/// The receiver operating characteristic, as the weight of both kinds of row at each probability. Two of them merge.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Roc {
    /// By the probability's bits, which have its order.
    weights: BTreeMap<u64, [f64; 2]>,
    dropped_bits: u32,
}

impl Roc {
    /// Adds a row.
    pub fn add(&mut self, probability: f64, is_positive: bool, weight: f64) {
        self.weights.entry(probability.to_bits() >> self.dropped_bits).or_default()[usize::from(is_positive)] += weight;
        self.limit();
    }

    /// Adds the rows of another.
    pub fn merge(&mut self, other: &Self) {
        self.coarsen(other.dropped_bits);
        let shift = self.dropped_bits - other.dropped_bits;
        other.weights.iter().for_each(|(key, own)| self.count(key >> shift, own));
        self.limit();
    }

    fn count(&mut self, key: u64, weights: &[f64; 2]) {
        self.weights.entry(key).or_default().iter_mut().zip(weights).for_each(|(sum, own)| *sum += own);
    }

    fn limit(&mut self) {
        while self.weights.len() > STEPS {
            self.coarsen((self.dropped_bits + 2).max(32));
        }
    }

    fn coarsen(&mut self, dropped_bits: u32) {
        if dropped_bits > self.dropped_bits {
            let shift = dropped_bits - std::mem::replace(&mut self.dropped_bits, dropped_bits);
            std::mem::take(&mut self.weights).iter().for_each(|(key, own)| self.count(key >> shift, own));
        }
    }

    /// The shares of the negative and of the positive rows that reach each probability, from (0, 0) to (1, 1).
    pub fn curve(&self) -> impl Iterator<Item = [f64; 2]> {
        let totals = [0, 1].map(|kind| self.weights.values().map(|weights| weights[kind]).sum::<f64>());
        let steps = self.weights.values().rev().scan([0.0; 2], move |passed, own| {
            *passed = [0, 1].map(|kind| passed[kind] + own[kind] / totals[kind]);
            Some(*passed)
        });
        [[0.0; 2]].into_iter().chain(steps)
    }

    /// The area under that curve: the chance that a positive row ranks above a negative one. NaN without both kinds.
    pub fn area(&self) -> f64 {
        self.curve().zip(self.curve().skip(1)).map(|(a, b)| (b[0] - a[0]) * (a[1] + b[1]) / 2.0).sum()
    }
}
