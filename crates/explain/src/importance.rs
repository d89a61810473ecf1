//! Each input's share of the variance that the model's sum has on real rows.
//!
//! A walk from one real row to another changes one input at a time, and its steps Δᵢ add up to the change of the sum.
//! With `C = E[ΔΔᵀ]`, that change has the variance `1ᵀC1`. Let `S = C^½`. Then `(S1)ⱼ²` is the variance of the j-th of
//! the uncorrelated directions nearest to the steps, and input i gets the part `Sᵢⱼ² / Cⱼⱼ` of it. These are the
//! relative weights of regression analysis, on unscaled steps: independent additive inputs get their Sobol index, and
//! correlated inputs that cancel each other share only what is left.

use std::collections::BTreeMap;
use std::ops::Range;

use nalgebra::DMatrix;
use opticom_grid::Points;
use opticom_grid::simd::dot;
use opticom_model::{InputError, Model, Rows, Table};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::measure::{Estimate, Purpose, draw_column, stream};
use crate::part::{Part, Player, affordable};
use crate::population::Population;
use crate::sample::{Donor, Sample};

/// The walks that take the inputs in the same order.
const WALKS: usize = 128;
/// Only the largest steps are decorrelated, which bounds the eigenproblem. The others keep their own variance.
const JOINT: usize = 32;
/// The work that the quick estimate may take on weighted rows, in about nanoseconds. Their light rows are rare among
/// the pairs, which makes the estimate noisier.
const WEIGHTED_BUDGET: f64 = 2e6;

/// For each input, its share of what the model explains on `table`. The shares sum to 1, or are all 0.
///
/// This is the quick estimate, from one pair of rows for every 64 in the table, and from 256 to 2,048 pairs.
pub fn importances(model: &Model, table: &Table, seed: u64) -> Result<Vec<f64>, InputError> {
    weighted_importances(model, table, None, seed)
}

/// [`importances`] on rows that are drawn by their weights, if they have any.
pub fn weighted_importances(
    model: &Model,
    table: &Table,
    weights: Option<&[f64]>,
    seed: u64,
) -> Result<Vec<f64>, InputError> {
    let (population, part) = (Population::new(model, table, weights)?, Part::whole(model));
    let mut orders = (table.rows() / (64 * WALKS)).clamp(2, 16);
    if population.is_weighted() {
        orders = orders.max(affordable(WEIGHTED_BUDGET, WALKS as f64 * walk_cost(&part), 2, 16));
    }
    Ok(shares(&part, (table.rows() > 0).then_some(&population), 0..orders, seed))
}

/// The same from more pairs, with errors. Without rows, the pairs are drawn from independent inputs.
pub(crate) fn estimates(part: &Part, rows: Option<&Population>, seed: u64) -> Vec<Estimate> {
    const BATCHES: usize = 8;
    let orders = affordable(3e8, (BATCHES * WALKS) as f64 * walk_cost(part), 2, 64);
    let batches: Vec<_> = (0..BATCHES).map(|b| shares(part, rows, b * orders..(b + 1) * orders, seed)).collect();
    let total = |batch: &Vec<f64>| batch.iter().sum::<f64>();
    let totals: Vec<f64> = batches.iter().map(total).collect();
    let input = |input: usize| Estimate::ratio(batches.iter().zip(&totals).map(move |(b, &total)| (b[input], total)));
    (0..part.model.inputs.len()).map(input).collect()
}

/// About the nanoseconds of one walk, with those for fetching its ends.
fn walk_cost(part: &Part) -> f64 {
    part.walk_cost() + 40.0 * part.players.len() as f64
}

fn shares(part: &Part, rows: Option<&Population>, orders: Range<usize>, seed: u64) -> Vec<f64> {
    let coupled = part.coupled();
    let walks: Vec<_> = orders.into_par_iter().map(|order| Walks::new(part, &coupled, rows, seed, order)).collect();
    let steps = |player: &Player| walks.iter().map(|walks| walks.steps(part, player)).collect::<Vec<_>>();
    let moment = |a: &[Vec<f64>], b: &[Vec<f64>]| a.iter().zip(b).map(|(a, b)| dot(a, b)).sum::<f64>();
    let mut weights: Vec<f64> = part.players.par_iter().map(steps).map(|steps| moment(&steps, &steps)).collect();
    let mut largest: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
    largest.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    largest.truncate(JOINT);
    let mut shares = vec![0.0; part.model.inputs.len()];
    let Some(scale) = largest.first().map(|&i| weights[i]).filter(|scale| scale.is_finite()) else { return shares };
    let joint: Vec<_> = largest.iter().map(|&player| steps(&part.players[player])).collect();
    let moments = DMatrix::from_fn(joint.len(), joint.len(), |i, j| moment(&joint[i], &joint[j]) / scale);
    for (&player, weight) in largest.iter().zip(relative_weights(moments)) {
        weights[player] = scale * weight;
    }
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    part.players.iter().zip(weights).for_each(|(player, weight)| shares[player.input] = weight / total);
    shares
}

/// The rows at which [`WALKS`] walks start, or end.
enum Ends<'a> {
    Real(&'a Rows<'a>, Vec<usize>),
    /// The column of each player's input.
    Drawn(BTreeMap<usize, Vec<f64>>),
}

impl Ends<'_> {
    fn column(&self, input: usize) -> Vec<f64> {
        match self {
            Self::Real(rows, picked) => rows.column(input, picked.iter().copied()),
            Self::Drawn(columns) => columns[&input].clone(),
        }
    }
}

/// [`WALKS`] walks that take the inputs in one order. Only the steps of inputs that share a grid depend on the order
/// and are kept, so an additive model of any width takes next to no memory.
struct Walks<'a> {
    ends: [Ends<'a>; 2],
    /// By input.
    coupled_steps: BTreeMap<usize, Vec<f64>>,
}

impl<'a> Walks<'a> {
    /// Even and odd numbers take opposite orders.
    fn new(part: &Part, coupled: &Part, rows: Option<&'a Population>, seed: u64, number: usize) -> Self {
        let inputs = || part.players.iter().map(|player| player.input);
        let mut order: Vec<usize> = inputs().collect();
        order.shuffle(&mut stream(seed, Purpose::Importance, number / 2));
        if number % 2 == 1 {
            order.reverse();
        }
        let rng = &mut stream(seed, Purpose::Rows, number);
        let ends = [(); 2].map(|()| match rows {
            Some(real) => Ends::Real(&real.rows, (0..WALKS).map(|_| real.draw(rng)).collect()),
            None => Ends::Drawn(inputs().map(|i| (i, draw_column(&part.model.inputs[i], WALKS, rng))).collect()),
        });
        let [from, to] = ends.each_ref().map(|ends| coupled.coordinates(WALKS, |input| ends.column(input)));
        let mut sample = Sample::new(coupled, WALKS, Donor::Rows(&from));
        let step = |input| Some((input, sample.replace(coupled.player(input)?, Donor::Rows(&to))));
        Self { ends, coupled_steps: order.into_iter().filter_map(step).collect() }
    }

    /// How much the sum changes on each walk when the player's input moves.
    fn steps(&self, part: &Part, player: &Player) -> Vec<f64> {
        if let Some(steps) = self.coupled_steps.get(&player.input) {
            return steps.clone();
        }
        let values = self.ends.each_ref().map(|ends| ends.column(player.input)).concat();
        let mut coordinates = vec![0.0; player.features.len() * values.len()];
        for (&feature, out) in player.features.iter().zip(coordinates.chunks_mut(values.len())) {
            part.model.features[feature].column(&values, out);
        }
        let mut steps = vec![0.0; WALKS];
        for term in player.terms.iter().map(|&term| part.terms[term]) {
            let (mut grid, mut sums) = (term.grid.clone(), [0.0; 2 * WALKS]);
            grid.renumber(|feature| player.features.range(..feature).count());
            grid.add_values(Points::new(&coordinates, values.len()), term.coefficient, &mut sums);
            (0..WALKS).for_each(|walk| steps[walk] += sums[WALKS + walk] - sums[walk]);
        }
        steps
    }
}

fn relative_weights(moments: DMatrix<f64>) -> Vec<f64> {
    let mut eigen = moments.symmetric_eigen();
    eigen.eigenvalues.apply(|value| *value = value.max(0.0).sqrt());
    let root = eigen.recompose();
    let per_square: Vec<f64> =
        root.column_iter().map(|column| column.sum().powi(2) / column.norm_squared().max(f64::MIN_POSITIVE)).collect();
    root.row_iter().map(|row| row.iter().zip(&per_square).map(|(entry, part)| entry * entry * part).sum()).collect()
}
