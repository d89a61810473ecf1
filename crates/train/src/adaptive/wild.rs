//! Finds the few targets that cannot be real, such as a 9999 for "unknown".
//!
//! A wild target lies beyond a gap that the rest of the tail does not explain, and the inputs do not predict it.

use opticom_adapt::{Effort, Plan};

use super::sample::Sample;
use super::views::Views;
use crate::describe::describe;
use crate::{Dataset, DatasetParts, Error, Monitor, Options};

/// With fewer rows there is no tail to judge by.
const FEWEST_ROWS: usize = 12;
/// A wild target is at least this many times as far from the median as any other.
const GAP: f64 = 4.0;
/// An honest power-law tail shows a gap this surprising once in `e^8 ≈ 3000` times.
const SURPRISE: f64 = 8.0;
/// The targets after the gap from which the tail's index is estimated.
const TAIL: usize = 20;

/// The wild rows, in rising order.
pub(crate) fn rows(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Vec<usize>, Error> {
    if data.rows() < FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let mut values = data.target.clone();
    let median = *values.select_nth_unstable_by(data.rows() / 2, f64::total_cmp).1;
    values.iter_mut().for_each(|y| *y = (*y - median).abs());
    let Some(limit) = nearest_wild_distance(values) else { return Ok(Vec::new()) };
    let marks: Vec<f64> = data.target.iter().map(|y| f64::from((y - median).abs() >= limit)).collect();
    let suspects: Vec<usize> = (0..data.rows()).filter(|&row| marks[row] > 0.0).collect();

    let marked = Dataset::from_checked(DatasetParts { target: marks, weights: None, ..data.clone().into_parts() });
    let sample = Sample::new(&marked, &[], options.ordered);
    let views = Views::new(&describe(&sample.data.inputs, None), &sample.data, false)?;
    let problem = views.problem(&sample);
    let fit = opticom_adapt::fit(&problem, &Plan::new(Effort::Fast, sample.data.rows(), options.seed), monitor);
    let missed: f64 = fit.held_out.iter().zip(problem.target).map(|(guess, mark)| (guess - mark).powi(2)).sum();
    let predictable = missed < 0.75 * problem.target.iter().sum::<f64>();
    Ok(if predictable { Vec::new() } else { suspects })
}

/// Given each target's distance from the median: the smallest distance beyond a gap, if there is a gap.
///
/// In a power-law tail, `k · ln(dₖ / dₖ₊₁)` for the k-th largest distance is exponential, with the same mean for all k.
fn nearest_wild_distance(mut distances: Vec<f64>) -> Option<f64> {
    let (rows, most) = (distances.len(), (distances.len() / 20).max(1));
    let kept = (most + TAIL).min(rows / 2);
    distances.select_nth_unstable_by(kept, |a, b| b.total_cmp(a));
    distances.truncate(kept + 1);
    distances.sort_unstable_by(|a, b| b.total_cmp(a));
    let spacing = |k: usize| k as f64 * (distances[k - 1] / distances[k]).ln();
    let is_gap = |&k: &usize| {
        // Many targets beyond a gap are a second population, unless they are a few codes.
        let few = || k <= (rows / 200).max(5) || distances[..k].chunk_by(|a, b| a == b).count() <= 3;
        let typical = || {
            let tail: Vec<f64> = (k + 1..=kept.min(k + TAIL)).map(|j| spacing(j) * (j - k) as f64 / j as f64).collect();
            tail.iter().sum::<f64>() / tail.len() as f64
        };
        distances[k - 1] > GAP * distances[k] && few() && spacing(k) > SURPRISE * typical()
    };
    (1..=most).rev().find(is_gap).map(|k| distances[k - 1])
}
