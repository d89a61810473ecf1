//! A ridge fit of a linear or quadratic polynomial, in every lane.
//!
//! It is a joint solve over many grids of level 0. One grid at a time converges slowly when inputs are nearly
//! collinear, and spends too many degrees of freedom when rows are few.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use ndarray::Array2;
use opticom_grid::simd::{F32x8, Lanes, vectorised};
use opticom_grid::{Axis, Shape};
use rayon::prelude::*;

use crate::state::{Pieces, Solution, State, Trial};

const TASK_ROWS: usize = 1024;
/// The ridges that are tried, in rows, the safest first.
const RIDGES: [f64; 5] = [100.0, 3.0, 0.1, 1e-3, 1e-5];

/// A coordinate, standardised.
#[derive(Clone, Copy)]
struct Variable {
    coordinate: usize,
    mean: f64,
    scale: f64,
}

impl Variable {
    fn at(&self, x: f32) -> f64 {
        (f64::from(x) - self.mean) * self.scale
    }
}

pub(crate) struct Polynomial {
    /// Each monomial as its zero, one or two factors.
    monomials: Vec<Vec<Variable>>,
    /// Each lane's factorised system.
    factors: Vec<Cholesky<f64, Dyn>>,
}

impl Polynomial {
    /// The work of building one with this many monomials, and of each trial.
    pub fn costs(monomials: usize, rows: usize) -> (f64, f64) {
        let (size, rows) = (monomials as f64, rows as f64);
        let trial = 6.0 * size * rows;
        (0.25 * size * size * rows + RIDGES.len() as f64 * (trial + size.powi(3)), trial)
    }

    /// The polynomial in these coordinates, with the ridge that does best on the held-out rows.
    pub fn new(state: &State, coordinates: &[usize], degree: usize) -> Option<Self> {
        let variable = |&coordinate: &usize| {
            let x = state.problem.points.coordinate(coordinate);
            let mean = x.iter().map(|&x| f64::from(x)).sum::<f64>() / x.len() as f64;
            let variance = x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / x.len() as f64;
            Variable { coordinate, mean, scale: (variance + 1e-12).sqrt().recip() }
        };
        let variables: Vec<_> = coordinates.iter().map(variable).collect();
        let mut monomials = vec![Vec::new()];
        for &variable in &variables {
            let mut next = 0;
            while next < monomials.len() {
                if monomials[next].len() < degree {
                    monomials.push([&monomials[next][..], &[variable]].concat());
                }
                next += 1;
            }
        }
        let size = monomials.len();
        let class_gram = |class: u8| {
            let rows: Vec<usize> = (0..state.rows()).filter(|&row| state.folds.classes[row] == class).collect();
            rows.chunks(TASK_ROWS).fold(Array2::zeros((size, size)), |sum, rows| {
                let mut design = design(state, &monomials, rows.iter().copied());
                design *=
                    &ndarray::Array1::from_iter(rows.iter().map(|&row| f64::from(state.folds.weights[row]).sqrt()));
                sum + design.dot(&design.t())
            })
        };
        let grams: Vec<Array2<f64>> = (0..8).into_par_iter().map(class_gram).collect();
        let lane_gram = |lane: usize| {
            DMatrix::from_fn(size, size, |i, j| {
                grams
                    .iter()
                    .zip(&state.folds.trains)
                    .map(|(gram, trains)| gram[(i, j)] * f64::from(trains.0[lane]))
                    .sum()
            })
        };
        let grams: Vec<DMatrix<f64>> = (0..8).map(lane_gram).collect();
        let attempt = |&ridge: &f64| {
            let factors = grams.iter().map(|gram| (gram + DMatrix::identity(size, size) * ridge).cholesky());
            let polynomial = Self { monomials: monomials.clone(), factors: factors.collect::<Option<_>>()? };
            Some((polynomial.trial(state).evidence.gain, polynomial))
        };
        let attempts: Vec<_> = RIDGES.par_iter().filter_map(attempt).collect();
        // A weak ridge lets collinear monomials cancel, which goes wrong far from the data. It must earn that risk.
        let least_left = attempts.iter().map(|attempt| state.error() - attempt.0).fold(f64::INFINITY, f64::min);
        let is_good = |gain: f64| state.error() - gain <= least_left + crate::knob("pnear", 0.02) * least_left.abs();
        attempts.into_iter().find(|attempt| is_good(attempt.0)).map(|(_, polynomial)| polynomial)
    }

    pub fn size(&self) -> usize {
        self.monomials.len()
    }

    pub fn trial(&self, state: &State) -> Trial {
        let tasks = || (0..state.rows()).step_by(TASK_ROWS).map(|first| first..state.rows().min(first + TASK_ROWS));
        let mut rhs = Array2::<f64>::zeros((self.size(), 8));
        for rows in tasks() {
            let training =
                Array2::from_shape_fn((rows.len(), 8), |(i, lane)| state.training[rows.start + i].0[lane].into());
            rhs += &design(state, &self.monomials, rows).dot(&training);
        }
        let solve = |lane: usize| {
            self.factors[lane].solve(&DVector::from_iterator(self.size(), rhs.column(lane).iter().copied()))
        };
        let solutions: Vec<_> = (0..8).map(solve).collect();
        let coefficients = Array2::from_shape_fn((self.size(), 8), |(i, lane)| solutions[lane][i]);
        let mut values = Vec::with_capacity(state.rows());
        for rows in tasks() {
            let block = design(state, &self.monomials, rows).t().dot(&coefficients);
            values.extend(block.rows().into_iter().map(|row| F32x8::from_fn(|lane| row[lane] as f32)));
        }
        let pieces = self.monomials.iter().zip(&solutions[crate::folds::FINAL]).map(|(factors, &coefficient)| {
            let shape =
                Shape::new(factors.iter().map(|factor| (factor.coordinate, Axis::line(0)))).expect("four nodes");
            let corners = |corners: Vec<f64>, factor: &Variable| {
                corners.iter().flat_map(|value| [value * factor.at(0.0), value * factor.at(1.0)]).collect()
            };
            (shape, factors.iter().fold(vec![coefficient], corners))
        });
        state.judge(Solution::Rows(values, Pieces { dense: pieces.collect(), sparse: Vec::new() }))
    }
}

/// The monomials' values: one row a monomial, one column a data row.
fn design(
    state: &State,
    monomials: &[Vec<Variable>],
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Array2<f64> {
    let mut design = Array2::ones((monomials.len(), rows.len()));
    vectorised(
        #[inline(always)]
        || {
            for (factors, mut values) in monomials.iter().zip(design.rows_mut()) {
                for factor in factors {
                    let x = state.problem.points.coordinate(factor.coordinate);
                    let values = values.as_slice_mut().expect("rows are contiguous");
                    values.iter_mut().zip(rows.clone()).for_each(|(value, row)| *value *= factor.at(x[row]));
                }
            }
        },
    );
    design
}
