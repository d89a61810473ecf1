//! Fits a mean by squared error. Pilots choose its link, and whether it has steps.

use opticom_adapt::{Effort, Plan, Problem, share_by_evidence};
use opticom_loss::Loss;
use opticom_model::{Input, Link};

use super::pilot::{Pilot, search};
use super::{Learned, link};
use crate::prepare::Views;
use crate::size::Allowance;
use crate::{Dataset, Error, Monitor, Options, Tuning};

/// The best pilot. It leaves the steps among the `views` if they are in it. A fast fit and a sparse table only try a log link.
pub(crate) fn pilot(
    views: &mut Views,
    (inputs, data): (&[Input], &Dataset),
    (plan, allowance): (&Plan, Allowance),
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Option<Pilot>, Error> {
    let (tuning, problem) = (&options.tuning, views.problem(data));
    if options.effort == Effort::Fast || problem.sparse.is_some() {
        return link::may_log(&problem, tuning).then(|| link::of_mean(&problem, plan, tuning, monitor)).transpose();
    }
    let (smooth, found) = rayon::join(
        || link::of_mean(&problem, &Plan { learns_link: true, ..*plan }, tuning, monitor),
        || {
            (tuning.steps && allowance.is_ample() && !monitor.should_stop())
                .then(|| views.find_steps(data, tuning.pilot_rows))
        },
    );
    let smooth = smooth?;
    let Some(found) = found.filter(|own| !own.steps.is_empty()) else { return Ok(Some(smooth)) };
    views.set_steps(&found, inputs, data)?;
    let luck = tuning.step_luck * found.steps.len() as f64;
    let least = 1.0 - (-tuning.pilot_lead - luck / rows_of_noise(&smooth)).exp();
    // Jumps bend a link too, so the steps are tried without one.
    let with_steps = || Pilot::run(&views.problem(data), (Loss::Squared, Link::Identity), plan, tuning, monitor);
    let may_lead = gain_of_blend(&smooth.residuals, &found.residuals) > least + Tuning::BLEND_GAIN;
    let mut stepped = may_lead.then(with_steps).transpose()?.filter(|own| own.leads(&smooth, least));
    // Where noise or smooth detail hides what steps gain, the smooth pilot's residuals still show their edges.
    let has_edges = || {
        share_by_evidence(&found.edges, &smooth.residuals, smooth.groups.as_deref(), (tuning.step_luck + luck).sqrt())
            > 0.0
    };
    if stepped.is_none() && !has_edges() {
        views.drop_steps(data.rows());
    } else if views.variance_at_steps > 0.0 && !smooth.is_whole && !monitor.should_stop() {
        views.set_steps(&views.find_steps(data, Tuning::STEP_ROWS), inputs, data)?;
        stepped.iter_mut().for_each(|own| own.is_outdated = true);
    }
    Ok(stepped.or(Some(smooth)))
}

/// The rows over which a pilot's noise is spread. Under a log link it grows with the mean, and steps can cut off the few rows
/// that have most of it. They then count as `3(Σ s)² / Σ s²`, which for even, normal noise is their number.
fn rows_of_noise(Pilot { learned, squares, .. }: &Pilot) -> f64 {
    let (total, rows) = (squares.iter().sum::<f64>(), squares.len() as f64);
    let effective = 3.0 / squares.iter().map(|own| (own / total).powi(2)).sum::<f64>();
    if matches!(learned.link, Link::Log { .. }) { effective.min(rows) } else { rows }
}

/// The share of one model's squared error that its best blend with another removes, given the residuals of both.
fn gain_of_blend(own: &[f64], other: &[f64]) -> f64 {
    let sum = |of: fn(f64, f64) -> f64| own.iter().zip(other).map(|(&a, &b)| of(a, b)).sum::<f64>();
    sum(|a, b| a * (a - b)).max(0.0).powi(2) / (sum(|a, _| a * a) * sum(|a, b| (a - b).powi(2)))
}

/// The real search, with the link of its pilot.
pub(crate) fn fit(
    problem: &Problem,
    pilot: Option<Pilot>,
    plan: &Plan,
    tuning: &Tuning,
    monitor: &dyn Monitor,
) -> Result<Learned, Error> {
    let loss = pilot.as_ref().map_or(Loss::Squared, |own| own.learned.fits[0].loss);
    let full = search(problem, (loss, Link::Identity), plan, monitor)?;
    Ok(match pilot {
        Some(pilot) => pilot.or(full, problem, tuning),
        None => full,
    })
}
