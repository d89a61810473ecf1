//! The narrow grids that are worth a trial, ranked by their hoped-for gain against their cost.
//!
//! Hopes that date from the first, large gains make the search broad: it tries many small grids, which is what noisy
//! tables need. Smooth functions need it to go deep, so a third of each round goes to the most recent hopes.

use std::collections::HashMap;

use super::candidate::Candidate;
use crate::Coordinate;

/// Grids are ranked by `hope / cost^THRIFT`.
const THRIFT: f64 = 0.75;
/// The share of a recent hope that is left after a round.
const FADING: f64 = 0.2;

pub(super) struct Entry {
    pub candidate: Candidate,
    pub cost: f64,
    /// The λ of its next trial.
    pub lambda: f64,
    /// The gain of its last trial, or a guess from its neighbours.
    hope: f64,
    /// The same, but fading with every round.
    recent_hope: f64,
    /// The factor by which its cost discounts its hopes.
    thrift: f64,
    tried: bool,
}

pub(super) struct Queue<'a> {
    coordinates: &'a [Coordinate],
    rows: usize,
    entries: Vec<Entry>,
    positions: HashMap<Candidate, usize>,
    /// The positions of the grids on each set of inputs.
    terms: HashMap<Vec<usize>, Vec<usize>>,
}

impl<'a> Queue<'a> {
    pub fn new(coordinates: &'a [Coordinate], rows: usize) -> Self {
        Self { coordinates, rows, entries: Vec::new(), positions: HashMap::new(), terms: HashMap::new() }
    }

    /// Adds a grid, or raises its hope. A guess counts less for a grid that has had a trial.
    pub fn offer(&mut self, candidate: Candidate, hope: f64, lambda: f64) {
        if let Some(&position) = self.positions.get(&candidate) {
            let entry = &mut self.entries[position];
            let (hope, lambda) =
                if entry.tried { (0.3 * hope, (entry.lambda * lambda).sqrt()) } else { (hope, lambda) };
            entry.recent_hope = entry.recent_hope.max(hope);
            if hope > entry.hope {
                (entry.hope, entry.lambda) = (hope, lambda);
            }
        } else if let Some(cost) = candidate.cost(self.rows) {
            self.positions.insert(candidate.clone(), self.entries.len());
            self.terms.entry(candidate.inputs(self.coordinates)).or_default().push(self.entries.len());
            let thrift = cost.powf(-THRIFT);
            self.entries.push(Entry { candidate, cost, lambda, hope, recent_hope: hope, thrift, tried: false });
        }
    }

    /// The positions of the next round's grids, the dearest first so that threads finish together.
    pub fn next_round(&mut self, size: usize) -> Vec<usize> {
        let mut chosen = self.best(size - size / 3, &[], |entry| entry.hope);
        chosen.extend(self.best(size - chosen.len(), &chosen, |entry| entry.recent_hope));
        chosen.sort_by(|&a, &b| self.entries[b].cost.total_cmp(&self.entries[a].cost).then(a.cmp(&b)));
        self.entries.iter_mut().for_each(|entry| entry.recent_hope *= FADING);
        chosen
    }

    fn best(&self, count: usize, taken: &[usize], hope: impl Fn(&Entry) -> f64) -> Vec<usize> {
        let mut promises: Vec<f64> = self.entries.iter().map(|entry| hope(entry) * entry.thrift).collect();
        taken.iter().for_each(|&position| promises[position] = 0.0);
        let mut best: Vec<usize> = (0..promises.len()).filter(|&position| promises[position] > 0.0).collect();
        if best.len() > count {
            best.select_nth_unstable_by(count, |&a, &b| promises[b].total_cmp(&promises[a]).then(a.cmp(&b)));
            best.truncate(count);
        }
        best
    }

    pub fn entry(&self, position: usize) -> &Entry {
        &self.entries[position]
    }

    /// Records a trial. Grids on the same inputs that are no finer would find little else, so their hopes fall too.
    pub fn record(&mut self, position: usize, gain: f64, lambda: f64) {
        let entry = &mut self.entries[position];
        (entry.hope, entry.recent_hope, entry.lambda, entry.tried) = (gain, gain / 2.0, lambda, true);
        let tried = entry.candidate.clone();
        for &sibling in &self.terms[&tried.inputs(self.coordinates)] {
            let entry = &mut self.entries[sibling];
            if entry.hope > gain && !entry.candidate.is_finer_than(&tried, self.coordinates) {
                entry.hope *= (gain / entry.hope).max(0.01).sqrt();
            }
        }
    }

    /// Scales every hope, as the residual that it was measured on shrinks.
    pub fn scale_hopes(&mut self, factor: f64) {
        self.entries.iter_mut().for_each(|entry| entry.hope *= factor);
    }
}
