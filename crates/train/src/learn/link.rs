//! Whether effects add, multiply or saturate. A pilot of each kind decides.

use opticom_adapt::{Plan, Problem};
use opticom_loss::Loss;
use opticom_model::Link;

use super::pilot::{Pilot, search};
use super::{LOG, Learned};
use crate::{Error, Monitor, Tuning};

/// The best pilot of a mean: by squared error, through a learned link if the plan allows one, or with a log link by Tweedie's loss.
pub(super) fn of_mean(problem: &Problem, plan: &Plan, tuning: &Tuning, monitor: &dyn Monitor) -> Result<Pilot, Error> {
    let pilot = |loss, learns_link| {
        Pilot::run(problem, (loss, Link::Identity), &Plan { learns_link, ..*plan }, tuning, monitor)
    };
    let logged = || may_log(problem, tuning).then(|| pilot(Loss::Tweedie { power: tuning.variance_power }, false));
    let (bent, logged) = rayon::join(|| pilot(Loss::Squared, plan.learns_link), logged);
    let (bent, logged) = (bent?, logged.transpose()?);
    // A link that never bent leaves the plain search.
    let (plain, bent) = match bent.learned.link {
        Link::Identity => (bent, None),
        _ => (pilot(Loss::Squared, false)?, Some(bent)),
    };
    let usual = logged.filter(|own| own.score.mse() < tuning.log_preference * plain.score.mse()).unwrap_or(plain);
    Ok(bent.filter(|own| own.leads(&usual, tuning.pilot_lead)).unwrap_or(usual))
}

pub(super) fn may_log(problem: &Problem, tuning: &Tuning) -> bool {
    problem.target.iter().all(|&y| y >= 0.0) && is_skewed(problem, tuning)
}

/// Fits a centre by Huber's loss, to the targets or to their logarithms. Quantiles carry over from either.
pub(super) fn centre(problem: &Problem, plan: &Plan, tuning: &Tuning, monitor: &dyn Monitor) -> Result<Learned, Error> {
    if !(problem.target.iter().all(|&y| y > 0.0) && is_skewed(problem, tuning)) {
        return search(problem, (Loss::HUBER, Link::Identity), plan, monitor);
    }
    let pilot = |link| Pilot::run(problem, (Loss::HUBER, link), plan, tuning, monitor);
    let (plain, logged) = rayon::join(|| pilot(Link::Identity), || pilot(LOG));
    let (plain, logged) = (plain?, logged?);
    let pilot = if (logged.score.mae() / plain.score.mae()).powi(2) < tuning.log_preference { logged } else { plain };
    let full = search(problem, (Loss::HUBER, pilot.learned.link), plan, monitor)?;
    Ok(pilot.or(full, problem, tuning))
}

fn is_skewed(problem: &Problem, tuning: &Tuning) -> bool {
    skewness(problem.target, problem.target.iter().copied().fold(0.0, f64::max)) > tuning.log_skewness
}

/// NaN if all targets are equal. `scale` keeps their cubes finite.
fn skewness(targets: &[f64], scale: f64) -> f64 {
    let mean_of = |of: &dyn Fn(f64) -> f64| targets.iter().map(|y| of(y / scale)).sum::<f64>() / targets.len() as f64;
    let mean = mean_of(&|y| y);
    mean_of(&|y| (y - mean).powi(3)) / mean_of(&|y| (y - mean).powi(2)).powf(1.5)
}
