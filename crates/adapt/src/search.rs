//! The search.

use opticom_assemble::Monitor;
use opticom_grid::GridSum;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::candidate::{Candidate, Penalty};
use crate::folds::{FINAL, Folds};
use crate::narrow::GramCache;
use crate::polynomial::Polynomial;
use crate::queue::Queue;
use crate::screen::Screen;
use crate::state::{State, Trial};
use crate::wide::Recipe;
use crate::{Plan, Problem, Role, knob, merge, narrow, wide};

/// The result of a fit.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The constant term.
    pub offset: f64,
    /// The rest of the function.
    pub grids: GridSum,
    /// For each row, the value of models that did not train on it.
    pub held_out: Vec<f64>,
    /// For each row, whether that value is also free of every choice that the search made.
    pub audited: Vec<bool>,
    /// The number of grids solved.
    pub trials: u64,
    /// Whether the monitor ended the search.
    pub stopped: bool,
}

/// Fits.
pub fn fit(problem: &Problem, plan: &Plan, monitor: &dyn Monitor) -> Fit {
    let rows = problem.rows();
    let centre = problem.target[0] + problem.target.iter().map(|y| (y - problem.target[0]) / rows as f64).sum::<f64>();
    let largest = problem.target.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - centre).abs()));
    let target: Vec<f32> = problem.target.iter().map(|y| ((y - centre) / largest) as f32).collect();
    let run = |index: usize| {
        let state = State::new(*problem, Folds::new(problem, plan.seed, index), &target);
        let mut rng = ChaCha8Rng::seed_from_u64(plan.seed);
        rng.set_stream(1000 + index as u64);
        let inputs = problem.coordinates.iter().map(|coordinate| coordinate.input + 1).max().unwrap_or(0);
        let mut search =
            Search { state, rng, plan, monitor, trials: 0, credit: vec![0.0; inputs], joint_credit: vec![0.0; inputs] };
        search.narrow();
        search.wide();
        search
    };
    let searches: Vec<Search> = (0..plan.searches).into_par_iter().map(run).collect();
    let share = 1.0 / searches.len() as f64;
    let (mut held_out, mut audited) = (vec![0.0; rows], vec![false; rows]);
    for row in 0..rows {
        let auditor = searches.iter().find(|search| usize::from(search.state.folds.classes[row]) == FINAL);
        audited[row] = auditor.is_some();
        let residual = auditor.unwrap_or(&searches[0]).state.unseen_residual(row);
        held_out[row] = problem.target[row] - largest * f64::from(residual);
    }
    let offset = centre + largest * searches.iter().map(|search| share * search.state.mean).sum::<f64>();
    let trials = searches.iter().map(|search| search.trials).sum();
    let pieces = searches.into_iter().flat_map(|search| search.state.pieces).map(|(c, piece)| (share * c, piece));
    let grids = merge::merge(pieces.collect(), largest, plan.max_nodes);
    Fit { offset, grids, held_out, audited, trials, stopped: monitor.should_stop() }
}

struct Search<'a> {
    state: State<'a>,
    rng: ChaCha8Rng,
    plan: &'a Plan,
    monitor: &'a dyn Monitor,
    trials: u64,
    credit: Vec<f64>,
    joint_credit: Vec<f64>,
}

impl Search<'_> {
    fn narrow(&mut self) {
        let problem = self.state.problem;
        let (coordinates, rows) = (problem.coordinates, problem.rows());
        let mains: Vec<usize> = problem.mains().collect();
        if mains.is_empty() {
            return;
        }
        let mut views = vec![Vec::new(); self.credit.len()];
        coordinates.iter().enumerate().for_each(|(t, coordinate)| views[coordinate.input].push(t));
        let (mut queue, grams, screen) = (Queue::new(rows), GramCache::default(), Screen::new(&self.state));
        let lambda0 = knob("l0", 3.0);
        let smooth = if knob("smooth", 1.0) > 0.0 { Penalty::Smooth } else { Penalty::Rough };
        let budget = self.plan.narrow_work;
        let mut spent = 0.0;
        let verbose = knob("v", 0.0) > 0.0;

        let linear: Vec<usize> = (0..coordinates.len()).filter(|&t| coordinates[t].linear).collect();
        let mut polynomials: Vec<(Polynomial, f64)> = Vec::new();
        for quadratic in [false, true] {
            let size = 1 + linear.len() + if quadratic { linear.len() * (linear.len() + 1) / 2 } else { 0 };
            let (cost, _) = Polynomial::costs(size, rows);
            if knob("poly", 2.0) > f64::from(quadratic) && linear.len() > 1 && cost < 0.15 * budget && size * 2 < rows {
                spent += cost;
                polynomials.extend(Polynomial::new(&self.state, &linear, quadratic).map(|p| (p, f64::INFINITY)));
            }
        }
        let mut first: Vec<Trial> = polynomials.iter().map(|(p, _)| p.trial(&self.state)).collect();
        first.retain(|trial| {
            trial.evidence.significance > 3.0 && trial.evidence.gain > knob("polyfirst", 0.9) * self.state.error()
        });
        first.sort_by(|a, b| b.evidence.gain.total_cmp(&a.evidence.gain));
        first.truncate(1);
        self.state.advance(first, 1.05);

        let total = self.state.error();
        for &t in &mains {
            let few = mains.len() <= 64 || coordinates[t].finest.level().is_none();
            for (level, penalty, hope) in [(2, Penalty::Rough, 1.0), (5, smooth, 0.1), (7, Penalty::Rough, 0.01)] {
                let hope = if few { hope * total } else { hope * self.state.noise() };
                queue.offer(Candidate::new([(t, level)], penalty, coordinates), hope, lambda0);
            }
        }
        let (mut idle, mut next_screen, mut round) = (0, 0, 0);
        while spent < budget && idle < knob("idle", 4.0) as usize && !self.monitor.should_stop() {
            let (before, noise) = (self.state.error(), self.state.noise());
            if noise < 1e-11 {
                break;
            }
            if round == next_screen || idle == 2 {
                next_screen = if round == next_screen { 3 * round + 2 } else { next_screen };
                let findings =
                    screen.run(&self.state, budget * knob("screen", 0.2), |t| self.credit[coordinates[t].input]);
                for finding in findings {
                    let finer = finding.levels.iter().map(|&(t, level)| (t, level + 1));
                    queue.offer(
                        Candidate::new(finer, Penalty::Rough, coordinates),
                        finding.gain * knob("sgain", 1.0),
                        lambda0,
                    );
                }
            }
            round += 1;
            let chosen = queue.best(self.plan.round_size);
            let weakest = chosen.iter().map(|&p| queue.entry(p)).count();
            let _ = weakest;
            let due: Vec<usize> =
                (0..polynomials.len()).filter(|&i| polynomials[i].1 > knob("polydue", 10.0) * noise).collect();
            let (joint, results): (Vec<Trial>, Vec<(Trial, f64)>) = rayon::join(
                || due.par_iter().map(|&i| polynomials[i].0.trial(&self.state)).collect(),
                || {
                    let trial = |&position: &usize| {
                        let entry = queue.entry(position);
                        narrow::trial(&self.state, &grams, &entry.candidate, entry.lambda)
                    };
                    chosen.par_iter().with_max_len(1).map(trial).collect()
                },
            );
            self.trials += chosen.len() as u64;
            let mut trials: Vec<(Option<usize>, Trial)> = Vec::new();
            let (z, znew) = (knob("z", 2.0), knob("znew", 0.0) + (2.0 * (2.0 * mains.len() as f64).ln()).sqrt());
            for (&position, (trial, lambda)) in chosen.iter().zip(results) {
                let entry = queue.entry(position);
                spent += entry.cost;
                let known = entry.candidate.levels().all(|(t, _)| self.credit[coordinates[t].input] > 0.0);
                let passed = trial.evidence.significance > if known { z } else { znew.max(z) };
                if verbose && knob("v", 0.0) > 1.0 {
                    eprintln!(
                        "   {:?} {:?} l={:.3} slope={:.2} gain={:.1} z={:.1}",
                        entry.candidate.levels().collect::<Vec<_>>(),
                        entry.candidate.penalty,
                        entry.lambda,
                        trial.evidence.slope,
                        trial.evidence.gain / noise,
                        trial.evidence.significance
                    );
                }
                queue.update(
                    position,
                    trial.evidence.gain * if passed { knob("rehope", 1.0) } else { knob("failhope", 0.5) },
                    lambda,
                );
                if passed {
                    trials.push((Some(position), trial));
                }
            }
            let top = trials.iter().map(|(_, trial)| trial.evidence.gain).fold(0.0, f64::max);
            for (&i, trial) in due.iter().zip(joint) {
                spent += Polynomial::costs(polynomials[i].0.size(), rows).1;
                let passed = trial.evidence.significance > znew && trial.evidence.gain > knob("polytop", 0.5) * top;
                if verbose {
                    eprintln!(
                        "   poly {} gain {:.1} top {:.1}",
                        polynomials[i].0.size(),
                        trial.evidence.gain / noise,
                        top / noise
                    );
                }
                polynomials[i].1 = trial.evidence.gain;
                if passed {
                    trials.push((None, trial));
                }
            }
            trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
            trials.truncate((self.plan.round_size as f64 * knob("keep", 0.5)) as usize);
            trials.retain(|(_, trial)| trial.evidence.gain > knob("rel", 0.05) * top);
            let kept: Vec<(Option<usize>, f64)> = trials.iter().map(|(p, trial)| (*p, trial.evidence.gain)).collect();
            let coefficients = if trials.is_empty() {
                Vec::new()
            } else {
                self.state.advance(trials.into_iter().map(|(_, trial)| trial).collect(), self.plan.step)
            };
            let after = self.state.error();
            idle = if before - after < knob("idlegain", 4.0) * noise.min(before / 100.0) { idle + 1 } else { 0 };
            queue.age((after / before).min(1.0) * knob("age", 1.0));
            if verbose {
                eprintln!(
                    "round {round} spent {:.2} rmse {:.5} gain {:.1} kept {} used {}",
                    spent / budget,
                    self.state.noise().sqrt(),
                    (before - after) / noise,
                    kept.len(),
                    coefficients.iter().filter(|&&c| c > 0.0).count()
                );
            }
            for (&(position, gain), _) in kept.iter().zip(&coefficients).filter(|(_, c)| **c > 0.0) {
                let Some(position) = position else { continue };
                let levels = queue.entry(position).candidate.levels();
                for (t, _) in levels.clone() {
                    self.credit[coordinates[t].input] += gain / noise;
                    self.joint_credit[coordinates[t].input] += f64::from(levels.clone().count() > 1);
                }
            }
            let pool: Vec<(usize, f64)> = mains
                .iter()
                .map(|&t| (t, self.credit[coordinates[t].input].sqrt() + 8.0 / mains.len() as f64))
                .collect();
            for (&(position, gain), &c) in kept.iter().zip(&coefficients) {
                let Some(position) = position else { continue };
                if c == 0.0 && knob("allparents", 1.0) == 0.0 {
                    continue;
                }
                let additions = pool
                    .sample_weighted(&mut self.rng, knob("adds", 12.0) as usize, |entry| entry.1)
                    .expect("positive weights");
                let additions: Vec<usize> = additions.map(|entry| entry.0).collect();
                let (parent, lambda) = (queue.entry(position).candidate.clone(), queue.entry(position).lambda);
                for neighbour in parent.neighbours(coordinates, &views, &additions) {
                    let fresh = neighbour.levels().any(|(t, _)| self.credit[coordinates[t].input] == 0.0);
                    let switched = neighbour
                        .levels()
                        .any(|(t, _)| coordinates[t].role == Role::Alternative && parent.levels().all(|(s, _)| s != t));
                    let grown = neighbour.levels().count() > parent.levels().count();
                    let trust = if fresh {
                        knob("fresh", 0.3)
                    } else if switched {
                        knob("switched", 0.7)
                    } else if grown {
                        knob("grown", 1.0)
                    } else {
                        1.0
                    };
                    queue.offer(neighbour, gain * trust * knob("hope", 0.5) * self.rng.random_range(0.2..1.2), lambda);
                }
            }
            self.monitor.progress("searching", spent as u64, budget as u64);
        }
    }

    fn wide(&mut self) {
        let problem = self.state.problem;
        let pool: Vec<(usize, f64)> = problem
            .mains()
            .filter(|&t| self.credit[problem.coordinates[t].input] > 0.0)
            .map(|t| (t, (1.0 + self.joint_credit[problem.coordinates[t].input]).powf(knob("wpow", 1.0))))
            .collect();
        if pool.len() < 3 {
            return;
        }
        let size = knob("wround", 12.0) as usize;
        let mut elite: Vec<Recipe> = Vec::new();
        let (mut spent, mut idle) = (0.0, 0);
        while spent < self.plan.wide_work && idle < 1 && !self.monitor.should_stop() {
            let (before, noise) = (self.state.error(), self.state.noise());
            let recipes: Vec<_> = (0..size)
                .map(|i| {
                    let recipe = match elite.len() {
                        count if count > 0 && i < size * 5 / 6 => elite[i % count].vary(&pool, &mut self.rng),
                        _ => Recipe::random(&pool, &mut self.rng),
                    };
                    (recipe.shape(problem.coordinates, &mut self.rng), recipe)
                })
                .collect();
            spent += recipes.iter().map(|(shape, _)| wide::cost(shape, problem.rows())).sum::<f64>();
            self.trials += size as u64;
            let trial = |(shape, mut recipe): (_, Recipe)| {
                let trial = wide::trial(&self.state, &shape, recipe.shrinkage());
                if knob("v", 0.0) > 1.0 {
                    eprintln!(
                        "   {:?} mu={:.2} slope={:.2} gain={:.1} z={:.1}",
                        shape.axes().iter().map(|a| (a.coordinate, a.axis.level().unwrap_or(0))).collect::<Vec<_>>(),
                        recipe.shrinkage(),
                        trial.evidence.slope,
                        trial.evidence.gain / noise,
                        trial.evidence.significance
                    );
                }
                recipe.adjust(trial.evidence.slope);
                (recipe, trial)
            };
            let mut trials: Vec<(Recipe, Trial)> = recipes.into_par_iter().with_max_len(1).map(trial).collect();
            trials.retain(|(_, trial)| trial.evidence.significance > knob("wz", 2.5));
            trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
            trials.truncate(knob("wkeep", 8.0) as usize);
            elite = trials.iter().take(4).map(|(recipe, _)| recipe.clone()).collect();
            if !trials.is_empty() {
                self.state.advance(trials.into_iter().map(|(_, trial)| trial).collect(), knob("wstep", self.plan.step));
            }
            let after = self.state.error();
            idle += usize::from(before - after < (6.0 * noise).max(knob("wrel", 0.001) * before));
            if knob("v", 0.0) > 0.0 {
                eprintln!(
                    "wide spent {:.2} rmse {:.5} gain {:.1}",
                    spent / self.plan.wide_work,
                    self.state.noise().sqrt(),
                    (before - after) / noise
                );
            }
        }
    }
}
