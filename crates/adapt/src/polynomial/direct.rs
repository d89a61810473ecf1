//! Ridge regression by its normal equations, with all eight lanes factorised at once in double precision.

use ndarray::{Array2, aview2, s};
use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use rayon::prelude::*;

use super::monomials::{BLOCK_ROWS, Monomials};
use crate::lanes::FINAL;
use crate::state::State;

/// Running sums that hide each other's latency.
const RUN: usize = 4;

pub(crate) type F64x8 = [f64; 8];

/// The lower triangle of a symmetric or triangular matrix for each lane, row by row.
#[derive(Clone)]
pub(crate) struct Triangle(Vec<F64x8>);

const fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

/// The work of [`Triangle::gram`] and of one [`Triangle::factorised`], in about processor cycles.
pub(crate) fn costs(size: usize, rows: usize) -> [f64; 2] {
    let (size, rows) = (size as f64, rows as f64);
    [0.25 * size * size * (rows + 100.0), 0.3 * size.powi(3)]
}

impl Triangle {
    /// `BᵀHB` of each lane.
    pub fn gram(monomials: &Monomials, state: &State) -> Self {
        let (size, split) = (monomials.len(), &state.split);
        let of_class = |class: usize| {
            let rows: Vec<usize> = (0..state.rows()).filter(|&row| split.class(row) == class).collect();
            let (mut sum, mut values) = (Array2::zeros((size, size)), Vec::new());
            for rows in rows.chunks(BLOCK_ROWS) {
                monomials.fill(&mut values, state.problem.points, rows.iter().copied());
                let roots = Vec::from_iter(rows.iter().map(|&row| f64::from(state.hessians.means[row]).sqrt()));
                values.iter_mut().for_each(|own| own.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root));
                let weighted = aview2(&values).slice_move(s![.., ..rows.len()]);
                ndarray::linalg::general_mat_mul(1.0, &weighted, &weighted.t(), 1.0, &mut sum);
            }
            sum
        };
        let classes: Vec<Array2<f64>> = (0..8).into_par_iter().map(of_class).collect();
        let entry = |(i, j): (usize, usize)| {
            let add = |sums: F64x8, (gram, trains): (&Array2<f64>, &F32x8)| {
                std::array::from_fn(|lane| sums[lane] + gram[(i, j)] * f64::from(trains.0[lane]))
            };
            classes.iter().zip(&split.trains).fold([0.0; 8], add)
        };
        Self((0..size).flat_map(|i| (0..=i).map(move |j| (i, j))).map(entry).collect())
    }

    /// Cholesky's L of the matrix plus a ridge, with reciprocal pivots on its diagonal. The ridge is λ times a term's
    /// mean square, which is large for products of heavy tails, and spares the constant. An unknown whose pivot is not
    /// positive is held at zero.
    pub fn factorised(&self, size: usize, lambda: f64) -> Self {
        let mut factor = self.0.clone();
        vectorised(
            #[inline(always)]
            || {
                for i in 0..size {
                    let (above, row) = factor[..row_start(i + 1)].split_at_mut(row_start(i));
                    for j in 0..i {
                        let other = &above[row_start(j)..row_start(j + 1)];
                        row[j] = times(less_products(row[j], &row[..j], other), other[j]);
                    }
                    let mean_square = (self.0[row_start(i) + i][FINAL] / self.0[0][FINAL]).max(1.0);
                    let (pivots, ridge) =
                        (less_products(row[i], &row[..i], row), if i == 0 { 0.0 } else { lambda * mean_square });
                    row[i] = pivots.map(|pivot| if pivot + ridge > 0.0 { (pivot + ridge).sqrt().recip() } else { 0.0 });
                }
            },
        );
        Self(factor)
    }

    /// Solves `L Lᵀ x = rhs`.
    pub fn solve(&self, rhs: &[F64x8]) -> Vec<F64x8> {
        let mut x = rhs.to_vec();
        vectorised(
            #[inline(always)]
            || {
                for i in 0..x.len() {
                    let row = &self.0[row_start(i)..row_start(i + 1)];
                    x[i] = times(less_products(x[i], &x[..i], row), row[i]);
                }
                for i in (0..x.len()).rev() {
                    let row = &self.0[row_start(i)..row_start(i + 1)];
                    x[i] = times(x[i], row[i]);
                    for j in 0..i {
                        x[j] = less_products(x[j], &[x[i]], &row[j..]);
                    }
                }
            },
        );
        x
    }
}

#[inline(always)]
fn times(a: F64x8, b: F64x8) -> F64x8 {
    std::array::from_fn(|lane| a[lane] * b[lane])
}

/// `start − Σ aᵢbᵢ`. Two running sums hide the latency of the subtractions.
#[inline(always)]
fn less_products(start: F64x8, a: &[F64x8], b: &[F64x8]) -> F64x8 {
    let (mut even, mut odd) = (start, [0.0; 8]);
    for (a, b) in a.iter().zip(b) {
        let product = times(*a, *b);
        (even, odd) = (odd, std::array::from_fn(|lane| even[lane] - product[lane]));
        keep_iterations_apart();
    }
    std::array::from_fn(|lane| even[lane] + odd[lane])
}

/// `sums + scalar · lanes`.
#[inline(always)]
fn plus_multiple(sums: F64x8, scalar: f64, lanes: F64x8) -> F64x8 {
    std::array::from_fn(|lane| sums[lane] + scalar * lanes[lane])
}

/// `Bᵀ rows`. With only eight columns, a general matrix product would spend its time on packing.
pub(crate) fn project(monomials: &Monomials, state: &State, rows: &[F32x8]) -> Vec<F64x8> {
    let (mut sums, mut values) = (vec![[0.0; 8]; monomials.len()], Vec::new());
    for (rows, first) in rows.chunks(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS)) {
        monomials.fill(&mut values, state.problem.points, first..first + rows.len());
        vectorised(
            #[inline(always)]
            || {
                let mut lanes = [[[0.0; 8]; RUN]; BLOCK_ROWS / RUN];
                lanes.as_flattened_mut().iter_mut().zip(rows).for_each(|(lanes, row)| *lanes = row.0.map(f64::from));
                for (sum, values) in sums.iter_mut().zip(&values) {
                    let mut own = [[0.0; 8]; RUN];
                    for (lanes, values) in lanes.iter().zip(values.as_chunks::<RUN>().0) {
                        for i in 0..RUN {
                            own[i] = plus_multiple(own[i], values[i], lanes[i]);
                        }
                        keep_iterations_apart();
                    }
                    for own in own {
                        *sum = plus_multiple(*sum, 1.0, own);
                    }
                }
            },
        );
    }
    sums
}

/// `B coefficients`.
pub(crate) fn evaluate(monomials: &Monomials, state: &State, coefficients: &[F64x8]) -> Vec<F32x8> {
    let mut all = vec![F32x8::ZERO; state.rows()];
    all.par_chunks_mut(BLOCK_ROWS).enumerate().for_each_init(Vec::new, |values, (block, out)| {
        monomials.fill(values, state.problem.points, block * BLOCK_ROWS..block * BLOCK_ROWS + out.len());
        vectorised(
            #[inline(always)]
            || {
                for (out, run) in out.chunks_mut(RUN).zip(0..BLOCK_ROWS / RUN) {
                    let mut own = [[0.0; 8]; RUN];
                    for (lanes, values) in coefficients.iter().zip(&*values) {
                        for i in 0..RUN {
                            own[i] = plus_multiple(own[i], values[RUN * run + i], *lanes);
                        }
                        keep_iterations_apart();
                    }
                    for (out, own) in out.iter_mut().zip(own) {
                        *out = F32x8::from_fn(|lane| own[lane] as f32);
                    }
                }
            },
        );
    });
    all
}
