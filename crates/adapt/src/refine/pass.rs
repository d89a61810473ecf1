//! The only step of a refinement that touches rows. Its result is a list of numbers, and lists merge by adding.

use opticom_assemble::{CellGram, gather, scatter};
use opticom_grid::simd::{F32x8, Lanes, dot, keep_iterations_apart, vectorised};
use opticom_grid::{Points, Shape};
use opticom_loss::{LogSumExp, Loss};
use serde::{Deserialize, Serialize};

use super::lanes::{Class, FOLDS, LANES, LaneGrid, held_out};
use crate::combination::Products;
use crate::evidence::Evidence;
use crate::output::add_multiple;

/// The rows whose held-out values are multiplied together while they are in cache.
const JUDGED_ROWS: usize = 2048;
/// The test of evidence needs sums for each unit. Units are pooled into this many, so that the sums stay few.
const POOLS: usize = 64;

/// Some rows. Sums are formed in single precision, so they should number well under a million.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// Only the [coordinates that the pass reads](Pass::coordinates) need values.
    pub points: Points<'a, f32>,
    /// [Standardised](opticom_loss::Standardisation) targets.
    pub targets: &'a [f32],
    /// The standardised score of the [base](super::Refiner::base), with its constant.
    pub scores: &'a [f32],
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
    pub(super) loss: Loss,
    pub(super) task: Task,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Task {
    /// The [`Totals`], then the normal equations of each grid.
    Assemble(Vec<Request>),
    /// For each sum of grids in turn, the products of its held-out values with those so far and with the residual.
    /// Then for each its `v·r` in each pool of units, and its `v·v`.
    Judge(Vec<Vec<LaneGrid>>),
}

/// `−Bᵀg` on one grid, then `BᵀHB` if that is not known yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Request {
    #[serde(with = "crate::stored::shape")]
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
    /// `Σ w·h` in each lane.
    pub mass: F32x8,
    /// `Σ (w·g)² / Σ w·h` over the held-out rows: the unit in which gains are judged.
    pub noise: f64,
}

impl Totals {
    const NUMBERS: usize = 2 * F32x8::COUNT;

    /// Also returns the other sums.
    pub fn read(sums: &[f64]) -> (Self, &[f64]) {
        let (own, rest) = sums.split_at(Self::NUMBERS);
        let lanes = read_lanes(own);
        (Self { mass: lanes[0], noise: held_out(lanes[1]) / held_out(lanes[0]) }, rest)
    }
}

pub(super) fn read_lanes(sums: &[f64]) -> Vec<F32x8> {
    sums.as_chunks().0.iter().map(|lanes: &[f64; 8]| F32x8(lanes.map(|sum| sum as f32))).collect()
}

/// The products of so many trials, and the evidence of each.
pub(super) fn read_judgement(mut sums: &[f64], trials: usize) -> (Products, Vec<Evidence>) {
    let row = |trial: usize| sums.split_off(..trial + 2).expect("each trial has its products").to_vec();
    let products = Products { rows: (0..trials).map(row).collect() };
    let evidence = |pools: &[f64]| {
        let used = pools.as_chunks().0.iter().filter(|[_, size]| *size > 0.0);
        let (agreements, sizes): (Vec<_>, Vec<_>) =
            used.map(|&[agreement, size]| (agreement as f32, size as f32)).unzip();
        Evidence::of_units(&agreements, &sizes)
    };
    (products, sums.chunks(2 * POOLS).map(evidence).collect())
}

impl Pass {
    /// The length of its sums.
    pub fn numbers(&self) -> usize {
        match &self.task {
            Task::Assemble(requests) => Totals::NUMBERS + requests.iter().map(Request::numbers).sum::<usize>(),
            Task::Judge(trials) => trials.len() * (trials.len() + 3) / 2 + 2 * POOLS * trials.len(),
        }
    }

    /// Whether it only combines trials, for which a [share](super::Settings::judged_share) of the rows is enough.
    pub fn judges(&self) -> bool {
        matches!(self.task, Task::Judge(_))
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
        self.sums_at(rows, self.scores(rows))
    }

    /// The sums of one pass for each output, one after the other. The rows of all outputs are the same but for their targets
    /// and scores. Under [`Loss::Softmax`] those scores need no normalising.
    pub fn joint_sums(passes: &[Self], outputs: &[Rows]) -> Vec<f32> {
        if passes[0].loss != Loss::Softmax {
            return passes.iter().zip(outputs).flat_map(|(pass, rows)| pass.sums(rows)).collect();
        }
        let mut totals = vec![(LogSumExp::default(), LogSumExp::default()); outputs[0].scores.len()];
        for (pass, rows) in passes.iter().zip(outputs) {
            for (((lanes, base), scores), &score) in totals.iter_mut().zip(pass.scores(rows)).zip(rows.scores) {
                lanes.add(scores.0);
                base.add([score]);
            }
        }
        let totals = Vec::from_iter(totals.iter().map(|(lanes, base)| (F32x8(lanes.value()), base.value()[0])));
        let of_output = |(pass, rows): (&Self, &Rows)| {
            let lanes = pass.scores(rows).into_iter().zip(&totals).map(|(scores, total)| scores - total.0).collect();
            let base = Vec::from_iter(rows.scores.iter().zip(&totals).map(|(score, total)| score - total.1));
            pass.sums_at(&Rows { scores: &base, ..*rows }, lanes)
        };
        passes.iter().zip(outputs).filter(|(pass, _)| pass.numbers() > 0).flat_map(of_output).collect()
    }

    /// The base and the corrections, in every lane.
    fn scores(&self, rows: &Rows) -> Vec<F32x8> {
        let mut scores: Vec<F32x8> = rows.scores.iter().copied().map(F32x8::splat).collect();
        for LaneGrid { shape, nodes } in &self.corrections {
            gather(
                shape,
                rows.points,
                nodes,
                #[inline(always)]
                |first, values| add_multiple(&mut scores[first..], 1.0, values),
            );
        }
        scores
    }

    fn sums_at(&self, rows: &Rows, scores: Vec<F32x8>) -> Vec<f32> {
        let classes: Vec<u8> = rows.classes.iter().map(|class| class.index()).collect();
        match &self.task {
            Task::Assemble(requests) => self.assemble(requests, rows, &classes, scores),
            Task::Judge(trials) => self.judge(trials, rows, &classes, &scores),
        }
    }

    /// All lanes share the Hessian at the base, which no judging row has entered.
    fn assemble(&self, requests: &[Request], rows: &Rows, classes: &[u8], scores: Vec<F32x8>) -> Vec<f32> {
        let (mut descent, mut hessians) = (scores, rows.weights.to_vec());
        let (mut mass, mut squares) = (F32x8::ZERO, F32x8::ZERO);
        vectorised(
            #[inline(always)]
            || {
                for (row, (descent, hessian)) in descent.iter_mut().zip(&mut hessians).enumerate() {
                    let (target, lanes) = (rows.targets[row], LANES[usize::from(classes[row])]);
                    *descent = F32x8(self.loss.derivatives(target, descent.0).gradient) * lanes.scale(-*hessian);
                    *hessian *= self.loss.derivatives(target, [rows.scores[row]]).hessian[0];
                    (mass, squares) = (mass + lanes.scale(*hessian), squares + *descent * *descent);
                    keep_iterations_apart();
                }
            },
        );
        let mut sums = Vec::with_capacity(self.numbers());
        let mut write = |lanes: &[F32x8]| sums.extend(lanes.iter().flat_map(|lanes| lanes.0));
        write(&[mass, squares]);
        for Request { shape, with_gram } in requests {
            let mut rhs = vec![F32x8::ZERO; shape.nodes()];
            scatter(shape, rows.points, &descent, &mut rhs);
            write(&rhs);
            if *with_gram {
                let mut gram = CellGram::new(shape);
                gram.add_classed_rows(shape, rows.points, (classes, &hessians), &LANES);
                write(gram.by_node());
            }
        }
        sums
    }

    fn judge(&self, trials: &[Vec<LaneGrid>], rows: &Rows, classes: &[u8], scores: &[F32x8]) -> Vec<f32> {
        let mut sums = vec![0.0; self.numbers()];
        let (products, pools) = sums.split_at_mut(trials.len() * (trials.len() + 3) / 2);
        for start in (0..scores.len()).step_by(JUDGED_ROWS) {
            let block = start..scores.len().min(start + JUDGED_ROWS);
            let least_squares = |row: usize| {
                let lane = usize::from(classes[row]);
                let weight = if lane < FOLDS { rows.weights[row] } else { 0.0 };
                let [scale, residual] =
                    self.loss.derivatives(rows.targets[row], [scores[row].0[lane]]).least_squares(0, weight);
                (scale, residual)
            };
            let (scales, residuals): (Vec<f32>, Vec<f32>) = block.clone().map(least_squares).unzip();
            let held_out = |grids: &Vec<LaneGrid>| {
                let mut column = vec![0.0; block.len()];
                for LaneGrid { shape, nodes } in grids {
                    gather(shape, rows.points.slice(block.clone()), nodes, |first, values| {
                        let rows = classes[start + first..].iter().zip(&scales[first..]);
                        for ((out, value), (&class, scale)) in column[first..].iter_mut().zip(values).zip(rows) {
                            *out += scale * value.0[usize::from(class) % 8];
                        }
                    });
                }
                column
            };
            let columns: Vec<Vec<f32>> = trials.iter().map(held_out).collect();
            let own = Products::new(&Vec::from_iter(columns.iter().map(Vec::as_slice)), &residuals);
            products.iter_mut().zip(own.rows.concat()).for_each(|(sum, product)| *sum += product as f32);

            let mut first = 0;
            for (pool, length) in pool_runs(&rows.classes[block]) {
                for (column, pools) in columns.iter().zip(pools.chunks_mut(2 * POOLS)) {
                    let values = &column[first..first + length];
                    pools[2 * pool] += dot(values, &residuals[first..]);
                    pools[2 * pool + 1] += dot(values, values);
                }
                first += length;
            }
        }
        sums
    }
}

/// The pool and the length of each run of rows that share one. Rows that judge nothing join any run.
fn pool_runs(classes: &[Class]) -> Vec<(usize, usize)> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for class in classes {
        let pool = if let Class::Fold { unit, .. } = class { Some(*unit as usize % POOLS) } else { None };
        match runs.last_mut() {
            Some((last, length)) if pool.is_none_or(|pool| pool == *last) => *length += 1,
            _ => runs.push((pool.unwrap_or(0), 1)),
        }
    }
    runs
}
