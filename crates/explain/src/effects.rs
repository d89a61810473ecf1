//! Effect curves and surfaces: the mean prediction while one or two inputs are held, less the overall mean.

use opticom_grid::simd::dot;
use opticom_model::{Cycle, Feature, Input, InputKind, NumericInput};
use serde::{Deserialize, Serialize};

use crate::measure::{Purpose, atoms, draw, stream};
use crate::part::{Part, Player, affordable};
use crate::population::Population;
use crate::sample::{Donor, Sample, add, mean};

/// The work for all curves, and for each surface, in about nanoseconds.
const BUDGETS: [f64; 2] = [5e8, 6e7];
/// The steps along a numeric side of a surface.
const SIDE: usize = 24;
/// The commonest labels that a surface shows.
const SIDE_LABELS: usize = 12;

/// The values of one input at which an effect is given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Positions {
    /// Rising numbers in the input's units, or the indices of labels.
    pub x: Vec<f64>,
    /// The labels, if the input is categorical.
    pub labels: Option<Vec<String>>,
    /// The share of the training rows that lie nearest to each position.
    pub shares: Vec<f64>,
}

/// How far the mean prediction moves when one input is held, in the target's units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// Where the input is held.
    #[serde(flatten)]
    pub at: Positions,
    /// The effect at each position.
    pub values: Vec<f64>,
    /// How far chance in the training rows may have moved each value, at about 95 %. Empty if the fit has no estimated error.
    pub margins: Vec<f64>,
    /// The effect of a missing value.
    pub missing: f64,
    /// The typical standard error of a value.
    pub error: f64,
}

/// How far the mean prediction moves with the place of a time in one of its cycles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CycleEffect {
    /// "hour", "weekday" or "day of the year".
    pub cycle: String,
    /// Hours from midnight, days from Monday, or days from the start of the year.
    pub x: Vec<f64>,
    /// The effect at each.
    pub values: Vec<f64>,
}

/// How far the mean prediction moves when two inputs are held, in the target's units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    /// Where each input is held: equally likely steps, or the commonest labels.
    pub at: [Positions; 2],
    /// `values[i][j]` belongs to the first input's position i and the second's position j.
    pub values: Vec<Vec<f64>>,
    /// The number of given rows that lie nearest to each pair of positions.
    pub rows: Option<Vec<Vec<u64>>>,
    /// The typical standard error of a value.
    pub error: f64,
}

impl Positions {
    fn new(input: &Input, mut x: Vec<f64>) -> Self {
        x.sort_by(f64::total_cmp);
        x.dedup();
        let labels = input.categorical().map(|known| x.iter().map(|&x| known.labels[x as usize].clone()).collect());
        let mut positions = Self { shares: vec![0.0; x.len()], x, labels };
        for (value, share) in atoms(input) {
            if let Some(nearest) = positions.nearest(value) {
                positions.shares[nearest] += share;
            }
        }
        positions
    }

    /// Every label, or enough numbers to draw both the crowded and the thin parts of the range.
    pub(crate) fn of_curve(input: &Input) -> Self {
        let x = match &input.kind {
            InputKind::Categorical(known) => (0..known.labels.len()).map(|code| code as f64).collect(),
            InputKind::Numeric(numeric) => {
                let mut x = distinct(numeric);
                if !is_discrete(numeric) {
                    let (low, high) = (x[0], x[x.len() - 1]);
                    x = numeric.quantiles.iter().step_by(3).copied().chain([high]).collect();
                    x.extend((1..40).map(|step| low + (high - low) * f64::from(step) / 40.0));
                }
                [x, vec![numeric.min, numeric.max]].concat()
            }
        };
        Self::new(input, x)
    }

    fn of_side(input: &Input) -> Self {
        let x = match &input.kind {
            InputKind::Categorical(known) => {
                let mut codes: Vec<usize> = (0..known.labels.len()).collect();
                codes.sort_by(|&a, &b| known.shares[b].total_cmp(&known.shares[a]));
                codes.into_iter().take(SIDE_LABELS).map(|code| code as f64).collect()
            }
            InputKind::Numeric(numeric) if distinct(numeric).len() <= SIDE => distinct(numeric),
            InputKind::Numeric(NumericInput { quantiles, .. }) => {
                (0..SIDE).map(|step| quantiles[(2 * step + 1) * quantiles.len() / (2 * SIDE)]).collect()
            }
        };
        Self::new(input, x)
    }

    fn nearest(&self, value: f64) -> Option<usize> {
        let above = self.x.partition_point(|&x| x < value);
        let distance = |position: usize| (self.x[position] - value).abs();
        let around = above.saturating_sub(1)..self.x.len().min(above + 1);
        let nearest = around.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))?;
        (distance(nearest) == 0.0 || (self.labels.is_none() && !value.is_nan())).then_some(nearest)
    }
}

fn distinct(numeric: &NumericInput) -> Vec<f64> {
    let mut values = numeric.quantiles.clone();
    values.dedup();
    values
}

/// Whether an input takes so few values that nothing between them is worth showing.
pub(crate) fn is_discrete(numeric: &NumericInput) -> bool {
    distinct(numeric).len() <= (numeric.quantiles.len() / 4).max(2)
}

/// Drawn rows, in which inputs are held.
#[derive(Clone)]
pub(crate) struct Background<'a> {
    part: &'a Part<'a>,
    sample: Sample<'a>,
    len: usize,
}

impl<'a> Background<'a> {
    pub fn for_curves(part: &'a Part<'a>, seed: u64) -> Self {
        let positions = |player: &Player| part.model.inputs[player.input].categorical().map_or(90, |c| c.labels.len());
        let cost = part.players.iter().map(|player| positions(player) as f64 * (player.cost + 10.0)).sum();
        Self::new(part, affordable(BUDGETS[0], cost, 128, 512), seed)
    }

    pub fn for_surface(part: &'a Part<'a>, players: [&Player; 2], seed: u64) -> Self {
        let cost = (SIDE * SIDE) as f64 * (players[0].cost + players[1].cost + 10.0);
        Self::new(part, affordable(BUDGETS[1], cost, 32, 256), seed)
    }

    fn new(part: &'a Part<'a>, len: usize, seed: u64) -> Self {
        let rows = draw(part, len, &mut stream(seed, Purpose::Effects, 0));
        Self { part, sample: Sample::new(part, len, Donor::Rows(&rows)), len }
    }

    pub fn effect(&mut self, input: usize) -> Effect {
        let at = Positions::of_curve(&self.part.model.inputs[input]);
        let Some(player) = self.part.player(input) else {
            return Effect { values: vec![0.0; at.x.len()], margins: Vec::new(), at, missing: 0.0, error: 0.0 };
        };
        let settings = Vec::from_iter(at.x.iter().chain(&[f64::NAN]).map(|&x| [(input, x)]));
        let (mut values, error) = self.hold(&[player], settings.iter().map(|setting| Donor::Values(setting)));
        Effect { missing: values.pop().unwrap_or_default(), margins: Vec::new(), at, values, error }
    }

    /// The cycles of a time that the model reads. Its own [effect](Self::effect) is what they leave: the trend.
    pub fn cycles(&mut self, input: usize) -> Vec<CycleEffect> {
        let Some(player) = self.part.player(input) else { return Vec::new() };
        let of_feature = |&feature: &usize| {
            let Feature::Cycle { cycle, .. } = self.part.model.features[feature] else { return None };
            let (steps, step, unit) = match cycle {
                Cycle::Day => (24, 1.0, 24.0),
                Cycle::Week => (6, 1.0, 1.0),
                Cycle::Year => (73, 5.0, 365.0),
            };
            let x = Vec::from_iter((0..=steps).map(|i| step * f64::from(i)));
            let (values, _) = self.hold(&[player], x.iter().map(|x| Donor::Coordinate(feature, x / unit)));
            Some(CycleEffect { cycle: cycle.name().to_owned(), x, values })
        };
        player.features.iter().filter_map(of_feature).collect()
    }

    pub fn surface(&mut self, players: [&Player; 2], rows: Option<&Population>) -> Surface {
        let [a, b] = players.map(|player| player.input);
        let at = [a, b].map(|input| Positions::of_side(&self.part.model.inputs[input]));
        let cells = Vec::from_iter(at[0].x.iter().flat_map(|&x| at[1].x.iter().map(move |&y| [(a, x), (b, y)])));
        let (values, error) = self.hold(&players, cells.iter().map(|cell| Donor::Values(cell)));
        let count = |real: &Population| {
            let rows = &real.rows;
            let mut counts = vec![vec![0; at[1].x.len()]; at[0].x.len()];
            let cell = |row| at[0].nearest(rows.get(row, a)).zip(at[1].nearest(rows.get(row, b)));
            (0..rows.len()).filter(|&row| real.weight(row) > 0.0).filter_map(cell).for_each(|(i, j)| counts[i][j] += 1);
            counts
        };
        let values = values.chunks(at[1].x.len().max(1)).map(<[f64]>::to_vec).collect();
        Surface { values, rows: rows.map(count), at, error }
    }

    /// The effect of each setting, and the error of their differences. A row that shifts all settings alike does no
    /// harm, so the error is the residual of the two-way table of settings and rows.
    fn hold<'d>(&mut self, players: &[&Player], settings: impl Iterator<Item = Donor<'d>>) -> (Vec<f64>, f64) {
        let sample = &mut self.sample;
        let plain = sample.predictions_with(&[], Donor::Values(&[]));
        let (mut effects, mut by_row, mut squares) = (Vec::new(), vec![0.0; self.len], 0.0);
        for setting in settings {
            let mut changes = sample.predictions_with(players, setting);
            add(&mut changes, &plain, -1.0);
            let effect = mean(&changes);
            changes.iter_mut().for_each(|change| *change -= effect);
            add(&mut by_row, &changes, 1.0);
            squares += dot(&changes, &changes);
            effects.push(effect);
        }
        let count = effects.len().max(1) as f64;
        let residual = (squares - dot(&by_row, &by_row) / count).max(0.0);
        (effects, (residual / count).sqrt() / self.len as f64)
    }
}
