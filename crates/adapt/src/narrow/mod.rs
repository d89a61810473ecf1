//! The first stage of a search: narrow grids, which are multilinear and read a few inputs each.
//!
//! A round tries the most promising grids of a queue, and the polynomials. Those that pass the test of evidence are
//! combined and added to the model, and their neighbours join the queue. Screening supplies grids that no chain of
//! neighbours would reach.

mod candidate;
mod grams;
mod queue;
mod trial;

use opticom_grid::Shape;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use self::candidate::Candidate;
use self::grams::GramCache;
use self::queue::Queue;
use crate::evidence::chance_level;
use crate::penalty::Penalty;
use crate::polynomial::{self, Polynomial};
use crate::schedule::dearest_first;
use crate::screen::{Novelty, Screen};
use crate::search::Search;
use crate::trial::Trial;
use crate::{Coordinate, Role, Tuning, rules};

/// Standardised residuals with a smaller mean square are single precision's rounding errors.
const ROUNDING_NOISE: f64 = 1e-12;

/// A trial that passed the test, with its position in the queue unless it is a polynomial's.
type Accepted = (Option<usize>, Trial);

pub(crate) fn run(search: &mut Search) {
    if search.state.problem.mains().next().is_none() || search.state.noise() < ROUNDING_NOISE {
        return;
    }
    let mut stage = Stage::new(search);
    let relevance = stage.screen(false);
    stage.seed(false);
    let (polynomials, work) = polynomial::propose(stage.search, &relevance);
    stage.search.spend(work, 0);
    stage.polynomials = polynomials.into_iter().map(|polynomial| (polynomial, 0)).collect();
    let (mut idle, mut next_screening) = (0, 1);
    for round in 0.. {
        if stage.waits.contains(&true)
            && (round == Tuning::WAITING_ROUNDS || stage.search.spent > stage.search.plan.narrow_work / 4.0)
        {
            stage.seed(true);
            stage.waits.fill(false);
        }
        if round == next_screening || idle == 2 {
            stage.screen(round > 1);
            next_screening = next_screening.max(3 * round + 2);
        }
        let (error, noise) = (stage.search.state.error(), stage.search.state.noise());
        let accepted = stage.try_round(round);
        let gain = stage.advance(accepted);
        // The link and the Hessian settle with the scores, and each new one costs every matrix again.
        if round < 4 || round % 4 == 0 {
            if stage.search.plan.learns_link {
                stage.search.state.learn_links(stage.tuning.link_gain);
            }
            if stage.search.state.update_hessians() {
                stage.grams.clear();
            }
        }
        let least = error * stage.tuning.least_gain / Tuning::IDLE_ROUNDS as f64;
        idle = if gain < least.max(4.0 * noise.min(error / 100.0)) { idle + 1 } else { 0 };
        let Search { plan, state, progress, .. } = &*stage.search;
        let is_done =
            stage.search.spent >= plan.narrow_work || idle == Tuning::IDLE_ROUNDS || state.noise() < ROUNDING_NOISE;
        if is_done || progress.should_stop() {
            return;
        }
    }
}

struct Stage<'s, 'a> {
    search: &'s mut Search<'a>,
    tuning: &'a Tuning,
    queue: Queue<'a>,
    grams: GramCache,
    screen: Screen,
    /// Each with the next round in which it is tried. They are nested, so only the best joins a round. The others
    /// wait until the search is twice as old: they may have small effects to find by then, or may have to give back
    /// what grids explain better.
    polynomials: Vec<(Polynomial, usize)>,
    mains: Vec<usize>,
    /// The coordinates of each input.
    views: Vec<Vec<usize>>,
    /// For each input, 1 unless it is nearly a copy of a more relevant one.
    novelty: Vec<f64>,
    /// For each coordinate, whether its grids are still kept from the queue. A [trend](crate::Coordinate::is_trend) waits for
    /// its cycles, and the other views of an input for its steps, or they would take what those fit better.
    waits: Vec<bool>,
}

impl<'s, 'a> Stage<'s, 'a> {
    fn new(search: &'s mut Search<'a>) -> Self {
        let (problem, plan) = (search.state.problem, search.plan);
        let mut views = vec![Vec::new(); problem.inputs()];
        problem.coordinates.iter().enumerate().for_each(|(t, coordinate)| views[coordinate.input].push(t));
        let is_step = |t: usize| matches!(problem.coordinates[t].role, Role::Step { .. });
        let has_step = |own: &Coordinate| own.finest.level().is_some() && views[own.input].iter().any(|&t| is_step(t));
        let waits = problem
            .coordinates
            .iter()
            .enumerate()
            .map(|(t, own)| own.is_trend || (has_step(own) && !is_step(t)))
            .collect();
        Self {
            tuning: &plan.tuning,
            queue: Queue::new(problem.coordinates, problem.rows(), &plan.tuning),
            grams: GramCache::new(plan.buffer_bytes.min((4 << 20) + 400 * problem.rows())),
            screen: Screen::new(&search.state, plan.narrow_work * plan.tuning.screen_work, plan.buffer_bytes),
            polynomials: Vec::new(),
            mains: problem.mains().collect(),
            novelty: vec![1.0; views.len()],
            views,
            waits,
            search,
        }
    }

    fn work(&self, candidate: &Candidate) -> f64 {
        candidate.work(self.search.state.active_rows(), self.search.state.outputs.len())
    }

    /// Queues a coarse grid on each coordinate, and finer ones on the main views. They go first if two rounds or so can
    /// try them all. Otherwise screening decides, which sees lines better than labels. It takes either the
    /// coordinates that wait or the others.
    fn seed(&mut self, waiting: bool) {
        let state = &self.search.state;
        let (coordinates, error, noise) = (state.problem.coordinates, state.error(), state.noise());
        for rule in rules::of(coordinates).into_iter().filter(|_| !waiting) {
            let candidate = Candidate::new(rule.iter().map(|&(t, _)| (t, 0)), Penalty::Gradient, coordinates);
            if candidate.inputs(coordinates).is_sorted_by(|a, b| a < b) {
                self.offer(candidate, error);
            }
        }
        for (t, coordinate) in coordinates.iter().enumerate() {
            if self.waits[t] != waiting {
                continue;
            }
            let goes_first = self.mains.len() <= 64 || coordinate.finest.level().is_none();
            let seeds: &[_] = match coordinate.role {
                Role::Main => {
                    &[(2, Penalty::Gradient, 1.0), (5, Penalty::Curvature, 0.1), (7, Penalty::Gradient, 0.01)]
                }
                _ => &[(2, Penalty::Gradient, 0.2)],
            };
            for &(level, penalty, share) in seeds {
                let (candidate, gain) =
                    (Candidate::new([(t, level)], penalty, coordinates), if goes_first { error } else { noise });
                self.offer(candidate, share * gain);
            }
        }
    }

    /// Queues what screening finds. Returns each input's share in it, less what more relevant inputs say too.
    fn screen(&mut self, thorough: bool) -> Vec<f64> {
        let (search, coordinates) = (&*self.search, self.search.state.problem.coordinates);
        let (findings, mut relevance) = (
            self.screen
                .run(&search.state, thorough, |t| search.importance(t).gain * self.novelty[coordinates[t].input]),
            vec![0.0; self.views.len()],
        );
        for finding in &findings {
            finding.levels.iter().for_each(|&(t, _)| relevance[coordinates[t].input] += finding.gain);
        }
        if search.spent == 0.0 && self.tuning.novel_share > 0.0 {
            for Novelty { coordinate: t, beside_all, beside_one } in
                self.screen.novelty(|t| relevance[coordinates[t].input])
            {
                relevance[coordinates[t].input] *= beside_all;
                self.novelty[coordinates[t].input] =
                    ((beside_one * beside_all).sqrt() / self.tuning.novel_share).min(1.0);
            }
        }
        for finding in findings {
            if !finding.levels.iter().any(|&(t, _)| self.waits[t]) {
                let finer = finding.levels.iter().map(|&(t, level)| (t, level + 1));
                self.offer(Candidate::new(finer, Penalty::Gradient, coordinates), finding.gain);
            }
        }
        relevance
    }

    /// Queues a grid that has no parent.
    fn offer(&mut self, candidate: Candidate, gain: f64) {
        let coordinates = self.search.state.problem.coordinates;
        let novelty: f64 = candidate.levels().map(|(t, _)| self.novelty[coordinates[t].input]).product();
        self.queue.offer(candidate, novelty * gain, self.tuning.first_lambda);
    }

    fn try_round(&mut self, round: usize) -> Vec<Accepted> {
        let chosen = self.queue.next_round();
        let (state, queue, grams) = (&self.search.state, &self.queue, &self.grams);
        let grid_trial = |&at: &usize| trial::trial(state, grams, &queue[at].candidate, queue[at].lambda);
        let due = self.polynomials.par_iter_mut().enumerate().filter(|(_, (_, next))| *next <= round);
        let (polynomials, grids): (Vec<_>, Vec<_>) = rayon::join(
            || due.map(|(index, (polynomial, _))| (index, polynomial.trial(state))).collect(),
            || dearest_first(&chosen, |&&at| queue[at].cost, grid_trial),
        );
        let costs = chosen.iter().map(|&position| self.work(&queue[position].candidate));
        let costs = costs.chain(polynomials.iter().map(|(_, (_, work))| *work));
        self.search.spend(costs.sum(), chosen.len());

        let (mut accepted, leniency) = (Vec::new(), self.search.state.leniency());
        for (position, (trial, lambda)) in chosen.into_iter().zip(grids) {
            let passes = trial.evidence.significance() > leniency * self.threshold(&self.queue[position].candidate);
            self.queue.record(position, trial.evidence.gain * if passes { 1.0 } else { 0.5 }, lambda);
            accepted.extend(passes.then_some((Some(position), trial)));
        }
        polynomials.iter().for_each(|&(index, _)| self.polynomials[index].1 = 2 * round + 1);
        let trials = polynomials.into_iter().map(|(index, (trial, _))| (index, trial));
        let passing = trials.filter(|(_, trial)| trial.evidence.significance() > leniency * self.tuning.significance);
        if let Some((index, trial)) = passing.max_by(|a, b| a.1.evidence.gain.total_cmp(&b.1.evidence.gain)) {
            self.polynomials[index].1 = round + 1;
            accepted.push((None, trial));
        }
        accepted
    }

    /// The significance that a grid needs. An input that is new to the model is the best of many, and must beat chance.
    fn threshold(&self, candidate: &Candidate) -> f64 {
        let of_axis = |(t, level): (usize, u8)| {
            let is_magnified = matches!(self.search.state.problem.coordinates[t].role, Role::LowEnd | Role::HighEnd);
            let is_steep = is_magnified || (level > 4 && candidate.penalty == Penalty::Gradient);
            let own = if is_steep { self.tuning.steep_significance } else { self.tuning.significance };
            if self.search.importance(t).gain > 0.0 { own } else { own.max(chance_level(self.mains.len())) }
        };
        candidate.levels().map(of_axis).fold(0.0, f64::max)
    }

    /// Adds the best of the trials to the model. Returns the drop in held-out deviance.
    fn advance(&mut self, mut accepted: Vec<Accepted>) -> f64 {
        let rank = |(position, trial): &Accepted| {
            let nodes = position.map_or(1, |_| trial.dense_shapes()[0].nodes());
            trial.evidence.gain / (nodes as f64).powf(self.tuning.size_power)
        };
        accepted.sort_by_cached_key(|own| std::cmp::Reverse(rank(own).to_bits()));
        // A grid must repay what it adds to the time of a prediction.
        let least = self.tuning.prediction_charge * accepted.iter().map(|own| own.1.evidence.gain).fold(0.0, f64::max);
        accepted.retain(|(position, trial)| {
            position.is_none() || trial.evidence.gain > least * self.search.budget.added_cost(trial.dense_shapes()[0])
        });
        // A round leaves half of the nodes to later ones.
        let mut share = self.search.budget.left / 2;
        accepted.retain(|(_, trial)| self.search.budget.admits(&trial.dense_shapes(), &mut share));
        accepted.truncate(self.tuning.round_size / 2);
        let cost = |own: &&mut Accepted| own.0.map_or(0.0, |position| self.queue[position].cost);
        let costs = dearest_first(&mut accepted, cost, |own| self.smooth(own)).concat();
        self.search.spend(costs.iter().sum(), costs.len());

        let (positions, trials): (Vec<_>, Vec<_>) = accepted.into_iter().unzip();
        let summary =
            |trial: &Trial| (trial.evidence.gain, Vec::<Shape>::from_iter(trial.dense_shapes().into_iter().cloned()));
        let (summaries, noise): (Vec<_>, _) = (trials.iter().map(summary).collect(), self.search.state.noise());
        let (coefficients, total) = self.search.state.advance(trials, self.tuning.step);
        let mut parents = Vec::new();
        for ((position, (gain, shapes)), coefficient) in positions.into_iter().zip(summaries).zip(coefficients) {
            if coefficient > 0.0 {
                self.search.budget.take(shapes);
            }
            let Some(position) = position else { continue };
            self.search
                .credit(&self.queue[position].candidate.inputs(self.search.state.problem.coordinates), gain / noise);
            // A grid that others made redundant may still have useful neighbours.
            parents.push((position, gain * (coefficient + 0.04).min(1.0)));
        }
        parents.into_iter().for_each(|(position, gain)| self.queue_neighbours(position, gain));
        total
    }

    /// Replaces a strong grid by a smooth one that gains about as much. Returns the costs of the trials.
    fn smooth(&self, (position, trial): &mut Accepted) -> Vec<f64> {
        let (Search { state, budget, .. }, mut costs) = (&*self.search, Vec::new());
        let is_strong = trial.evidence.significance() > self.tuning.smoothing_significance;
        let Some(entry) = position.filter(|_| is_strong).map(|position| &self.queue[position]) else { return costs };
        for version in entry.candidate.smooth_versions(state.problem.coordinates, &self.views) {
            let is_affordable = |&cost: &f64| cost < 10.0 * entry.cost && 16 * version.shape().nodes() < budget.left;
            if version.cost(state.rows()).filter(is_affordable).is_none() {
                continue;
            }
            for lambda in [3.0 * entry.lambda, 0.1 * entry.lambda] {
                costs.push(self.work(&version));
                let (smooth, _) = trial::trial(state, &self.grams, &version, lambda);
                if smooth.evidence.gain > 0.97 * trial.evidence.gain {
                    *trial = smooth;
                    return costs;
                }
                if smooth.evidence.slope < 1.0 {
                    break;
                }
            }
        }
        costs
    }

    /// Inputs that may join are drawn by their importance, and about eight draws' weight is spread over all.
    fn queue_neighbours(&mut self, position: usize, gain: f64) {
        let Search { state, rng, importances, .. } = &mut *self.search;
        let coordinates = state.problem.coordinates;
        let gain_of = |t: usize| importances[coordinates[t].input].gain;
        let weight =
            |&t: &usize| (gain_of(t).sqrt() + 8.0 / self.mains.len() as f64) * self.novelty[coordinates[t].input];
        let drawn = self.mains.sample_weighted(rng, self.tuning.additions, weight).expect("the weights are positive");
        let additions: Vec<_> = drawn.map(|&t| (t, gain_of(t) > 0.0)).collect();
        let (parent, lambda) = (&self.queue[position].candidate, self.queue[position].lambda);
        for (neighbour, share) in parent.neighbours(coordinates, &self.views, &additions, self.tuning) {
            let scatter = 0.7 * (1.0 + self.tuning.jitter * rng.random_range(-1.0..1.0));
            if !neighbour.levels().any(|(t, _)| self.waits[t]) {
                self.queue.offer(neighbour, gain * share * scatter, lambda);
            }
        }
    }
}
