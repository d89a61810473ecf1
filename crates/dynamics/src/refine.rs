//! Fits one structure on one fold: one step ahead, and then over ever longer runs.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::form::Form;
use crate::record::{Errors, mean_logarithm};
use crate::structure::Structure;
use crate::system::{LANES, System};
use crate::whitening::Moments;
use crate::{Fold, Record, Tuning};

/// The precision of the linear part's prior, where that of the ridges' is 1. It only settles what the rows do not.
const LINEAR_PRECISION: f64 = 0.01;
/// The errors of a run are related over about this many rows, which count as their square root.
const RELATED_ROWS: usize = 16;
/// A refinement ends after three steps that gain less than this share of the error.
const TOLERANCE: f64 = 2e-3;
/// A row costs about as much as the normal equations would with this many more parameters.
const STEP_COST: usize = 100;
/// The fewest rows to fit for each parameter, whatever the work.
const ROWS_PER_PARAMETER: usize = 10;

/// What all fits of an identification share.
pub(crate) struct Fitter<'a> {
    pub record: &'a Record,
    pub moments: &'a Moments,
    pub tuning: &'a Tuning,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

/// A system as it was when it ran best on the held-out rows.
#[derive(Debug, Clone)]
pub(crate) struct Member {
    pub system: System,
    pub errors: Errors,
    /// The rows that it learned from, and those that it stopped on.
    pub fold: Fold,
}

impl Fitter<'_> {
    /// `None` if the regressors have no principal components. `work` is as in [`Tuning::work`].
    pub fn fit(&self, structure: &Structure, mut fold: Fold, work: f64, seed: u64) -> Option<Member> {
        let (record, count) = (self.record, self.record.output_count());
        let parameters = structure.parameters(count);
        let mut left =
            ((work / (count * (parameters + STEP_COST).pow(2)) as f64) as usize).max(ROWS_PER_PARAMETER * parameters);
        left = left.min(Tuning::LONGEST_RUN);
        for stretch in &mut fold.training {
            stretch.end = stretch.end.min(stretch.start + left);
            left -= stretch.len();
        }
        fold.training.retain(|stretch| !stretch.is_empty());

        // A linear fit one step ahead measures the noise, and what is left for the ridges.
        let form = |structure: Structure, noise: f64, amplitudes: Vec<f64>| {
            let whitening =
                self.moments.whitening(record, &structure, noise + Tuning::EXACT, self.tuning.input_floor)?;
            Some(Form { record, means: &self.moments.means, structure, whitening, amplitudes })
        };
        let first = form(Structure { ridges: 0, ..structure.clone() }, 0.0, vec![1.0; count])?;
        let squares = first.system(&self.least_squares(&first, &fold)).squares(record, &fold.training, 1);
        let amplitudes = squares.iter().map(|square| self.tuning.amplitude * (square + Tuning::EXACT).sqrt());
        let noise = self.tuning.output_floor * mean_logarithm(&squares).exp();
        let form = form(structure.clone(), noise, amplitudes.collect())?;

        let linear = Form { structure: first.structure, ..form.clone() };
        let mut centre = self.least_squares(&linear, &fold);
        centre.resize(form.len(), 0.0);
        let mut parameters = start(&form, &centre, seed);

        let judged = |system: System| {
            let (errors, share) = (system.errors(record, &fold.held_out), self.tuning.own_rows);
            let own = mean_logarithm(&system.squares(record, &fold.training, usize::MAX));
            ((1.0 - share) * errors.score() + share * own, errors, system)
        };
        let mut best = judged(form.system(&centre));
        let (mut horizon, longest) = (1, fold.training.iter().map(Range::len).max()?);
        loop {
            self.descend(&form, &mut parameters, &centre, (&fold.training, horizon), |system| {
                let own = judged(system);
                if own.0 < best.0 {
                    best = own;
                }
            });
            if horizon >= longest || structure.regressors[0].is_empty() {
                return Some(Member { errors: best.1, system: best.2, fold });
            }
            horizon *= Tuning::HORIZON_FACTOR;
        }
    }

    /// The parameters of a linear form that are best one step ahead.
    fn least_squares(&self, form: &Form, fold: &Fold) -> Vec<f64> {
        let mut parameters = vec![0.0; form.len()];
        // From the middle of the cube, no output starts at a bound.
        for (k, unit) in form.amplitudes.iter().enumerate() {
            let integrates = form.structure.increments.iter().any(|&last| self.record.lags[last].signal == k);
            parameters[form.of_output(k).end - 1] = if integrates { 0.0 } else { 0.5 / unit };
        }
        let (len, sizes) = (parameters.len(), &form.amplitudes);
        let gram = form.normal_equations(&form.system(&parameters), &fold.training, 1, sizes);
        if let Some(step) = solve(&gram, &vec![1e-10; len], |i| gram[(len, i)]) {
            parameters.iter_mut().zip(step).for_each(|(own, step)| *own += step);
        }
        parameters
    }

    /// Levenberg–Marquardt on `Σₖ ln(MSEₖ) + Σᵢ precisionᵢ·(θᵢ − centreᵢ)² / rows`, which is the posterior when the
    /// size of the noise is unknown. `visit` sees the system after each step.
    fn descend(
        &self,
        form: &Form,
        parameters: &mut Vec<f64>,
        centre: &[f64],
        (stretches, horizon): (&[Range<usize>], usize),
        mut visit: impl FnMut(System),
    ) {
        let (len, count) = (parameters.len(), form.amplitudes.len());
        let rows = stretches.iter().map(Range::len).sum::<usize>() as f64 / (horizon.min(RELATED_ROWS) as f64).sqrt();
        let mut precisions = vec![1.0; len];
        (0..count).for_each(|k| precisions[form.of_output(k)].fill(LINEAR_PRECISION));
        let evaluate = |parameters: &[f64]| {
            let system = form.system(parameters);
            let squares = system.squares(self.record, stretches, horizon);
            let prior: f64 = (0..len).map(|i| precisions[i] * (parameters[i] - centre[i]).powi(2)).sum();
            (count as f64 * mean_logarithm(&squares) + prior / rows, squares, system)
        };
        let ((mut cost, mut squares, mut system), mut damping, mut slow) = (evaluate(parameters), 1e-3, 0);
        for _ in 0..self.tuning.iterations {
            if slow == 3 || (self.should_stop)() {
                return;
            }
            let sizes = Vec::from_iter(squares.iter().map(|square| (square + Tuning::EXACT).sqrt()));
            let gram = form.normal_equations(&system, stretches, horizon, &sizes);
            let slope = |i: usize| gram[(len, i)] - precisions[i] / rows * (parameters[i] - centre[i]);
            let attempt = |_| {
                let diagonal = Vec::from_iter(precisions.iter().map(|own| own * (1.0 / rows + damping)));
                damping *= 5.0;
                let moved = solve(&gram, &diagonal, slope)?.into_iter().zip(&*parameters).map(|(step, own)| own + step);
                let moved = Vec::from_iter(moved);
                Some((evaluate(&moved), moved)).filter(|(own, _)| own.0 < cost)
            };
            let Some((found, moved)) = (0..14).find_map(attempt) else { return };
            slow = if cost - found.0 < TOLERANCE { slow + 1 } else { 0 };
            ((cost, squares, system), *parameters, damping) = (found, moved, damping / 15.0);
            visit(system.clone());
        }
    }
}

/// Solves with the leading block of `gram` plus a diagonal.
fn solve(gram: &Mat<f64>, diagonal: &[f64], right: impl Fn(usize) -> f64) -> Option<Vec<f64>> {
    let len = diagonal.len();
    let mut matrix = gram.submatrix(0, 0, len, len).to_owned();
    (0..len).for_each(|i| matrix[(i, i)] += diagonal[i] + 1e-13 * gram[(i, i)]);
    Some(matrix.llt(Side::Lower).ok()?.solve(Mat::from_fn(len, 1, |i, _| right(i))).col_as_slice(0).to_vec())
}

/// Small ridges in random directions, each of which spreads the rows over about two cells.
pub(crate) fn start(form: &Form, centre: &[f64], seed: u64) -> Vec<f64> {
    let (mut parameters, mut rng) = (centre.to_vec(), ChaCha8Rng::seed_from_u64(seed));
    let spread = form.whitening.variances[form.structure.read()].iter().sum::<f64>().max(0.1).sqrt();
    for ridge in 0..form.structure.ridges {
        let [positions, coefficients] = form.of_ridges(ridge / LANES);
        let sizes = positions.clone().map(|at| (at, if at + 1 < positions.end { 1.0 / spread } else { 0.7 }));
        for (at, size) in sizes.chain(coefficients.map(|at| (at, 0.1))) {
            parameters[LANES * at + ridge % LANES] = size * 3_f64.sqrt() * rng.random_range(-1.0..1.0);
        }
    }
    parameters
}
