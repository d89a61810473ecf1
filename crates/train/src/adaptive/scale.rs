//! Chooses between the target and its logarithm, and turns a search's sum into a bounded mean.

use opticom_adapt::{Fit, Plan, Problem};
use opticom_model::{Link, Output};

use crate::Monitor;

/// A target less skewed than this is not tried on a log scale.
const SKEWNESS: f64 = 0.5;
/// The logarithm's argument is kept above this share of the mean, so that tiny targets do not become outliers.
const LOG_FLOOR: f64 = 0.1;

/// A search's result, in the target's units.
pub(super) struct Scaled {
    pub fit: Fit,
    pub output: Output,
    /// For each row, the prediction of models that did not train on it.
    pub predictions: Vec<f64>,
}

/// Searches on the scale that two short searches prefer. `bounded` lets the targets' range bound the predictions.
pub(super) fn fit(problem: &Problem, plan: &Plan, bounded: bool, monitor: &dyn Monitor) -> Scaled {
    let loss = |scaled: &Scaled| loss(problem, &scaled.predictions, [f64::NEG_INFINITY, f64::INFINITY]);
    let better = |a: Scaled, b: Scaled| if loss(&b) < loss(&a) { b } else { a };
    let pilot = log_link(problem).map(|log| {
        let plan = plan.pilot(problem.target.len());
        let (plain, logged) =
            rayon::join(|| on(Link::Identity, problem, &plan, monitor), || on(log, problem, &plan, monitor));
        better(plain, logged)
    });
    let mut scaled = on(pilot.as_ref().map_or(Link::Identity, |pilot| pilot.output.link), problem, plan, monitor);
    if let Some(pilot) = pilot.filter(|_| scaled.fit.stopped) {
        scaled = better(scaled, pilot);
        scaled.fit.stopped = true;
    }
    if bounded {
        tighten_bounds(problem, &mut scaled);
    }
    scaled
}

fn weight(problem: &Problem, row: usize) -> f64 {
    problem.weights.map_or(1.0, |weights| weights[row])
}

fn loss(problem: &Problem, predictions: &[f64], [low, high]: [f64; 2]) -> f64 {
    let squares = predictions.iter().zip(problem.target).map(|(p, y)| (p.clamp(low, high) - y).powi(2));
    squares.enumerate().map(|(row, square)| weight(problem, row) * square).sum()
}

fn range(target: &[f64]) -> [f64; 2] {
    target.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &y| [low.min(y), high.max(y)])
}

/// The log link, if the target is never negative and skewed to the right.
fn log_link(problem: &Problem) -> Option<Link> {
    let [low, high] = range(problem.target);
    let mean_of =
        |f: &dyn Fn(f64) -> f64| problem.target.iter().map(|y| f(y / high)).sum::<f64>() / problem.target.len() as f64;
    let mean = mean_of(&|y| y);
    let skewness = mean_of(&|y| (y - mean).powi(3)) / mean_of(&|y| (y - mean).powi(2)).powf(1.5);
    (low >= 0.0 && low < high && skewness > SKEWNESS)
        .then(|| Link::Log { shift: (LOG_FLOOR * mean * high - low).max(0.0) })
}

fn on(link: Link, problem: &Problem, plan: &Plan, monitor: &dyn Monitor) -> Scaled {
    let [low, high] = range(problem.target);
    let floor = if low >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
    let (fit, ceiling) = match link {
        Link::Identity => (opticom_adapt::fit(problem, plan, monitor), f64::INFINITY),
        Link::Log { shift } => {
            let logarithms: Vec<f64> = problem.target.iter().map(|y| (y + shift).ln()).collect();
            let mut fit = opticom_adapt::fit(&Problem { target: &logarithms, ..*problem }, plan, monitor);
            let [least, most] = range(&logarithms);
            fit.held_out.iter_mut().for_each(|value| *value = value.clamp(least - 1.0, most + 1.0));
            aim_at_the_mean(problem, shift, &mut fit);
            // Where inputs combine as in no training row, the exponential could run away.
            (fit, 2.0 * high)
        }
    };
    let output = Output { offset: fit.offset, link, floor, ceiling };
    let predictions = fit.held_out.iter().map(|value| output.apply(value - fit.offset)).collect();
    Scaled { fit, output, predictions }
}

/// The exponential of a fit to the logarithm is a median, and too low. This shifts the fit until the held-out
/// predictions have the targets' mean.
fn aim_at_the_mean(problem: &Problem, shift: f64, fit: &mut Fit) {
    let total =
        |of: &dyn Fn(usize) -> f64| (0..problem.target.len()).map(|row| weight(problem, row) * of(row)).sum::<f64>();
    let lift = (total(&|row| problem.target[row] + shift) / total(&|row| fit.held_out[row].exp())).ln();
    fit.held_out.iter_mut().for_each(|value| *value += lift);
    fit.offset += lift;
}

/// Stops predictions at the lowest and the highest target, which limits the harm of a row unlike any in training. A
/// precise model does pass the extremes, so each bound is first tried two targets further in, and must cost under 1 %.
fn tighten_bounds(problem: &Problem, Scaled { output, predictions, .. }: &mut Scaled) {
    let (mut targets, [low, high]) = (problem.target.to_vec(), range(problem.target));
    let inward = 2.min(targets.len() - 1);
    let third_lowest = *targets.select_nth_unstable_by(inward, f64::total_cmp).1;
    let third_highest = *targets.select_nth_unstable_by(inward, |a, b| b.total_cmp(a)).1;
    let allowed = 1.01 * loss(problem, predictions, [f64::NEG_INFINITY, f64::INFINITY]);
    if loss(problem, predictions, [third_lowest, f64::INFINITY]) <= allowed {
        output.floor = low;
    }
    if loss(problem, predictions, [f64::NEG_INFINITY, third_highest]) <= allowed {
        output.ceiling = high;
    }
    predictions.iter_mut().for_each(|prediction| *prediction = prediction.clamp(output.floor, output.ceiling));
}
