//! A search's state: the residual in every lane, and the pieces that the model has so far.

use opticom_assemble::gather;
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes, dot, vectorised};
use rayon::prelude::*;

use crate::evidence::Evidence;
use crate::folds::{FINAL, FOLDS, Folds};
use crate::{Problem, blend, knob};

/// Rows that one task updates. Their lanes stay in the second-level cache while every grid passes over them.
const TASK_ROWS: usize = 2048;

/// A part of the model, with the final lane's values.
pub(crate) enum Piece {
    /// A multilinear grid.
    Dense(Shape, Vec<f64>),
    /// A simplicial grid: for each touched node, its number, its value and the weight of the rows that it holds.
    Sparse(Shape, Vec<(u32, f32, f32)>),
}

/// A solution for the residual, in every lane.
pub(crate) enum Solution {
    /// A narrow grid's nodes. Its values at the rows are computed again if it is used.
    Nodes(Shape, Vec<F32x8>),
    /// The values at the rows, and the pieces that give the final lane's.
    Rows(Vec<F32x8>, Vec<Piece>),
}

/// A solution with its held-out values, and their verdict.
pub(crate) struct Trial {
    pub solution: Solution,
    pub held_out: Vec<f32>,
    pub evidence: Evidence,
}

pub(crate) struct State<'a> {
    pub problem: Problem<'a>,
    pub folds: Folds<'a>,
    /// The target less each lane's model, in units of the target's spread.
    residual: Vec<F32x8>,
    /// The residual times each lane's training weight: the right-hand sides.
    pub training: Vec<F32x8>,
    /// Each row's residual in the lane that held it out, times its voice.
    pub held_out: Vec<f32>,
    /// The final lane's constant.
    pub mean: f64,
    /// The final lane's pieces, with their coefficients.
    pub pieces: Vec<(f64, Piece)>,
    /// The last round's step at every row, and its coefficient for each piece.
    last_step: (Vec<F32x8>, Vec<f64>),
}

impl<'a> State<'a> {
    /// Starts each lane from its training mean. `target` is standardised.
    pub fn new(problem: Problem<'a>, folds: Folds<'a>, target: &[f32]) -> Self {
        let mut sums = [0.0; 8];
        for (row, &y) in target.iter().enumerate() {
            sums.iter_mut().zip(folds.training_weight(row).0).for_each(|(sum, weight)| *sum += f64::from(weight * y));
        }
        let means = F32x8(sums.map(|sum| sum as f32)).over_positive(folds.mass);
        let rows = target.len();
        let mut state = Self {
            problem,
            folds,
            residual: target.iter().map(|&y| F32x8::splat(y) - means).collect(),
            training: vec![F32x8::ZERO; rows],
            held_out: vec![0.0; rows],
            mean: means.0[FINAL].into(),
            pieces: Vec::new(),
            last_step: (vec![F32x8::ZERO; rows], Vec::new()),
        };
        state.subtract(0.0, &[]);
        state
    }

    pub fn rows(&self) -> usize {
        self.residual.len()
    }

    /// The weighted sum of squared held-out residuals.
    pub fn error(&self) -> f64 {
        vectorised(
            #[inline(always)]
            || dot(&self.held_out, &self.held_out).into(),
        )
    }

    /// The mean squared held-out residual: the unit in which gains are judged.
    pub fn noise(&self) -> f64 {
        self.error() / (self.rows() as f64 * 7.0 / 8.0)
    }

    /// A row's residual in the lanes that never saw it.
    pub fn unseen_residual(&self, row: usize) -> f32 {
        match usize::from(self.folds.classes[row]) {
            FINAL => self.residual[row].0[..FOLDS].iter().sum::<f32>() / FOLDS as f32,
            fold => self.residual[row].0[fold],
        }
    }

    /// Evaluates a solution on the held-out rows.
    pub fn judge(&self, solution: Solution) -> Trial {
        let mut held_out = vec![0.0; self.rows()];
        match &solution {
            Solution::Nodes(shape, nodes) => gather(
                shape,
                self.problem.points,
                nodes,
                #[inline(always)]
                |first, values| self.folds.hold_out(first, values, &mut held_out[first..]),
            ),
            Solution::Rows(values, _) => self.folds.hold_out(0, values, &mut held_out),
        }
        Trial { evidence: Evidence::of(&held_out, &self.held_out, &self.folds), solution, held_out }
    }

    /// Adds `step` times the best combination of the trials and of the last step, which acts as momentum.
    ///
    /// Returns each trial's coefficient.
    pub fn advance(&mut self, trials: Vec<Trial>, step: f64) -> Vec<f64> {
        let mut momentum = vec![0.0; self.rows()];
        if knob("momentum", 1.0) > 0.0 {
            self.folds.hold_out(0, &self.last_step.0, &mut momentum);
        }
        let columns: Vec<&[f32]> = trials.iter().map(|trial| &trial.held_out[..]).chain([&momentum[..]]).collect();
        let mut coefficients: Vec<f64> = blend::best(&columns, &self.held_out).iter().map(|c| step * c).collect();
        let carried = coefficients.pop().unwrap_or(0.0);
        let used = coefficients.iter().zip(trials).filter(|(c, _)| **c > 0.0);
        let used: Vec<(f64, Solution)> = used.map(|(&c, trial)| (c, trial.solution)).collect();
        self.subtract(carried, &used);

        for ((total, _), last) in self.pieces.iter_mut().zip(&mut self.last_step.1) {
            *last *= carried;
            *total += *last;
        }
        for (coefficient, solution) in used {
            let pieces = match solution {
                Solution::Nodes(shape, nodes) => {
                    vec![Piece::Dense(shape, nodes.iter().map(|node| node.0[FINAL].into()).collect())]
                }
                Solution::Rows(_, pieces) => pieces,
            };
            self.pieces.extend(pieces.into_iter().map(|piece| (coefficient, piece)));
            self.last_step.1.resize(self.pieces.len(), coefficient);
        }
        coefficients
    }

    /// Takes the step `carried · last_step + Σ cᵢ solutionᵢ` off the residual.
    fn subtract(&mut self, carried: f64, solutions: &[(f64, Solution)]) {
        let (points, folds) = (self.problem.points, &self.folds);
        let tasks = (
            self.last_step.0.par_chunks_mut(TASK_ROWS),
            self.residual.par_chunks_mut(TASK_ROWS),
            self.training.par_chunks_mut(TASK_ROWS),
            self.held_out.par_chunks_mut(TASK_ROWS),
        );
        tasks.into_par_iter().enumerate().for_each(|(task, (step, residual, training, held_out))| {
            let rows = task * TASK_ROWS..task * TASK_ROWS + step.len();
            step.iter_mut().for_each(|step| *step = step.scale(carried as f32));
            for (coefficient, solution) in solutions {
                let mut add = |first: usize, values: &[F32x8]| {
                    for (step, value) in step[first..].iter_mut().zip(values) {
                        *step += value.scale(*coefficient as f32);
                    }
                };
                match solution {
                    Solution::Nodes(shape, nodes) => gather(shape, points.slice(rows.clone()), nodes, add),
                    Solution::Rows(values, _) => add(0, &values[rows.clone()]),
                }
            }
            for (i, row) in rows.clone().enumerate() {
                residual[i] -= step[i];
                training[i] = residual[i] * folds.training_weight(row);
            }
            folds.hold_out(rows.start, residual, held_out);
        });
    }
}
