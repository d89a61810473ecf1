//! The distribution of each input column in training.

use ndarray::ArrayView1;
use opticom_model::{CategoricalInput, Column, Input, InputKind, Labels, NumericInput, Table, Values};
use rayon::prelude::*;

/// The number of quantiles that a model keeps for each numeric input.
const QUANTILES: usize = 128;
/// Quantiles come from about this many values of a longer column, which puts them within 1 % of their rank.
const SAMPLE: usize = 1 << 15;

/// Describes every column. Each row counts once, whatever its weight.
pub(crate) fn describe(table: &Table) -> Vec<Input> {
    table.columns().par_iter().map(describe_column).collect()
}

fn describe_column(column: &Column) -> Input {
    let (kind, present) = match &column.values {
        Values::Numeric(numbers) => describe_numbers(numbers.view(), false),
        Values::Time(seconds) => describe_numbers(seconds.view(), true),
        Values::Categorical(labels) => describe_labels(labels),
    };
    Input { name: column.name.clone(), kind, missing_share: 1.0 - present as f64 / column.values.rows().max(1) as f64 }
}

fn describe_numbers(numbers: ArrayView1<f64>, time: bool) -> (InputKind, usize) {
    let present = || numbers.iter().copied().filter(|x| !x.is_nan());
    let (min, max, count) =
        present().fold((f64::INFINITY, f64::NEG_INFINITY, 0), |(min, max, n), x| (x.min(min), x.max(max), n + 1));
    if count == 0 {
        return (InputKind::Numeric(NumericInput { time, min: 0.0, max: 0.0, quantiles: vec![0.0] }), 0);
    }
    // Multiples of the golden ratio spread the sample evenly, and do not resonate with periodic data.
    let threshold = (u64::MAX / count as u64).saturating_mul(SAMPLE as u64);
    let sampled = |i: u64| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) <= threshold;
    let mut sample: Vec<f64> = present().zip(0..).filter(|&(_, i)| sampled(i)).map(|(x, _)| x).collect();
    sample.sort_unstable_by(f64::total_cmp);
    let kept = QUANTILES.min(sample.len());
    let quantiles = (0..kept).map(|i| sample[(2 * i + 1) * sample.len() / (2 * kept)]).collect();
    (InputKind::Numeric(NumericInput { time, min, max, quantiles }), count)
}

fn describe_labels(column: &Labels) -> (InputKind, usize) {
    let mut counts = vec![0_usize; column.names.len()];
    column.codes.iter().filter(|&&code| code != Labels::MISSING).for_each(|&code| counts[code as usize] += 1);
    describe_counts(&column.names, counts)
}

/// The labels that have rows, and the number of those rows.
pub(crate) fn describe_counts(names: &[String], counts: Vec<usize>) -> (InputKind, usize) {
    let present: usize = counts.iter().sum();
    let mut seen: Vec<_> = names.iter().zip(counts).filter(|&(_, count)| count > 0).collect();
    seen.sort_unstable();
    let (labels, shares) = seen.into_iter().map(|(name, count)| (name.clone(), count as f64 / present as f64)).unzip();
    (InputKind::Categorical(CategoricalInput { labels, shares }), present)
}
