//! Whether effects add or multiply. For a skewed target, a short search of each kind decides.

use opticom_adapt::{Fit, Plan, Problem, fit_with_loss};
use opticom_loss::Loss;
use opticom_model::Link;

use super::LOG;
use crate::{Error, Monitor, Score, Tuning};

/// Fits a mean by squared error, or with a log link by Tweedie's loss.
pub(super) fn mean(
    problem: &Problem,
    plan: &Plan,
    tuning: &Tuning,
    monitor: &dyn Monitor,
) -> Result<(Fit, Link), Error> {
    let fit = |link: Link, plan: &Plan| {
        let loss = if link == LOG { Loss::Tweedie { power: tuning.variance_power } } else { Loss::Squared };
        Ok(fit_with_loss(problem, loss, plan, monitor)?.swap_remove(0))
    };
    better(problem, plan, tuning, problem.target.iter().all(|&y| y >= 0.0), fit, Score::mse)
}

/// Fits a centre by Huber's loss, to the targets or to their logarithms. Quantiles carry over from either.
pub(super) fn centre(
    problem: &Problem,
    plan: &Plan,
    tuning: &Tuning,
    monitor: &dyn Monitor,
) -> Result<(Fit, Link), Error> {
    let fit = |link: Link, plan: &Plan| {
        let problem = Problem { target: &linked(problem.target, link), ..*problem };
        Ok(fit_with_loss(&problem, Loss::HUBER, plan, monitor)?.swap_remove(0))
    };
    better(problem, plan, tuning, problem.target.iter().all(|&y| y > 0.0), fit, |score| score.mae().powi(2))
}

/// The targets on the link's scale.
pub(super) fn linked(targets: &[f64], link: Link) -> Vec<f64> {
    targets.iter().map(|&y| if link == LOG { y.ln() } else { y }).collect()
}

fn better(
    problem: &Problem,
    plan: &Plan,
    tuning: &Tuning,
    allows_log: bool,
    fit: impl Fn(Link, &Plan) -> Result<Fit, Error> + Sync,
    measure: impl Fn(&Score) -> f64,
) -> Result<(Fit, Link), Error> {
    let highest = problem.target.iter().copied().fold(0.0, f64::max);
    let fit = |link, plan: &Plan| fit(link, plan).map(|fit| (fit, link));
    if !(allows_log && skewness(problem.target, highest) > tuning.log_skewness) {
        return fit(Link::Identity, plan);
    }
    let error = |(fit, link): &(Fit, Link)| {
        let prediction = |&score: &f64| if *link == LOG { score.exp() } else { score }.clamp(0.0, highest);
        measure(&Score::new(&Vec::from_iter(fit.held_out.iter().map(prediction)), problem.target, problem.weights))
    };
    let short = plan.pilot(problem.target.len());
    let (plain, logged) = rayon::join(|| fit(Link::Identity, &short), || fit(LOG, &short));
    let (plain, logged) = (plain?, logged?);
    let mut pilot = if error(&logged) < tuning.log_preference * error(&plain) { logged } else { plain };
    let full = fit(pilot.1, plan)?;
    pilot.0.stopped = full.0.stopped;
    Ok(if full.0.stopped && error(&pilot) < error(&full) { pilot } else { full })
}

/// NaN if all targets are equal. `scale` keeps their cubes finite.
fn skewness(targets: &[f64], scale: f64) -> f64 {
    let mean_of = |of: &dyn Fn(f64) -> f64| targets.iter().map(|y| of(y / scale)).sum::<f64>() / targets.len() as f64;
    let mean = mean_of(&|y| y);
    mean_of(&|y| (y - mean).powi(3)) / mean_of(&|y| (y - mean).powi(2)).powf(1.5)
}
