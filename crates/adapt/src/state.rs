//! A search's state: the residual in every lane, and the pieces that the model has so far.

use std::collections::BTreeMap;

use opticom_assemble::gather;
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes, dot, keep_iterations_apart, vectorised};
use rayon::prelude::*;

use crate::evidence::Evidence;
use crate::folds::{FINAL, FOLDS, Folds};
use crate::prune::Node;
use crate::{Problem, blend, merge};

/// Rows that one task updates. Their lanes stay in the second-level cache while every grid passes over them.
const TASK_ROWS: usize = 2048;

/// Grids with the final lane's values.
#[derive(Default)]
pub(crate) struct Pieces {
    /// Multilinear grids.
    pub dense: BTreeMap<Shape, Vec<f64>>,
    /// Simplicial grids, with only the nodes that rows touch.
    pub sparse: Vec<(Shape, Vec<Node>)>,
}

impl Pieces {
    fn add(&mut self, other: Self, coefficient: f64) {
        other.dense.into_iter().for_each(|(shape, values)| merge::add(&mut self.dense, shape, values, coefficient));
        for (shape, mut nodes) in other.sparse {
            nodes.iter_mut().for_each(|node| node.value *= coefficient as f32);
            self.sparse.push((shape, nodes));
        }
    }
}

/// A solution for the residual, in every lane.
pub(crate) enum Solution {
    /// A narrow grid's nodes. Its values at the rows are computed again if it is used.
    Nodes(Shape, Vec<F32x8>),
    /// The values at the rows, and the pieces that give the final lane's.
    Rows(Vec<F32x8>, Pieces),
}

impl Solution {
    /// The shapes of its multilinear grids.
    pub fn dense_shapes(&self) -> Vec<&Shape> {
        match self {
            Self::Nodes(shape, _) => vec![shape],
            Self::Rows(_, pieces) => pieces.dense.keys().collect(),
        }
    }

    fn into_pieces(self) -> Pieces {
        match self {
            Self::Nodes(shape, nodes) => {
                let values = nodes.iter().map(|node| node.0[FINAL].into()).collect();
                Pieces { dense: [(shape, values)].into(), sparse: Vec::new() }
            }
            Self::Rows(_, pieces) => pieces,
        }
    }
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
    /// The rest of the final lane's model.
    pub pieces: Pieces,
    /// The highest significance of any trial that was used.
    pub best_significance: f64,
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
            pieces: Pieces::default(),
            best_significance: 0.0,
        };
        state.subtract(&[]);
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
        Trial { evidence: Evidence::of(&held_out, &self.held_out, self.folds.groups), solution, held_out }
    }

    /// Adds `step` times the best combination of the trials to the model. Returns each trial's coefficient.
    pub fn advance(&mut self, trials: Vec<Trial>, step: f64) -> Vec<f64> {
        let columns: Vec<&[f32]> = trials.iter().map(|trial| &trial.held_out[..]).collect();
        let coefficients: Vec<f64> = blend::best(&columns, &self.held_out).iter().map(|c| step * c).collect();
        let mut used = Vec::new();
        for (&coefficient, trial) in coefficients.iter().zip(trials).filter(|(c, _)| **c > 0.0) {
            self.best_significance = self.best_significance.max(trial.evidence.significance);
            used.push((coefficient, trial.solution));
        }
        if !used.is_empty() {
            self.subtract(&used);
        }
        used.into_iter().for_each(|(coefficient, solution)| self.pieces.add(solution.into_pieces(), coefficient));
        coefficients
    }

    /// Takes `Σ cᵢ · solutionᵢ` off the residual.
    fn subtract(&mut self, solutions: &[(f64, Solution)]) {
        let (points, folds) = (self.problem.points, &self.folds);
        let tasks = (
            self.residual.par_chunks_mut(TASK_ROWS),
            self.training.par_chunks_mut(TASK_ROWS),
            self.held_out.par_chunks_mut(TASK_ROWS),
        );
        tasks.into_par_iter().enumerate().for_each(|(task, (residual, training, held_out))| {
            let rows = task * TASK_ROWS..task * TASK_ROWS + residual.len();
            for &(coefficient, ref solution) in solutions {
                match solution {
                    Solution::Nodes(shape, nodes) => gather(
                        shape,
                        points.slice(rows.clone()),
                        nodes,
                        #[inline(always)]
                        |first, values| take_off(&mut residual[first..], coefficient as f32, values),
                    ),
                    Solution::Rows(values, _) => take_off(residual, coefficient as f32, &values[rows.clone()]),
                }
            }
            for ((training, &residual), row) in training.iter_mut().zip(&*residual).zip(rows.clone()) {
                *training = residual * folds.training_weight(row);
            }
            folds.hold_out(rows.start, residual, held_out);
        });
    }
}

#[inline(always)]
pub(crate) fn take_off(residual: &mut [F32x8], coefficient: f32, values: &[F32x8]) {
    for (residual, value) in residual.iter_mut().zip(values) {
        *residual -= value.scale(coefficient);
        keep_iterations_apart();
    }
}
