//! Learns where a model's errors are large, and calibrates its intervals.
//!
//! The size of the held-out residuals is modelled as a product of small grids on one or two inputs, the prediction
//! among them, with separate values below and above the prediction. The quantiles of the scaled residuals then come
//! from audit rows that the scales never saw. This is split conformal prediction with a normalised, signed score.

use opticom_grid::{Axis, Basis, Cells, Grid, GridSum, Points, Shape, Term};
use opticom_model::{Feature, Input, InputKind, Rows, Spread, Warp};

use crate::{Dataset, Effort, Error};

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The cells of the finest line.
const CELLS: usize = 8;
/// Larger grids would show in the model file.
const MAX_NODES: usize = 1024;
/// A scaled residual counts for at most this, so that one wild target cannot widen its neighbours' intervals.
const CLIP: f64 = 6.0;
/// Fewer rows cannot tell one size of error from another.
const FEWEST_ROWS: usize = 60;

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
    let most = if effort == Effort::Fast { 1 << 13 } else { 1 << 15 };
    let (audit, others) = (thinned(&audit, most), thinned(&others, most.min(4096.max((1 << 20) / (inputs.len() + 1)))));
    let predictions = audit.iter().chain(&others).map(|&row| held_out.predictions[row]).collect();
    let (features, axes): (_, Vec<_>) = features(inputs, predictions)?.into_iter().unzip();
    let rows = Rows::new(inputs, &data.inputs)?;
    let source = Source { data, rows, inputs: inputs.len(), predictions: held_out.predictions, features };

    // Where the audit rows are too many to leave out, each third is calibrated by scales from all other rows.
    let parts = if 3 * audit.len() > others.len() { 3 } else { 1 };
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
    let (features, scales) = pruned(source.features, scales);
    Ok(Some(Spread { features, scales, quantiles: quantiles(scores)?, range: range(&data.target) }))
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
        let mut coordinates = Vec::with_capacity(self.features.len() * rows.len());
        for feature in &self.features {
            coordinates.extend(rows.iter().map(|&row| feature.coordinate(|input| cell(row, input), |_| 0.0)));
        }
        let weights = rows.iter().map(|&row| self.data.weights().map_or(1.0, |weights| weights[row])).collect();
        Residuals { coordinates, sizes: rows.iter().map(|&row| residual(row).abs()).collect(), weights, below }
    }
}

/// Rows with their residuals' sizes. The first `below` have targets below their predictions.
struct Residuals {
    coordinates: Vec<f64>,
    sizes: Vec<f64>,
    weights: Vec<f64>,
    below: usize,
}

impl Residuals {
    fn sides(&self) -> [std::ops::Range<usize>; 2] {
        [0..self.below, self.below..self.sizes.len()]
    }

    fn divide_by(&mut self, scales: &[GridSum; 2]) {
        let points = Points::new(&self.coordinates, self.sizes.len());
        for (side, scale) in self.sides().into_iter().zip(scales) {
            let logarithms = scale.values(points.slice(side.clone()));
            self.sizes[side].iter_mut().zip(logarithms).for_each(|(size, logarithm)| *size *= (-logarithm).exp());
        }
    }

    /// Each residual with its sign, and its weight.
    fn signed(self) -> impl Iterator<Item = (f64, f64)> {
        let signed = self.sizes.into_iter().enumerate().map(move |(i, size)| if i < self.below { -size } else { size });
        signed.zip(self.weights)
    }

    /// Backfitting: single features in the order of their evidence, then pairs of the best, then the singles again.
    fn fit_scales(mut self, axes: &[Axis]) -> [GridSum; 2] {
        let (rows, mut scales) = (self.sizes.len(), [GridSum::default(), GridSum::default()]);
        if rows < FEWEST_ROWS || !self.normalise() {
            return scales;
        }
        let shape = |features: &[usize]| {
            let top = ((rows as f64 / knob("sper", 30.0)).log2() / features.len() as f64).max(1.0) as u8;
            let capped = |&feature: &usize| match axes[feature] {
                Axis::Line { level, missing } => (feature, Axis::Line { level: level.min(top), missing }),
                labels => (feature, labels),
            };
            let mut chosen: Vec<_> = features.iter().map(capped).collect();
            chosen.sort_by_key(|(_, axis)| axis.level());
            Shape::new(chosen).ok().filter(|shape| shape.nodes() <= MAX_NODES)
        };
        let evidence = |feature| Some((self.tally(shape(&[feature])?).evidence(axes.len()), feature));
        let mut ranked: Vec<_> = (0..axes.len()).filter_map(evidence).filter(|&(evidence, _)| evidence > 1.0).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best: Vec<usize> = ranked.iter().take(12).map(|&(_, feature)| feature).collect();
        let singles = best.iter().filter_map(|&feature| shape(&[feature]));
        let pairs = (0..best.len().min(knob("spairs", 6.0) as usize)).flat_map(|i| (0..i).map(move |j| [i, j]));
        let pairs = pairs.filter_map(|pair| shape(&pair.map(|i| best[i])));
        for shape in singles.clone().chain(singles).chain(pairs) {
            let tally = self.tally(shape);
            if tally.evidence(axes.len()) > 1.0 {
                let step = tally.step();
                self.divide_by(&step);
                scales.iter_mut().zip(step).for_each(|(scale, step)| scale.terms.extend(step.terms));
            }
        }
        scales
    }

    /// Brings the weights and each side's sizes to a mean near 1. False if most of a side's residuals are zero.
    fn normalise(&mut self) -> bool {
        let mean: f64 = self.weights.iter().map(|weight| weight / self.weights.len() as f64).sum();
        self.weights.iter_mut().for_each(|weight| *weight /= mean);
        self.sides().into_iter().all(|side| {
            let (sizes, rank) = (&mut self.sizes[side.clone()], side.len() * 7 / 10);
            let typical =
                if sizes.is_empty() { 0.0 } else { *sizes.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1 };
            sizes.iter_mut().for_each(|size| *size /= typical);
            typical > 0.0
        })
    }

    fn tally(&self, shape: Shape) -> Tally {
        let (points, offsets) = (Points::new(&self.coordinates, self.sizes.len()), shape.corner_offsets());
        let (mut cells, mut squares) = (Cells::default(), 0.0);
        let sums = self.sides().map(|side| {
            let mut sums = vec![[0.0; 2]; shape.nodes()];
            let (points, sizes, weights) = (points.slice(side.clone()), &self.sizes[side.clone()], &self.weights[side]);
            for block in points.blocks() {
                cells.locate(&shape, points.slice(block.clone()));
                let (nodes, corners) = cells.corner_weights();
                for (i, (size, weight)) in sizes[block.clone()].iter().zip(&weights[block]).enumerate() {
                    let size = size.min(CLIP);
                    squares += (weight * (size - 1.0)).powi(2);
                    for (offset, basis) in offsets.iter().zip(corners) {
                        let (sum, share) = (&mut sums[(nodes[i] + offset) as usize], weight * basis[i]);
                        *sum = [sum[0] + share * size, sum[1] + share];
                    }
                }
            }
            sums
        });
        Tally { shape, sums, variance: squares / self.sizes.len() as f64 }
    }
}

/// For each side and node: the sum of the sizes around the node, and the sum of their weights.
struct Tally {
    shape: Shape,
    sums: [Vec<[f64; 2]>; 2],
    /// Of one size.
    variance: f64,
}

impl Tally {
    fn mean(sums: &[[f64; 2]]) -> f64 {
        sums.iter().map(|sum| sum[0]).sum::<f64>() / sums.iter().map(|sum| sum[1]).sum::<f64>()
    }

    /// χ² for equal sizes at all nodes, over what chance would give the best of that many `features`.
    fn evidence(&self, features: usize) -> f64 {
        let (mut chi_square, mut nodes) = (0.0, 0.0_f64);
        for sums in &self.sums {
            let mean = Self::mean(sums);
            for [size, weight] in sums.iter().filter(|sum| sum[1] > 0.0) {
                (chi_square, nodes) =
                    (chi_square + (size - mean * weight).powi(2) / (weight * self.variance), nodes + 1.0);
            }
        }
        // Neighbouring nodes share rows, which takes a third off the variance along each line.
        let (overlap, luck) =
            ((2.0_f64 / 3.0).powi(self.shape.lines().len() as i32), (knob("sluck", 2.0) * features as f64).ln());
        chi_square / (overlap * (nodes + 2.0 * (nodes * luck).sqrt() + 2.0 * luck))
    }

    /// The logarithm of each node's mean size. A node with few rows leans on its other side, and that on 1.
    fn step(self) -> [GridSum; 2] {
        let means = self.sums.each_ref().map(|sums| Self::mean(sums));
        [0, 1].map(|side| {
            let node = |node: usize| {
                let [below, above] =
                    [0, 1].map(|side| [self.sums[side][node][0] / means[side], self.sums[side][node][1]]);
                let (k1, k2) = (knob("sk1", 10.0), knob("sk2", 30.0));
                let both = (below[0] + above[0] + k1) / (below[1] + above[1] + k1);
                let [size, weight] = [below, above][side];
                f64::from((knob("sstep", 0.8) * ((size + k2 * both) / (weight + k2)).ln()) as f32)
            };
            let values = (0..self.shape.nodes()).map(node).collect();
            let grid = Grid::dense(self.shape.clone(), Basis::Multilinear, values).expect("there is one value a node");
            GridSum { terms: vec![Term { coefficient: 1.0, grid }] }
        })
    }
}

/// Drops the features that no grid reads, and adds up grids of one shape.
fn pruned(features: Vec<Feature>, scales: [GridSum; 2]) -> (Vec<Feature>, [GridSum; 2]) {
    let shapes = scales[0].terms.iter().flat_map(|term| term.grid.shape().axes());
    let used = Vec::from_iter(shapes.map(|axis| axis.coordinate).collect::<std::collections::BTreeSet<_>>());
    let merged = scales.each_ref().map(|scale| {
        let mut sums = std::collections::BTreeMap::<&Shape, Vec<f64>>::new();
        for Term { coefficient, grid } in &scale.terms {
            let sum = sums.entry(grid.shape()).or_insert_with(|| vec![0.0; grid.shape().nodes()]);
            sum.iter_mut().zip(0..).for_each(|(sum, node)| *sum += coefficient * grid.node_value(node));
        }
        let term = |(shape, values): (&Shape, Vec<f64>)| {
            let axes = shape.axes().iter().map(|axis| (used.partition_point(|&f| f < axis.coordinate), axis.axis));
            let values = values.into_iter().map(|value| f64::from(value as f32)).collect();
            let grid = Shape::new(axes).and_then(|shape| Grid::dense(shape, Basis::Multilinear, values));
            Term { coefficient: 1.0, grid: grid.expect("only the coordinates' numbers changed") }
        };
        GridSum { terms: sums.into_iter().map(term).collect() }
    });
    (used.iter().map(|&feature| features[feature].clone()).collect(), merged)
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
