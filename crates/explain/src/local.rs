//! Accumulated local effects: an effect curve that stays near real rows, however the inputs are correlated.
//!
//! Each step of the curve is the mean change of the prediction across that step, on the rows that lie in or next to it.

use opticom_grid::simd::dot;
use serde::{Deserialize, Serialize};

use crate::effects::Positions;
use crate::measure::{Purpose, stream};
use crate::part::{Part, Player, affordable};
use crate::population::Population;
use crate::sample::{Donor, Sample, add, mean};

/// The work for one curve, in about nanoseconds.
const BUDGET: f64 = 4e7;
/// The rows of a longer table from which each step's rows are taken.
const POOL: usize = 20_000;

/// An effect measured on given rows, at the positions of its [`Effect`](crate::Effect).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LocalEffect {
    /// The effect at each position, with a mean of zero over the training rows.
    pub values: Vec<f64>,
    /// The typical standard error of a value.
    pub error: f64,
}

impl LocalEffect {
    /// `None` for labels, which have no order, and for a column without values.
    pub(crate) fn new(part: &Part, player: &Player, at: &Positions, real: &Population, seed: u64) -> Option<Self> {
        let (input, steps) = (player.input, at.x.len().saturating_sub(1));
        let (rows, mut pool) = (&real.rows, real.sample(POOL, &mut stream(seed, Purpose::Rows, 0)));
        pool.retain(|&row| !rows.get(row, input).is_nan());
        if at.labels.is_some() || steps == 0 || pool.is_empty() {
            return None;
        }
        pool.sort_by(|&a, &b| rows.get(a, input).total_cmp(&rows.get(b, input)));
        let cost = part.cost() + 2.0 * player.cost + 10.0 * part.model.features.len() as f64;
        let count = affordable(BUDGET, steps as f64 * cost, 32, 256).min(pool.len());
        let step = |ends: &[f64]| {
            let first = pool.partition_point(|&row| rows.get(row, input) < ends[0]);
            let inside = pool.partition_point(|&row| rows.get(row, input) <= ends[1]) - first;
            // A step with few rows borrows its neighbours'.
            let width = inside.max(count.min(16));
            let first = first.saturating_sub((width - inside) / 2).min(pool.len() - width);
            let len = width.min(count);
            let picked = |input| (0..len).map(|i| rows.get(pool[first + i * width / len], input)).collect();
            let mut sample = Sample::new(part, len, Donor::Rows(&part.coordinates(len, picked)));
            let [low, mut changes] =
                [0, 1].map(|end| sample.predictions_with(&[player], Donor::Values(&[(input, ends[end])])));
            add(&mut changes, &low, -1.0);
            let change = mean(&changes);
            changes.iter_mut().for_each(|own| *own -= change);
            (change, dot(&changes, &changes) / (len * len) as f64)
        };
        let (mut values, mut variance) = (vec![0.0], 0.0);
        for (i, (change, own_variance)) in at.x.windows(2).map(step).enumerate() {
            values.push(values[i] + change);
            variance += own_variance;
        }
        let centre = dot(&values, &at.shares) / at.shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        values.iter_mut().for_each(|value| *value -= centre);
        // A centred random walk has a sixth of its end's variance, on average.
        Some(Self { values, error: (variance / 6.0).sqrt() })
    }
}
