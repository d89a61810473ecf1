//! The second stage: searches the prepared rows, and calibrates the result on its held-out values.

use ndarray::Array2;
use opticom_model::{AdaptiveReport, Extrapolation, Head, Input, Link, ModelParts, Objective, Output};

use crate::calibrate::{self, Refit};
use crate::draft::{Draft, Open, Sent, Unseen};
use crate::finish::finish;
use crate::goal::Goal;
use crate::learn::{Blend, Learned, learn, mean};
use crate::prepare::{Prepared, Views, varies};
use crate::rows::Sample;
use crate::size::{self, Allowance};
use crate::totals::Totals;
use crate::{Dataset, Effort, Error, FitReport, Model, Monitor, Options, Score, Tuning};

pub(crate) fn run(sample: &Sample, options: &Options, monitor: &dyn Monitor, refit: Refit) -> Result<Draft, Error> {
    let goal = Goal::new(&sample.data, options)?;
    goal.check_targets(&sample.data.target_name, &sample.extremes, options)?;
    let prepared = Prepared::new(sample, &goal, options);
    if prepared.data.rows() == 0 {
        return Err(crate::DataError::NoRows(sample.data.target_name.clone()).into());
    }
    let drift = std::cell::OnceCell::new();
    let attempt = |allowance| {
        let drift = || drift.get_or_init(|| calibrate::drift(&prepared, options, refit)).to_owned();
        search(sample, (&prepared, &goal), allowance, options, monitor, drift)
    };
    // The passes get a third of a size limit, if the search can do without it.
    let limits = [options.max_size.map(|limit| limit / 3 * 2), options.max_size];
    match size::within(limits[usize::from(sample.population.is_none())], attempt) {
        Err(Error::TooSmall { .. }) if sample.population.is_some() => size::within(limits[1], attempt),
        result => result,
    }
}

/// One model within the allowance. `drift` gives what the passing of time adds to its errors.
fn search(
    sample: &Sample,
    (prepared, goal): (&Prepared, &Goal),
    allowance: Allowance,
    options: &Options,
    monitor: &dyn Monitor,
    drift: impl Fn() -> Unseen,
) -> Result<Draft, Error> {
    let Prepared { data, inputs, codes, rules, .. } = prepared;
    let is_plain = data.classes.is_none() && !goal.has_exposure;
    let may_continue = is_plain && options.extrapolation == Extrapolation::Hold && !options.always_hold;
    let is_sparse = data.inputs.has_sparse_columns();
    let has_margins =
        may_continue && !is_sparse && inputs.iter().filter_map(Input::numeric).count() > options.tuning.held_inputs;
    let mut views = Views::new(inputs, data, goal, &options.tuning, [allowance.is_ample(), has_margins])?;
    let classes = data.classes.as_ref().map_or(0, |own| own.labels.len());
    let mut plan = options.plan(data).for_inputs(inputs.iter().filter(|own| varies(own)).count());
    if classes > 0 && options.effort == Effort::Fast {
        // Newton steps from a constant need as many rounds for few inputs as for many.
        plan.narrow_work = options.tuning.work * plan.short(data.rows()).narrow_work;
    }
    let mut plan = allowance.limit(if classes > 0 { plan.for_classes(classes) } else { plan });
    if is_sparse {
        plan.searches = 1;
        let heads = if classes > 2 { classes } else { goal.levels.len().max(1) };
        views.add_lines(inputs, data, goal, plan.max_nodes / Tuning::NODES_PER_LINE / heads)?;
    }
    let pilot = match goal.loss {
        Objective::Squared if goal.power.is_none() => {
            Some(mean::pilot(&mut views, (inputs, data), (&plan, allowance), options, monitor)?)
        }
        _ => None,
    };
    let (problem, at_steps) = (views.problem(data), views.variance_at_steps);
    // Polynomials keep no constraint, have no passes, and continue no trend in time.
    let is_smooth = goal.is_free_mean() && sample.population.is_none() && !prepared.relation.is_ordered() && !is_sparse;
    let mut learned = match pilot {
        Some(Some(pilot)) if is_smooth && options.effort != Effort::Fast => {
            Blend { problem: &problem, inputs, data, allowance, may_continue, options, monitor }.learn(pilot, &plan)?
        }
        Some(pilot) => mean::fit(&problem, pilot, &plan, &options.tuning, monitor)?,
        None => learn(&problem, &plan, goal, classes, options, monitor)?,
    };
    let has_margins = has_margins || (may_continue && !learned.features.is_empty());
    let (coordinates, stopped) = (problem.coordinates.to_vec(), learned.fits[0].stopped);

    let mut parts = ModelParts {
        inputs: inputs.clone(),
        features: [views.into_features(), std::mem::take(&mut learned.features)].concat(),
        report: report(&learned, prepared, goal, allowance),
        heads: heads(&mut learned, prepared, goal, sample.rows()),
        response: goal.response(data),
        exposure: data.exposure.as_ref().map(|own| own.name.clone()),
        extrapolation: options.extrapolation,
        lags: data.lags.clone(),
    };
    // The passes need a feature for each coordinate.
    if sample.population.is_none() {
        parts = parts.compact();
    }
    // The chance errors of rows with blanks would shift an exact series.
    let whole = learned.whole_rows.as_ref().map(|rows| data.select(rows));
    let change =
        if goal.is_mean() { Totals::of(&parts, whole.as_ref().unwrap_or(data))?.restore(&mut parts) } else { 0.0 };
    parts.report.mean_prediction.take_if(|_| whole.is_some());
    let outputs = held_out_outputs(&parts, &learned, change);

    let (model, mut unseen) = (Model::new(parts)?, drift());
    if is_plain {
        let variance = calibrate::between_levels(&model, data, options)? + at_steps;
        unseen.variance += variance;
        unseen.loss += if goal.loss == Objective::Squared { variance } else { 0.0 };
    }
    let predictions = || outputs.column(model.response.lead()).to_vec();
    let continues = has_margins && !stopped && calibrate::holding_harms(&model, data, &predictions())?;
    let mut parts =
        if has_margins && !continues { model.with_extrapolation(Extrapolation::Hold) } else { model }.into_parts();
    if continues {
        let note =
            "holding the inputs at their edges would spoil the model, so its polynomial part goes a little beyond";
        parts.report.notes.push(note.into());
    }
    let held_out = (outputs, &learned.fits[0].audited[..], unseen, learned.doubts.as_ref());
    calibrate::measure(&mut parts, data, held_out, &codes.extremes, allowance, options)?;
    allowance.thin(&mut parts.inputs);
    let model: Model = finish(parts, data, sample.rows() - codes.rows(), options)?;
    let open = sample.population.as_ref().map(|all| Open {
        coordinates,
        losses: learned.fits.iter().map(|fit| (fit.loss, fit.units)).collect(),
        keeps_total: goal.is_mean(),
        rules: rules.clone(),
        searched_rows: data.rows(),
        mean_weight: sample.data.weights().map_or(1.0, |weights| {
            weights.iter().map(|weight| weight.min(rules.heaviest) / weights.len() as f64).sum()
        }),
        rows: all.rows,
        unseen,
    });
    Ok(Draft { model: Sent(model), open })
}

/// Takes the grids out of the fits, and gives each the bounds that its predictions have.
fn heads(learned: &mut Learned, Prepared { data, codes, .. }: &Prepared, goal: &Goal, rows: u64) -> Vec<Head> {
    let (link, first, extremes) = (learned.link, &learned.fits[0], &codes.extremes);
    let runaway = Tuning::RUNAWAY * extremes.0[1].first().map_or(0.0, |highest| highest.value);
    let [floor, ceiling] = match goal.loss {
        Objective::LogLoss => [f64::NEG_INFINITY, f64::INFINITY],
        _ if goal.power.is_some() => [Tuning::LEAST_RATE * first.units.scale, runaway],
        Objective::Squared => {
            let predictions = Vec::from_iter(first.held_out.iter().map(|&score| link.value(score)));
            calibrate::bounds(extremes, rows, link, data, &predictions)
        }
        _ => {
            let [floor, ceiling] = calibrate::natural(extremes, rows);
            [floor, if link == Link::Identity { ceiling } else { ceiling.min(runaway) }]
        }
    };
    let head = |fit: &mut opticom_adapt::Fit| Head {
        target: data.target_name.clone(),
        grids: std::mem::take(&mut fit.grids),
        output: Output { offset: fit.offset, link, floor, ceiling },
        spread: None,
    };
    learned.fits.iter_mut().map(head).collect()
}

/// Each row's outputs by models that never saw it, once the offset has moved by `change`.
fn held_out_outputs(model: &ModelParts, learned: &Learned, change: f64) -> Array2<f64> {
    let width = model.output_count();
    let mut outputs = Array2::zeros((learned.fits[0].held_out.len(), width));
    for (row, mut own) in outputs.rows_mut().into_iter().enumerate() {
        let own = own.as_slice_mut().expect("a row is contiguous");
        for ((value, head), fit) in own[width - model.heads.len()..].iter_mut().zip(&model.heads).zip(&learned.fits) {
            *value = Output { offset: change, ..head.output }.apply(fit.held_out[row]);
        }
        model.response.join(own);
    }
    outputs
}

fn report(
    learned: &Learned,
    Prepared { data, codes, notes, .. }: &Prepared,
    goal: &Goal,
    allowance: Allowance,
) -> FitReport {
    let (first, observed) = (&learned.fits[0], data.exposure.as_ref().map(|_| data.observed()));
    let (observed, wild_lines) = (observed.as_ref().unwrap_or(data), allowance.some(codes.lines()));
    let deviation = || Score::new(&observed.target, &observed.target, observed.weights()).target_deviation();
    FitReport {
        loss: goal.loss,
        loss_parameter: match first.loss {
            opticom_loss::Loss::Huber { threshold } => Some(first.units.scale * f64::from(threshold)),
            _ => goal.power.filter(|_| goal.loss == Objective::Tweedie),
        },
        increasing: goal.increasing.clone(),
        decreasing: goal.decreasing.clone(),
        target_deviation: if data.classes.is_some() { 0.0 } else { deviation() },
        class_shares: class_shares(data),
        missing_targets: codes.values(),
        notes: notes.clone(),
        adaptive: Some(AdaptiveReport {
            trials: first.trials,
            audit_rows: 0,
            wild_lines,
            stopped_early: first.stopped,
        }),
        ..FitReport::default()
    }
}

fn class_shares(data: &Dataset) -> Vec<f64> {
    let Some(classes) = &data.classes else { return Vec::new() };
    let mut sums = vec![0.0; classes.labels.len()];
    for (row, &class) in data.target.iter().enumerate() {
        sums[class as usize] += data.weights().map_or(1.0, |weights| weights[row]);
    }
    let total: f64 = sums.iter().sum();
    sums.into_iter().map(|sum| sum / total).collect()
}
