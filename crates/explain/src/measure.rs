//! The distribution behind every mean: independent inputs, each as in training. And estimates from samples of it.

use opticom_model::{Input, InputKind};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::part::Part;

/// What a stream of random numbers is for. No two purposes share numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    Importance,
    Sobol,
    Effects,
    Contributions,
    Rows,
    Baseline,
}

pub(crate) fn stream(seed: u64, purpose: Purpose, batch: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream((purpose as u64) << 32 | batch as u64);
    rng
}

/// The values that an input takes, with their probabilities: its stored quantiles or its labels, then NaN.
pub(crate) fn atoms(input: &Input) -> Vec<(f64, f64)> {
    let present = 1.0 - input.missing_share;
    let mut atoms: Vec<_> = match &input.kind {
        InputKind::Numeric(numeric) => {
            numeric.quantiles.iter().map(|&x| (x, present / numeric.quantiles.len() as f64)).collect()
        }
        InputKind::Categorical(labels) => {
            labels.shares.iter().enumerate().map(|(code, share)| (code as f64, present * share)).collect()
        }
    };
    if input.missing_share > 0.0 || atoms.is_empty() {
        atoms.push((f64::NAN, input.missing_share));
    }
    atoms
}

/// The coordinates of a Latin hypercube of `len` rows.
pub(crate) fn draw(part: &Part, len: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    part.coordinates(len, |input| draw_column(&part.model.inputs[input], len, rng))
}

/// One value of an input from each of `len` equally likely strata, in a drawn order.
pub(crate) fn draw_column(input: &Input, len: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let (atoms, shift) = (atoms(input), rng.random::<f64>());
    let (mut atom, mut below) = (0, 0.0);
    // The upper strata mirror the lower ones, so even a short column has the right mean rank.
    let mut value = |stratum: usize| {
        let rank = (stratum as f64 + if 2 * stratum < len { shift } else { 1.0 - shift }) / len as f64;
        while atom + 1 < atoms.len() && below + atoms[atom].1 <= rank {
            (atom, below) = (atom + 1, below + atoms[atom].1);
        }
        atoms[atom].0
    };
    let mut column: Vec<f64> = (0..len).map(&mut value).collect();
    column.shuffle(rng);
    column
}

/// A sampled quantity and its standard error.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    /// `Σ numerators / Σ denominators` over independent batches, with the delta method's error. 0 / 0 is 0.
    pub fn ratio(batches: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let (above, below, n) = batches.clone().fold((0.0, 0.0, 0.0), |(a, b, n), x| (a + x.0, b + x.1, n + 1.0));
        if below == 0.0 {
            return Self::default();
        }
        let value = above / below;
        let scatter: f64 = batches.map(|(above, own)| ((above - value * own) / below).powi(2)).sum();
        Self { value, error: (scatter * n / (n - 1.0)).sqrt() }
    }
}
