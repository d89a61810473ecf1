//! The adaptive method on a table.

mod views;

use opticom_adapt::{Effort, Fit, Plan, Problem, knob};
use opticom_grid::Points;
use opticom_model::{AdaptiveReport, Extrapolation, Feature, FitReport, Link, ModelParts, Output, Rows};
use rayon::prelude::*;

use self::views::Views;
use crate::describe::describe;
use crate::spread::{self, HeldOut};
use crate::{Dataset, Error, Monitor, Options};

pub(crate) fn fit(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<ModelParts, Error> {
    let inputs = describe(&data.inputs);
    let rows = Rows::new(&inputs, &data.inputs)?;
    let len = rows.len();
    let views = Views::new(&inputs, len)?;
    let mut points = vec![0.0_f32; views.features.len() * len];
    points.par_chunks_mut(len).zip(&views.features).for_each(|(out, feature): (_, &Feature)| {
        for (row, out) in out.iter_mut().enumerate() {
            *out = feature.coordinate(|input| rows.get(row, input), |_| 0.0) as f32;
        }
    });
    let mut groups: Option<Vec<u32>> = None;
    if knob("dups", 1.0) > 0.0 {
        let mut seen = std::collections::HashMap::new();
        let g: Vec<u32> = (0..len)
            .map(|row| {
                let key: Vec<u64> =
                    (0..inputs.len()).map(|i| rows.get(row, i).to_bits()).chain([data.target[row].to_bits()]).collect();
                let n = seen.len() as u32;
                *seen.entry(key).or_insert(n)
            })
            .collect();
        if seen.len() < len * 98 / 100 {
            groups = Some(g);
        }
    }
    let problem = Problem {
        coordinates: &views.coordinates,
        points: Points::new(&points, len),
        target: &data.target,
        weights: data.weights.as_deref(),
        groups: groups.as_deref(),
    };
    let y = &data.target;
    let n = len as f64;
    let mean = y.iter().sum::<f64>() / n;
    let var = y.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / n;
    let skew = y.iter().map(|y| (y - mean).powi(3)).sum::<f64>() / n / var.powf(1.5);
    let min = y.iter().copied().fold(f64::INFINITY, f64::min);
    let floor = if min >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
    let run = |log: Option<f64>, plan: &Plan, weights: Option<&[f64]>| -> (Fit, Output, Vec<f64>) {
        let Some(shift) = log else {
            let fit = opticom_adapt::fit(&problem, plan, monitor);
            let output = Output { floor, ..Output::shifted(fit.offset) };
            let held = fit.held_out.iter().map(|v| v.max(floor)).collect();
            return (fit, output, held);
        };
        let target: Vec<f64> = y.iter().map(|y| (y + shift).ln()).collect();
        let fit = opticom_adapt::fit(&Problem { target: &target, weights, ..problem }, plan, monitor);
        let smear = y.iter().map(|y| y + shift).sum::<f64>() / fit.held_out.iter().map(|v| v.exp()).sum::<f64>();
        let ceiling = y.iter().copied().fold(0.0, f64::max) * knob("ceil", 1.5);
        let output = Output { offset: fit.offset + smear.ln(), link: Link::Log { shift }, floor, ceiling };
        let held = fit.held_out.iter().map(|v| output.apply(v - fit.offset)).collect();
        (fit, output, held)
    };
    let mut log = None;
    let mut weights = None;
    if min >= 0.0 && skew > knob("skew", 0.5) {
        let mut plan = Plan::new(Effort::Fast, len, options.seed);
        plan.wide_work = 0.0;
        plan.narrow_work *= knob("pilot", 0.7);
        let shift = (knob("shift", 0.1) * mean - min).max(0.0);
        let (a, b) = (run(None, &plan, None), run(Some(shift), &plan, None));
        let loss = |held: &[f64]| held.iter().zip(y).map(|(h, y)| (h - y).powi(2)).sum::<f64>();
        let ratio = (loss(&b.2) / loss(&a.2)).sqrt();
        if knob("v", 0.0) != 0.0 {
            eprintln!("log/identity {ratio:.3}");
        }
        if ratio < knob("logbias", 1.0) {
            log = Some(shift);
            let p = knob("logw", 0.0);
            weights = (p > 0.0).then(|| b.2.iter().map(|mu| (mu + shift).powf(p)).collect::<Vec<_>>());
        }
    }
    let (fit, output, held) = run(log, &Plan::new(options.effort, len, options.seed), weights.as_deref());
    let audit: Vec<usize> = (0..len).filter(|&row| fit.audited[row]).collect();
    let estimated = (audit.iter().map(|&row| (held[row] - y[row]).powi(2)).sum::<f64>() / audit.len() as f64).sqrt();
    let adaptive = AdaptiveReport {
        trials: fit.trials,
        audit_rows: audit.len() as u64,
        wild_lines: Vec::new(),
        stopped_early: fit.stopped,
    };
    Ok(ModelParts {
        target: data.target_name.clone(),
        features: views.features,
        grids: fit.grids,
        output,
        extrapolation: Extrapolation::Hold,
        spread: spread::fit(data, &inputs, &HeldOut { predictions: &held, audited: &fit.audited }, options.effort)?,
        lags: Default::default(),
        report: FitReport {
            estimated_rmse: Some(estimated),
            target_deviation: var.sqrt(),
            adaptive: Some(adaptive),
            ..FitReport::default()
        },
        inputs,
    })
}
