//! The first stage: narrow grids, which are multilinear on a few inputs, and polynomials.
//!
//! A round solves for the residual on the most promising grids, keeps those whose held-out values are significant,
//! adds a step of their best combination to the model, and queues their neighbours.

pub(crate) mod candidate;
mod finalists;
mod polynomials;
mod queue;
mod room;
pub(crate) mod rough;
pub(crate) mod smooth;
mod trial;

use opticom_grid::Shape;
use opticom_solve::Limits;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use self::candidate::{Candidate, Penalty};
use self::finalists::Finalist;
use self::queue::Queue;
use self::room::Room;
use self::trial::GramCache;
use crate::Role;
use crate::polynomial::Polynomial;
use crate::screen::{Finding, Screen};
use crate::search::Search;

/// A solve need not be exact: what it leaves stays in the residual, for a later round.
const LIMITS: Limits = Limits { tolerance: 0.04, iterations: 20 };
/// The λ, in rows, of a grid that has no neighbour to inherit from.
const FIRST_LAMBDA: f64 = 8.0;
/// A round that gains less than this many times the noise is idle. Chance alone gives a trial about as much.
const IDLE_GAIN: f64 = 4.0;
/// So many idle rounds in a row end the stage.
const IDLE_ROUNDS: usize = 5;
/// The shares of the stage's work that one polynomial may take, and screening for one order of interaction.
const POLYNOMIAL_SHARE: f64 = 0.25;
const SCREENING_SHARE: f64 = 0.04;
/// A polynomial that removes this share of the squared error is taken whole.
const DECISIVE: f64 = 0.97;
/// A residual this small, in a target of size 1, is the rounding of single precision.
const ROUNDING_NOISE: f64 = 1e-12;
/// With more inputs than this, screening says which get grids of their own.
const MAX_SEEDED_INPUTS: usize = 64;

pub(crate) fn run(search: &mut Search) {
    if search.state.problem.mains().next().is_none() || search.state.noise() < ROUNDING_NOISE {
        return;
    }
    let mut stage = Stage::new(search);
    let findings = stage.screen();
    stage.seed();
    let (mut idle, mut next_screening) = (0, if stage.start_polynomials(&findings) { 0 } else { 2 });
    for round in 0.. {
        if round == next_screening || idle == 2 {
            stage.screen();
            next_screening = next_screening.max(3 * round + 2);
        }
        let (before, noise) = (stage.search.state.error(), stage.search.state.noise());
        stage.round();
        let after = stage.search.state.error();
        idle = if before - after < IDLE_GAIN * noise.min(before / 100.0) { idle + 1 } else { 0 };
        let Search { plan, state, progress, .. } = &*stage.search;
        let is_done = stage.spent >= plan.narrow_work || idle == IDLE_ROUNDS || state.noise() < ROUNDING_NOISE;
        if is_done || progress.should_stop() {
            return;
        }
    }
}

struct Stage<'s, 'a> {
    search: &'s mut Search<'a>,
    queue: Queue<'a>,
    grams: GramCache,
    screen: Screen,
    room: Room,
    /// Each polynomial with the gain of its last trial.
    polynomials: Vec<(Polynomial, f64)>,
    mains: Vec<usize>,
    /// The coordinates of each input.
    views: Vec<Vec<usize>>,
    spent: f64,
}

impl<'s, 'a> Stage<'s, 'a> {
    fn new(search: &'s mut Search<'a>) -> Self {
        let problem = search.state.problem;
        let mut views = vec![Vec::new(); problem.inputs()];
        problem.coordinates.iter().enumerate().for_each(|(t, coordinate)| views[coordinate.input].push(t));
        Self {
            queue: Queue::new(problem.coordinates, problem.rows()),
            grams: GramCache::new(search.plan.buffer_bytes),
            screen: Screen::new(&search.state, search.plan.narrow_work * SCREENING_SHARE, search.plan.buffer_bytes),
            room: Room::new(search.plan.narrow_nodes() / search.plan.searches),
            polynomials: Vec::new(),
            mains: problem.mains().collect(),
            views,
            spent: 0.0,
            search,
        }
    }

    fn spend(&mut self, work: f64, trials: usize) {
        self.spent += work;
        self.search.progress.add(work, trials);
    }

    /// A polynomial that explains nearly everything is taken whole, before any grid can imitate it badly. Returns
    /// whether there was one.
    fn start_polynomials(&mut self, findings: &[Finding]) -> bool {
        let allowance = POLYNOMIAL_SHARE * self.search.plan.narrow_work;
        let (chosen, work) = polynomials::choose(&self.search.state, findings, allowance);
        self.spend(work, 0);
        let (polynomials, trials): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
        self.polynomials = polynomials.into_iter().map(|polynomial| (polynomial, f64::INFINITY)).collect();
        let best = trials.into_iter().max_by(|a, b| a.evidence.gain.total_cmp(&b.evidence.gain));
        let nearly_all = DECISIVE * self.search.state.error();
        let decisive = best.filter(|trial| trial.evidence.significance > 3.0 && trial.evidence.gain > nearly_all);
        decisive.map(|trial| self.advance(vec![Finalist { position: None, trial }], 1.0)).is_some()
    }

    /// Queues a coarse, a smooth and a fine grid on each input, and a coarse one on each other view.
    fn seed(&mut self) {
        let state = &self.search.state;
        let coordinates = state.problem.coordinates;
        for (t, coordinate) in coordinates.iter().enumerate() {
            let is_seeded = self.mains.len() <= MAX_SEEDED_INPUTS || coordinate.finest.level().is_none();
            let seeds: &[_] = match coordinate.role {
                Role::Main => &[(2, Penalty::Rough, 1.0), (5, Penalty::Smooth, 0.1), (7, Penalty::Rough, 0.01)],
                _ => &[(2, Penalty::Rough, 0.2)],
            };
            for &(level, penalty, share) in seeds {
                let hope = share * if is_seeded { state.error() } else { state.noise() };
                self.queue.offer(Candidate::new([(t, level)], penalty, coordinates), hope, FIRST_LAMBDA);
            }
        }
    }

    /// Queues a grid for each input, pair and triple that stands out in the residual.
    fn screen(&mut self) -> Vec<Finding> {
        let search = &*self.search;
        let findings = self.screen.run(&search.state, |t| search.merit(t).gain);
        for finding in &findings {
            let finer = finding.levels.iter().map(|&(t, level)| (t, level + 1));
            let candidate = Candidate::new(finer, Penalty::Rough, search.state.problem.coordinates);
            self.queue.offer(candidate, finding.gain, FIRST_LAMBDA);
        }
        findings
    }

    fn round(&mut self) {
        let chosen = self.queue.next_round(self.search.plan.round_size);
        let (state, queue, grams) = (&self.search.state, &self.queue, &self.grams);
        let due = self.polynomials.par_iter_mut().filter(|(_, gain)| *gain > 10.0 * state.noise());
        let polynomial_trial = |(polynomial, gain): &mut (Polynomial, f64)| {
            let trial = polynomial.trial(state);
            *gain = trial.evidence.gain;
            (trial, polynomial.cost(state.rows()))
        };
        let grid_trial = |&at: &usize| trial::trial(state, grams, &queue.entry(at).candidate, queue.entry(at).lambda);
        let (polynomials, grids): (Vec<_>, Vec<_>) = rayon::join(
            || due.map(polynomial_trial).collect(),
            || chosen.par_iter().with_max_len(1).map(grid_trial).collect(),
        );
        let costs = chosen.iter().map(|&position| queue.entry(position).cost).chain(polynomials.iter().map(|p| p.1));
        self.spend(costs.sum(), chosen.len());

        let mut finalists = self.qualify(&chosen, grids, polynomials.into_iter().map(|(trial, _)| trial));
        match self.sufficient_polynomial(&finalists) {
            Some(position) => {
                let polynomial = finalists.swap_remove(position);
                self.follow_up(&finalists);
                self.advance(vec![polynomial], 1.0);
            }
            None => self.advance(finalists, self.search.plan.step),
        }
    }

    /// Adds the best finalists to the model, credits their inputs, and queues their neighbours.
    fn advance(&mut self, mut finalists: Vec<Finalist>, step: f64) {
        self.shortlist(&mut finalists);
        let summary = |Finalist { position, trial }: &Finalist| {
            let shapes: Vec<Shape> = trial.solution.dense_shapes().into_iter().cloned().collect();
            (*position, trial.evidence.gain, shapes)
        };
        let (summaries, noise): (Vec<_>, _) = (finalists.iter().map(summary).collect(), self.search.state.noise());
        let coefficients = self.search.state.advance(finalists.into_iter().map(|f| f.trial).collect(), step);
        self.queue.scale_hopes((self.search.state.noise() / noise).min(1.0));

        let mut parents = Vec::new();
        for ((position, gain, shapes), coefficient) in summaries.into_iter().zip(coefficients) {
            if coefficient > 0.0 {
                self.room.take(shapes);
                position.into_iter().for_each(|position| self.credit(position, gain / noise));
            }
            // A grid that only repeats what others found has little to pass on.
            parents.extend(position.map(|position| (position, gain * (coefficient + 0.04).min(1.0))));
        }
        self.queue_neighbours(&parents);
    }

    /// Grids that were passed over still show which inputs matter, and where to look next.
    fn follow_up(&mut self, finalists: &[Finalist]) {
        let lead = |finalist: &Finalist| Some((finalist.position?, finalist.trial.evidence.gain));
        let (leads, noise): (Vec<_>, _) = (finalists.iter().filter_map(lead).collect(), self.search.state.noise());
        leads.iter().for_each(|&(position, gain)| self.credit(position, gain / noise));
        self.queue_neighbours(&leads);
    }

    fn credit(&mut self, position: usize, gain: f64) {
        let inputs = self.queue.entry(position).candidate.inputs(self.search.state.problem.coordinates);
        for &input in &inputs {
            self.search.merits[input].gain += gain;
            self.search.merits[input].interactions += usize::from(inputs.len() > 1);
        }
    }

    /// Each parent may gain one of a dozen inputs, drawn by their merit.
    fn queue_neighbours(&mut self, parents: &[(usize, f64)]) {
        let coordinates = self.search.state.problem.coordinates;
        let merits: Vec<(usize, f64)> = self.mains.iter().map(|&t| (t, self.search.merit(t).gain)).collect();
        let weight = |&(_, gain): &(usize, f64)| gain.sqrt() + 8.0 / merits.len() as f64;
        for &(position, gain) in parents {
            let drawn = merits.sample_weighted(&mut self.search.rng, 12, weight).expect("the weights are positive");
            let additions: Vec<_> = drawn.map(|&(t, gain)| (t, gain > 0.0)).collect();
            let (parent, lambda) = (self.queue.entry(position).candidate.clone(), self.queue.entry(position).lambda);
            for (neighbour, share) in parent.neighbours(coordinates, &self.views, &additions) {
                self.queue.offer(neighbour, gain * share * self.search.rng.random_range(0.2..1.2), lambda);
            }
        }
    }
}
