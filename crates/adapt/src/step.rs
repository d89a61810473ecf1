//! The length of a round's step, where a Newton step can overshoot.

use opticom_grid::simd::{F32x8, dot, vectorised};
use opticom_loss::{LogSumExp, Loss};

use crate::Tuning;
use crate::lanes::Split;
use crate::output::Output;

/// A step along each output's change of scores, in the lane that holds each row out.
pub(crate) struct Line<'a> {
    outputs: &'a [Output<'a>],
    scores: Vec<Vec<f32>>,
    changes: Vec<Vec<f32>>,
    weights: Vec<f32>,
}

impl<'a> Line<'a> {
    /// The changes are in the outputs' `descent`.
    pub fn new(outputs: &'a [Output<'a>], split: &Split) -> Self {
        let held_out =
            |rows: &[F32x8]| Vec::from_iter(rows.iter().enumerate().map(|(row, own)| own.0[split.class(row)]));
        Self {
            outputs,
            scores: outputs.iter().map(|output| held_out(&output.scores)).collect(),
            changes: outputs.iter().map(|output| held_out(&output.descent)).collect(),
            weights: (0..split.classes.len()).map(|row| split.held_out_weight(row)).collect(),
        }
    }

    /// The first of `longest`, half of it and so on that lowers the held-out loss, or zero. Also returns the drop in deviance.
    pub fn safe_length(&self, longest: f64) -> (f64, f64) {
        let before = self.losses(0.0);
        let with_drop = |length: f64| {
            let drops =
                Vec::from_iter(before.iter().zip(self.losses(length as f32)).map(|(before, after)| before - after));
            (length, 2.0 * f64::from(dot(&drops, &self.weights)))
        };
        (0..10)
            .map(|halvings| with_drop(longest / f64::from(1 << halvings)))
            .find(|own| own.1 > 0.0)
            .unwrap_or_default()
    }

    /// The length of a Newton step for all classes at once. Each has chosen its change as if the others stood still, so two
    /// that are confused go twice too far. The curvature is the variance of a row's changes under its probabilities.
    pub fn joint_length(&self) -> f64 {
        let (mut slopes, mut means, mut squares) = [(); 3].map(|()| vec![0.0; self.weights.len()]).into();
        for ((scores, changes), output) in self.moved(0.0).iter().zip(&self.changes).zip(self.outputs) {
            vectorised(
                #[inline(always)]
                || {
                    let sums = slopes.iter_mut().zip(&mut means).zip(&mut squares);
                    let rows = scores.iter().zip(changes).zip(output.target);
                    for (((slope, mean), square), ((&score, change), target)) in sums.zip(rows) {
                        let chance = Loss::Softmax.derivatives(0.0, [score]).gradient[0];
                        *slope += (target - chance) * change;
                        *mean += chance * change;
                        *square += chance * change * change;
                    }
                },
            );
        }
        squares.iter_mut().zip(means).for_each(|(square, mean)| *square -= mean * mean);
        let length = f64::from(dot(&slopes, &self.weights) / dot(&squares, &self.weights));
        if length > 0.0 { length.min(2.0 * Tuning::LARGEST_COEFFICIENT) } else { 0.0 }
    }

    /// Each output's scores after a step, normalised if they are those of several classes.
    fn moved(&self, length: f32) -> Vec<Vec<f32>> {
        let mut all = self.scores.clone();
        let mut totals = vec![LogSumExp::default(); self.weights.len()];
        let is_softmax = self.outputs[0].loss == Loss::Softmax;
        vectorised(
            #[inline(always)]
            || {
                for (scores, changes) in all.iter_mut().zip(&self.changes) {
                    scores.iter_mut().zip(changes).for_each(|(score, change)| *score += length * change);
                    if is_softmax {
                        for (total, &score) in totals.iter_mut().zip(&*scores) {
                            total.add([score]);
                        }
                    }
                }
                if is_softmax {
                    let totals = Vec::from_iter(totals.iter().map(|total| total.value()[0]));
                    all.iter_mut()
                        .for_each(|own| own.iter_mut().zip(&totals).for_each(|(score, total)| *score -= total));
                }
            },
        );
        all
    }

    /// Each row's loss over all outputs.
    fn losses(&self, length: f32) -> Vec<f32> {
        let mut sums = vec![0.0; self.weights.len()];
        for (scores, output) in self.moved(length).into_iter().zip(self.outputs) {
            let values = vectorised(
                #[inline(always)]
                || output.loss.values(output.target, scores),
            );
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        sums
    }

    /// Twice the held-out loss before the step.
    pub fn deviance(&self) -> f64 {
        2.0 * f64::from(dot(&self.losses(0.0), &self.weights))
    }
}
