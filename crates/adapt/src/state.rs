//! A search's state: each output's score in every lane, the loss's derivatives there, and the model so far.

use std::collections::BTreeMap;

use opticom_assemble::gather;
use opticom_grid::Shape;
use opticom_grid::simd::{F32x8, Lanes, dot, keep_iterations_apart, vectorised};
use opticom_loss::Loss;
use rayon::prelude::*;

use crate::combination::Products;
use crate::evidence::Evidence;
use crate::lanes::{FINAL, FOLDS, Split};
use crate::{Problem, Tuning, merge};

/// Rows that one task updates. Their lanes stay in the second-level cache while every grid passes over them.
const TASK_ROWS: usize = 2048;

/// Grids with the final lane's values.
#[derive(Default)]
pub(crate) struct Grids {
    /// Multilinear grids.
    pub dense: BTreeMap<Shape, Vec<f64>>,
    /// Simplicial grids, with the numbers and values of the nodes that they store.
    pub sparse: Vec<(Shape, Vec<(u32, f32)>)>,
}

impl Grids {
    pub fn add(&mut self, other: Self, coefficient: f64) {
        other.dense.into_iter().for_each(|(shape, values)| merge::add(&mut self.dense, shape, values, coefficient));
        for (shape, mut nodes) in other.sparse {
            nodes.iter_mut().for_each(|(_, value)| *value *= coefficient as f32);
            self.sparse.push((shape, nodes));
        }
    }
}

/// A change of one output's score, in every lane.
pub(crate) enum Solution {
    /// A narrow grid's nodes. Its values at the rows are computed again if it is used.
    Nodes(Shape, Vec<F32x8>),
    /// The values at the rows, and the grids that give the final lane's.
    Rows(Vec<F32x8>, Grids),
}

impl Solution {
    fn into_grids(self) -> Grids {
        match self {
            Self::Nodes(shape, nodes) => {
                let values = nodes.iter().map(|node| node.0[FINAL].into()).collect();
                Grids { dense: [(shape, values)].into(), sparse: Vec::new() }
            }
            Self::Rows(_, grids) => grids,
        }
    }
}

/// What a proposer offers: for each output a solution with its held-out values, and their evidence.
pub(crate) struct Trial {
    solutions: Vec<(Solution, Vec<f32>)>,
    pub evidence: Evidence,
}

impl Trial {
    /// The shapes of its multilinear grids, which are the same for every output.
    pub fn dense_shapes(&self) -> Vec<&Shape> {
        match &self.solutions[0].0 {
            Solution::Nodes(shape, _) => vec![shape],
            Solution::Rows(_, grids) => grids.dense.keys().collect(),
        }
    }

    /// The stored nodes of its simplicial grids.
    pub fn sparse_nodes(&self) -> usize {
        let of_output = |(solution, _): &(Solution, _)| match solution {
            Solution::Nodes(..) => 0,
            Solution::Rows(_, grids) => grids.sparse.iter().map(|(_, nodes)| nodes.len()).sum(),
        };
        self.solutions.iter().map(of_output).sum()
    }
}

/// One score of each row. w is a row's weight, and g and h are the loss's derivatives.
pub(crate) struct Output<'a> {
    /// Standardised.
    pub target: &'a [f32],
    pub scores: Vec<F32x8>,
    /// `−w·g` in the lanes that train on the row: the right-hand sides.
    pub descent: Vec<F32x8>,
    /// `√(w·h)` in the lane that holds the row out. It turns a Newton step into least squares.
    pub scales: Vec<f32>,
    /// `−w·g / √(w·h)` in that lane: the residual of those least squares.
    pub residuals: Vec<f32>,
    /// The sum of h over the folds' lanes, which know no audit row.
    curvatures: Vec<f32>,
    /// Each lane's constant.
    pub start: F32x8,
    /// The rest of the final lane's model.
    pub grids: Grids,
}

pub(crate) struct State<'a> {
    pub problem: Problem<'a>,
    pub loss: Loss,
    pub tuning: &'a Tuning,
    pub split: Split<'a>,
    pub outputs: Vec<Output<'a>>,
    /// Each row's `w·h`, averaged over the lanes and the outputs, so that they share the sums of `BᵀHB`. H only sets
    /// the length of a step: where the steps lead is up to each lane's own gradient.
    pub hessians: Vec<f32>,
    /// The sum of [`State::hessian`] over the rows.
    pub mass: F32x8,
    /// The strongest evidence of any trial that was used.
    pub strongest: Evidence,
}

impl<'a> State<'a> {
    /// Starts each lane from its best constant. `targets` are standardised, and run output by output.
    pub fn new(problem: Problem<'a>, loss: Loss, split: Split<'a>, targets: &'a [f32], tuning: &'a Tuning) -> Self {
        let rows = problem.rows();
        let total =
            |of: &dyn Fn(usize) -> f32| lane_sums((0..rows).map(|row| split.training_weight(row).scale(of(row))));
        let mass = total(&|_| 1.0);
        let output = |target: &'a [f32]| {
            let means = total(&|row| target[row]).over_positive(mass);
            let start = F32x8(means.0.map(|mean| loss.link(mean.into()) as f32));
            let (scores, descent) = (vec![start; rows], vec![F32x8::ZERO; rows]);
            let [scales, residuals, curvatures] = [(); 3].map(|()| vec![0.0; rows]);
            let mut output =
                Output { target, scores, descent, scales, residuals, curvatures, start, grids: Grids::default() };
            output.add(&[], &problem, loss, &split);
            output
        };
        let outputs = targets.chunks(rows).map(output).collect();
        let hessians = split.weights.clone();
        let mut state = Self { problem, loss, tuning, split, outputs, hessians, mass, strongest: Evidence::default() };
        state.update_hessians();
        state
    }

    pub fn rows(&self) -> usize {
        self.problem.rows()
    }

    /// The factor on all thresholds of significance.
    pub fn leniency(&self) -> f64 {
        (self.rows() as f64 / self.tuning.few_rows as f64).sqrt().min(1.0)
    }

    /// A row's entry of the diagonal H in `(BᵀHB + λC) α = −Bᵀg`.
    #[inline(always)]
    pub fn hessian(&self, row: usize) -> F32x8 {
        self.split.trains[self.split.class(row)].scale(self.hessians[row])
    }

    /// Takes H from the present scores. Returns whether it changed, which outdates every `BᵀHB`.
    pub fn update_hessians(&mut self) -> bool {
        if self.loss.is_quadratic() {
            return false;
        }
        let Self { split, outputs, hessians, .. } = self;
        let share = ((FOLDS * outputs.len()) as f32).recip();
        hessians.fill(0.0);
        for output in outputs {
            hessians
                .iter_mut()
                .zip(&output.curvatures)
                .zip(&split.weights)
                .for_each(|((sum, own), weight)| *sum += share * weight * own);
        }
        self.mass = lane_sums((0..self.rows()).map(|row| self.hessian(row)));
        true
    }

    /// The sum of the squared held-out residuals: Pearson's χ², which for squared error is the error itself.
    pub fn error(&self) -> f64 {
        self.outputs.iter().map(Output::error).sum()
    }

    /// The mean squared held-out residual: the unit in which gains are judged.
    pub fn noise(&self) -> f64 {
        self.error() / (self.rows() * self.outputs.len()) as f64 * 8.0 / 7.0
    }

    /// Solves for each output, given its position, and evaluates the solutions on the held-out rows.
    pub fn judge(&self, mut solve: impl FnMut(usize) -> Solution) -> Trial {
        let with_values = |(position, output): (usize, &Output)| {
            let (solution, mut held_out) = (solve(position), vec![0.0; self.rows()]);
            let mut hold_out = |first: usize, values: &[F32x8]| {
                let rows = self.split.classes[first..].iter().zip(&output.scales[first..]);
                for ((out, value), (&class, scale)) in held_out[first..].iter_mut().zip(values).zip(rows) {
                    *out = scale * value.0[usize::from(class) % 8];
                }
            };
            match &solution {
                Solution::Nodes(shape, nodes) => gather(shape, self.problem.points, nodes, hold_out),
                Solution::Rows(values, _) => hold_out(0, values),
            }
            (solution, held_out)
        };
        let solutions: Vec<_> = self.outputs.iter().enumerate().map(with_values).collect();
        let pairs =
            solutions.iter().zip(&self.outputs).map(|((_, values), output)| (&values[..], &output.residuals[..]));
        Trial { evidence: Evidence::of_rows(&Vec::from_iter(pairs), self.split.groups), solutions }
    }

    /// Adds a step along each output's best combination of the trials. Returns each trial's largest coefficient, and
    /// the drop in held-out deviance.
    pub fn advance(&mut self, trials: Vec<Trial>, step: f64) -> (Vec<f64>, f64) {
        let (mut largest, mut gain) = (vec![0.0_f64; trials.len()], 0.0);
        let evidence: Vec<Evidence> = trials.iter().map(|trial| trial.evidence).collect();
        let mut solutions: Vec<_> = trials.into_iter().map(|trial| trial.solutions.into_iter()).collect();
        for output in &mut self.outputs {
            let (solutions, values): (Vec<_>, Vec<_>) = solutions.iter_mut().flat_map(Iterator::next).unzip();
            let columns: Vec<&[f32]> = values.iter().map(Vec::as_slice).collect();
            let (products, error) = (Products::new(&columns, &output.residuals), output.error());
            let mut coefficients = products.coefficients(0.0, 0.0);
            // A short step is a brake against noise, and eases as a round explains all of the error.
            let mut step = step + (1.0 - step) * (products.gain(&coefficients) / error).clamp(0.0, 1.0);
            if !self.loss.is_quadratic() {
                step = output.safe_step(step, &columns, &coefficients, self.loss, &self.split);
            }
            coefficients.iter_mut().for_each(|coefficient| *coefficient *= step);
            gain += products.gain(&coefficients);
            largest.iter_mut().zip(&coefficients).for_each(|(largest, &own)| *largest = largest.max(own));
            let used: Vec<_> = coefficients.into_iter().zip(solutions).filter(|&(own, _)| own > 0.0).collect();
            if !used.is_empty() {
                output.add(&used, &self.problem, self.loss, &self.split);
            }
            used.into_iter().for_each(|(coefficient, solution)| output.grids.add(solution.into_grids(), coefficient));
        }
        let used = evidence.into_iter().zip(&largest).filter(|(_, largest)| **largest > 0.0).map(|(own, _)| own);
        self.strongest = used.fold(self.strongest, |a, b| if b.significance() > a.significance() { b } else { a });
        (largest, gain)
    }
}

impl Output<'_> {
    fn error(&self) -> f64 {
        vectorised(
            #[inline(always)]
            || dot(&self.residuals, &self.residuals).into(),
        )
    }

    /// Halves `step` until it lowers the held-out loss, which a Newton step can overshoot.
    fn safe_step(&self, step: f64, columns: &[&[f32]], coefficients: &[f64], loss: Loss, split: &Split) -> f64 {
        let mut changes = vec![0.0; self.target.len()];
        for (column, &coefficient) in columns.iter().zip(coefficients).filter(|(_, own)| **own > 0.0) {
            changes.iter_mut().zip(*column).for_each(|(change, value)| *change += coefficient as f32 * value);
        }
        changes.iter_mut().zip(&self.scales).for_each(|(change, scale)| *change /= scale.max(f32::MIN_POSITIVE));
        let scores: Vec<f32> = self.scores.iter().enumerate().map(|(row, own)| own.0[split.class(row)]).collect();
        let losses = |step: f64| {
            let moved = Vec::from_iter(scores.iter().zip(&changes).map(|(score, change)| score + step as f32 * change));
            vectorised(
                #[inline(always)]
                || loss.values(self.target, moved),
            )
        };
        let before = losses(0.0);
        let is_lower = |&step: &f64| {
            let drops = Vec::from_iter(before.iter().zip(losses(step)).map(|(before, after)| before - after));
            dot(&drops, &split.weights) > 0.0
        };
        (0..10).map(|halvings| step / f64::from(1 << halvings)).find(is_lower).unwrap_or(0.0)
    }

    /// Adds `Σ cᵢ · solutionᵢ` to the scores, and takes the derivatives there.
    fn add(&mut self, solutions: &[(f64, Solution)], problem: &Problem, loss: Loss, split: &Split) {
        let Self { target, scores, descent, scales, residuals, curvatures, .. } = self;
        let tasks = (
            scores.par_chunks_mut(TASK_ROWS),
            descent.par_chunks_mut(TASK_ROWS),
            scales.par_chunks_mut(TASK_ROWS),
            residuals.par_chunks_mut(TASK_ROWS),
            curvatures.par_chunks_mut(TASK_ROWS),
        );
        tasks.into_par_iter().enumerate().for_each(|(task, (scores, descent, scales, residuals, curvatures))| {
            let rows = task * TASK_ROWS..task * TASK_ROWS + scores.len();
            for &(coefficient, ref solution) in solutions {
                match solution {
                    Solution::Nodes(shape, nodes) => gather(
                        shape,
                        problem.points.slice(rows.clone()),
                        nodes,
                        #[inline(always)]
                        |first, values| add_multiple(&mut scores[first..], coefficient as f32, values),
                    ),
                    Solution::Rows(values, _) => add_multiple(scores, coefficient as f32, &values[rows.clone()]),
                }
            }
            vectorised(
                #[inline(always)]
                || {
                    for (i, row) in rows.enumerate() {
                        let (at, lane) = (loss.derivatives(target[row], scores[i].0), split.class(row));
                        descent[i] = F32x8::ZERO - F32x8(at.gradient) * split.training_weight(row);
                        [scales[i], residuals[i]] = at.least_squares(lane, split.held_out_weight(row));
                        curvatures[i] = at.hessian[..FOLDS].iter().sum();
                        keep_iterations_apart();
                    }
                },
            );
        });
    }
}

/// Sums in double precision.
fn lane_sums(rows: impl Iterator<Item = F32x8>) -> F32x8 {
    let sums = rows.fold([0.0; 8], |sums, row| std::array::from_fn(|lane| sums[lane] + f64::from(row.0[lane])));
    F32x8(sums.map(|sum| sum as f32))
}

/// `sums += coefficient · values`.
#[inline(always)]
pub(crate) fn add_multiple(sums: &mut [F32x8], coefficient: f32, values: &[F32x8]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value.scale(coefficient);
        keep_iterations_apart();
    }
}
