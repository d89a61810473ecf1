//! The narrow grids that are worth a trial, ranked by expected gain per √cost.

use std::collections::HashMap;

use crate::candidate::Candidate;
use crate::knob;

pub(crate) struct Entry {
    pub candidate: Candidate,
    pub cost: f64,
    /// The λ of its next trial.
    pub lambda: f64,
    /// The gain of its last trial, or a guess.
    hope: f64,
    /// `1 / √cost`.
    thrift: f64,
    tried: bool,
}

pub(crate) struct Queue {
    entries: Vec<Entry>,
    positions: HashMap<Candidate, usize>,
    rows: usize,
}

impl Queue {
    pub fn new(rows: usize) -> Self {
        Self { entries: Vec::new(), positions: HashMap::new(), rows }
    }

    /// Adds a grid, or raises its hope. A guess counts less for a grid that has had its trial.
    pub fn offer(&mut self, candidate: Candidate, hope: f64, lambda: f64) {
        if let Some(&position) = self.positions.get(&candidate) {
            let entry = &mut self.entries[position];
            let hope = if entry.tried { knob("again", 0.3) * hope } else { hope };
            if hope > entry.hope {
                entry.hope = hope;
                entry.lambda = if entry.tried { (entry.lambda * lambda).sqrt() } else { lambda };
            }
        } else if let Some(cost) = candidate.cost(self.rows) {
            self.positions.insert(candidate.clone(), self.entries.len());
            let thrift = cost.powf(-knob("thrift", 0.5));
            self.entries.push(Entry { candidate, cost, lambda, hope, thrift, tried: false });
        }
    }

    /// The positions of the most promising grids, the dearest first so that threads finish together.
    pub fn best(&self, count: usize) -> Vec<usize> {
        let promise = |position: usize| self.entries[position].hope * self.entries[position].thrift;
        let mut best: Vec<usize> = (0..self.entries.len()).filter(|&position| promise(position) > 0.0).collect();
        if best.len() > count {
            best.select_nth_unstable_by(count, |&a, &b| promise(b).total_cmp(&promise(a)).then(a.cmp(&b)));
            best.truncate(count);
        }
        best.sort_by(|&a, &b| self.entries[b].cost.total_cmp(&self.entries[a].cost).then(a.cmp(&b)));
        best
    }

    pub fn entry(&self, position: usize) -> &Entry {
        &self.entries[position]
    }

    /// Records a trial.
    pub fn update(&mut self, position: usize, hope: f64, lambda: f64) {
        let entry = &mut self.entries[position];
        (entry.hope, entry.lambda, entry.tried) = (hope, lambda, true);
    }

    /// Scales every hope, as the residual that it was measured on shrinks.
    pub fn age(&mut self, factor: f64) {
        self.entries.iter_mut().for_each(|entry| entry.hope *= factor);
    }
}
