//! The only step of a refinement that touches rows. Its result is a list of numbers, and lists merge by adding.

use opticom_assemble::{CellGram, gather, scatter};
use opticom_grid::simd::{F32x8, Lanes, dot, vectorised};
use opticom_grid::{Points, Shape};
use serde::{Deserialize, Serialize};

use super::lanes::{Class, FOLDS, LANES, LaneGrid, stored_shape};

/// The rows whose held-out values are multiplied together while they are in cache.
const JUDGED_ROWS: usize = 2048;

/// What a row asks of the model, given the difference `z` between its target and the model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Residual {
    /// `z − centre`: least squares.
    Difference {
        /// The difference that needs no correction.
        centre: f32,
    },
    /// `exp(z) − 1`, for a model of the logarithm: the scoring step towards the target's mean, not its median.
    Ratio,
}

/// Some rows. Sums are formed in single precision, so they should number well under a million.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// Only the [coordinates that the pass reads](Pass::coordinates) need values.
    pub points: Points<'a, f32>,
    /// The target less the [base](super::Refiner::base), in the [unit](super::Settings::unit).
    pub residuals: &'a [f32],
    /// Weights with a mean of about 1.
    pub weights: &'a [f32],
    /// What each row is used for.
    pub classes: &'a [Class],
}

/// What to sum over the rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pass {
    /// What earlier rounds have added to the base.
    pub(super) corrections: Vec<LaneGrid>,
    pub(super) residual: Residual,
    pub(super) task: Task,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Task {
    /// The [`Totals`], then the normal equations of each grid.
    Assemble(Vec<Request>),
    /// For each sum of grids in turn, the products of its held-out values with those so far and with the residual.
    Judge(Vec<Vec<LaneGrid>>),
}

/// `BᵀWr` on one grid, then `BᵀWB` if that is not known yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Request {
    #[serde(with = "stored_shape")]
    pub shape: Shape,
    pub with_gram: bool,
}

impl Request {
    /// The length of its sums.
    pub fn numbers(&self) -> usize {
        F32x8::COUNT * self.shape.nodes() * (1 + (usize::from(self.with_gram) << self.shape.lines().len()))
    }
}

/// The sums that belong to no grid.
pub(super) struct Totals {
    /// `Σ w` in each lane.
    pub mass: F32x8,
    /// `Σ (wr)² / Σ w` over the held-out rows: the unit in which gains are judged.
    pub noise: f64,
}

impl Totals {
    const NUMBERS: usize = 2 * F32x8::COUNT;

    /// Also returns the other sums.
    pub fn read(sums: &[f64]) -> (Self, &[f64]) {
        let (own, rest) = sums.split_at(Self::NUMBERS);
        let held_out = |lanes: &[f64]| lanes[FOLDS..2 * FOLDS].iter().sum::<f64>();
        let noise = held_out(&own[F32x8::COUNT..]) / held_out(own);
        (Self { mass: read_lanes(own)[0], noise }, rest)
    }
}

pub(super) fn read_lanes(sums: &[f64]) -> Vec<F32x8> {
    sums.as_chunks().0.iter().map(|lanes: &[f64; 8]| F32x8(lanes.map(|sum| sum as f32))).collect()
}

/// The lower triangle of the trials' products, and their products with the residual.
pub(super) fn read_products(mut sums: &[f64], trials: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
    let row = |trial: usize| {
        let products = sums.split_off(..trial + 2).expect("each trial has its products");
        (products[..=trial].to_vec(), products[trial + 1])
    };
    (0..trials).map(row).unzip()
}

impl Pass {
    /// The length of its sums.
    pub fn numbers(&self) -> usize {
        match &self.task {
            Task::Assemble(requests) => Totals::NUMBERS + requests.iter().map(Request::numbers).sum::<usize>(),
            Task::Judge(trials) => trials.len() * (trials.len() + 3) / 2,
        }
    }

    /// The coordinates that it reads, some more than once.
    pub fn coordinates(&self) -> Vec<usize> {
        let shapes: Vec<&Shape> = match &self.task {
            Task::Assemble(requests) => requests.iter().map(|request| &request.shape).collect(),
            Task::Judge(trials) => trials.iter().flatten().map(|grid| &grid.shape).collect(),
        };
        let shapes = shapes.into_iter().chain(self.corrections.iter().map(|grid| &grid.shape));
        shapes.flat_map(Shape::axes).map(|entry| entry.coordinate).collect()
    }

    /// The sums over some rows, on this thread.
    pub fn sums(&self, rows: &Rows) -> Vec<f32> {
        let classes: Vec<u8> = rows.classes.iter().map(|class| class.index()).collect();
        let (residuals, mut sums) = (self.residuals(rows), Vec::with_capacity(self.numbers()));
        match &self.task {
            Task::Assemble(requests) => assemble(requests, rows, &classes, residuals, &mut sums),
            Task::Judge(trials) => {
                sums.resize(self.numbers(), 0.0);
                judge(trials, rows, &classes, &residuals, &mut sums);
            }
        }
        sums
    }

    fn residuals(&self, rows: &Rows) -> Vec<F32x8> {
        let centre = if let Residual::Difference { centre } = self.residual { centre } else { 0.0 };
        let mut residuals: Vec<F32x8> = rows.residuals.iter().map(|z| F32x8::splat(z - centre)).collect();
        for LaneGrid { shape, nodes } in &self.corrections {
            gather(
                shape,
                rows.points,
                nodes,
                #[inline(always)]
                |first, values| crate::state::take_off(&mut residuals[first..], 1.0, values),
            );
        }
        if self.residual == Residual::Ratio {
            // A target over a thousand times its prediction counts as no more than that.
            residuals.iter_mut().for_each(|z| *z = F32x8(z.0.map(|z| z.min(7.0).exp() - 1.0)));
        }
        residuals
    }
}

fn assemble(requests: &[Request], rows: &Rows, classes: &[u8], mut residuals: Vec<F32x8>, sums: &mut Vec<f32>) {
    let mut write = |lanes: &[F32x8]| sums.extend(lanes.iter().flat_map(|lanes| lanes.0));
    let (mut mass, mut squares) = (F32x8::ZERO, F32x8::ZERO);
    for ((residual, &class), &weight) in residuals.iter_mut().zip(classes).zip(rows.weights) {
        let weight = LANES[usize::from(class)].scale(weight);
        *residual = *residual * weight;
        (mass, squares) = (mass + weight, squares + *residual * *residual);
    }
    write(&[mass, squares]);
    for Request { shape, with_gram } in requests {
        let mut rhs = vec![F32x8::ZERO; shape.nodes()];
        scatter(shape, rows.points, &residuals, &mut rhs);
        write(&rhs);
        if *with_gram {
            let mut gram = CellGram::new(shape);
            gram.add_classed_rows(shape, rows.points, (classes, rows.weights), &LANES);
            write(gram.by_node());
        }
    }
}

fn judge(trials: &[Vec<LaneGrid>], rows: &Rows, classes: &[u8], residuals: &[F32x8], sums: &mut [f32]) {
    let voice = |(&class, weight): (&u8, &f32)| if usize::from(class) < FOLDS { weight.sqrt() } else { 0.0 };
    let voices: Vec<f32> = classes.iter().zip(rows.weights).map(voice).collect();
    for start in (0..voices.len()).step_by(JUDGED_ROWS) {
        let block = start..voices.len().min(start + JUDGED_ROWS);
        let add_held_out = |first: usize, values: &[F32x8], out: &mut [f32]| {
            let rows = classes[start + first..].iter().zip(&voices[start + first..]);
            for ((out, value), (&class, voice)) in out[first..].iter_mut().zip(values).zip(rows) {
                *out += voice * value.0[usize::from(class) % 8];
            }
        };
        let mut columns = vec![vec![0.0; block.len()]; trials.len() + 1];
        for (grids, column) in trials.iter().zip(&mut columns) {
            for LaneGrid { shape, nodes } in grids {
                gather(shape, rows.points.slice(block.clone()), nodes, |first, values| {
                    add_held_out(first, values, column)
                });
            }
        }
        add_held_out(0, &residuals[block], &mut columns[trials.len()]);
        let pairs = (0..trials.len()).flat_map(|i| (0..=i).chain([trials.len()]).map(move |j| (i, j)));
        for (sum, (i, j)) in sums.iter_mut().zip(pairs) {
            *sum += vectorised(
                #[inline(always)]
                || dot(&columns[i], &columns[j]),
            );
        }
    }
}
