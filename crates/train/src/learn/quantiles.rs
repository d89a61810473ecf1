//! Quantiles, as one centre plus what each level adds to it.
//!
//! The pinball loss tells only on which side a target lies, so it learns a detailed function slowly, and each level would
//! learn it anew. Huber's loss finds the centre first. Its held-out residuals are what new rows will show, and the pinball
//! loss then fits their quantiles: as a multiple of the centre, and by one search for all levels.

use opticom_adapt::{Fit, Plan, Problem, fit_with_losses};
use opticom_grid::Term;
use opticom_loss::{Loss, Standardisation};

use super::{Learned, link, pilot};
use crate::thinning::thinned;
use crate::{Error, Monitor, Tuning};

/// The rows on which the multiple of the centre is chosen.
const ROWS: usize = 8192;

pub(super) fn fit(
    problem: &Problem,
    plan: &Plan,
    levels: &[f64],
    tuning: &Tuning,
    monitor: &dyn Monitor,
) -> Result<Learned, Error> {
    // Every level stores the centre's grids.
    let max_nodes = plan.max_nodes / levels.len().div_ceil(2);
    let Learned { mut fits, link, .. } = link::centre(problem, &Plan { max_nodes, ..*plan }, tuning, monitor)?;
    let centre = fits.swap_remove(0);
    let (targets, rows) = (pilot::linked(problem.target, link), problem.target.len());
    let weight = |row: usize| problem.weights.map_or(1.0, |weights| weights[row]);
    let effect = |row: usize| centre.held_out[row] - centre.offset;
    let residual = |row: usize, multiple: f64| targets[row] - centre.offset - multiple * effect(row);
    let sample = Vec::from_iter(thinned(0..rows, rows, ROWS));
    let multiple = |&level: &f64| {
        best_multiple(level, |own| sample.iter().map(|&row| (residual(row, own), weight(row))).collect())
    };
    let multiples = Vec::from_iter(levels.iter().map(multiple));

    let residuals = Vec::from_iter(multiples.iter().flat_map(|&own| (0..rows).map(move |row| residual(row, own))));
    let losses = Vec::from_iter(levels.iter().map(|&level| Loss::quantile(level as f32)));
    let narrow_work = tuning.quantile_work * plan.narrow_work * (levels.len() as f64 / 3.0).sqrt();
    let plan = Plan { narrow_work, wide_work: 0.0, max_nodes: plan.max_nodes / 2, ..*plan };
    let mut fits = fit_with_losses(&Problem { target: &residuals, ..*problem }, &losses, &plan, monitor)?;
    for ((fit, &multiple), &level) in fits.iter_mut().zip(&multiples).zip(levels) {
        // Smoothing the loss moves a quantile outwards, and this brings it back.
        let errors = (0..rows).map(|row| (residual(row, multiple) - fit.held_out[row], weight(row)));
        let shift = centre.offset + quantile(&mut Vec::from_iter(errors), level);
        fit.offset += shift;
        fit.held_out.iter_mut().enumerate().for_each(|(row, own)| *own += shift + multiple * effect(row));
        add_centre(fit, &centre, multiple);
    }
    Ok(Learned::new(fits, link))
}

fn add_centre(fit: &mut Fit, centre: &Fit, multiple: f64) {
    let scaled = |term: &Term| Term { coefficient: multiple * term.coefficient, grid: term.grid.clone() };
    fit.grids.terms.extend(centre.grids.terms.iter().map(scaled));
    fit.units = Standardisation { shift: centre.offset, offset: centre.offset, ..fit.units };
    fit.audited.clone_from(&centre.audited);
    (fit.trials, fit.stopped) = (fit.trials + centre.trials, fit.stopped || centre.stopped);
}

/// The least of the values that reaches this share of their weights.
fn quantile(weighted: &mut [(f64, f64)], level: f64) -> f64 {
    weighted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = level * weighted.iter().map(|own| own.1).sum::<f64>();
    let reaches = |own: &&(f64, f64)| {
        left -= own.1;
        left <= 0.0
    };
    weighted.iter().find(reaches).unwrap_or(&weighted[weighted.len() - 1]).0
}

/// The multiple from 0 to 3 whose weighted `residuals` have the least pinball loss about their quantile, or 1 unless that
/// gains more than a few rows' loss. It is never negative, which keeps a monotone centre monotone.
fn best_multiple(level: f64, residuals: impl Fn(f64) -> Vec<(f64, f64)>) -> f64 {
    let mut rows = 0.0;
    let mut loss = |multiple: f64| {
        let mut own = residuals(multiple);
        let at = quantile(&mut own, level);
        rows = own.len() as f64;
        own.iter().map(|&(y, weight)| weight * (y - at) * (level - f64::from(y < at))).sum::<f64>()
    };
    // The loss is convex, so halving steps from 1 find its least.
    let start = loss(1.0);
    let mut best = (1.0, start);
    for step in (0..10).map(|halvings| 0.5_f64.powi(halvings)) {
        let mut around =
            [best.0 - step, best.0 + step].into_iter().filter(|&own| own >= 0.0).map(|own| (own, loss(own)));
        best = around.find(|own| own.1 < best.1).unwrap_or(best);
    }
    if start - best.1 > 4.0 * best.1 / rows { best.0 } else { 1.0 }
}
