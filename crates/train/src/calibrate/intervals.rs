//! Learns where a model's errors are large, and calibrates its intervals.
//!
//! The search itself learns the size of the held-out residuals, with a log link, once below the prediction and once
//! above it. The prediction is one more input. The quantiles then come from the audit rows, each divided by a size that
//! was learned without it. This is conformal prediction with a normalised, signed score.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_PI_2, PI};

use opticom_adapt::{Coordinate, Plan, Problem, fit_with_loss, folds};
use opticom_grid::{Axis, GridSum, Points};
use opticom_loss::Loss;
use opticom_model::{Feature, Input, InputKind, ModelParts, Rows, Spread, Warp};

use super::bounds;
use super::held_out::HeldOut;
use crate::prepare::points;
use crate::rows::Extremes;
use crate::size::Allowance;
use crate::thinning::thinned;
use crate::{Dataset, Error, Options, Tuning, Unwatched};

/// The cells of the finest line.
const CELLS: usize = 8;
/// The most audit rows, and the most other rows. They measure a quantile of 5 % to within a twentieth.
const ROWS: usize = 8192;
/// Of more inputs than this, only those that the model reads are looked at.
const INPUTS: usize = 64;

/// The spread of a model of `data`, or `None` without audit rows.
pub(crate) fn spread(
    model: &ModelParts,
    data: &Dataset,
    held_out: &HeldOut,
    extremes: &Extremes,
    allowance: Allowance,
    options: &Options,
) -> Result<Option<Spread>, Error> {
    let usable = (0..data.rows()).filter(|&row| held_out.predictions[row].is_finite());
    let (audit, others): (Vec<_>, Vec<_>) = usable.partition(|&row| held_out.audited[row]);
    if audit.is_empty() {
        return Ok(None);
    }
    let room = ROWS.saturating_sub(audit.len());
    let rows = Vec::from_iter(thinned(&audit, audit.len(), ROWS).chain(thinned(&others, others.len(), room)).copied());
    let predictions = || rows.iter().map(|&row| held_out.predictions[row]);
    let (features, coordinates): (Vec<_>, Vec<_>) = features(model, predictions().collect())?.into_iter().unzip();
    let cells = Rows::new(&model.inputs, &data.inputs)?;
    let cell = |row, input| if input == model.inputs.len() { held_out.predictions[row] } else { cells.get(row, input) };
    let inflation = |row: usize| held_out.doubts.map_or(1.0, |own| own.inflation[row]);
    let residual = |row: usize| {
        let error = (data.target[row] - held_out.predictions[row]) / inflation(row);
        // Doubts are relative to the errors, so an exact fit keeps those of rounding.
        let error = error + unseen_error(held_out, row, options.seed);
        if error == 0.0 { f64::EPSILON * model.report.target_deviation } else { error }
    };

    let plan = Plan::with_tuning(options.effort, rows.len(), rows.len(), options.seed, options.tuning.search);
    let plan = Plan {
        narrow_work: options.tuning.interval_work * plan.searches as f64 * plan.narrow_work,
        max_nodes: allowance.0.map_or(ROWS, |nodes| ROWS.min(nodes / 16)),
        ..plan.short(rows.len())
    };
    let side = |sign: f64| {
        let rows = Vec::from_iter(rows.iter().copied().filter(|&row| (residual(row) < 0.0) == (sign < 0.0)));
        let sizes = Vec::from_iter(rows.iter().map(|&row| residual(row).abs()));
        let weights = Vec::from_iter(rows.iter().map(|&row| data.weights().map_or(1.0, |weights| weights[row])));
        let groups = data.groups.as_ref().map(|groups| folds::renumber(rows.iter().map(|&row| groups[row])).0);
        let points = points(&features, rows.len(), |position, input| cell(rows[position], input));
        let problem = Problem {
            coordinates: &coordinates,
            points: Points::new(&points, rows.len()),
            target: &sizes,
            weights: Some(&weights),
            groups: groups.as_deref(),
            sparse: None,
        };
        let (scale, logarithms) = log_sizes(&problem, &plan, options.tuning.variance_power)?;
        let size = |i: usize| ((2.0 * logarithms[i]).exp() + (inflation(rows[i]).powi(2) - 1.0)).sqrt();
        let score = |i: usize| (sign * sizes[i] * inflation(rows[i]) / size(i), weights[i]);
        Ok::<_, Error>((scale, Vec::from_iter((0..rows.len()).filter(|&i| held_out.audited[rows[i]]).map(score))))
    };
    let (below, above) = rayon::join(|| side(-1.0), || side(1.0));
    let ((below, low_scores), (above, high_scores)) = (below?, above?);

    // Both sides read one list of features.
    let (split, mut both) = (below.terms.len(), GridSum { terms: [below.terms, above.terms].concat() });
    let mut features = Vec::from_iter(both.drop_unused_coordinates().into_iter().map(|used| features[used].clone()));
    let mut doubts = held_out.doubts.map(|own| own.draws.clone()).unwrap_or_default();
    doubts.terms.iter_mut().for_each(|term| term.grid.renumber(|own| features.len() + own));
    features.extend(held_out.doubts.iter().flat_map(|own| own.features.iter().cloned()));
    let above = GridSum { terms: both.terms.split_off(split) };
    Ok(Some(Spread {
        features,
        scales: [both, above],
        doubts,
        quantiles: error_quantiles([low_scores, high_scores].concat(), allowance)?,
        range: bounds::natural(extremes, model.report.rows.max(data.rows() as u64)),
        whole: data.rows() >= Tuning::INTERVAL_ROWS && data.target.iter().all(|y| y.fract() == 0.0),
    }))
}

/// A draw from the logistic distribution with the variance that held-out rows cannot show.
fn unseen_error(held_out: &HeldOut, row: usize, seed: u64) -> f64 {
    let uniform = ((folds::key(seed, row as u64) >> 12) as f64 + 0.5) / (1_u64 << 52) as f64;
    if held_out.unseen.variance > 0.0 {
        (3.0 * held_out.unseen.variance).sqrt() / PI * (uniform / (1.0 - uniform)).ln()
    } else {
        0.0
    }
}

/// The logarithm of the relative size of the errors, as a function and as each row's held-out value.
fn log_sizes(problem: &Problem, plan: &Plan, power: f32) -> Result<(GridSum, Vec<f64>), Error> {
    let mut sizes = problem.target.to_vec();
    // One gross error must not widen its neighbours' intervals.
    let cap = match sizes.len() {
        ..Tuning::INTERVAL_ROWS => 0.0,
        rows => *sizes.clone().select_nth_unstable_by(rows - rows.isqrt() / 4, f64::total_cmp).1,
    };
    if cap == 0.0 {
        return Ok((GridSum::default(), vec![0.0; sizes.len()]));
    }
    sizes.iter_mut().for_each(|size| *size = size.min(cap));
    let problem = Problem { target: &sizes, ..*problem };
    let fit = fit_with_loss(&problem, Loss::Tweedie { power }, plan, &Unwatched)?.swap_remove(0);
    Ok((fit.grids, fit.held_out.iter().map(|score| score - fit.offset).collect()))
}

/// A feature for the prediction and for each input that varies.
fn features(model: &ModelParts, mut predictions: Vec<f64>) -> Result<Vec<(Feature, Coordinate)>, Error> {
    predictions.sort_unstable_by(f64::total_cmp);
    let ranked = |input, sorted: &[f64], missing: bool| {
        // Knots crowd towards the tails, where the size of errors changes fastest.
        let rank = |knot: usize| (knot as f64 / CELLS as f64 * FRAC_PI_2).sin().powi(2);
        let mut knots: Vec<f64> =
            (0..=CELLS).map(|i| sorted[(rank(i) * (sorted.len() - 1) as f64).round() as usize]).collect();
        knots.dedup();
        let (cells, level) = (knots.len() - 1, (knots.len() - 1).next_power_of_two().ilog2() as u8);
        let warp = Warp::new(knots, (0..=cells).map(|knot| knot as f64 / cells.max(1) as f64).collect())?;
        let absent = if missing { f64::NAN } else { warp.apply(sorted[sorted.len() / 2]) };
        let feature = (Feature::Number { input, warp, missing: absent }, Axis::Line { level, missing });
        Ok::<_, Error>((cells > 0 || missing).then_some(feature))
    };
    let inputs: BTreeSet<usize> = match model.inputs.len() {
        count @ ..=INPUTS => (0..count).collect(),
        _ => model
            .terms()
            .flat_map(|term| term.grid.shape().axes())
            .map(|axis| model.features[axis.coordinate].input())
            .collect(),
    };
    let mut features = Vec::from_iter(ranked(model.inputs.len(), &predictions, false)?);
    for input in inputs.into_iter().filter(|&input| is_spread_out(&model.inputs[input])).take(INPUTS) {
        let Input { kind, missing_share, .. } = &model.inputs[input];
        features.extend(match kind {
            InputKind::Numeric(numeric) => ranked(input, &numeric.quantiles, *missing_share > 0.0)?,
            InputKind::Categorical(known) => (1..ROWS / CELLS).contains(&known.labels.len()).then(|| {
                let count = known.labels.len() as u32;
                let (coordinates, other) = ((0..count).map(f64::from).collect(), count.into());
                (Feature::Label { input, coordinates, missing: other, unseen: other }, Axis::Labels { count })
            }),
        });
    }
    Ok(features
        .into_iter()
        .zip(0..)
        .map(|((feature, axis), position)| (feature, Coordinate::new(position, axis)))
        .collect())
}

/// Whether an input could have a feature. Most of a sparse table's have one value at every quantile.
fn is_spread_out(input: &Input) -> bool {
    input.missing_share > 0.0 || input.numeric().is_none_or(|own| own.quantiles.first() != own.quantiles.last())
}

/// A new score falls below the k-th of n with probability k / (n + 1). Ranks are kept densely in the tails.
pub(crate) fn error_quantiles(mut scores: Vec<(f64, f64)>, allowance: Allowance) -> Result<Warp, Error> {
    scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (count, total) = (scores.len() as f64, scores.iter().map(|score| score.1).sum::<f64>());
    let (mut levels, mut values, mut passed) = (Vec::<f64>::new(), Vec::new(), 0.0);
    let spacing = if allowance.is_ample() { 0.2 } else { 0.7 };
    for (rank, &(value, weight)) in scores.iter().enumerate() {
        let level = (count * (passed + weight / 2.0) / total + 0.5) / (count + 1.0);
        let gap = if rank + 1 == scores.len() { 0.0 } else { spacing * level.min(1.0 - level) };
        if levels.last().is_none_or(|last| level - last > gap) {
            levels.push(level);
            values.push(value);
        }
        passed += weight;
    }
    Ok(Warp::new(levels, values)?)
}
