//! Finds inputs, pairs and triples that the residual depends on, a hundred times cheaper than a trial of each.
//!
//! Each input gets a few centred waves. A product of waves of different inputs is uncorrelated with every lower-order
//! effect, so its correlation with the residual shows an interaction even where no single input matters.

use ndarray::{Array2, ArrayView2, s};
use opticom_grid::Axis;
use rayon::prelude::*;

use crate::state::State;

const FEWEST_ROWS: usize = 500;
const MAX_ROWS: usize = 20_000;
/// Products that one task tests.
const TASK_PRODUCTS: usize = 64;

/// Coordinates that act together, the level that showed it, and the expected gain.
pub(crate) struct Finding {
    pub levels: Vec<(usize, u8)>,
    pub gain: f64,
}

pub(crate) struct Screen {
    /// The main coordinates.
    coordinates: Vec<usize>,
    /// The rows that are screened.
    rows: Vec<usize>,
    /// Row `degree · inputs + input` is that input's wave of that degree: mean 0 and mean square 1.
    waves: Array2<f32>,
    work: f64,
}

const DEGREES: usize = 3;

impl Screen {
    /// `work` is about the processor cycles that each order of interaction may take in each run.
    /// The waves take at most `bytes`, so fewer rows are screened if need be.
    pub fn new(state: &State, work: f64, bytes: usize) -> Self {
        let coordinates: Vec<usize> = state.problem.mains().collect();
        let numbers = (bytes / size_of::<f32>()).min((0.625 * work) as usize);
        let wanted = (numbers / (DEGREES * coordinates.len().max(1))).clamp(FEWEST_ROWS, MAX_ROWS);
        let voiced: Vec<usize> = (0..state.rows()).filter(|&row| state.folds.voices[row] > 0.0).collect();
        let count = wanted.min(voiced.len());
        let rows: Vec<usize> = (0..count).map(|i| voiced[i * voiced.len() / count]).collect();
        let mut waves = vec![0.0; DEGREES * coordinates.len() * count];
        waves.par_chunks_mut(count.max(1)).enumerate().for_each(|(index, wave)| {
            let (degree, coordinate) = (index / coordinates.len(), coordinates[index % coordinates.len()]);
            let (axis, x) = (state.problem.coordinates[coordinate].finest, state.problem.points.coordinate(coordinate));
            wave.iter_mut().zip(&rows).for_each(|(out, &row)| *out = raw_wave(axis, degree, x[row]));
            standardise(wave);
        });
        let waves = Array2::from_shape_vec((DEGREES * coordinates.len(), count), waves).expect("one row a wave");
        Self { coordinates, rows, waves, work }
    }

    /// What stands out from chance. `rank` gives each coordinate's importance so far: where not all products can be
    /// tested, important inputs go first.
    pub fn run(&self, state: &State, rank: impl Fn(usize) -> f64) -> Vec<Finding> {
        let inputs = self.coordinates.len();
        let mut order = Vec::from_iter(0..inputs);
        order.sort_by(|&a, &b| rank(self.coordinates[b]).total_cmp(&rank(self.coordinates[a])));
        // A product takes about 1.5 cycles a row to form, and the matrix product does 24 multiplications a cycle.
        let cost = |degrees: usize| self.rows.len() as f64 * (1.5 + (degrees * inputs) as f64 / 24.0);
        let affordable = |degrees: usize| (self.work / cost(degrees)) as usize;
        let degrees = (1..=DEGREES).rev().find(|&degrees| affordable(degrees) >= degrees * inputs).unwrap_or(1);
        let singles = order.iter().flat_map(|&a| (0..degrees).map(move |degree| vec![degree * inputs + a]));
        let order = &order;
        let pairs = (1..inputs).flat_map(|a| (0..a).map(move |b| vec![order[a], order[b]]));
        let mut found = self.test(state, &[Vec::new()], DEGREES);
        found.extend(self.test(state, &Vec::from_iter(singles.take(affordable(degrees))), degrees));
        found.extend(self.test(state, &Vec::from_iter(pairs.take(affordable(1))), 1));
        found
    }

    /// Tests each product of waves in `stems`, times each wave of the first `degrees`.
    fn test(&self, state: &State, stems: &[Vec<usize>], degrees: usize) -> Vec<Finding> {
        let inputs = self.coordinates.len();
        let residual: Vec<f32> = self.rows.iter().map(|&row| state.held_out[row] * state.folds.voices[row]).collect();
        // The largest of n squared normal variables is near 2 ln n.
        let threshold = 2.0 * ((stems.len() * degrees * inputs).max(1) as f64).ln() + 2.0;
        let gain_per_score = state.noise() * state.rows() as f64 / self.rows.len() as f64;
        let task = |stems: &[Vec<usize>]| {
            let mut products = Vec::with_capacity(stems.len() * residual.len());
            for stem in stems {
                let start = products.len();
                products.extend_from_slice(&residual);
                for &wave in stem {
                    products[start..].iter_mut().zip(self.waves.row(wave)).for_each(|(product, wave)| *product *= wave);
                }
            }
            let products = ArrayView2::from_shape((stems.len(), residual.len()), &products).expect("one row a stem");
            let sums = products.dot(&self.waves.slice(s![..degrees * inputs, ..]).t());
            let mut found = Vec::new();
            for ((stem, sums), product) in stems.iter().zip(sums.rows()).zip(products.rows()) {
                let variance = f64::from(product.dot(&product));
                for (wave, &sum) in sums.iter().enumerate() {
                    let score = f64::from(sum).powi(2) / variance;
                    if score > threshold && stem.iter().all(|other| other % inputs != wave % inputs) {
                        let level = |wave: &usize| (self.coordinates[wave % inputs], (wave / inputs) as u8);
                        found.push(Finding {
                            levels: stem.iter().chain([&wave]).map(level).collect(),
                            gain: score * gain_per_score,
                        });
                    }
                }
            }
            found
        };
        stems.par_chunks(TASK_PRODUCTS).flat_map_iter(task).collect()
    }
}

/// A Legendre polynomial on a line, and a pseudo-random number for each label. NaN counts as the mean.
fn raw_wave(axis: Axis, degree: usize, x: f32) -> f32 {
    let s = 2.0 * x - 1.0;
    match (axis, degree) {
        (Axis::Labels { .. }, _) => {
            ((x as u32 + 1).wrapping_mul(0x9e37_79b1).wrapping_pow(degree as u32 + 2) >> 24) as f32
        }
        (_, 0) => s,
        (_, 1) => s * s,
        _ => s * (s * s - 0.6),
    }
}

fn standardise(wave: &mut [f32]) {
    let (sum, count) = wave.iter().filter(|x| !x.is_nan()).fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    wave.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { *x - sum / count });
    let spread = (wave.iter().map(|x| x * x).sum::<f32>() / wave.len() as f32).sqrt();
    let scale = if spread > 1e-3 { spread.recip() } else { 0.0 };
    wave.iter_mut().for_each(|x| *x *= scale);
}
