//! Alternates between the prior and the index set.

use std::sync::Arc;

use faer::Col;
use opticom_grid::MultiIndex;

use crate::index_set::likeliest;
use crate::posterior::{Design, Posterior};
use crate::prior::Prior;
use crate::{Fit, Problem};

/// The terms of the first stage, beside the linear ones. Each further stage has twice as many.
const FIRST_SIZE: usize = 40;
/// The updates of the prior on one index set.
const UPDATES: usize = 3;
/// They end once the cost moves by less than this for each row.
const SETTLED: f64 = 0.02;
/// Terms whose log variance lies this far below that of their coefficient's noise change nothing.
const NEGLIGIBLE: f64 = 7.0;
/// The least noise, for each row and over the largest variance. Below it, rounding spoils the factorisation.
const JITTER: f64 = 1e-14;

/// A coefficient that is this many of its posterior variances from zero, squared, keeps its place in the index set.
const PROVEN: f64 = 9.0;

/// A fit in progress. It keeps the index set and the prior of the highest evidence so far.
pub struct Spectrum<'a> {
    problem: Problem<'a>,
    /// What the next stage starts from: a prior, and the indices that the rows have proved.
    prior: Prior,
    proven: Vec<MultiIndex>,
    /// The size of the last stage, and by how much it lowered the cost for each row.
    size: usize,
    gain: f64,
    best: Option<Solution>,
}

struct Solution {
    prior: Prior,
    indices: Vec<MultiIndex>,
    design: Arc<Design>,
    posterior: Posterior,
}

impl<'a> Spectrum<'a> {
    /// A fit that has no terms yet.
    pub fn new(problem: Problem<'a>) -> Self {
        let prior = Prior::new(problem.variables, problem.inputs());
        Self { problem, prior, proven: Vec::new(), size: FIRST_SIZE / 2, gain: f64::INFINITY, best: None }
    }

    /// A fit of the same function on other rows or another scale, which starts by repeating this one's last stage. `None`
    /// if their variables differ.
    pub fn continued<'b>(&self, problem: Problem<'b>) -> Option<Spectrum<'b>> {
        let (prior, proven) = (self.best.as_ref()?.prior.clone(), self.proven.clone());
        let is_same = problem.variables == self.problem.variables;
        let mut next = is_same.then(|| Spectrum { prior, proven, size: self.size, ..Spectrum::new(problem) })?;
        next.stage();
        Some(next)
    }

    /// Minus the logarithm of the evidence for the targets in their own units, up to a constant for each row.
    pub fn cost(&self) -> f64 {
        let units = self.problem.rows() as f64 * self.problem.deviation.ln();
        self.best.as_ref().map_or(f64::INFINITY, |best| best.posterior.cost + units)
    }

    /// Doubles the terms up to about so many, until two stages in a row lower the cost by less than `least_gain` for each
    /// row. A stage of m terms on n rows takes `O(n·m·min(n, m))` time.
    pub fn grow(&mut self, terms: usize, least_gain: f64, should_stop: &dyn Fn() -> bool) {
        let mut failures = usize::from(self.gain < least_gain);
        while failures < 2 && 2 * self.size <= terms && !should_stop() {
            self.size *= 2;
            let is_full = self.stage();
            failures = if self.gain > least_gain { 0 } else { failures + 1 + usize::from(!is_full) };
        }
    }

    /// By how much the last stage lowered the cost, for each row.
    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// The variance of the noise, and of what the terms cannot fit, as a share of the target's.
    pub fn noise(&self) -> f64 {
        self.best.as_ref().map_or(1.0, |best| best.posterior.noise)
    }

    /// Chooses the index set anew, and fits the prior to it. Returns whether more terms might matter.
    fn stage(&mut self) -> bool {
        let (Problem { variables, target, .. }, before) = (&self.problem, self.cost());
        let (rows, prior) = (target.len() as f64, &mut self.prior);
        let least = (prior.noise / rows).ln() - NEGLIGIBLE;
        let indices = loop {
            let is_tried = |index: &MultiIndex| self.best.as_ref().is_none_or(|best| best.indices.contains(index));
            // The law was fitted on smaller indices, and is wrong if it expects more of a new term than of the target.
            let is_wild = |index: &MultiIndex| prior.log_variance(index) > 0.0 && !is_tried(index);
            let indices = likeliest(prior, variables, &self.proven, self.size, least, &is_wild);
            if !indices.iter().any(is_wild) {
                break indices;
            }
            if !prior.relax() {
                break likeliest(prior, variables, &self.proven, self.size, least, &|_| false);
            }
        };
        let (design, mut last) = (Arc::new(Design::new(self.problem.basis(&indices))), f64::INFINITY);
        for update in 0..=UPDATES {
            let deviation = |j: usize| (prior.log_variance(&indices[j]).clamp(-60.0, 6.0) / 2.0).exp();
            let deviations = Col::from_fn(indices.len(), deviation);
            let noise = prior.noise + JITTER * rows * deviations.norm_max().powi(2);
            let Some(posterior) = Posterior::new(&design, target, deviations, noise) else { break };
            let (gain, used) = (std::mem::replace(&mut last, posterior.cost) - posterior.cost, prior.clone());
            let squares = Vec::from_iter(posterior.mean.iter().map(|own| own * own));
            let freedom = (rows - posterior.learnt.iter().sum::<f64>()).max(1e-9);
            prior.noise =
                (posterior.residuals.squared_norm_l2() / freedom).clamp(1e-3 * noise, 1e3 * noise).max(JITTER);
            prior.update(&indices, &posterior.learnt, &squares);
            if self.best.as_ref().is_none_or(|best| posterior.cost < best.posterior.cost) {
                let is_proven = |&j: &usize| squares[j] > PROVEN * (1.0 - posterior.learnt[j]);
                self.proven = (0..indices.len()).filter(is_proven).map(|j| indices[j].clone()).collect();
                self.best = Some(Solution { prior: used, indices: indices.clone(), design: design.clone(), posterior });
            }
            // The first update gains most, and the next stage has the benefit of the last.
            if update > 0 && gain.abs() < SETTLED * rows {
                break;
            }
        }
        let is_full = indices.len() > self.size + variables.len();
        self.gain = (before - self.cost()) / rows;
        is_full
    }

    /// The series so far, with so many draws of its error, or `None` before the first stage. The rows of one of the
    /// `groups` are held out together.
    pub fn fit(&self, groups: Option<&[u32]>, draws: usize, seed: u64) -> Option<Fit> {
        let Solution { prior, indices, design, posterior } = self.best.as_ref()?;
        Fit::new(&self.problem, indices, (design, posterior), (groups, prior.freedom), draws, seed)
    }
}
