//! One output of a search: each row's score in every lane, the loss's derivatives there, and the model so far.

use opticom_assemble::gather;
use opticom_grid::Points;
use opticom_grid::simd::{F32x8, Lanes, dot, keep_iterations_apart, vectorised};
use opticom_loss::Loss;
use rayon::prelude::*;

use crate::Coordinate;
use crate::active::Active;
use crate::constraint::Constrained;
use crate::evidence::HeldOut;
use crate::lanes::{Split, lane_sums};
use crate::trial::{Grids, Solution};

/// Rows that one task updates. Their lanes stay in the second-level cache while every grid passes over them.
pub(crate) const TASK_ROWS: usize = 2048;
/// The held-out residuals from which a loss's width is set.
const WIDTH_ROWS: usize = 4096;

/// w is a row's weight, and g and h are the loss's derivatives.
pub(crate) struct Output<'a> {
    /// Standardised.
    pub target: &'a [f32],
    pub loss: Loss,
    pub scores: Vec<F32x8>,
    /// `−w·g` in the lanes that train on the row: the right-hand sides.
    pub descent: Vec<F32x8>,
    /// `√(w·h)` in the lane that holds the row out. It turns a Newton step into least squares.
    pub scales: Vec<f32>,
    /// `−w·g / √(w·h)` in that lane: the residual of those least squares.
    pub residuals: Vec<f32>,
    /// `w·h` in the lanes that train on the row. It is empty where h is always 1.
    pub hessians: Vec<F32x8>,
    /// The rows on which trials are solved and judged, unless those are all.
    pub active: Option<Active>,
    /// Each lane's constant.
    pub start: F32x8,
    /// The rest of the final lane's model.
    pub grids: Grids,
    pub constrained: Constrained<'a>,
}

impl<'a> Output<'a> {
    /// Starts each lane from its best constant. The derivatives are not taken yet.
    pub fn new(target: &'a [f32], loss: Loss, split: &Split, coordinates: &'a [Coordinate]) -> Self {
        let rows = target.len();
        let start = match loss.starting_quantile() {
            Some(level) => {
                let rank = ((level * rows as f32) as usize).min(rows - 1);
                F32x8::splat(*target.to_vec().select_nth_unstable_by(rank, f32::total_cmp).1)
            }
            None => {
                // Half a row for and against a class keeps it possible in a lane that never saw it.
                let prior = F32x8::splat(if loss.is_for_classes() { 0.5 } else { 0.0 });
                let total = lane_sums((0..rows).map(|row| split.training_weight(row).scale(target[row]))) + prior;
                let mass = lane_sums((0..rows).map(|row| split.training_weight(row))) + prior + prior;
                F32x8(total.over_positive(mass).0.map(|mean| loss.link(mean.into()) as f32))
            }
        };
        let (scores, descent) = (vec![start; rows], vec![F32x8::ZERO; rows]);
        let [scales, residuals] = [(); 2].map(|()| vec![0.0; rows]);
        let hessians = vec![F32x8::ZERO; if loss.has_varying_hessian() { rows } else { 0 }];
        let (grids, constrained) = (Grids::default(), Constrained::new(coordinates));
        Self { target, loss, scores, descent, scales, residuals, hessians, active: None, start, grids, constrained }
    }

    /// The sum of the squared held-out residuals: Pearson's χ², which for squared error is the error itself.
    pub fn error(&self) -> f64 {
        vectorised(
            #[inline(always)]
            || dot(&self.residuals, &self.residuals).into(),
        )
    }

    /// The residuals of the rows that judge a trial.
    pub fn judging_residuals(&self) -> &[f32] {
        self.active.as_ref().map_or(&self.residuals, |active| &active.residuals)
    }

    pub fn held_out<'s>(&'s self, values: &'s [f32]) -> HeldOut<'s> {
        HeldOut { values, residuals: self.judging_residuals(), rows: self.active.as_ref().map(|own| &own.rows[..]) }
    }

    /// A solution's scaled values at the rows that judge it, each in the lane that holds it out.
    pub fn held_out_values(&self, solution: &Solution, points: Points<f32>, split: &Split) -> Vec<f32> {
        let active = self.active.as_ref();
        let (classes, scales) = active.map_or((&split.classes, &self.scales), |own| (&own.classes, &own.scales));
        let mut held_out = vec![0.0; scales.len()];
        let mut hold_out = |first: usize, values: &[F32x8]| {
            let rows = classes[first..].iter().zip(&scales[first..]);
            for ((out, value), (&class, scale)) in held_out[first..].iter_mut().zip(values).zip(rows) {
                *out = scale * value.0[usize::from(class) % 8];
            }
        };
        match (solution, active) {
            (Solution::Nodes(shape, nodes), None) => gather(shape, points, nodes, hold_out),
            (Solution::Nodes(shape, nodes), Some(active)) => {
                active.on(shape, points, |shape, points| gather(shape, points, nodes, hold_out));
            }
            (Solution::Rows(values, _), None) => hold_out(0, values),
            (Solution::Rows(values, _), Some(active)) => {
                hold_out(0, &Vec::from_iter(active.rows.iter().map(|&row| values[row as usize])));
            }
        }
        held_out
    }

    /// Takes the derivatives at the scores, less each row's normaliser if there are any.
    pub fn differentiate(&mut self, normalisers: &[F32x8], split: &Split) {
        let Self { target, loss, scores, descent, scales, residuals, hessians, .. } = self;
        let sample = (0..scores.len()).step_by(scores.len().div_ceil(WIDTH_ROWS));
        *loss = loss.with_width_for(sample.map(|row| (split.unseen(row, scores[row]) - target[row]).abs()));
        let tasks = (
            scores.par_chunks(TASK_ROWS),
            descent.par_chunks_mut(TASK_ROWS),
            scales.par_chunks_mut(TASK_ROWS),
            residuals.par_chunks_mut(TASK_ROWS),
            Vec::from_iter(
                hessians
                    .chunks_mut(TASK_ROWS)
                    .chain(std::iter::repeat_with(|| &mut [][..]))
                    .take(scores.len().div_ceil(TASK_ROWS)),
            ),
        );
        let loss = *loss;
        tasks.into_par_iter().enumerate().for_each(|(task, (scores, descent, scales, residuals, hessians))| {
            vectorised(
                #[inline(always)]
                || {
                    for (i, row) in (task * TASK_ROWS..).take(scores.len()).enumerate() {
                        let scores = normalisers.get(row).map_or(scores[i], |&normaliser| scores[i] - normaliser);
                        let (at, lane) = (loss.derivatives(target[row], scores.0), split.class(row));
                        descent[i] = F32x8::ZERO - F32x8(at.gradient) * split.training_weight(row);
                        [scales[i], residuals[i]] = at.least_squares(lane, split.held_out_weight(row));
                        if let Some(hessian) = hessians.get_mut(i) {
                            *hessian = F32x8(at.hessian) * split.training_weight(row);
                        }
                        keep_iterations_apart();
                    }
                },
            );
        });
    }
}

/// Adds `Σ cᵢ · solutionᵢ` at each row to its sum.
pub(crate) fn add_solutions(sums: &mut [F32x8], solutions: &[(f64, Solution)], points: Points<f32>) {
    sums.par_chunks_mut(TASK_ROWS).enumerate().for_each(|(task, sums)| {
        let rows = task * TASK_ROWS..task * TASK_ROWS + sums.len();
        for &(coefficient, ref solution) in solutions {
            match solution {
                Solution::Nodes(shape, nodes) => gather(
                    shape,
                    points.slice(rows.clone()),
                    nodes,
                    #[inline(always)]
                    |first, values| add_multiple(&mut sums[first..], coefficient as f32, values),
                ),
                Solution::Rows(values, _) => add_multiple(sums, coefficient as f32, &values[rows.clone()]),
            }
        }
    });
}

/// `sums += coefficient · values`.
#[inline(always)]
pub(crate) fn add_multiple(sums: &mut [F32x8], coefficient: f32, values: &[F32x8]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value.scale(coefficient);
        keep_iterations_apart();
    }
}
