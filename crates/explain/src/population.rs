//! Real rows, each as likely as its weight says.

use opticom_model::{InputError, Model, Rows, Table};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::index;

pub(crate) struct Population<'a> {
    pub rows: Rows<'a>,
    /// `None` if all rows weigh the same.
    weights: Option<Weights>,
}

struct Weights {
    /// Over the largest, so that no sum overflows.
    relative: Vec<f64>,
    running_sums: Vec<f64>,
}

impl<'a> Population<'a> {
    /// Checks the weights as a fit does: only a row without a target may lack one, and then it does not count.
    pub fn new(model: &Model, table: &'a Table, weights: Option<&[f64]>) -> Result<Self, InputError> {
        let rows = Rows::of(model, table)?;
        let Some(weights) = weights else { return Ok(Self { rows, weights: None }) };
        if weights.len() != rows.len() {
            return Err(InputError::WeightCount { found: weights.len(), rows: rows.len() });
        }
        let targets = table.column(&model.target).ok().and_then(|column| column.values.numbers());
        let is_excused = |row: usize| weights[row].is_nan() && targets.is_some_and(|targets| targets[row].is_nan());
        if let Some(row) =
            (0..rows.len()).find(|&row| !(0.0..f64::INFINITY).contains(&weights[row]) && !is_excused(row))
        {
            return Err(InputError::Weight { line: table.lines.line(row) });
        }
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        if heaviest == 0.0 && !rows.is_empty() {
            return Err(InputError::NoWeight);
        }
        let differ = weights.iter().any(|&weight| weight != heaviest);
        let weights = differ.then(|| {
            let relative: Vec<f64> = weights.iter().map(|weight| weight.max(0.0) / heaviest).collect();
            let mut running_sums = relative.clone();
            (1..running_sums.len()).for_each(|row| running_sums[row] += running_sums[row - 1]);
            Weights { relative, running_sums }
        });
        Ok(Self { rows, weights })
    }

    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// A row's weight, of at most 1.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights.relative[row])
    }

    /// One row, drawn by weight.
    pub fn draw(&self, rng: &mut ChaCha8Rng) -> usize {
        match &self.weights {
            Some(weights) => weights.row_at(rng.random()),
            None => rng.random_range(0..self.rows.len()),
        }
    }

    /// At most `count` equally likely rows that stand for all. Heavy rows repeat, by systematic resampling.
    pub fn sample(&self, count: usize, rng: &mut ChaCha8Rng) -> Vec<usize> {
        let count = count.min(self.rows.len());
        let Some(weights) = &self.weights else { return index::sample(rng, self.rows.len(), count).into_vec() };
        let shift: f64 = rng.random();
        (0..count).map(|step| weights.row_at((step as f64 + shift) / count as f64)).collect()
    }
}

impl Weights {
    /// The row at which the running sum passes this share of the total.
    fn row_at(&self, share: f64) -> usize {
        let total = self.running_sums[self.running_sums.len() - 1];
        self.running_sums.partition_point(|&sum| sum <= share * total && sum < total)
    }
}
