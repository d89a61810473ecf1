//! Sobol indices of the prediction, by swapping inputs between two independent rows a and b.
//!
//! Let Δa be the change of a's prediction when it takes input i from b, and Δb the reverse. The rows' other inputs are
//! independent, so `−E[Δa·Δb] / 2` is the first-order variance, and `E[Δa² + Δb²] / 4` is the total one. For a pair of
//! inputs, second differences take their place. An unused input gets exactly 0, and first-order never exceeds total.

use opticom_grid::simd::dot;
use rayon::prelude::*;

use crate::measure::{Estimate, Purpose, draw, stream};
use crate::part::{Part, Player, affordable};
use crate::sample::{Donor, Sample, add, mean};

const BATCHES: usize = 16;
/// The work for single inputs, in about nanoseconds.
const BUDGET: f64 = 3e8;
/// The cost of drawing an input, or of turning sums into differences of predictions.
const OVERHEAD: f64 = 25.0;
/// The pairs of inputs that are measured.
const PAIRS: usize = 66;

/// The share of the variance that a set of inputs explains by itself, and with all its interactions.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Indices {
    pub own: Estimate,
    pub total: Estimate,
}

#[derive(Debug)]
pub(crate) struct Variances {
    pub mean: f64,
    pub deviation: f64,
    pub samples: usize,
    /// One for each player.
    pub inputs: Vec<Indices>,
    /// One for each pair that was asked for.
    pub pairs: Vec<Indices>,
}

/// Measures every player, and the given pairs of players.
pub(crate) fn variances(part: &Part, pairs: &[[usize; 2]], seed: u64) -> Variances {
    let pair_cost: f64 = pairs.iter().flatten().map(|&player| part.players[player].cost + OVERHEAD / 2.0).sum();
    let cost = part.walk_cost() + OVERHEAD * (part.players.len() + 1) as f64 + pair_cost;
    // Second differences are small, and so are their errors.
    let (budget, most) = if pairs.is_empty() { (BUDGET, 2048) } else { (BUDGET / 2.0, 1024) };
    let len = affordable(budget, 2.0 * BATCHES as f64 * cost, 128, most);
    let batches: Vec<_> = (0..BATCHES).into_par_iter().map(|index| Batch::new(part, pairs, len, seed, index)).collect();
    let indices = |set: usize| {
        let share = |which: usize| Estimate::ratio(batches.iter().map(move |b| (b.sets[set][which], b.variance)));
        Indices { own: share(0), total: share(1) }
    };
    let over_batches = |of: fn(&Batch) -> f64| batches.iter().map(of).sum::<f64>() / BATCHES as f64;
    Variances {
        mean: over_batches(|batch| batch.mean),
        deviation: over_batches(|batch| batch.variance).sqrt(),
        samples: BATCHES * len,
        inputs: (0..part.players.len()).map(indices).collect(),
        pairs: (0..pairs.len()).map(|pair| indices(part.players.len() + pair)).collect(),
    }
}

/// The pairs of players that can interact most. A pair's interaction is at most either input's total less its
/// first-order index. Pairs that share no grid come last: they interact only through the link and the bounds.
pub(crate) fn promising_pairs(part: &Part, inputs: &[Indices]) -> Vec<[usize; 2]> {
    let room = |player: usize| inputs[player].total.value - inputs[player].own.value;
    let mut open: Vec<usize> = (0..inputs.len()).filter(|&player| room(player) > 1e-6).collect();
    open.sort_by(|&a, &b| room(b).total_cmp(&room(a)));
    open.truncate(4 * PAIRS);
    open.sort_unstable();
    let rank = |a: usize, b: usize| {
        let shared = !part.players[a].terms.is_disjoint(&part.players[b].terms);
        (room(a) * room(b)).sqrt() + f64::from(shared)
    };
    let mut pairs: Vec<_> =
        open.iter().enumerate().flat_map(|(i, &a)| open[i + 1..].iter().map(move |&b| (rank(a, b), [a, b]))).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.into_iter().take(PAIRS).map(|(_, pair)| pair).collect()
}

struct Batch {
    mean: f64,
    variance: f64,
    /// The own and the total variance of each player, then of each pair.
    sets: Vec<[f64; 2]>,
}

impl Batch {
    fn new(part: &Part, pairs: &[[usize; 2]], len: usize, seed: u64, index: usize) -> Self {
        let rng = &mut stream(seed, Purpose::Sobol, index);
        let rows = [draw(part, len, rng), draw(part, len, rng)];
        let [(a, changes_a), (b, changes_b)] = [0, 1].map(|side| {
            let mut sample = Sample::new(part, len, Donor::Rows(&rows[side]));
            let mut predict = |players: &[&Player]| sample.predictions_with(players, Donor::Rows(&rows[1 - side]));
            let plain = predict(&[]);
            let mut change = |players: &[&Player]| {
                let mut changed = predict(players);
                add(&mut changed, &plain, -1.0);
                changed
            };
            let mut changes: Vec<_> = part.players.iter().map(|player| change(&[player])).collect();
            for pair in pairs {
                let mut joint = change(&pair.map(|player| &part.players[player]));
                pair.iter().for_each(|&player| add(&mut joint, &changes[player], -1.0));
                changes.push(joint);
            }
            (plain, changes)
        });
        let set = |(set, (a, b)): (usize, (&Vec<f64>, &Vec<f64>))| {
            let scale = if set < part.players.len() { -0.5 } else { 0.25 } / len as f64;
            [scale * dot(a, b), scale.abs() * (dot(a, a) + dot(b, b)) / 2.0]
        };
        Self {
            mean: (mean(&a) + mean(&b)) / 2.0,
            variance: a.iter().zip(&b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / (2 * len) as f64,
            sets: changes_a.iter().zip(&changes_b).enumerate().map(set).collect(),
        }
    }
}
