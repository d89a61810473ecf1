//! Short searches on a sample, which settle the form of a model before the real search starts.

use opticom_adapt::{Plan, Problem, fit_with_loss, folds};
use opticom_grid::Points;
use opticom_loss::Loss;
use opticom_model::Link;

use super::{LOG, Learned};
use crate::{Error, Monitor, Score, Tuning};

/// A short search.
pub(crate) struct Pilot {
    pub learned: Learned,
    /// That of its held-out predictions, which are kept within the targets' range.
    pub score: Score,
    /// What they leave of the targets.
    pub residuals: Vec<f64>,
    /// The groups of its rows, numbered without gaps.
    pub groups: Option<Vec<u32>>,
    /// What each group, or else each row, adds to its mean squared error.
    pub squares: Vec<f64>,
    /// Whether it saw all rows.
    pub is_whole: bool,
    /// Whether the views that it reads have changed since.
    pub is_outdated: bool,
}

impl Pilot {
    /// A [`search`] of some of the rows.
    pub fn run(
        problem: &Problem,
        (loss, link): (Loss, Link),
        plan: &Plan,
        tuning: &Tuning,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        // A sample would have next to no entries of a sparse column.
        let rows = folds::sample(problem.target.len(), problem.sparse.map_or(tuning.pilot_rows, |_| usize::MAX));
        let of_coordinate = |t: usize| rows.iter().map(move |&row| problem.points.coordinate(t)[row]);
        let points = Vec::from_iter((0..problem.coordinates.len()).flat_map(of_coordinate));
        let pick = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let (target, weights) = (pick(problem.target), problem.weights.map(pick));
        let groups = problem.groups.map(|groups| folds::renumber(rows.iter().map(|&row| groups[row])).0);
        let points = Points::new(&points, rows.len());
        let sample =
            Problem { points, target: &target, weights: weights.as_deref(), groups: groups.as_deref(), ..*problem };
        let learned = search(&sample, (loss, link), &plan.pilot(rows.len()), monitor)?;
        let residuals = Vec::from_iter(target.iter().zip(predictions(&sample, &learned)).map(|(y, own)| y - own));

        let total = weights.as_ref().map_or(rows.len() as f64, |own| own.iter().sum());
        let mut squares = vec![0.0; groups.iter().flatten().max().map_or(rows.len(), |&last| last as usize + 1)];
        for (row, residual) in residuals.iter().enumerate() {
            let (unit, weight) =
                (groups.as_ref().map_or(row, |own| own[row] as usize), weights.as_ref().map_or(1.0, |own| own[row]));
            squares[unit] += weight / total * residual * residual;
        }
        let (score, is_whole) = (score(&sample, &learned), rows.len() == problem.target.len());
        Ok(Self { learned, score, residuals, groups, squares, is_whole, is_outdated: false })
    }

    /// Whether its squared error is below that of another on the same rows by a share, and beyond that by two standard
    /// errors, or on independent rows [clearly](Tuning::CLEAR_LEAD). A few far targets could otherwise decide.
    pub fn leads(&self, other: &Self, share: f64) -> bool {
        let (unit, pairs) = (other.score.mse(), self.squares.iter().zip(&other.squares));
        let ratio = self.score.mse() / unit;
        let variance: f64 = pairs.map(|(own, other)| ((own - ratio * other) / unit).powi(2)).sum();
        let clear = if self.groups.is_none() { Tuning::CLEAR_LEAD * ratio } else { f64::INFINITY };
        (ratio + 2.0 * variance.sqrt()).min(clear) < 1.0 - share
    }

    /// The real search, unless that was stopped before it caught up with this one.
    pub fn or(mut self, full: Learned, problem: &Problem, tuning: &Tuning) -> Learned {
        // The other rows of its groups would flatter a pilot on a sample.
        let is_usable = !self.is_outdated && (self.is_whole || self.groups.is_none());
        if !(full.fits[0].stopped && is_usable) || score(problem, &full).mse() <= self.score.mse() {
            return full;
        }
        self.learned.fits[0].stopped = true;
        if self.is_whole {
            return self.learned;
        }
        // The rows outside its sample are held out too.
        let (fit, rows) = (&mut self.learned.fits[0], problem.target.len());
        let value = |row: usize| fit.offset + fit.grids.value_at(|t| problem.points.coordinate(t)[row].into());
        let (mut held_out, mut audited) = (Vec::from_iter((0..rows).map(value)), vec![true; rows]);
        for (i, row) in folds::sample(rows, tuning.pilot_rows).into_iter().enumerate() {
            (held_out[row], audited[row]) = (fit.held_out[i], fit.audited[i]);
        }
        (fit.held_out, fit.audited) = (held_out, audited);
        self.learned
    }
}

/// A search of one output. A `link` other than the identity is applied to the targets; any other is the loss's own.
pub(super) fn search(
    problem: &Problem,
    (loss, link): (Loss, Link),
    plan: &Plan,
    monitor: &dyn Monitor,
) -> Result<Learned, Error> {
    let fits = fit_with_loss(&Problem { target: &linked(problem.target, link), ..*problem }, loss, plan, monitor)?;
    let link = match fits[0].loss {
        Loss::Tweedie { .. } => LOG,
        Loss::Linked(curve) => Link::Learned(curve.rescaled(fits[0].units.shift, fits[0].units.scale)),
        _ => link,
    };
    Ok(Learned::new(fits, link))
}

/// The targets on the link's scale.
pub(super) fn linked(targets: &[f64], link: Link) -> Vec<f64> {
    targets.iter().map(|&y| link.score(y)).collect()
}

pub(super) fn score(problem: &Problem, learned: &Learned) -> Score {
    Score::new(&predictions(problem, learned), problem.target, problem.weights)
}

fn predictions(problem: &Problem, Learned { fits, link, .. }: &Learned) -> Vec<f64> {
    let [low, high] = [f64::min, f64::max].map(|pick| problem.target.iter().copied().fold(f64::NAN, pick));
    fits[0].held_out.iter().map(|&score| link.value(score).clamp(low, high)).collect()
}
