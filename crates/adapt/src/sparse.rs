//! The stage of a search that gives a straight line to each sparse column.
//!
//! A round is one Newton step towards the least of `loss + λ Σ sⱼ βⱼ²`, by conjugate gradients. It is judged and scaled on
//! the held-out rows, as any trial is. The sⱼ are first equal for columns of equal size, then equal in the columns' own
//! units, and then learned from β, which sets a few strong columns free. Each change stays only if it gains.

use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Axis, Basis, Grid, Shape};
use opticom_solve::ConjugateGradients;
use rayon::prelude::*;

use crate::Tuning;
use crate::evidence::Evidence;
use crate::lambda::{self, Walk};
use crate::lanes::FINAL;
use crate::output::Output;
use crate::search::Search;
use crate::sparse_columns::SparseColumns;
use crate::state::State;
use crate::trial::{Grids, Solution, Trial};

/// The walk from a λ that has been searched for already.
const NEARBY: Walk = Walk { factor: 2.0, solves: 3, patience: 1 };

pub(crate) struct Stage<'a> {
    columns: &'a SparseColumns,
    lambda: f64,
    /// The sⱼ of each lane, after a 0 for the constant.
    penalties: Vec<F32x8>,
    /// The work so far.
    pub work: f64,
}

impl<'a> Stage<'a> {
    pub fn new(columns: &'a SparseColumns, tuning: &Tuning) -> Self {
        let penalties = with_constant(columns.units.iter().map(|_| F32x8::splat(1.0)));
        Self { columns, lambda: tuning.first_lambda, penalties, work: 0.0 }
    }

    /// Fits the lines beside whatever else the model has. It may be run again once that has changed.
    pub fn run(&mut self, search: &mut Search) {
        let is_first = self.work == 0.0;
        self.converge(search, Walk::full(&search.plan.tuning, 1));
        if is_first && let Some(shared) = self.in_shared_units() {
            self.try_penalties(search, shared);
        }
        for _ in 0..search.plan.tuning.reweightings {
            let learned = self.reweighted(&search.state);
            if !self.try_penalties(search, learned) {
                break;
            }
        }
        search.state.update_hessians();
    }

    /// Returns whether they gained enough to go on.
    fn try_penalties(&mut self, search: &mut Search, penalties: Vec<F32x8>) -> bool {
        let before = (self.lambda, std::mem::replace(&mut self.penalties, penalties));
        let gain = self.converge(search, NEARBY);
        if gain == 0.0 {
            (self.lambda, self.penalties) = before;
        }
        is_worth_a_round(gain, &search.state)
    }

    /// Takes rounds while they gain. Returns the drop in held-out deviance.
    fn converge(&mut self, search: &mut Search, mut walk: Walk) -> f64 {
        let mut total = 0.0;
        for _ in (0..Tuning::SPARSE_ROUNDS).take_while(|_| !search.progress.should_stop()) {
            let (lambda, trial) = self.trial(search, walk);
            let significance = search.state.leniency() * search.plan.tuning.significance;
            if trial.evidence.significance() <= significance {
                break;
            }
            let gain = search.state.advance(vec![trial], 1.0).1;
            (self.lambda, total, walk) = (lambda, total + gain, NEARBY);
            if !is_worth_a_round(gain, &search.state) {
                break;
            }
        }
        total
    }

    /// The best step, with its λ.
    fn trial(&mut self, search: &Search, walk: Walk) -> (f64, Trial) {
        let (state, columns, penalties) = (&search.state, self.columns, &self.penalties);
        let mut systems: Vec<System> = state.outputs.par_iter().map(|own| System::new(columns, state, own)).collect();
        let mut attempt = |lambda: f64| {
            let solve = |(system, output): (&mut System, &Output)| {
                system.solve(columns, (lambda, penalties), &output.grids.slopes)
            };
            let mut solved: Vec<_> = systems.par_iter_mut().zip(&state.outputs).map(solve).map(Some).collect();
            state.judge(|output| solved[output].take().expect("each output is solved once"))
        };
        let first = (self.lambda, attempt(self.lambda));
        let (lambda, trial) = lambda::search(first, walk, attempt, |own| own.evidence, |_: &Evidence| 0.0);
        self.work += systems.iter().map(|own| own.iterations as f64 * columns.cost()).sum::<f64>();
        (lambda, trial)
    }

    /// The penalties of plain ridge regression, unless the columns are of about one size.
    fn in_shared_units(&self) -> Option<Vec<F32x8>> {
        let logarithms = Vec::from_iter(self.columns.units.iter().map(|unit| unit.ln()));
        let count = |column: usize| self.columns.count(column + 1) as f64;
        let mean = |of: &dyn Fn(f64) -> f64| {
            let (all, weighted) = (0..logarithms.len(), |column: usize| count(column) * of(logarithms[column]));
            all.clone().map(weighted).sum::<f64>() / all.map(count).sum::<f64>()
        };
        let centre = mean(&|own| own);
        let penalty = |own: &f64| F32x8::splat((2.0 * (centre - own)).clamp(-9.0, 9.0).exp() as f32);
        (mean(&|own| (own - centre).powi(2)) > 1e-3).then(|| with_constant(logarithms.iter().map(penalty)))
    }

    /// Two steps of expectation maximisation in one, for a prior variance of each column's own.
    ///
    /// The rows decide the share `γ = h / (h + λs)` of a coefficient, and `z² ∝ sβ² / γ` has a mean of 1. One step multiplies the
    /// variance by `1 − γ + γz²`. Each lane uses only its own β, so its held-out rows stay honest.
    fn reweighted(&self, state: &State) -> Vec<F32x8> {
        let zeros = || vec![F32x8::ZERO; self.columns.size()];
        let (mut shares, mut squares, mut diagonal) = (zeros(), zeros(), zeros());
        for output in &state.outputs {
            self.columns.diagonal(&hessians(state, output), &mut diagonal);
            for (j, (&slope, &penalty)) in output.grids.slopes.iter().zip(&self.penalties).enumerate().skip(1) {
                shares[j] += diagonal[j].over_positive(diagonal[j] + penalty.scale(self.lambda as f32));
                squares[j] += penalty * slope * slope;
            }
        }
        let [all_shares, all_squares] = [&shares, &squares].map(|own| crate::lanes::lane_sums(own.iter().copied()));
        let (unit, outputs) = (all_shares.over_positive(all_squares), state.outputs.len() as f32);
        let penalty = |j: usize| {
            let factor = F32x8::splat(1.0) + (squares[j] * unit - shares[j]).scale(outputs.recip());
            F32x8(self.penalties[j].over_positive(factor * factor).0.map(|own| own.clamp(1e-5, 1e5)))
        };
        with_constant((1..self.columns.size()).map(penalty))
    }
}

fn with_constant(penalties: impl Iterator<Item = F32x8>) -> Vec<F32x8> {
    [F32x8::ZERO].into_iter().chain(penalties).collect()
}

fn is_worth_a_round(gain: f64, state: &State) -> bool {
    gain > (Tuning::SPARSE_GAIN * state.error()).max(4.0 * state.noise())
}

/// Each row's `w·h`, in the lanes that train on it.
fn hessians(state: &State, output: &Output) -> Vec<F32x8> {
    (0..state.rows()).map(|row| output.hessians.get(row).copied().unwrap_or_else(|| state.hessian(row))).collect()
}

/// `(BᵀHB + λS) δ = −Bᵀg − λSβ` for one output. Each λ starts from the δ of the last.
struct System {
    hessians: Vec<F32x8>,
    diagonal: Vec<F32x8>,
    descent: Vec<F32x8>,
    change: Vec<F32x8>,
    iterations: usize,
}

impl System {
    fn new(columns: &SparseColumns, state: &State, output: &Output) -> Self {
        let [mut diagonal, mut descent, change] = [(); 3].map(|()| vec![F32x8::ZERO; columns.size()]);
        let hessians = hessians(state, output);
        columns.diagonal(&hessians, &mut diagonal);
        columns.project(&output.descent, &mut descent);
        Self { hessians, diagonal, descent, change, iterations: 0 }
    }

    fn solve(&mut self, columns: &SparseColumns, (lambda, penalties): (f64, &[F32x8]), slopes: &[F32x8]) -> Solution {
        let penalties = Vec::from_iter(penalties.iter().map(|own| own.scale(lambda as f32)));
        let mut right_side = self.descent.clone();
        right_side.iter_mut().zip(slopes.iter().zip(&penalties)).for_each(|(own, (&slope, &s))| *own -= s * slope);
        let inverse = |(&own, &penalty)| F32x8::splat(1.0).over_positive(own + penalty);
        let inverses: Vec<F32x8> = self.diagonal.iter().zip(&penalties).map(inverse).collect();
        let mut values = vec![F32x8::ZERO; columns.rows()];
        let mut system = |x: &[F32x8], out: &mut [F32x8]| {
            columns.evaluate(x, &mut values);
            values.iter_mut().zip(&self.hessians).for_each(|(value, &own)| *value = *value * own);
            columns.project(&values, out);
            out.iter_mut().zip(x.iter().zip(&penalties)).for_each(|(out, (&x, &penalty))| *out += penalty * x);
        };
        let mut jacobi = |x: &[F32x8], out: &mut [F32x8]| {
            out.iter_mut().zip(x.iter().zip(&inverses)).for_each(|(out, (&x, &inverse))| *out = x * inverse);
        };
        let outcome = ConjugateGradients::default().solve(
            &mut system,
            &mut jacobi,
            &right_side,
            &mut self.change,
            Tuning::SPARSE_SOLVE,
        );
        self.iterations += outcome.iterations + 2;
        columns.evaluate(&self.change, &mut values);
        Solution::Rows(values, Grids { slopes: self.change.clone(), ..Grids::default() })
    }
}

/// The final lane's lines as grids, on the coordinates from `first` on. The least are dropped, as far as all of them add
/// less than `negligible` to the squared scores of the rows.
pub(crate) fn grids(columns: &SparseColumns, slopes: &[F32x8], first: usize, negligible: f64) -> Vec<Grid> {
    let slope = |position: usize| f64::from(slopes[position].0[FINAL]);
    let energy = |position: usize| slope(position).powi(2) * columns.count(position) as f64;
    let (mut kept, mut left) = (Vec::from_iter(1..slopes.len()), negligible);
    kept.sort_by(|&a, &b| energy(a).total_cmp(&energy(b)));
    kept.retain(|&position| {
        left -= energy(position);
        left < 0.0
    });
    kept.sort_unstable();
    let line = |position: usize| {
        let values = columns.ends[position - 1].map(|end| slope(position) * end);
        (vec![(first + position - 1, Axis::line(0))], values.to_vec())
    };
    let grid = |(axes, values)| Grid::dense(Shape::new(axes).ok()?, Basis::Multilinear, values).ok();
    let constant = slopes.first().map(|_| (Vec::new(), vec![slope(0)]));
    constant
        .into_iter()
        .chain(kept.into_iter().map(line))
        .map(|own| grid(own).expect("each node has a value"))
        .collect()
}
