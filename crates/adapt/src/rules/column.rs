//! The rows in which jumps are looked for, input by input.

use std::cell::OnceCell;

use opticom_grid::Axis;

/// The bins of a line. Missing values have one more, and a label axis may have as many labels.
const BINS: usize = 63;

/// One side of a cut through a column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cut {
    pub column: usize,
    /// Greater numbers are above the cut. Of labels, only this one is.
    pub at: f32,
    pub missing_above: bool,
}

pub(super) struct Column {
    pub coordinate: usize,
    pub has_labels: bool,
    pub values: Vec<f32>,
    bins: Vec<u8>,
    order: OnceCell<Vec<u32>>,
}

/// The count and the sum of some residuals.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally(pub f64, pub f64);

impl Tally {
    pub fn add(&mut self, residual: f32) {
        *self = Self(self.0 + 1.0, self.1 + f64::from(residual));
    }

    pub fn mean(self) -> f64 {
        self.1 / self.0
    }

    pub fn without(self, part: Self) -> Self {
        Self(self.0 - part.0, self.1 - part.1)
    }

    /// What the squared error loses if a part gets a mean of its own. Each side needs a few rows.
    pub fn gain(self, part: Self) -> f64 {
        let (rest, excess) = (self.0 - part.0, part.1 * self.0 - self.1 * part.0);
        if part.0.min(rest) < super::FEWEST_ROWS as f64 { 0.0 } else { excess * excess / (self.0 * part.0 * rest) }
    }
}

impl Column {
    /// `None` if it has too many labels.
    pub fn new(coordinate: usize, axis: Axis, values: impl Iterator<Item = f32>) -> Option<Self> {
        let has_labels = axis.level().is_none();
        if has_labels && axis.nodes() > BINS {
            return None;
        }
        let (values, scale) = (Vec::from_iter(values), if has_labels { 1.0 } else { BINS as f32 });
        let bin = |&x: &f32| if x.is_nan() { BINS as u8 } else { ((x * scale) as u8).min(BINS as u8 - 1) };
        Some(Self { coordinate, has_labels, bins: values.iter().map(bin).collect(), values, order: OnceCell::new() })
    }

    #[inline]
    pub fn is_above(&self, row: usize, cut: &Cut) -> bool {
        let x = self.values[row];
        if self.has_labels { x == cut.at } else { (x > cut.at) | (x.is_nan() & cut.missing_above) }
    }

    /// The rows that have a value, in its order.
    pub fn order(&self) -> &[u32] {
        self.order.get_or_init(|| {
            let known = self.values.iter().zip(0..).filter(|(x, _)| !x.is_nan());
            let mut keys = Vec::from_iter(known.map(|(x, row)| u64::from(x.abs().to_bits()) << 32 | row));
            keys.sort_unstable();
            keys.into_iter().map(|key| key as u32).collect()
        })
    }

    /// The best cut between bins for some rows, each with its residual, and its gain.
    pub fn best_bin(&self, rows: &[(u32, f32)]) -> (f32, f64) {
        // Two sets of bins halve the wait where most rows share one.
        let mut bins = [[[0.0_f32; 2]; BINS + 1]; 2];
        for (i, &(row, residual)) in rows.iter().enumerate() {
            let [count, sum] = &mut bins[i % 2][usize::from(self.bins[row as usize]) % (BINS + 1)];
            (*count, *sum) = (*count + 1.0, *sum + residual);
        }
        let bins = bins[0].iter().zip(&bins[1]).take(BINS).map(|(a, b)| [a[0] + b[0], a[1] + b[1]].map(f64::from));
        let all = bins.clone().fold(Tally::default(), |all, [count, sum]| Tally(all.0 + count, all.1 + sum));
        let (mut part, mut best) = (Tally::default(), (0.0, 0.0));
        for (bin, [count, sum]) in bins.enumerate() {
            part = if self.has_labels { Tally(count, sum) } else { Tally(part.0 + count, part.1 + sum) };
            if all.gain(part) > best.1 {
                best = (if self.has_labels { bin as f32 } else { (bin + 1) as f32 / BINS as f32 }, all.gain(part));
            }
        }
        best
    }
}
