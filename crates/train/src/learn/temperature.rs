//! The one factor on a classifier's log-odds that calibrates it on the audit rows.
//!
//! A search stops short of the best scale, as its steps are damped, and its choices flatter the rows that made them. The
//! audit rows show which prevails.

use opticom_adapt::{Fit, Problem};

use crate::Tuning;
use crate::thinning::thinned;

/// The audit rows that measure the factor to about 1 %.
const ROWS: usize = 8192;
const NEWTON_STEPS: usize = 4;

/// Scales what the grids add to each class's constant. The problem's targets are the positions of the classes.
pub(super) fn calibrate(fits: &mut [Fit], problem: &Problem) {
    let audited = Vec::from_iter((0..problem.target.len()).filter(|&row| fits[0].audited[row]));
    let rows = Vec::from_iter(thinned(&audited, audited.len(), ROWS).copied());
    // The slope and the curvature of the log loss by the factor, and the variance of that slope.
    let derivatives = |factor: f64| {
        rows.iter().fold([0.0; 3], |[slope, curvature, variance], &row| {
            let heads = fits.iter().map(|fit| (fit.offset, fit.held_out[row] - fit.offset));
            let classes = Vec::from_iter((fits.len() == 1).then_some((0.0, 0.0)).into_iter().chain(heads));
            let largest = classes.iter().map(|(offset, effect)| offset + factor * effect).fold(f64::MIN, f64::max);
            let [total, first, second] = classes.iter().fold([0.0; 3], |sums, (offset, effect)| {
                let odds = (offset + factor * effect - largest).exp();
                [sums[0] + odds, sums[1] + odds * effect, sums[2] + odds * effect * effect]
            });
            let (mean, weight) = (first / total, problem.weights.map_or(1.0, |weights| weights[row]));
            let (own, spread) =
                (weight * (mean - classes[problem.target[row] as usize].1), second / total - mean * mean);
            [slope + own, curvature + weight * spread, variance + (own * own).max(weight * weight * spread)]
        })
    };
    let [least, most] = Tuning::TEMPERATURES;
    let newton = |factor: f64, _| {
        let [slope, curvature, _] = derivatives(factor);
        if curvature > 0.0 { (factor - slope / curvature).clamp(least, most) } else { factor }
    };
    // The James–Stein factor keeps a few rows from deciding it.
    let [slope, _, variance] = derivatives(1.0);
    let factor = 1.0 + ((0..NEWTON_STEPS).fold(1.0, newton) - 1.0) * (1.0 - variance / (slope * slope)).max(0.0);
    for fit in fits {
        fit.grids.terms.iter_mut().for_each(|term| term.coefficient *= factor);
        fit.held_out.iter_mut().for_each(|score| *score = fit.offset + factor * (*score - fit.offset));
    }
}
