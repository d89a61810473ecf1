//! The second stage: chooses the link, searches the prepared rows, and calibrates the result on its held-out values.

use opticom_adapt::{Fit, Plan, Problem, fit_with_loss};
use opticom_loss::Loss;
use opticom_model::{AdaptiveReport, Extrapolation, Input, Link, ModelParts, Output};

use crate::calibrate::{self, HeldOut, Refit};
use crate::draft::{Draft, Open, Sent};
use crate::finish::{compact, finish};
use crate::prepare::{Prepared, Views};
use crate::rows::Sample;
use crate::size::{self, Allowance};
use crate::totals::Totals;
use crate::{Error, FitReport, Model, Monitor, Options, Score};

pub(crate) fn run(sample: &Sample, options: &Options, monitor: &dyn Monitor, refit: Refit) -> Result<Draft, Error> {
    let prepared = Prepared::new(sample, options);
    if prepared.data.rows() == 0 {
        return Err(crate::DataError::NoRows(sample.data.target_name.clone()).into());
    }
    let drift = std::cell::OnceCell::new();
    let attempt = |allowance| {
        let drift = || drift.get_or_init(|| calibrate::drift(&prepared, options, refit)).to_owned();
        search(sample, &prepared, allowance, options, monitor, drift)
    };
    // The passes get a third of a size limit, if the search can do without it.
    let limits = [options.max_size.map(|limit| limit / 3 * 2), options.max_size];
    match size::within(limits[usize::from(sample.population.is_none())], attempt) {
        Err(Error::TooSmall { .. }) if sample.population.is_some() => size::within(limits[1], attempt),
        result => result,
    }
}

/// One model within the allowance. `drift` gives the variance that the passing of time adds to its errors.
fn search(
    sample: &Sample,
    prepared: &Prepared,
    allowance: Allowance,
    options: &Options,
    monitor: &dyn Monitor,
    drift: impl Fn() -> f64,
) -> Result<Draft, Error> {
    let Prepared { data, inputs, codes, rules, notes, .. } = prepared;
    let may_continue = options.extrapolation == Extrapolation::Hold && !options.always_hold;
    let has_margins = may_continue && inputs.iter().filter_map(Input::numeric).count() > options.tuning.held_inputs;
    let views = Views::new(inputs, data, &options.tuning, allowance.is_ample(), has_margins)?;
    let (problem, plan) = (views.problem(data), allowance.limit(options.plan(data)));
    let (loss, Fit { offset, grids, held_out: mut scores, audited, trials, stopped, .. }) =
        with_best_link(&problem, &plan, options, monitor)?;

    let adaptive =
        AdaptiveReport { trials, audit_rows: 0, wild_lines: allowance.some(codes.lines()), stopped_early: stopped };
    let report = FitReport {
        target_deviation: Score::new(&data.target, &data.target, data.weights()).target_deviation(),
        missing_targets: codes.values(),
        notes: notes.clone(),
        adaptive: Some(adaptive),
        ..FitReport::default()
    };
    let link = if loss == Loss::Squared { Link::Identity } else { Link::Log { shift: 0.0 } };
    let predictions = |scores: &[f64]| Vec::from_iter(scores.iter().map(|&score| loss.mean(score)));
    let [floor, ceiling] = calibrate::bounds(&codes.extremes, sample.rows(), link, data, &predictions(&scores));
    let coordinates = problem.coordinates.to_vec();
    let mut parts = ModelParts {
        target: data.target_name.clone(),
        inputs: inputs.clone(),
        features: views.into_features(),
        grids,
        output: Output { offset, link, floor, ceiling },
        extrapolation: options.extrapolation,
        spread: None,
        lags: data.lags.clone(),
        report,
    };
    // The passes need a feature for each coordinate.
    if sample.population.is_none() {
        parts = compact(parts);
    }
    let change = Totals::of(&parts, data)?.restore(&mut parts);
    scores.iter_mut().for_each(|score| *score = loss.mean(*score + change).clamp(floor, ceiling));

    let model = Model::new(parts)?;
    let unseen_variance = drift() + calibrate::between_levels(&model, data, options)?;
    let continues = has_margins && !stopped && calibrate::holding_harms(&model, data, &scores)?;
    let mut parts =
        if has_margins && !continues { model.with_extrapolation(Extrapolation::Hold) } else { model }.into_parts();
    if continues {
        let note =
            "holding so many inputs at their edges would spoil the model, so its linear part goes a little beyond";
        parts.report.notes.push(note.into());
    }
    let held_out = HeldOut { predictions: &scores, audited: &audited, unseen_variance };
    calibrate::measure(&mut parts, data, &held_out, &codes.extremes, allowance, options)?;
    allowance.thin(&mut parts.inputs);
    let model: Model = finish(parts, data, sample.rows() - codes.rows(), options)?;
    let open = sample.population.as_ref().map(|all| Open {
        coordinates,
        loss,
        units: loss.standardisation(&data.target),
        rules: rules.clone(),
        searched_rows: data.rows(),
        mean_weight: sample.data.weights().map_or(1.0, |weights| {
            weights.iter().map(|weight| weight.min(rules.heaviest) / weights.len() as f64).sum()
        }),
        rows: all.rows,
        unseen_variance,
    });
    Ok(Draft { model: Sent(model), open })
}

/// Fits a mean by squared error, or with a log link if two short searches prefer that.
fn with_best_link(
    problem: &Problem,
    plan: &Plan,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<(Loss, Fit), Error> {
    let (tuning, highest) = (&options.tuning, problem.target.iter().copied().fold(0.0, f64::max));
    let fit =
        |loss: Loss, plan: &Plan| Ok::<_, Error>((loss, fit_with_loss(problem, loss, plan, monitor)?.swap_remove(0)));
    let error = |(loss, fit): &(Loss, Fit)| {
        let predictions = Vec::from_iter(fit.held_out.iter().map(|&score| loss.mean(score).clamp(0.0, highest)));
        Score::new(&predictions, problem.target, problem.weights).mse()
    };
    if !(problem.target.iter().all(|&y| y >= 0.0) && skewness(problem.target, highest) > tuning.log_skewness) {
        return fit(Loss::Squared, plan);
    }
    let (short, tweedie) = (plan.pilot(problem.target.len()), Loss::Tweedie { power: tuning.variance_power });
    let (plain, logged) = rayon::join(|| fit(Loss::Squared, &short), || fit(tweedie, &short));
    let (plain, logged) = (plain?, logged?);
    let mut pilot = if error(&logged) < tuning.log_preference * error(&plain) { logged } else { plain };
    let full = fit(pilot.0, plan)?;
    pilot.1.stopped = full.1.stopped;
    Ok(if full.1.stopped && error(&pilot) < error(&full) { pilot } else { full })
}

/// NaN if all targets are equal. `scale` keeps their cubes finite.
fn skewness(targets: &[f64], scale: f64) -> f64 {
    let mean_of = |of: &dyn Fn(f64) -> f64| targets.iter().map(|y| of(y / scale)).sum::<f64>() / targets.len() as f64;
    let mean = mean_of(&|y| y);
    mean_of(&|y| (y - mean).powi(3)) / mean_of(&|y| (y - mean).powi(2)).powf(1.5)
}
