//! Which of a round's trials may enter the model.

use rayon::prelude::*;

use super::candidate::{Candidate, Penalty};
use super::{Stage, trial};
use crate::state::Trial;
use crate::{Role, blend};

/// The standard errors by which a trial's slope must exceed zero.
const SIGNIFICANCE: f64 = 2.0;
/// The same on a fine or magnified axis, where a little noise in the values is much noise in the gradient.
const STEEP_SIGNIFICANCE: f64 = 3.0;
/// The significance from which a grid is worth polishing.
const LARGE_EFFECT: f64 = 10.0;

/// A trial that is worth combining. A grid's has its position in the queue.
pub(super) struct Finalist {
    pub position: Option<usize>,
    pub trial: Trial,
}

impl Stage<'_, '_> {
    /// Records the trials of the `chosen` grids, each with its next λ, and keeps the significant ones.
    pub(super) fn qualify(
        &mut self,
        chosen: &[usize],
        grids: Vec<(Trial, f64)>,
        polynomials: impl Iterator<Item = Trial>,
    ) -> Vec<Finalist> {
        let mut finalists = Vec::new();
        for (&position, (trial, lambda)) in chosen.iter().zip(grids) {
            let passed = trial.evidence.significance > self.needed_significance(&self.queue.entry(position).candidate);
            self.queue.record(position, trial.evidence.gain * if passed { 1.0 } else { 0.5 }, lambda);
            finalists.extend(passed.then_some(Finalist { position: Some(position), trial }));
        }
        // A polynomial reads every input, so it must not be used for a trifle.
        let top = finalists.iter().map(|finalist| finalist.trial.evidence.gain).fold(0.0, f64::max);
        let passes =
            |trial: &Trial| trial.evidence.significance > self.strict_significance() && trial.evidence.gain > 0.3 * top;
        let polynomials = polynomials.filter(passes);
        finalists.extend(polynomials.map(|trial| Finalist { position: None, trial }));
        finalists.retain(|finalist| finalist.trial.evidence.gain > 0.03 * top);
        finalists
    }

    /// What a trial that brings in a new input must reach: the largest of so many tests by chance alone.
    fn strict_significance(&self) -> f64 {
        (2.0 * (2.0 * self.mains.len() as f64).ln()).sqrt().max(SIGNIFICANCE)
    }

    fn needed_significance(&self, candidate: &Candidate) -> f64 {
        let of_axis = |(t, level): (usize, u8)| {
            let is_magnified = matches!(self.search.state.problem.coordinates[t].role, Role::LowEnd | Role::HighEnd);
            let is_steep = is_magnified || (level > 4 && candidate.penalty == Penalty::Rough);
            let of_view = if is_steep { STEEP_SIGNIFICANCE } else { SIGNIFICANCE };
            if self.search.merit(t).gain > 0.0 { of_view } else { of_view.max(self.strict_significance()) }
        };
        candidate.levels().map(of_axis).fold(0.0, f64::max)
    }

    /// The position of a polynomial that removes four fifths of the error, and to which the grids add next to nothing.
    /// Mixed with them it would fit no better, and their noise would stay in the model.
    pub(super) fn sufficient_polynomial(&self, finalists: &[Finalist]) -> Option<usize> {
        let (state, gain) = (&self.search.state, |finalist: &Finalist| finalist.trial.evidence.gain);
        let polynomials = finalists.iter().enumerate().filter(|(_, finalist)| finalist.position.is_none());
        let (position, best) = polynomials.max_by(|a, b| gain(a.1).total_cmp(&gain(b.1)))?;
        let left = Some(state.error() - gain(best)).filter(|&left| left < 0.2 * state.error())?;
        let columns: Vec<&[f32]> = finalists.iter().map(|finalist| &finalist.trial.held_out[..]).collect();
        let shares = blend::best(&columns, &state.held_out).into_iter().zip(finalists);
        let together: f64 = shares.map(|(c, finalist)| c / finalist.trial.evidence.slope * gain(finalist)).sum();
        (together - gain(best) < 0.01 * left).then_some(position)
    }

    /// Keeps the best finalists that have room in the model.
    pub(super) fn shortlist(&mut self, finalists: &mut Vec<Finalist>) {
        finalists.retain(|finalist| self.room.admits(&finalist.trial.solution.dense_shapes()));
        // A large grid gains most by covering several small ones, which would fit the same with less noise.
        let nodes = |position: usize| self.queue.entry(position).candidate.shape().nodes() as f64;
        let rank = |finalist: &Finalist| finalist.trial.evidence.gain / finalist.position.map_or(1.0, nodes).powf(0.25);
        finalists.sort_by_cached_key(|finalist| std::cmp::Reverse(rank(finalist).to_bits()));
        finalists.truncate(self.search.plan.round_size / 2);
        if self.search.plan.polish {
            self.polish(finalists);
        }
    }

    /// A coarse grid leaves kinks that later grids remove only as far as the noise shows them, which spoils the model's
    /// gradient. So a finalist with a large effect gives way to its smooth twin, if that does as well.
    fn polish(&mut self, finalists: &mut [Finalist]) {
        let (state, queue, grams, room) = (&self.search.state, &self.queue, &self.grams, &self.room);
        let polish = |Finalist { position, trial }: &mut Finalist| {
            let mut costs = Vec::new();
            let Some(position) = position.filter(|_| trial.evidence.significance > LARGE_EFFECT) else { return costs };
            let entry = queue.entry(position);
            for twin in entry.candidate.twins(state.problem.coordinates, &self.views) {
                let is_affordable = |&cost: &f64| cost < 10.0 * entry.cost && room.admits(&[&twin.shape()]);
                let Some(cost) = twin.cost(state.rows()).filter(is_affordable) else { continue };
                // A wavy effect needs a weaker penalty than a gentle one, and shows it by a slope above 1.
                for lambda in [3.0 * entry.lambda, 0.1 * entry.lambda] {
                    costs.push(cost);
                    let (polished, _) = trial::trial(state, grams, &twin, lambda);
                    if polished.evidence.gain > 0.97 * trial.evidence.gain {
                        *trial = polished;
                        return costs;
                    }
                    if polished.evidence.slope < 1.0 {
                        break;
                    }
                }
            }
            costs
        };
        let costs: Vec<f64> = finalists.par_iter_mut().with_max_len(1).flat_map_iter(polish).collect();
        self.spend(costs.iter().sum(), costs.len());
    }
}
