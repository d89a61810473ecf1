//! Some of a model's grids, indexed by the inputs that they read.

use std::collections::{BTreeMap, BTreeSet};

use opticom_grid::{Basis, NodeValues, Term};
use opticom_model::Model;

/// An input that some grid reads, with all that must be recomputed when it changes.
#[derive(Debug, Default)]
pub(crate) struct Player {
    pub input: usize,
    pub features: BTreeSet<usize>,
    /// Positions in [`Part::terms`].
    pub terms: BTreeSet<usize>,
    /// About the nanoseconds that a change of this input costs for one row.
    pub cost: f64,
}

#[derive(Debug)]
pub(crate) struct Part<'m> {
    pub model: &'m Model,
    pub terms: Vec<&'m Term>,
    /// In the order of the model's inputs.
    pub players: Vec<Player>,
}

impl<'m> Part<'m> {
    pub fn whole(model: &'m Model) -> Self {
        Self::new(model, model.grids.terms.iter().collect())
    }

    pub fn new(model: &'m Model, terms: Vec<&'m Term>) -> Self {
        let mut players = BTreeMap::<usize, Player>::new();
        for (position, term) in terms.iter().enumerate() {
            for feature in term.grid.shape().axes().iter().map(|axis| axis.coordinate) {
                let input = model.features[feature].input();
                let player = players.entry(input).or_insert_with(|| Player { input, ..Player::default() });
                player.terms.insert(position);
                player.features.insert(feature);
            }
        }
        let mut players: Vec<_> = players.into_values().collect();
        for player in &mut players {
            let grids: f64 = player.terms.iter().map(|&term| cost(terms[term])).sum();
            player.cost = grids + 2.0 * player.features.len() as f64;
        }
        Self { model, terms, players }
    }

    /// All grids of the inputs that share a grid with another input.
    pub fn coupled(&self) -> Self {
        let inputs =
            |term: &'m Term| term.grid.shape().axes().iter().map(|a| self.model.features[a.coordinate].input());
        let shared = self.terms.iter().filter(|term| inputs(term).min() != inputs(term).max());
        let coupled: BTreeSet<usize> = shared.flat_map(|term| inputs(term)).collect();
        let terms = self.terms.iter().filter(|term| inputs(term).any(|input| coupled.contains(&input)));
        Self::new(self.model, terms.copied().collect())
    }

    pub fn player(&self, input: usize) -> Option<&Player> {
        self.players.binary_search_by_key(&input, |player| player.input).ok().map(|found| &self.players[found])
    }

    /// The cost of evaluating one row.
    pub fn cost(&self) -> f64 {
        self.terms.iter().map(|term| cost(term)).sum()
    }

    /// The same, and then of changing each input in turn.
    pub fn walk_cost(&self) -> f64 {
        self.cost() + self.players.iter().map(|player| player.cost).sum::<f64>()
    }

    /// The coordinates of `len` rows, given the column of each player's input. Those that no grid reads stay zero.
    pub fn coordinates(&self, len: usize, mut column: impl FnMut(usize) -> Vec<f64>) -> Vec<f64> {
        let mut coordinates = vec![0.0; self.model.features.len() * len];
        for player in &self.players {
            let values = column(player.input);
            for &feature in &player.features {
                self.model.features[feature].column(&values, &mut coordinates[feature * len..][..len]);
            }
        }
        coordinates
    }
}

/// About the nanoseconds of one evaluation. Sample sizes follow from this count, never from a clock.
fn cost(term: &Term) -> f64 {
    let lines = term.grid.shape().lines().len() as f64;
    match (term.grid.basis(), term.grid.values()) {
        (_, NodeValues::Series(series)) => 2.0 * lines + 0.25 * series.branches().len() as f64,
        (_, NodeValues::Ridge(_)) => 4.0 + 0.2 * lines,
        (Basis::Multilinear, _) => 1.5 + 0.5 * lines + 0.25 * lines.exp2(),
        (Basis::Simplicial, NodeValues::Dense(_)) => 1.5 * (lines + 1.0),
        (Basis::Simplicial, NodeValues::Sparse(_)) => 3.0 * (lines + 1.0),
    }
}

/// The largest multiple of `step`, up to `most` and at least `step`, whose work stays within `budget`.
pub(crate) fn affordable(budget: f64, cost: f64, step: usize, most: usize) -> usize {
    (((budget / cost) as usize).min(most) / step).max(1) * step
}
