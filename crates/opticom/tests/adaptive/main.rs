//! The adaptive method on known functions. Errors are measured against the noise-free truth, on new rows.

mod classes;
mod dates;
mod dynamics;
mod finds;
mod hard_to_fool;
mod honest;
mod large;
mod losses;
mod monotone;
mod ordinary;
mod repeatable;
mod several;
mod shapes;
mod smooth;
mod sparse;
mod validated;

use opticom::{Column, DataError, Dataset, Model, Options, Roles, Table};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// Rows of inputs, each with a target.
#[derive(Clone)]
struct Rows {
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
}

impl Rows {
    /// Uniform inputs on [0, 1], and `truth` plus normal noise.
    fn draw(rows: usize, inputs: usize, truth: impl Fn(&[f64]) -> f64, noise: f64, seed: u64) -> Self {
        let mut rng = rng(seed);
        let x: Vec<Vec<f64>> = (0..rows).map(|_| (0..inputs).map(|_| rng.random()).collect()).collect();
        Self { y: x.iter().map(|x| truth(x) + noise * normal(&mut rng)).collect(), x }
    }

    fn table(&self) -> Table<'static> {
        let column = |t: usize| Column::numeric(format!("x{t}"), self.x.iter().map(|x| x[t]));
        Table::new((0..self.x[0].len()).map(column).collect()).unwrap()
    }

    fn dataset(&self) -> Dataset<'static> {
        Dataset::new(self.table(), Column::numeric("y", self.y.clone()), None, None).unwrap()
    }

    /// The rows with further columns, split by `roles`. The target is named y.
    fn with_roles(&self, further: Vec<Column<'static>>, roles: Roles) -> Result<Dataset<'static>, DataError> {
        let columns = [self.table().into_columns(), further, vec![Column::numeric("y", self.y.clone())]].concat();
        Dataset::from_table(Table::new(columns).unwrap(), &Roles { target: Some("y".into()), ..roles })
    }

    fn fit_with(&self, options: &Options) -> Model {
        opticom::fit(&self.dataset(), options).unwrap()
    }

    fn fit(&self) -> Model {
        self.fit_with(&Options::default())
    }

    fn predicted(&self, model: &Model) -> Vec<f64> {
        model.predict(&self.table()).unwrap().values
    }

    fn rmse(&self, model: &Model) -> f64 {
        rmse(&self.predicted(model), &self.y)
    }
}

fn rmse(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

/// The error against `truth` on new uniform rows.
fn excess(model: &Model, truth: impl Fn(&[f64]) -> f64) -> f64 {
    Rows::draw(2000, model.inputs.len(), truth, 0.0, 999).rmse(model)
}

/// A search of all rows, and a search of 4,096 with passes over the rest, as a stream and a cluster do.
fn both_ways() -> [Options; 2] {
    let mut in_passes = Options::default();
    in_passes.tuning.sample_rows = 4096;
    [Options::default(), in_passes]
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

#[track_caller]
fn assert_between(low: f64, value: f64, high: f64) {
    assert!(low < value && value < high, "{value} is not between {low} and {high}");
}

fn has_note(model: &Model, words: &str) -> bool {
    model.report.notes.iter().any(|note| note.contains(words))
}

/// Friedman's first function, with a standard deviation of 4.9.
fn friedman(x: &[f64]) -> f64 {
    10.0 * (std::f64::consts::PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4]
}

#[track_caller]
fn assert_below(value: f64, limit: f64) {
    assert!(value < limit, "{value} is not below {limit}");
}
