//! Ridge regression on too many variables for a matrix: conjugate gradients that pass over the rows.

use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use opticom_grid::{BLOCK, Points};
use opticom_solve::{ConjugateGradients, Limits};
use rayon::prelude::*;

use super::monomials::Variable;
use crate::state::State;

/// Variables that share each load of a row's lanes.
const RUN: usize = 4;
/// Rows whose lanes stay in the first-level cache while every variable passes over them.
const TASK_ROWS: usize = 4 * BLOCK;

/// The work of one iteration, in about processor cycles.
pub(crate) fn cost(variables: usize, rows: usize) -> f64 {
    2.0 * (variables * rows) as f64
}

/// Improves the coefficients of the constant and the variables. Returns the number of iterations.
pub(crate) fn solve(
    variables: &[Variable],
    state: &State,
    descent: &[F32x8],
    lambda: f64,
    limits: Limits,
    coefficients: &mut [F32x8],
) -> usize {
    let points = state.problem.points;
    let mut system = |x: &[F32x8], out: &mut [F32x8]| {
        let mut values = evaluate(variables, points, x);
        values.iter_mut().enumerate().for_each(|(row, value)| *value = *value * state.hessian(row));
        out.copy_from_slice(&project(variables, points, &values));
        out.iter_mut().zip(x).skip(1).for_each(|(out, x)| *out += x.scale(lambda as f32));
    };
    // The variables are standardised, so the diagonal is even already.
    let mut identity = |x: &[F32x8], out: &mut [F32x8]| out.copy_from_slice(x);
    let rhs = project(variables, points, descent);
    ConjugateGradients::default().solve(&mut system, &mut identity, &rhs, coefficients, limits).iterations
}

/// The values of up to [`RUN`] variables at up to [`TASK_ROWS`] points.
#[inline(always)]
fn fill(columns: &mut [[f32; TASK_ROWS]; RUN], variables: &[Variable], points: Points<f32>) {
    for (variable, column) in variables.iter().zip(columns) {
        variable.column(points.coordinate(variable.coordinate), column);
    }
}

/// `B coefficients`.
pub(crate) fn evaluate(variables: &[Variable], points: Points<f32>, coefficients: &[F32x8]) -> Vec<F32x8> {
    let mut values = vec![coefficients[0]; points.len()];
    values.par_chunks_mut(TASK_ROWS).enumerate().for_each(|(task, values)| {
        let (points, mut columns) = (points.slice(task * TASK_ROWS..task * TASK_ROWS + values.len()), [[0.0; _]; RUN]);
        vectorised(
            #[inline(always)]
            || {
                for (variables, own) in variables.chunks(RUN).zip(coefficients[1..].chunks(RUN)) {
                    let own: [F32x8; RUN] = std::array::from_fn(|i| own.get(i).copied().unwrap_or_default());
                    fill(&mut columns, variables, points);
                    for (value, row) in values.iter_mut().zip(0..TASK_ROWS) {
                        *value = (0..RUN).fold(*value, |sum, i| sum + own[i].scale(columns[i][row]));
                        keep_iterations_apart();
                    }
                }
            },
        );
    });
    values
}

/// `Bᵀ rows`.
fn project(variables: &[Variable], points: Points<f32>, rows: &[F32x8]) -> Vec<F32x8> {
    let mut sums = vec![F32x8::ZERO; 1 + variables.len()];
    sums[0] = rows.iter().fold(F32x8::ZERO, |sum, &row| sum + row);
    (sums[1..].par_chunks_mut(16 * RUN), variables.par_chunks(16 * RUN)).into_par_iter().for_each(
        |(sums, variables)| {
            let mut columns = [[0.0; TASK_ROWS]; RUN];
            vectorised(
                #[inline(always)]
                || {
                    for (rows, first) in rows.chunks(TASK_ROWS).zip((0..).step_by(TASK_ROWS)) {
                        for (sums, variables) in sums.chunks_mut(RUN).zip(variables.chunks(RUN)) {
                            fill(&mut columns, variables, points.slice(first..first + rows.len()));
                            let mut own = [F32x8::ZERO; RUN];
                            for (lanes, row) in rows.iter().zip(0..TASK_ROWS) {
                                for i in 0..RUN {
                                    own[i] += lanes.scale(columns[i][row]);
                                }
                                keep_iterations_apart();
                            }
                            sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
                        }
                    }
                },
            );
        },
    );
    sums
}
