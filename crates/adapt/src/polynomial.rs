//! A ridge fit of a linear or quadratic polynomial, in every lane.
//!
//! It is a joint solve over many grids of level 0. One grid at a time converges slowly when inputs are nearly
//! collinear, and spends too many degrees of freedom when rows are few.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use ndarray::{Array1, Array2};
use opticom_grid::simd::{F32x8, Lanes, vectorised};
use opticom_grid::{Axis, Shape};
use rayon::prelude::*;

use crate::folds::FINAL;
use crate::state::{Pieces, Solution, State, Trial};

/// The rows whose monomials are in cache at once.
const BLOCK_ROWS: usize = 256;
/// The ridges that are tried, in rows, the safest first.
const RIDGES: [f64; 5] = [100.0, 3.0, 0.1, 1e-3, 1e-5];
/// A weak ridge lets collinear monomials cancel, which goes wrong far from the data. To be chosen over a safer one, it
/// must leave this share less error.
const WEAK_RIDGE_MARGIN: f64 = 0.02;

/// A coordinate, standardised.
#[derive(Clone, Copy)]
struct Variable {
    coordinate: usize,
    mean: f64,
    scale: f64,
}

impl Variable {
    fn new(state: &State, coordinate: usize) -> Self {
        let x = state.problem.points.coordinate(coordinate);
        let mean = x.iter().map(|&x| f64::from(x)).sum::<f64>() / x.len() as f64;
        let variance = x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / x.len() as f64;
        Self { coordinate, mean, scale: (variance + 1e-12).sqrt().recip() }
    }

    #[inline(always)]
    fn at(&self, x: f32) -> f64 {
        (f64::from(x) - self.mean) * self.scale
    }
}

/// The constant, then the variables, then their products in pairs.
#[derive(Clone)]
struct Monomials {
    variables: Vec<Variable>,
    pairs: Vec<[usize; 2]>,
}

impl Monomials {
    fn len(&self) -> usize {
        1 + self.variables.len() + self.pairs.len()
    }

    /// Their values: one row a monomial, one column a data row.
    fn at(&self, state: &State, rows: impl ExactSizeIterator<Item = usize> + Clone) -> Array2<f64> {
        let count = rows.len();
        let mut values = vec![1.0; self.len() * count];
        vectorised(
            #[inline(always)]
            || {
                let (singles, products) = values[count..].split_at_mut(self.variables.len() * count);
                for (variable, values) in self.variables.iter().zip(singles.chunks_mut(count)) {
                    let x = state.problem.points.coordinate(variable.coordinate);
                    values.iter_mut().zip(rows.clone()).for_each(|(value, row)| *value = variable.at(x[row]));
                }
                for ([a, b], values) in self.pairs.iter().zip(products.chunks_mut(count)) {
                    let factors = singles[a * count..].iter().zip(&singles[b * count..]);
                    values.iter_mut().zip(factors).for_each(|(value, (a, b))| *value = a * b);
                }
            },
        );
        Array2::from_shape_vec((self.len(), count), values).expect("there is one value a monomial and row")
    }

    /// `Σ coefficient · monomial`, as one grid of level 0 for each. A square reads its coordinate twice.
    fn grids(&self, coefficients: &DVector<f64>) -> Pieces {
        let singles = self.variables.iter().map(|&variable| vec![variable]);
        let pairs = self.pairs.iter().map(|pair| pair.iter().map(|&i| self.variables[i]).collect());
        let grid = |(factors, &coefficient): (Vec<Variable>, &f64)| {
            let shape = Shape::new(factors.iter().map(|factor| (factor.coordinate, Axis::line(0))));
            let times = |corners: Vec<f64>, factor: &Variable| {
                corners.iter().flat_map(|value| [value * factor.at(0.0), value * factor.at(1.0)]).collect()
            };
            (shape.expect("four nodes are few enough"), factors.iter().fold(vec![coefficient], times))
        };
        let dense = [Vec::new()].into_iter().chain(singles).chain(pairs).zip(coefficients).map(grid).collect();
        Pieces { dense, sparse: Vec::new() }
    }

    /// `Bᵀ W B` of each lane.
    fn grams(&self, state: &State) -> Vec<DMatrix<f64>> {
        let (size, folds) = (self.len(), &state.folds);
        let of_class = |class: u8| {
            let rows: Vec<usize> = (0..state.rows()).filter(|&row| folds.classes[row] == class).collect();
            rows.chunks(BLOCK_ROWS).fold(Array2::zeros((size, size)), |sum, rows| {
                let roots = Array1::from_iter(rows.iter().map(|&row| f64::from(folds.weights[row]).sqrt()));
                let weighted = self.at(state, rows.iter().copied()) * roots;
                sum + weighted.dot(&weighted.t())
            })
        };
        let classes: Vec<Array2<f64>> = (0..8).into_par_iter().map(of_class).collect();
        let entry = |lane: usize, i, j| -> f64 {
            classes.iter().zip(&folds.trains).map(|(gram, trains)| gram[(i, j)] * f64::from(trains.0[lane])).sum()
        };
        (0..8).map(|lane| DMatrix::from_fn(size, size, |i, j| entry(lane, i, j))).collect()
    }

    /// `Bᵀ W r`, one column a lane.
    fn right_sides(&self, state: &State) -> Array2<f64> {
        state.training.chunks(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS)).fold(
            Array2::zeros((self.len(), 8)),
            |sum, (training, first)| {
                let lanes = Array2::from_shape_fn((training.len(), 8), |(i, lane)| f64::from(training[i].0[lane]));
                sum + self.at(state, first..first + training.len()).dot(&lanes)
            },
        )
    }
}

pub(crate) struct Polynomial {
    monomials: Monomials,
    /// Each lane's factorised system.
    factors: Vec<Cholesky<f64, Dyn>>,
}

impl Polynomial {
    /// The number of coefficients of a polynomial in this many variables.
    pub fn size(variables: usize, quadratic: bool) -> usize {
        1 + variables + if quadratic { variables * (variables + 1) / 2 } else { 0 }
    }

    /// The work of [`Polynomial::new`], in about processor cycles.
    pub fn building_cost(size: usize, rows: usize) -> f64 {
        let (size, rows) = (size as f64, rows as f64);
        0.25 * size * size * rows + RIDGES.len() as f64 * (4.0 * size * rows + size.powi(3))
    }

    /// The work of a trial.
    pub fn cost(&self, rows: usize) -> f64 {
        6.0 * (self.monomials.len() * rows) as f64
    }

    /// The polynomial in these coordinates with the ridge that suits the held-out rows, and its first trial.
    pub fn new(state: &State, coordinates: &[usize], quadratic: bool) -> Option<(Self, Trial)> {
        let variables: Vec<_> = coordinates.iter().map(|&coordinate| Variable::new(state, coordinate)).collect();
        let pairs = (0..variables.len()).filter(|_| quadratic).flat_map(|b| (0..=b).map(move |a| [a, b])).collect();
        let monomials = Monomials { variables, pairs };
        let (grams, right_sides) = rayon::join(|| monomials.grams(state), || monomials.right_sides(state));
        let identity = DMatrix::identity(monomials.len(), monomials.len());
        let attempt = |&ridge: &f64| {
            let factors = grams.iter().map(|gram| (gram + &identity * ridge).cholesky()).collect::<Option<_>>()?;
            let polynomial = Self { monomials: monomials.clone(), factors };
            let trial = polynomial.solve(state, &right_sides);
            Some((polynomial, trial))
        };
        let attempts: Vec<_> = RIDGES.par_iter().filter_map(attempt).collect();
        let left = |(_, trial): &(Self, Trial)| (state.error() - trial.evidence.gain).max(0.0);
        let least = attempts.iter().map(left).fold(f64::INFINITY, f64::min);
        attempts.into_iter().find(|attempt| left(attempt) <= (1.0 + WEAK_RIDGE_MARGIN) * least)
    }

    /// Fits the residual.
    pub fn trial(&self, state: &State) -> Trial {
        self.solve(state, &self.monomials.right_sides(state))
    }

    fn solve(&self, state: &State, right_sides: &Array2<f64>) -> Trial {
        let size = self.monomials.len();
        let solve = |lane: usize| self.factors[lane].solve(&DVector::from_fn(size, |i, _| right_sides[(i, lane)]));
        let solutions: Vec<_> = (0..8).map(solve).collect();
        let coefficients = Array2::from_shape_fn((8, size), |(lane, i)| solutions[lane][i]);
        let mut values = vec![F32x8::ZERO; state.rows()];
        values.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block, values)| {
            let first = block * BLOCK_ROWS;
            let lanes = coefficients.dot(&self.monomials.at(state, first..first + values.len()));
            values
                .iter_mut()
                .enumerate()
                .for_each(|(i, value)| *value = F32x8::from_fn(|lane| lanes[(lane, i)] as f32));
        });
        state.judge(Solution::Rows(values, self.monomials.grids(&solutions[FINAL])))
    }
}
