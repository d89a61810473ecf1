//! How far an effect may be off, because the model saw only so many noisy rows.
//!
//! An effect at a point is about a mean over the share p of the n rows that lie near it, less the mean over all. So its
//! standard error is `σ·√((1 − p) / (n·p))`. That leaves out what correlated inputs and interactions add.

use opticom_model::{Model, Response};

use crate::effects::Positions;

/// The standard errors of a 95 % interval.
const ERRORS: f64 = 1.96;
/// A curve from n rows resolves about this share of its range, over `n^⅕`.
const BANDWIDTH: f64 = 0.6;
/// About three of an input's quantiles.
const LEAST_SHARE: f64 = 0.02;

/// The deviation of one row's noise in the units of a head's effects, if that is known.
pub(crate) fn noise(model: &Model, head: usize) -> Option<f64> {
    let Response::Classes(_) = model.response else {
        return model.regressions()[head].report.estimated_rmse.or(model.report.estimated_rmse);
    };
    // A row tells log-odds with the variance 1 / p(1 − p), and the model's own doubt lowers p(1 − p) with the log loss.
    let shares = &model.report.class_shares;
    let share = *shares.get(if shares.len() == 2 { 1 } else { head })?;
    let entropy: f64 = shares.iter().filter(|&&own| own > 0.0).map(|own| -own * own.ln()).sum();
    Some((share * (1.0 - share) * (model.report.estimated_loss? / entropy).min(1.0)).sqrt().recip())
}

/// One for each position.
pub(crate) fn margins(at: &Positions, rows: u64, noise: f64) -> Vec<f64> {
    let rows = rows.max(1) as f64;
    let width = at.x.last().zip(at.x.first()).map_or(0.0, |(last, first)| last - first) * BANDWIDTH / rows.powf(0.2);
    // The shares come from a few quantiles, so in a tail the density is measured over a wider window.
    let near = |position: usize| {
        let reach = |other: usize| (2.0 * (at.x[other] - at.x[position]).abs(), at.shares[other]);
        let (mut below, mut above) =
            ((0..position).rev().map(reach).peekable(), (position..at.x.len()).map(reach).peekable());
        let nearest =
            || below.next_if(|own| above.peek().is_none_or(|other| own.0 <= other.0)).or_else(|| above.next());
        let (mut share, mut window) = (0.0, width);
        for (reach, own) in std::iter::from_fn(nearest) {
            if reach > window && share >= LEAST_SHARE {
                break;
            }
            (share, window) = (share + own, window.max(reach));
        }
        share * width / window
    };
    let margin = |position: usize| {
        let share = if at.labels.is_some() { at.shares[position] } else { near(position) };
        ERRORS * noise * ((1.0 - share).max(0.0) / (rows * share).max(1.0)).sqrt()
    };
    Some(Vec::from_iter((0..at.x.len()).map(margin)))
        .filter(|own| own.iter().all(|margin| margin.is_finite()))
        .unwrap_or_default()
}
