//! Shapley values: what each input adds to the baseline in one row's prediction.
//!
//! Shapley values are linear in the model, so each kind of grid takes its own route. Narrow multilinear grids and series share
//! each ANOVA component equally among its inputs, which is exact. The others are walked from drawn rows to the row in
//! question, one input at a time, in drawn orders and their reverses. Either way the values add up exactly.

use ndarray::{Array2, s};
use opticom_grid::{NodeValues, Points};
use opticom_model::{Feature, InputError, Model, Rows, Table};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::anova::{Anova, is_exact};
use crate::baseline::Baseline;
use crate::measure::{Purpose, draw, stream};
use crate::part::{Part, affordable};
use crate::products::Products;
use crate::sample::{Donor, Sample, add, mean};

/// The work for one row on the dense grids' walks, and again on the sparse grids', in about nanoseconds.
const BUDGET: f64 = 3e4;
/// The drawn rows on which the dense grids' values are centred.
const CENTRING_ROWS: usize = 512;

/// Splits predictions into a baseline and one contribution for each input. Build it once for many tables.
#[derive(Debug)]
pub struct Contributor<'m> {
    model: &'m Model,
    heads: Vec<Shapley<'m>>,
}

impl<'m> Contributor<'m> {
    /// Decomposes the model, and draws the walks from `seed`. A row's contributions do not depend on other rows.
    pub fn new(model: &'m Model, seed: u64) -> Self {
        Self { model, heads: model.regressions().iter().map(|head| Shapley::new(head, seed)).collect() }
    }

    /// The weighted mean prediction on the training rows, for an exposure of 1. A model of release 0.1.0 does not store
    /// it, and has the prediction for its grids' mean under independent inputs instead.
    pub fn baseline(&self) -> f64 {
        self.heads[self.model.response.lead()].baseline()
    }

    /// Whether no part of the contributions is sampled.
    pub fn is_exact(&self) -> bool {
        self.heads.iter().all(|head| head.walks.is_empty())
    }

    /// One column for each input, in the target's units. Each row sums with the baseline to its prediction.
    pub fn contributions(&self, table: &Table) -> Result<Array2<f64>, InputError> {
        Ok(self.with_baselines(table)?[self.model.response.lead()].slice(s![.., ..-1]).to_owned())
    }

    /// The same for each target, quantile or class's log-odds, with each row's baseline in one more column.
    pub fn with_baselines(&self, table: &Table) -> Result<Vec<Array2<f64>>, InputError> {
        let rows = Rows::of(self.model, table)?;
        rows.check_dense_size(self.heads.len())?;
        self.model.arrange(table, self.heads.iter().map(|head| head.on(&rows)).collect())
    }
}

/// The Shapley values of a model with one head.
#[derive(Debug)]
pub(crate) struct Shapley<'m> {
    model: &'m Model,
    exact: Anova,
    series: Vec<Products>,
    walks: Vec<Walks<'m>>,
    baseline: Baseline,
}

impl<'m> Shapley<'m> {
    pub fn new(model: &'m Model, seed: u64) -> Self {
        let (exact, mut walked): (Vec<_>, Vec<_>) = model.grids.terms.iter().partition(|term| is_exact(term));
        let mut series = Vec::new();
        walked.retain(|term| Products::new(model, term).map(|own| series.push(own)).is_none());
        let (sparse, dense): (Vec<_>, Vec<_>) =
            walked.into_iter().partition(|term| matches!(term.grid.values(), NodeValues::Sparse(_)));
        let rng = &mut stream(seed, Purpose::Contributions, 0);
        // Sparse grids are many small corrections. Each takes its own walks, so that their errors average out.
        let sparse: Vec<_> = sparse.into_iter().map(|term| Part::new(model, vec![term])).collect();
        let starts = affordable(BUDGET, 2.0 * sparse.iter().map(Part::walk_cost).sum::<f64>(), 1, 64);
        let mut walks: Vec<_> = sparse.into_iter().map(|part| Walks::new(part, starts, rng)).collect();
        // Dense grids may cancel each other, as in the combination technique, so they share theirs.
        if !dense.is_empty() {
            let part = Part::new(model, dense);
            let starts = affordable(BUDGET, 2.0 * part.walk_cost(), 4, 64);
            walks.push(Walks::new(part, starts, rng).centred(rng));
        }
        let exact = Anova::new(model, &exact);
        let centre =
            exact.mean + series.iter().map(Products::mean).chain(walks.iter().map(|walks| walks.mean)).sum::<f64>();
        Self { model, exact, series, walks, baseline: Baseline::new(model, centre, seed) }
    }

    fn baseline(&self) -> f64 {
        self.model.output.apply(self.baseline.sum)
    }

    /// One column for each input, and then the baseline.
    fn on(&self, rows: &Rows) -> Array2<f64> {
        rows.map_blocks(self.model.inputs.len() + 1, |block, len| self.of_block(block, len))
    }

    /// The same for `len` coded rows, column by column.
    pub(crate) fn of_block(&self, block: &[f64], len: usize) -> Vec<f64> {
        let mut shares = self.shares(&Feature::coordinates(&self.model.features, block, len), len);
        if self.model.continues_each_rows_trend() {
            self.add_trends(block, len, &mut shares);
        }
        shares.resize(shares.len() + len, self.baseline());
        shares
    }

    /// The contributions of rows that hold the edge value, column by column.
    pub(crate) fn shares(&self, coordinates: &[f64], len: usize) -> Vec<f64> {
        let mut shares = vec![0.0; self.model.inputs.len() * len];
        for (inputs, component) in &self.exact.components {
            let values = component.values(Points::new(coordinates, len));
            inputs.iter().for_each(|input| add(&mut shares[input * len..], &values, 1.0 / inputs.len() as f64));
        }
        self.series.iter().for_each(|own| own.add_shares(coordinates, len, &mut shares));
        self.walks.iter().for_each(|walks| walks.add_shares(coordinates, len, &mut shares));
        for &(input, shift) in &self.baseline.shifts {
            shares[input * len..][..len].iter_mut().for_each(|share| *share += shift);
        }
        // One factor a row carries the shares through the link and the bounds.
        let mut sums = vec![self.baseline.sum; len];
        shares.chunks_exact(len).for_each(|column| add(&mut sums, column, 1.0));
        let factors: Vec<f64> = sums.iter().map(|&sum| self.model.output.secant(self.baseline.sum, sum)).collect();
        for column in shares.chunks_exact_mut(len) {
            column.iter_mut().zip(&factors).for_each(|(share, factor)| *share = *share * factor + 0.0);
        }
        shares
    }

    /// An input outside its range gets what the prediction loses when that input moves back to the edge.
    fn add_trends(&self, block: &[f64], len: usize, shares: &mut [f64]) {
        for row in 0..len {
            let mut values: Vec<f64> = block[row..].iter().step_by(len).copied().collect();
            let mut prediction = None;
            for (position, input) in self.model.inputs.iter().enumerate() {
                let x = values[position];
                let Some(range) = input.numeric().filter(|range| x < range.min || x > range.max) else { continue };
                let before = prediction.unwrap_or_else(|| self.model.predict_row(&values));
                values[position] = x.clamp(range.min, range.max);
                shares[position * len + row] += before - *prediction.insert(self.model.predict_row(&values));
            }
        }
    }
}

/// Sampled Shapley values of some grids.
#[derive(Debug)]
struct Walks<'m> {
    part: Part<'m>,
    /// Each starting row's coordinates, with an order of the players.
    starts: Vec<(Vec<f64>, Vec<usize>)>,
    /// What is taken from each player's values, and added to `mean`.
    offsets: Vec<f64>,
    mean: f64,
}

impl<'m> Walks<'m> {
    fn new(part: Part<'m>, count: usize, rng: &mut ChaCha8Rng) -> Self {
        let rows = draw(&part, count, rng);
        let mean = mean(&Sample::new(&part, count, Donor::Rows(&rows)).sums);
        let start = |row: usize| {
            let mut order: Vec<usize> = (0..part.players.len()).collect();
            order.shuffle(rng);
            (rows.iter().skip(row).step_by(count).copied().collect(), order)
        };
        Self { starts: (0..count).map(start).collect(), offsets: vec![0.0; part.players.len()], mean, part }
    }

    /// True Shapley values have no mean. Removing it makes the additive part of the grids exact, however few the starts.
    fn centred(self, rng: &mut ChaCha8Rng) -> Self {
        let mut shares = vec![0.0; self.part.model.inputs.len() * CENTRING_ROWS];
        self.add_shares(&draw(&self.part, CENTRING_ROWS, rng), CENTRING_ROWS, &mut shares);
        let offsets: Vec<f64> =
            self.part.players.iter().map(|p| mean(&shares[p.input * CENTRING_ROWS..][..CENTRING_ROWS])).collect();
        Self { mean: self.mean + offsets.iter().sum::<f64>(), offsets, ..self }
    }

    fn add_shares(&self, coordinates: &[f64], len: usize, shares: &mut [f64]) {
        let weight = 0.5 / self.starts.len() as f64;
        for (start, order) in &self.starts {
            for reverse in [false, true] {
                let mut sample = Sample::new(&self.part, len, Donor::Row(start));
                for step in 0..order.len() {
                    let player = &self.part.players[order[if reverse { order.len() - 1 - step } else { step }]];
                    add(&mut shares[player.input * len..], &sample.replace(player, Donor::Rows(coordinates)), weight);
                }
            }
        }
        for (player, offset) in self.part.players.iter().zip(&self.offsets) {
            shares[player.input * len..][..len].iter_mut().for_each(|share| *share -= offset);
        }
    }
}
