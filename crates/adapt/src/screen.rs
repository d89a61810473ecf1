//! Finds inputs, pairs and triples that the residual depends on, a hundred times cheaper than a trial of each.
//!
//! Each input gets a few contrasts: centred polynomials. A product of contrasts of different inputs is uncorrelated with every lower-order
//! effect, so its correlation with the residual shows an interaction even where no single input matters.

use ndarray::{Array2, ArrayView2, aview_mut1, s};
use opticom_grid::Axis;
use opticom_grid::simd::{dot, vectorised};
use rayon::prelude::*;

use crate::Tuning;
use crate::output::Output;
use crate::state::State;

const FEWEST_ROWS: usize = 500;
const AMPLE_ROWS: usize = 20_000;
/// The most inputs that are compared with each other, and the share of its own that any is taken to have.
const COMPARED: usize = 128;
const LEAST_NOVELTY: f64 = 1e-4;
/// Products that one task tests.
const TASK_PRODUCTS: usize = 64;

/// Coordinates that act together, the level that showed it, and the expected gain.
pub(crate) struct Finding {
    pub levels: Vec<(usize, u8)>,
    pub gain: f64,
}

/// The share of a coordinate's variance that more relevant ones leave.
pub(crate) struct Novelty {
    pub coordinate: usize,
    /// All of them together, as in a polynomial.
    pub beside_all: f64,
    /// The nearest one. A curve in a sum of several inputs is partly new to grids, so they go by the mean of both.
    pub beside_one: f64,
}

pub(crate) struct Screen {
    /// The main coordinates.
    coordinates: Vec<usize>,
    /// The rows that are screened.
    rows: Vec<usize>,
    /// Row `degree · inputs + input` is that input's contrast of that degree: mean 0 and mean square 1.
    contrasts: Array2<f32>,
    work: f64,
}

const DEGREES: usize = 3;

impl Screen {
    /// `work` is about the processor cycles that each order of interaction may take in each run.
    /// The contrasts take at most `bytes`, so fewer rows are screened if need be.
    pub fn new(state: &State, work: f64, bytes: usize) -> Self {
        let coordinates: Vec<usize> = state.problem.mains().collect();
        let numbers = (bytes / size_of::<f32>()).min((0.625 * work) as usize);
        // Beyond ample rows, more are worth it only while every triple is affordable.
        let most = AMPLE_ROWS.max(work as usize / (DEGREES * coordinates.len().max(1)).pow(2) * 2 / 3);
        let wanted = (numbers / (DEGREES * coordinates.len().max(1))).clamp(FEWEST_ROWS, most);
        let held_out: Vec<usize> = (0..state.rows()).filter(|&row| state.split.held_out_weight(row) > 0.0).collect();
        let count = wanted.min(held_out.len());
        let rows: Vec<usize> = (0..count).map(|i| held_out[i * held_out.len() / count]).collect();
        let mut contrasts = vec![0.0; DEGREES * coordinates.len() * count];
        contrasts.par_chunks_mut(count.max(1)).enumerate().for_each(|(index, contrast)| {
            let (degree, coordinate) = (index / coordinates.len(), coordinates[index % coordinates.len()]);
            let (axis, x) = (state.problem.coordinates[coordinate].finest, state.problem.points.coordinate(coordinate));
            contrast.iter_mut().zip(&rows).for_each(|(out, &row)| *out = x[row]);
            vectorised(
                #[inline(always)]
                || into_contrast(contrast, axis, degree),
            );
        });
        let contrasts =
            Array2::from_shape_vec((DEGREES * coordinates.len(), count), contrasts).expect("one row a contrast");
        Self { coordinates, rows, contrasts, work }
    }

    /// What stands out from chance. `rank` gives each coordinate's importance so far: where not all products can be
    /// tested, important inputs go first.
    /// A `thorough` run also tests triples of higher degree, where it can afford all of them.
    pub fn run(&self, state: &State, thorough: bool, rank: impl Fn(usize) -> f64) -> Vec<Finding> {
        let inputs = self.coordinates.len();
        let mut order = Vec::from_iter(0..inputs);
        order.sort_by(|&a, &b| rank(self.coordinates[b]).total_cmp(&rank(self.coordinates[a])));
        // A product takes about 1.5 cycles a row to form, and the matrix product does 24 multiplications a cycle.
        let cost = |degrees: usize| self.rows.len() as f64 * (1.5 + (degrees * inputs) as f64 / 24.0);
        let affordable = |degrees: usize| (self.work / cost(degrees)) as usize / state.outputs.len();
        let degrees = (1..=DEGREES).rev().find(|&degrees| affordable(degrees) >= degrees * inputs).unwrap_or(1);
        let singles = order.iter().flat_map(|&a| (0..degrees).map(move |degree| vec![degree * inputs + a]));
        let order = &order;
        let fits = |&own: &usize| thorough && affordable(own) >= (own * inputs).pow(2) / 2;
        let joint = (1..=DEGREES).rev().find(fits).unwrap_or(1);
        let of_pair = |a: usize, b: usize| {
            (0..joint * joint).map(move |at| vec![at / joint * inputs + order[a], at % joint * inputs + order[b]])
        };
        let pairs = (1..inputs).flat_map(|a| (0..a).flat_map(move |b| of_pair(a, b)));
        let (singles, pairs) = (singles.take(affordable(degrees)).collect(), pairs.take(affordable(joint)).collect());
        let orders: [(Vec<_>, _); 3] = [(vec![Vec::new()], DEGREES), (singles, degrees), (pairs, joint)];
        let of_output =
            |output| orders.iter().flat_map(move |(prefixes, degrees)| self.test(state, output, prefixes, *degrees));
        state.outputs.iter().flat_map(of_output).collect()
    }

    /// What is new in each leading coordinate. Without it, near copies of one strong input would take every place in a round.
    /// They are ranked by a Cholesky factorisation that pivots on the relevance times the share that is left.
    pub fn novelty(&self, relevance: impl Fn(usize) -> f64) -> Vec<Novelty> {
        let mut order = Vec::from_iter(0..self.coordinates.len());
        order.sort_by(|&a, &b| relevance(self.coordinates[b]).total_cmp(&relevance(self.coordinates[a])));
        order.truncate(COMPARED.min(self.rows.len() / 4));
        let step = self.rows.len().div_ceil(2 * FEWEST_ROWS).max(1) as isize;
        let lines = self.contrasts.slice(s![.., ..;step]).select(ndarray::Axis(0), &order);
        let products = lines.dot(&lines.t());
        let (squares, mut left, mut open) = (products.diag(), products.clone(), Vec::from_iter(0..order.len()));
        let (mut shares, mut earlier) = (Vec::new(), Vec::new());
        while !open.is_empty() {
            let share = |i: usize| f64::from(left[(i, i)] / squares[i]).max(LEAST_NOVELTY);
            let worth = |at: &usize| share(open[*at]) * (relevance(self.coordinates[order[open[*at]]]) + 1e-30);
            let next = open.remove((0..open.len()).max_by(|a, b| worth(a).total_cmp(&worth(b))).unwrap_or(0));
            let explained = |&other: &usize| products[(next, other)].powi(2) / (squares[next] * squares[other]);
            let beside_one = f64::from(1.0 - earlier.iter().map(explained).fold(0.0, f32::max)).max(LEAST_NOVELTY);
            shares.push(Novelty { coordinate: self.coordinates[order[next]], beside_all: share(next), beside_one });
            earlier.push(next);
            if share(next) > LEAST_NOVELTY {
                let pivot = left.row(next).to_owned();
                open.iter().for_each(|&i| left.row_mut(i).scaled_add(-pivot[i] / pivot[next], &pivot));
            }
        }
        shares
    }

    /// Tests each product of contrasts in `prefixes`, times each contrast of the first `degrees`.
    fn test(&self, state: &State, output: &Output, prefixes: &[Vec<usize>], degrees: usize) -> Vec<Finding> {
        let inputs = self.coordinates.len();
        let residual: Vec<f32> = self.rows.iter().map(|&row| output.residuals[row] * output.scales[row]).collect();
        // The largest of n squared normal variables is near 2 ln n.
        let threshold = 2.0 * ((prefixes.len() * degrees * inputs).max(1) as f64).ln() + 2.0;
        let gain_per_score = state.noise() * state.rows() as f64 / self.rows.len() as f64;
        let task = |(task, prefixes): (usize, &[Vec<usize>])| {
            let mut products = Vec::with_capacity(prefixes.len() * residual.len());
            for prefix in prefixes {
                let start = products.len();
                products.extend_from_slice(&residual);
                for &contrast in prefix {
                    aview_mut1(&mut products[start..]).zip_mut_with(&self.contrasts.row(contrast), |a, b| *a *= b);
                }
            }
            let products =
                ArrayView2::from_shape((prefixes.len(), residual.len()), &products).expect("one row a prefix");
            let contrasts = self.contrasts.slice(s![..degrees * inputs, ..]);
            let sums = match prefixes.len() {
                1 => contrasts.dot(&products.row(0)).insert_axis(ndarray::Axis(0)),
                _ => products.dot(&contrasts.t()),
            };
            let mut found = Vec::new();
            for (i, ((prefix, sums), product)) in prefixes.iter().zip(sums.rows()).zip(products.rows()).enumerate() {
                let variance = f64::from(product.dot(&product));
                for (contrast, &sum) in sums.iter().enumerate() {
                    let score = f64::from(sum).powi(2) / variance;
                    if score > threshold && prefix.iter().all(|other| other % inputs != contrast % inputs) {
                        found.push((score, task * TASK_PRODUCTS + i, contrast));
                    }
                }
            }
            found
        };
        let mut found: Vec<_> = prefixes.par_chunks(TASK_PRODUCTS).enumerate().flat_map_iter(task).collect();
        if found.len() > Tuning::FINDINGS {
            found.select_nth_unstable_by(Tuning::FINDINGS, |a, b| b.0.total_cmp(&a.0));
            found.truncate(Tuning::FINDINGS);
        }
        let level = |contrast: &usize| (self.coordinates[contrast % inputs], (contrast / inputs) as u8);
        let finding = |(score, prefix, contrast): (f64, usize, usize)| Finding {
            levels: prefixes[prefix].iter().chain([&contrast]).map(level).collect(),
            gain: score * gain_per_score,
        };
        found.into_iter().map(finding).collect()
    }
}

/// A Legendre polynomial on a line, and a pseudo-random number for each label, standardised. NaN counts as the mean.
#[inline(always)]
fn into_contrast(values: &mut [f32], axis: Axis, degree: usize) {
    // The coefficients of s, s² and s³.
    let [a, b, c] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-0.6, 0.0, 1.0]][degree];
    let of_line = |s: f32| s * (a + s * (b + s * c));
    let of_label = |label: u32| ((label + 1).wrapping_mul(0x9e37_79b1).wrapping_pow(degree as u32 + 2) >> 24) as f32;
    match axis {
        Axis::Line { .. } => values.iter_mut().for_each(|x| *x = of_line(2.0 * *x - 1.0)),
        Axis::Labels { .. } => values.iter_mut().for_each(|x| *x = of_label(*x as u32)),
    }
    let known = Vec::from_iter(values.iter().map(|x| f32::from(!x.is_nan())));
    // The last zero avoids a masked store.
    values.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { *x } + 0.0);
    let mean = dot(values, &known) / dot(&known, &known).max(1.0);
    values.iter_mut().zip(&known).for_each(|(x, known)| *x -= mean * known);
    let spread = (dot(values, values) / values.len() as f32).sqrt();
    let scale = if spread > 1e-3 { spread.recip() } else { 0.0 };
    values.iter_mut().for_each(|x| *x *= scale);
}
