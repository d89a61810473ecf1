//! Learns where a model's errors are large, and calibrates its intervals.
//!
//! The size of the held-out residuals is modelled as a product of small grids on one or two inputs, the prediction
//! among them, with separate values below and above the prediction. The quantiles of the scaled residuals then come
//! from audit rows that the scales never saw. This is split conformal prediction with a normalised, signed score.

mod scales;

use std::collections::BTreeMap;

use opticom_grid::{Axis, Basis, Grid, GridSum, Shape, Term};
use opticom_model::{Feature, Input, InputKind, Rows, Spread, Warp};

use self::scales::{FEWEST_ROWS, MAX_NODES, Residuals};
use crate::{Dataset, Effort, Error};

/// The cells of the finest line.
const CELLS: usize = 8;

/// For each row, a prediction by a model that did not learn from it, and whether the row also took part in no choice.
/// A row whose prediction is NaN is left out.
pub(crate) struct HeldOut<'a> {
    pub predictions: &'a [f64],
    pub audited: &'a [bool],
}

/// The spread of a fit to `data`, or `None` without audit rows. Takes about 1 µs a row, on a bounded number of rows.
pub(crate) fn fit(
    data: &Dataset,
    inputs: &[Input],
    held_out: &HeldOut,
    effort: Effort,
) -> Result<Option<Spread>, Error> {
    let usable = (0..data.rows()).filter(|&row| held_out.predictions[row].is_finite());
    let (audit, others): (Vec<_>, Vec<_>) = usable.partition(|&row| held_out.audited[row]);
    if audit.is_empty() {
        return Ok(None);
    }
    // Where the audit rows are too many to leave out, each third is calibrated by scales from all other rows.
    let parts = if 3 * audit.len() > others.len() { 3 } else { 1 };
    let most = if effort == Effort::Fast { 1 << 13 } else { 1 << 15 };
    let (audit, others) = (thinned(&audit, most), thinned(&others, most.min(4096.max((1 << 20) / (inputs.len() + 1)))));
    let predictions = audit.iter().chain(&others).map(|&row| held_out.predictions[row]).collect();
    let (features, axes): (_, Vec<_>) = features(inputs, predictions)?.into_iter().unzip();
    let rows = Rows::new(inputs, &data.inputs)?;
    let source = Source { data, rows, inputs: inputs.len(), predictions: held_out.predictions, features };

    let (mut scales, mut scores) = ([GridSum::default(), GridSum::default()], Vec::new());
    for part in 0..parts {
        let of_part =
            |own: bool| audit.iter().zip(0..).filter(move |(_, i)| (i % parts == part) == own).map(|(&row, _)| row);
        let own = source.residuals(of_part(false).chain(others.iter().copied())).fit_scales(&axes);
        let mut calibration = source.residuals(of_part(true));
        calibration.divide_by(&own);
        scores.extend(calibration.signed());
        for (scale, own) in scales.iter_mut().zip(own) {
            scale.terms.extend(own.terms.into_iter().map(|term| Term { coefficient: 1.0 / parts as f64, ..term }));
        }
    }
    // Both sides have the same shapes, and so keep the same features.
    let mut scales = scales.map(merged);
    let [used, _] = scales.each_mut().map(GridSum::drop_unused_coordinates);
    let features = used.into_iter().map(|feature| source.features[feature].clone()).collect();
    let whole = data.rows() >= FEWEST_ROWS && data.target.iter().all(|y| y.fract() == 0.0);
    Ok(Some(Spread { features, scales, quantiles: quantiles(scores)?, range: range(&data.target), whole }))
}

/// At most `most` rows, at the uneven steps of the golden ratio, which no periodic data follows.
pub(crate) fn thinned(rows: &[usize], most: usize) -> Vec<usize> {
    let threshold = (u64::MAX / rows.len().max(1) as u64).saturating_mul(most as u64 + 1);
    rows.iter()
        .zip(0_u64..)
        .filter(|(_, i)| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) <= threshold)
        .map(|(&row, _)| row)
        .collect()
}

/// A feature for each input that varies and for the prediction, with its finest axis.
fn features(inputs: &[Input], predictions: Vec<f64>) -> Result<Vec<(Feature, Axis)>, Error> {
    let mut sorted: Vec<f64> = predictions.iter().step_by(predictions.len().div_ceil(2048)).copied().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let ranked = |input, sorted: &[f64], missing: bool| {
        // Knots crowd towards the tails, where the size of errors changes fastest.
        let rank = |knot: usize| (knot as f64 / CELLS as f64 * std::f64::consts::FRAC_PI_2).sin().powi(2);
        let mut knots: Vec<f64> =
            (0..=CELLS).map(|i| sorted[(rank(i) * (sorted.len() - 1) as f64).round() as usize]).collect();
        knots.dedup();
        let (cells, level) = (knots.len() - 1, (knots.len() - 1).next_power_of_two().ilog2() as u8);
        let warp = Warp::new(knots, (0..=cells).map(|knot| knot as f64 / cells.max(1) as f64).collect())?;
        let absent = if missing { f64::NAN } else { warp.apply(sorted[sorted.len() / 2]) };
        let feature = (Feature::Number { input, warp, missing: absent }, Axis::Line { level, missing });
        Ok::<_, Error>((cells > 0 || missing).then_some(feature))
    };
    let mut features = Vec::from_iter(ranked(inputs.len(), &sorted, false)?);
    for (input, Input { kind, missing_share, .. }) in inputs.iter().enumerate() {
        features.extend(match kind {
            InputKind::Numeric(numeric) => ranked(input, &numeric.quantiles, *missing_share > 0.0)?,
            InputKind::Categorical(known) => (1..MAX_NODES).contains(&known.labels.len()).then(|| {
                let count = known.labels.len() as u32;
                let (coordinates, other) = ((0..count).map(f64::from).collect(), count.into());
                (Feature::Label { input, coordinates, missing: other, unseen: other }, Axis::Labels { count })
            }),
        });
    }
    Ok(features)
}

struct Source<'a> {
    data: &'a Dataset<'a>,
    rows: Rows<'a>,
    inputs: usize,
    predictions: &'a [f64],
    features: Vec<Feature>,
}

impl Source<'_> {
    fn residuals(&self, rows: impl Iterator<Item = usize>) -> Residuals {
        let residual = |row: usize| self.data.target[row] - self.predictions[row];
        let (mut rows, above): (Vec<_>, Vec<_>) = rows.partition(|&row| residual(row) < 0.0);
        let below = rows.len();
        rows.extend(above);
        let cell = |row, input| if input == self.inputs { self.predictions[row] } else { self.rows.get(row, input) };
        let block: Vec<f64> =
            (0..=self.inputs).flat_map(|input| rows.iter().map(move |&row| cell(row, input))).collect();
        let coordinates = Feature::coordinates(&self.features, &block, rows.len());
        let weights = rows.iter().map(|&row| self.data.weights().map_or(1.0, |weights| weights[row])).collect();
        Residuals { coordinates, sizes: rows.iter().map(|&row| residual(row).abs()).collect(), weights, below }
    }
}

/// The same function with one grid of each shape, in the single precision that halves its file.
fn merged(scale: GridSum) -> GridSum {
    let mut sums = BTreeMap::<&Shape, Vec<f64>>::new();
    for Term { coefficient, grid } in &scale.terms {
        let sum = sums.entry(grid.shape()).or_insert_with(|| vec![0.0; grid.shape().nodes()]);
        sum.iter_mut().zip(0..).for_each(|(sum, node)| *sum += coefficient * grid.node_value(node));
    }
    let term = |(shape, values): (&Shape, Vec<f64>)| {
        let values = values.into_iter().map(|value| f64::from(value as f32)).collect();
        let grid = Grid::dense(shape.clone(), Basis::Multilinear, values).expect("there is one value a node");
        Term { coefficient: 1.0, grid }
    };
    GridSum { terms: sums.into_iter().map(term).collect() }
}

/// A new score falls below the k-th of n with probability k / (n + 1). Ranks are kept densely in the tails.
fn quantiles(mut scores: Vec<(f64, f64)>) -> Result<Warp, Error> {
    scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (count, total) = (scores.len() as f64, scores.iter().map(|score| score.1).sum::<f64>());
    let (mut levels, mut values, mut passed) = (Vec::<f64>::new(), Vec::new(), 0.0);
    for (rank, &(value, weight)) in scores.iter().enumerate() {
        let level = (count * (passed + weight / 2.0) / total + 0.5) / (count + 1.0);
        let gap = if rank + 1 == scores.len() { 0.0 } else { 0.2 * level.min(1.0 - level) };
        if levels.last().is_none_or(|last| level - last > gap) {
            levels.push(level);
            values.push(value);
        }
        passed += weight;
    }
    Ok(Warp::new(levels, values)?)
}

/// An extreme that many targets share is a cap, and zero is a floor for targets that are never negative.
fn range(target: &[f64]) -> [f64; 2] {
    let (low, high) =
        target.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &y| (low.min(y), high.max(y)));
    let is_cap = |bound: f64| target.iter().filter(|&&y| y == bound).count() >= (target.len() / 200).max(10);
    let floor = if low >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
    [if is_cap(low) { low } else { floor }, if is_cap(high) { high } else { f64::INFINITY }]
}
