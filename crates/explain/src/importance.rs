//! Each input's share of the variance that the model's sum has on real rows.
//!
//! A walk from one real row to another changes one input at a time, and its steps Δᵢ add up to the change of the sum.
//! With `C = E[ΔΔᵀ]`, that change has the variance `1ᵀC1`. Let `S = C^½`. Then `(S1)ⱼ²` is the variance of the j-th of
//! the uncorrelated directions nearest to the steps, and input i gets the part `Sᵢⱼ² / Cⱼⱼ` of it. These are the
//! relative weights of regression analysis, on unscaled steps: independent additive inputs get their Sobol index, and
//! correlated inputs that cancel each other share only what is left.

use nalgebra::DMatrix;
use opticom_grid::simd::dot;
use opticom_model::{InputError, Model, Rows, Table};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::measure::{Estimate, Purpose, draw, stream};
use crate::part::{Part, affordable};
use crate::sample::{Donor, Sample};

/// The walks that take the inputs in the same order.
const WALKS: usize = 128;
/// Only the largest steps are decorrelated, which bounds the eigenproblem. The others keep their own variance.
const JOINT: usize = 32;

/// For each input, its share of what the model explains on `table`. The shares sum to 1, or are all 0.
///
/// This is the quick estimate, from one pair of rows for every 64 in the table, and from 256 to 2,048 pairs.
pub fn importances(model: &Model, table: &Table, seed: u64) -> Result<Vec<f64>, InputError> {
    let rows = Rows::of(model, table)?;
    let orders = (rows.len() / (64 * WALKS)).clamp(2, 16);
    Ok(shares(&Part::whole(model), Some(&rows).filter(|rows| !rows.is_empty()), 0..orders, seed))
}

/// The same from more pairs, with errors. Without rows, the pairs are drawn from independent inputs.
pub(crate) fn estimates(part: &Part, rows: Option<&Rows>, seed: u64) -> Vec<Estimate> {
    const BATCHES: usize = 8;
    let cost = part.walk_cost() + 40.0 * part.players.len() as f64;
    let orders = affordable(3e8, (BATCHES * WALKS) as f64 * cost, 2, 64);
    let batches: Vec<_> = (0..BATCHES).map(|b| shares(part, rows, b * orders..(b + 1) * orders, seed)).collect();
    let total = |batch: &Vec<f64>| batch.iter().sum::<f64>();
    let totals: Vec<f64> = batches.iter().map(total).collect();
    let input = |input: usize| Estimate::ratio(batches.iter().zip(&totals).map(move |(b, &total)| (b[input], total)));
    (0..part.model.inputs.len()).map(input).collect()
}

fn shares(part: &Part, rows: Option<&Rows>, orders: std::ops::Range<usize>, seed: u64) -> Vec<f64> {
    let walks: Vec<_> = orders.into_par_iter().map(|order| walk(part, rows, seed, order)).collect();
    let moment = |i: usize, j: usize| walks.iter().map(|steps| dot(&steps[i], &steps[j])).sum::<f64>();
    let mut weights: Vec<f64> = (0..part.players.len()).map(|i| moment(i, i)).collect();
    let mut largest: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
    largest.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    largest.truncate(JOINT);
    let mut shares = vec![0.0; part.model.inputs.len()];
    let Some(scale) = largest.first().map(|&i| weights[i]).filter(|scale| scale.is_finite()) else { return shares };
    let moments = DMatrix::from_fn(largest.len(), largest.len(), |i, j| moment(largest[i], largest[j]) / scale);
    for (&player, weight) in largest.iter().zip(relative_weights(moments)) {
        weights[player] = scale * weight;
    }
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    part.players.iter().zip(weights).for_each(|(player, weight)| shares[player.input] = weight / total);
    shares
}

/// Each player's steps on [`WALKS`] walks. Even and odd numbers take opposite orders.
fn walk(part: &Part, rows: Option<&Rows>, seed: u64, number: usize) -> Vec<Vec<f64>> {
    let mut order: Vec<usize> = (0..part.players.len()).collect();
    order.shuffle(&mut stream(seed, Purpose::Importance, number / 2));
    if number % 2 == 1 {
        order.reverse();
    }
    let rng = &mut stream(seed, Purpose::Rows, number);
    let [from, to] = [(); 2].map(|()| match rows {
        Some(rows) => {
            let picked: Vec<usize> = (0..WALKS).map(|_| rng.random_range(0..rows.len())).collect();
            part.coordinates(WALKS, |input| picked.iter().map(|&row| rows.get(row, input)).collect())
        }
        None => draw(part, WALKS, rng),
    });
    let (mut sample, mut steps) = (Sample::new(part, WALKS, Donor::Rows(&from)), vec![Vec::new(); order.len()]);
    for player in order {
        steps[player] = sample.replace(&part.players[player], Donor::Rows(&to));
    }
    steps
}

fn relative_weights(moments: DMatrix<f64>) -> Vec<f64> {
    let mut eigen = moments.symmetric_eigen();
    eigen.eigenvalues.apply(|value| *value = value.max(0.0).sqrt());
    let root = eigen.recompose();
    let per_square: Vec<f64> =
        root.column_iter().map(|column| column.sum().powi(2) / column.norm_squared().max(f64::MIN_POSITIVE)).collect();
    root.row_iter().map(|row| row.iter().zip(&per_square).map(|(entry, part)| entry * entry * part).sum()).collect()
}
