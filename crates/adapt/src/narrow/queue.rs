//! The narrow grids that are worth a trial, ranked by their expected gain against their cost.

use std::ops::Index;

use foldhash::HashMap;

use super::candidate::Candidate;
use crate::{Coordinate, Tuning};

pub(super) struct Entry {
    pub candidate: Candidate,
    pub cost: f64,
    /// The λ of its next trial.
    pub lambda: f64,
    /// The gain of its last trial, or a guess from its neighbours.
    expected: f64,
    /// The same, but a fifth as much after each round.
    recent: f64,
    /// The factor by which its cost lowers its rank.
    discount: f64,
    tried: bool,
}

pub(super) struct Queue<'a> {
    coordinates: &'a [Coordinate],
    rows: usize,
    tuning: &'a Tuning,
    entries: Vec<Entry>,
    positions: HashMap<Candidate, usize>,
    /// The positions of the grids on each set of inputs.
    terms: HashMap<Vec<usize>, Vec<usize>>,
}

impl Index<usize> for Queue<'_> {
    type Output = Entry;

    fn index(&self, position: usize) -> &Entry {
        &self.entries[position]
    }
}

impl<'a> Queue<'a> {
    pub fn new(coordinates: &'a [Coordinate], rows: usize, tuning: &'a Tuning) -> Self {
        Self {
            coordinates,
            rows,
            tuning,
            entries: Vec::new(),
            positions: HashMap::default(),
            terms: HashMap::default(),
        }
    }

    /// Adds a grid, or raises its expected gain. A guess counts less for a grid that has had a trial.
    pub fn offer(&mut self, candidate: Candidate, mut gain: f64, mut lambda: f64) {
        if let Some(&position) = self.positions.get(&candidate) {
            let entry = &mut self.entries[position];
            if entry.tried {
                (gain, lambda) = (self.tuning.other_share * gain, (entry.lambda * lambda).sqrt());
            }
            entry.recent = entry.recent.max(gain);
            if gain > entry.expected {
                (entry.expected, entry.lambda) = (gain, lambda);
            }
        } else if let Some(cost) = candidate.cost(self.rows) {
            self.positions.insert(candidate.clone(), self.entries.len());
            self.terms.entry(candidate.inputs(self.coordinates)).or_default().push(self.entries.len());
            let discount = cost.powf(-self.tuning.cost_power);
            self.entries.push(Entry { candidate, cost, lambda, expected: gain, recent: gain, discount, tried: false });
        }
    }

    /// The positions of the next round's grids, the dearest first so that threads finish together.
    pub fn next_round(&mut self) -> Vec<usize> {
        let size = self.tuning.round_size;
        let mut chosen =
            self.best(size - (size as f64 * self.tuning.recent_share) as usize, &[], |entry| entry.expected);
        chosen.extend(self.best(size - chosen.len(), &chosen, |entry| entry.recent));
        chosen.sort_by(|&a, &b| self.entries[b].cost.total_cmp(&self.entries[a].cost).then(a.cmp(&b)));
        self.entries.iter_mut().for_each(|entry| entry.recent *= 0.2);
        chosen
    }

    fn best(&self, count: usize, taken: &[usize], gain: impl Fn(&Entry) -> f64) -> Vec<usize> {
        let mut ranks: Vec<f64> = self.entries.iter().map(|entry| gain(entry) * entry.discount).collect();
        taken.iter().for_each(|&position| ranks[position] = 0.0);
        let mut best: Vec<usize> = (0..ranks.len()).filter(|&position| ranks[position] > 0.0).collect();
        if best.len() > count {
            best.select_nth_unstable_by(count, |&a, &b| ranks[b].total_cmp(&ranks[a]).then(a.cmp(&b)));
            best.truncate(count);
        }
        best
    }

    /// Records a trial. Grids on the same inputs that are no finer would find little else, so less is expected of them.
    pub fn record(&mut self, position: usize, gain: f64, lambda: f64) {
        let entry = &mut self.entries[position];
        (entry.expected, entry.recent, entry.lambda, entry.tried) = (gain, gain / 2.0, lambda, true);
        let tried = entry.candidate.clone();
        for &sibling in &self.terms[&tried.inputs(self.coordinates)] {
            let entry = &mut self.entries[sibling];
            if entry.expected > gain && !entry.candidate.is_finer_than(&tried, self.coordinates) {
                entry.expected *= (gain / entry.expected).max(0.01).powf(self.tuning.sibling_power);
            }
        }
    }
}
