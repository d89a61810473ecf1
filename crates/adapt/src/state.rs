//! A search's state: its outputs, and the round that moves them all.

use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use opticom_loss::{LogSumExp, Loss};
use rayon::prelude::*;

use crate::active::Active;
use crate::combination::Products;
use crate::evidence::Evidence;
use crate::folds::key;
use crate::hessians::Hessians;
use crate::lanes::Split;
use crate::output::{Output, TASK_ROWS, add_multiple, add_solutions};
use crate::step::Line;
use crate::trial::{Solution, Trial};
use crate::{Problem, Tuning, link};

/// w is a row's weight, and g and h are the loss's derivatives.
pub(crate) struct State<'a> {
    pub problem: Problem<'a>,
    pub tuning: &'a Tuning,
    pub split: Split<'a>,
    pub outputs: Vec<Output<'a>>,
    /// The mean over the outputs at some recent scores, so that outputs and rounds share the sums of `BᵀHB`.
    pub hessians: Hessians,
    /// The strongest evidence of any trial that was used.
    pub strongest: Evidence,
    /// The held-out deviance of classes. Pearson's χ² would follow the few rows that are confidently wrong.
    deviance: Option<f64>,
    /// Changes with each round, so that classes draw other rows.
    seed: u64,
}

impl<'a> State<'a> {
    /// Starts each lane from its best constant. `targets` are standardised, and run output by output.
    pub fn new(
        problem: Problem<'a>,
        losses: &[Loss],
        split: Split<'a>,
        targets: &'a [f32],
        tuning: &'a Tuning,
    ) -> Self {
        let output = |(target, &loss)| Output::new(target, loss, &split, problem.coordinates);
        let outputs: Vec<Output> = targets.chunks(problem.rows()).zip(losses).map(output).collect();
        let deviance = losses.iter().all(|loss| loss.is_for_classes()).then(|| Line::new(&outputs, &split).deviance());
        let hessians = Hessians::of_weights(&split);
        let seed = split.classes.iter().take(32).fold(0, |seed, &class| key(seed, class.into()));
        let strongest = Evidence::default();
        let mut state = Self { problem, tuning, split, outputs, hessians, strongest, deviance, seed };
        state.differentiate();
        state.update_hessians();
        state
    }

    pub fn rows(&self) -> usize {
        self.problem.rows()
    }

    /// The rows that a trial passes over, for all outputs together.
    pub fn active_rows(&self) -> usize {
        // Drawn rows have no `BᵀHB` in store, which takes about as long again.
        self.outputs.iter().map(|own| own.active.as_ref().map_or(self.rows(), |active| 2 * active.rows.len())).sum()
    }

    fn is_softmax(&self) -> bool {
        self.outputs[0].loss == Loss::Softmax
    }

    /// The factor on all thresholds of significance.
    pub fn leniency(&self) -> f64 {
        (self.rows() as f64 / self.tuning.few_rows as f64).sqrt().min(1.0)
    }

    /// A row's entry of the diagonal H.
    #[inline(always)]
    pub fn hessian(&self, row: usize) -> F32x8 {
        self.hessians.at(row, &self.split)
    }

    /// Takes H from the present scores. Returns whether it changed, which outdates every `BᵀHB`.
    pub fn update_hessians(&mut self) -> bool {
        if !self.outputs.iter().all(|output| output.loss.has_varying_hessian()) {
            return false;
        }
        let mut lanes = vec![F32x8::ZERO; self.rows()];
        self.outputs
            .iter()
            .for_each(|own| add_multiple(&mut lanes, (self.outputs.len() as f32).recip(), &own.hessians));
        self.hessians = Hessians::new(lanes, &self.split.classes);
        true
    }

    /// Lets each output [learn its link](link::bent). Returns whether any changed.
    pub fn learn_links(&mut self, least_gain: f64) -> bool {
        let mut changed = false;
        for output in &mut self.outputs {
            if let Some(loss) = link::bent(output, &self.split, least_gain) {
                output.hessians.resize(output.scores.len(), F32x8::ZERO);
                (output.loss, changed) = (loss, true);
            }
        }
        if changed {
            self.differentiate();
        }
        changed
    }

    /// The held-out error of all outputs, in the units of a trial's gain.
    pub fn error(&self) -> f64 {
        self.deviance.unwrap_or_else(|| self.outputs.iter().map(Output::error).sum())
    }

    /// The mean held-out error: the unit in which gains are judged. A row has one class, however many there are.
    pub fn noise(&self) -> f64 {
        self.error() / (self.rows() * if self.is_softmax() { 1 } else { self.outputs.len() }) as f64 * 8.0 / 7.0
    }

    /// Solves for each output, given its position, and evaluates the solutions on the held-out rows.
    pub fn judge(&self, mut solve: impl FnMut(usize) -> Solution) -> Trial {
        let with_values = |(position, output): (usize, &Output)| {
            let solution = solve(position);
            let values = output.held_out_values(&solution, self.problem.points, &self.split);
            (solution, values)
        };
        let solutions: Vec<_> = self.outputs.iter().enumerate().map(with_values).collect();
        let held_out = solutions.iter().zip(&self.outputs).map(|((_, values), output)| output.held_out(values));
        Trial { evidence: Evidence::of_rows(&Vec::from_iter(held_out), self.rows(), self.split.groups), solutions }
    }

    /// Adds a step along each output's best combination of the trials. Returns each trial's largest coefficient, and
    /// the drop in held-out deviance.
    pub fn advance(&mut self, trials: Vec<Trial>, step: f64) -> (Vec<f64>, f64) {
        let evidence: Vec<Evidence> = trials.iter().map(|trial| trial.evidence).collect();
        let mut offers: Vec<Vec<_>> = self.outputs.iter().map(|_| Vec::new()).collect();
        for trial in trials {
            offers.iter_mut().zip(trial.solutions).for_each(|(offers, solution)| offers.push(solution));
        }
        let combine = |(output, offers): (&Output, &Vec<(Solution, Vec<f32>)>)| {
            let columns: Vec<&[f32]> = offers.iter().map(|(_, values)| &values[..]).collect();
            let products = Products::new(&columns, output.judging_residuals());
            (products.coefficients(0.0, 0.0), products)
        };
        let mut combinations: Vec<(Vec<f64>, Products)> = self.outputs.par_iter().zip(&offers).map(combine).collect();
        let gain_of = |all: &[(Vec<f64>, Products)]| all.iter().map(|(own, products)| products.gain(own)).sum::<f64>();
        // A short step is a brake against noise, and eases as a round explains all of the error.
        let step =
            step + (Tuning::LONGEST_STEP - step).max(0.0) * (gain_of(&combinations) / self.error()).clamp(0.0, 1.0);
        let (mut largest, mut used) = (vec![0.0_f64; evidence.len()], Vec::new());
        for (((coefficients, _), offers), output) in combinations.iter_mut().zip(offers).zip(&self.outputs) {
            coefficients.iter_mut().for_each(|coefficient| *coefficient *= step);
            largest.iter_mut().zip(&*coefficients).for_each(|(largest, &own)| *largest = largest.max(own));
            let solutions = coefficients.iter().copied().zip(offers.into_iter().map(|(solution, _)| solution));
            used.push(output.constrained.feasible(solutions.filter(|&(own, _)| own > 0.0).collect()));
        }
        if used.iter().all(Vec::is_empty) {
            return (largest, 0.0);
        }
        let (length, gain) = self.add(&used, step).unwrap_or_else(|| (1.0, gain_of(&combinations)));
        for (output, used) in self.outputs.iter_mut().zip(used).filter(|_| length > 0.0) {
            for (coefficient, solution) in used {
                output.constrained.add(length * coefficient, &solution);
                output.grids.add(solution.into_grids(), length * coefficient);
            }
        }
        self.differentiate();
        largest.iter_mut().for_each(|largest| *largest *= length);
        let used = evidence.into_iter().zip(&largest).filter(|(_, largest)| **largest > 0.0).map(|(own, _)| own);
        self.strongest = used.fold(self.strongest, |a, b| if b.significance() > a.significance() { b } else { a });
        (largest, gain)
    }

    /// Adds each output's solutions to its scores. Unless the loss is quadratic, only a multiple of them that lowers it is
    /// added, and that is returned with the drop in deviance.
    fn add(&mut self, used: &[Vec<(f64, Solution)>], step: f64) -> Option<(f64, f64)> {
        let (points, is_softmax) = (self.problem.points, self.is_softmax());
        if self.outputs.iter().all(|output| output.loss.is_quadratic()) {
            self.outputs
                .iter_mut()
                .zip(used)
                .for_each(|(output, used)| add_solutions(&mut output.scores, used, points));
            return None;
        }
        // The descent is taken anew after the step, so until then it can hold the changes.
        self.outputs.par_iter_mut().zip(used).for_each(|(output, used)| {
            output.descent.fill(F32x8::ZERO);
            add_solutions(&mut output.descent, used, points);
        });
        let line = Line::new(&self.outputs, &self.split);
        let (length, gain) = line.safe_length(if is_softmax { step * line.joint_length() } else { 1.0 });
        self.outputs.iter_mut().for_each(|output| add_multiple(&mut output.scores, length as f32, &output.descent));
        self.deviance.iter_mut().for_each(|deviance| *deviance = (*deviance - gain).max(0.0));
        Some((length, gain))
    }

    /// Takes every output's derivatives at its scores. Several classes then draw their rows.
    fn differentiate(&mut self) {
        let is_softmax = self.is_softmax();
        let normalisers = if is_softmax { self.normalisers() } else { Vec::new() };
        self.seed = key(self.seed, 0);
        let Self { outputs, split, tuning, seed, .. } = self;
        outputs.par_iter_mut().enumerate().for_each(|(position, output)| {
            output.differentiate(&normalisers, split);
            let (lanes, rows, seed) = (
                [&output.descent[..], &output.hessians],
                [&output.scales[..], &output.residuals],
                key(*seed, position as u64),
            );
            output.active = is_softmax.then(|| Active::new(lanes, rows, split, tuning.active_share as f32, seed));
        });
    }

    /// Each row's `ln Σₖ e^sₖ`.
    fn normalisers(&self) -> Vec<F32x8> {
        let mut normalisers = vec![F32x8::ZERO; self.rows()];
        normalisers.par_chunks_mut(TASK_ROWS).enumerate().for_each(|(task, normalisers)| {
            let mut totals = vec![LogSumExp::default(); normalisers.len()];
            vectorised(
                #[inline(always)]
                || {
                    for output in &self.outputs {
                        for (total, scores) in totals.iter_mut().zip(&output.scores[task * TASK_ROWS..]) {
                            total.add(scores.0);
                            keep_iterations_apart();
                        }
                    }
                    for (normaliser, total) in normalisers.iter_mut().zip(&totals) {
                        *normaliser = F32x8(total.value());
                        keep_iterations_apart();
                    }
                },
            );
        });
        normalisers
    }
}
