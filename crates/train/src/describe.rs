//! The distribution of each input column in training.

use ndarray::ArrayView1;
use opticom_model::{CategoricalInput, Column, Input, InputKind, Labels, NumericInput, Sparse, Table, Values};
use rayon::prelude::*;

use crate::thinning::{thinned, thinned_by_weight};

/// The number of quantiles that a model keeps for each numeric input.
const QUANTILES: usize = 128;
/// Quantiles come from about this many values of a longer column, which puts them within 1 % of their rank.
const SAMPLE: usize = 1 << 15;

/// Describes every column. Quantiles and shares follow the weights. Ranges and the sets of labels cover all rows.
pub(crate) fn describe(table: &Table, weights: Option<&[f64]>) -> Vec<Input> {
    // Equal weights change no bit. Others are divided by the largest, so that no sum overflows.
    let relative = weights.filter(|weights| weights.iter().any(|&weight| weight != weights[0])).map(|weights| {
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        Vec::from_iter(weights.iter().map(|weight| (weight / heaviest).max(f64::MIN_POSITIVE)))
    });
    // Every sum runs in the rows' order, so a column without a blank has exactly this one.
    let total = relative.as_ref().map_or(table.rows().max(1) as f64, |weights| weights.iter().sum());
    table.columns().par_iter().map(|column| describe_column(column, relative.as_deref(), total)).collect()
}

fn describe_column(column: &Column, weights: Option<&[f64]>, total: f64) -> Input {
    let (kind, present) = match &column.values {
        Values::Numeric(numbers) => describe_numbers(numbers.view(), weights, false),
        Values::Time(seconds) => describe_numbers(seconds.view(), weights, true),
        Values::Categorical(labels) => describe_labels(labels, weights),
        Values::Sparse(sparse) => describe_sparse(sparse, weights, total),
    };
    Input { name: column.name.clone(), kind, missing_share: 1.0 - present / total }
}

/// The distribution, and the weight of the rows that have a value.
fn describe_numbers(numbers: ArrayView1<f64>, weights: Option<&[f64]>, time: bool) -> (InputKind, f64) {
    let present = || numbers.iter().copied().filter(|x| !x.is_nan());
    let (min, max, count) =
        present().fold((f64::INFINITY, f64::NEG_INFINITY, 0), |(min, max, n), x| (x.min(min), x.max(max), n + 1));
    if count == 0 {
        return (InputKind::Numeric(NumericInput { time, min: 0.0, max: 0.0, quantiles: vec![0.0] }), 0.0);
    }
    let (quantiles, weight) = match weights {
        None => (quantiles(thinned(present(), count, SAMPLE), count.min(SAMPLE)), count as f64),
        Some(weights) => {
            let present = || numbers.iter().copied().zip(weights.iter().copied()).filter(|(x, _)| !x.is_nan());
            let weight: f64 = present().map(|(_, weight)| weight).sum();
            let least = if count > SAMPLE { weight / SAMPLE as f64 } else { 0.0 };
            (weighted_quantiles(thinned_by_weight(present(), least).collect()), weight)
        }
    };
    (InputKind::Numeric(NumericInput { time, min, max, quantiles }), weight)
}

/// The same from the entries alone. Equal quantiles are kept once.
fn describe_sparse(column: &Sparse, weights: Option<&[f64]>, total: f64) -> (InputKind, f64) {
    let mut cells = Vec::from_iter(column.entries().map(|(row, x)| (x, weights.map_or(1.0, |own| own[row]))));
    let left_out = total - cells.iter().map(|own| own.1).sum::<f64>();
    cells.extend((cells.len() < column.rows()).then_some((column.fill(), left_out.max(f64::MIN_POSITIVE))));
    let blank: f64 = cells.extract_if(.., |own| own.0.is_nan()).map(|own| own.1).sum();
    cells.extend(cells.is_empty().then_some((0.0, 1.0)));
    let [min, max] = [f64::min, f64::max].map(|pick| cells.iter().map(|own| own.0).fold(f64::NAN, pick));
    let mut quantiles = weighted_quantiles(cells);
    if quantiles.first() == quantiles.last() {
        quantiles = vec![quantiles[0]];
    }
    (InputKind::Numeric(NumericInput { time: false, min, max, quantiles }), (total - blank).max(0.0))
}

/// The quantiles of about `count` values, or all of them if they are few.
fn quantiles(values: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
    // As integers with the order of `f64::total_cmp`, they sort faster. The map is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys = Vec::with_capacity(count);
    values.for_each(|x| keys.push(flip(x.to_bits().cast_signed())));
    keys.sort_unstable();
    let kept = QUANTILES.min(keys.len());
    let quantile = |i: usize| keys[if kept < QUANTILES { i } else { (2 * i + 1) * keys.len() / (2 * QUANTILES) }];
    (0..kept).map(|i| f64::from_bits(flip(quantile(i)).cast_unsigned())).collect()
}

/// The i-th is the value at which the running weight passes `(i + ½) / QUANTILES` of the total.
fn weighted_quantiles(mut sample: Vec<(f64, f64)>) -> Vec<f64> {
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let step = sample.iter().map(|&(_, weight)| weight).sum::<f64>() / QUANTILES as f64;
    let (mut position, mut passed) = (0, sample[0].1);
    let quantile = |i: usize| {
        while passed <= (i as f64 + 0.5) * step && position + 1 < sample.len() {
            position += 1;
            passed += sample[position].1;
        }
        sample[position].0
    };
    (0..QUANTILES).map(quantile).collect()
}

fn describe_labels(column: &Labels, weights: Option<&[f64]>) -> (InputKind, f64) {
    let (mut sums, mut present) = (vec![0.0; column.names.len()], 0.0);
    for (row, &code) in column.codes.iter().enumerate().filter(|&(_, &code)| code != Labels::MISSING) {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        sums[code as usize] += weight;
        present += weight;
    }
    (describe_label_weights(&column.names, sums), present)
}

/// The labels that have any weight, given the weight or the number of each one's rows.
pub(crate) fn describe_label_weights(names: &[String], weights: Vec<f64>) -> InputKind {
    let total: f64 = weights.iter().sum();
    let mut seen: Vec<_> = names.iter().zip(weights).filter(|&(_, weight)| weight > 0.0).collect();
    seen.sort_unstable_by_key(|&(name, _)| name);
    let (labels, shares) = seen.into_iter().map(|(name, weight)| (name.clone(), weight / total)).unzip();
    InputKind::Categorical(CategoricalInput { labels, shares })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: impl Iterator<Item = usize> + Clone) -> Table<'static> {
        let number = |row: usize| if row.is_multiple_of(7) { f64::NAN } else { (row as f64).sin() };
        let labels = rows.clone().map(|row| [Some("b"), None, Some("a"), Some("c"), Some("a")][row % 5]);
        let labels = Column { name: "kind".into(), values: Values::Categorical(labels.collect()) };
        Table::new(vec![Column::numeric("x", rows.map(number)), labels]).unwrap()
    }

    #[test]
    fn whole_weights_count_as_repeated_rows() {
        let times = |row: usize| 1 << (row % 5);
        let weights: Vec<f64> = (0..500).map(|row| times(row) as f64).collect();
        let repeated = table((0..500).flat_map(|row| std::iter::repeat_n(row, times(row))));
        assert_eq!(describe(&table(0..500), Some(&weights)), describe(&repeated, None));
        assert_eq!(describe(&table(0..50), Some(&[0.3; 50])), describe(&table(0..50), None));
    }

    #[test]
    fn a_long_column_keeps_its_heavy_rows_and_its_range() {
        // The density 2x on [0, 1] has the quantiles √p. One more row, at 2, weighs a third as much as all those.
        let rows = 200_000;
        let x: Vec<f64> = (0..rows).map(|row| f64::from(row) / f64::from(rows)).chain([2.0]).collect();
        let weights: Vec<f64> = x.iter().map(|&x| if x < 2.0 { x } else { f64::from(rows) / 6.0 }).collect();
        let inputs = describe(&Table::new(vec![Column::numeric("x", x)]).unwrap(), Some(&weights));
        let found = inputs[0].numeric().unwrap();
        assert_eq!((found.min, found.max, inputs[0].missing_share), (0.0, 2.0, 0.0));
        for (i, quantile) in found.quantiles.iter().enumerate() {
            let expected = if i < 96 { ((i as f64 + 0.5) / 96.0).sqrt() } else { 2.0 };
            assert!((quantile - expected).abs() < 0.01, "{i}: {quantile}");
        }
    }
}
