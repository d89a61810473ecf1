//! The measured steps of a system, and free runs along them.

use std::ops::Range;

use crate::Tuning;

/// One input of the one-step function: a signal, some steps earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Regressor {
    /// The outputs are the first signals. They are fed back, and have the same scale as their regressors.
    pub signal: usize,
    /// How many steps earlier. At least 1 for an output.
    pub steps: usize,
}

/// Numbers that do not form a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RecordError(&'static str);

/// Rows of regressors and outputs. An identification expects them to span about the unit cube.
#[derive(Debug, Clone)]
pub struct Record {
    pub(crate) lags: Vec<Regressor>,
    regressors: Vec<f64>,
    outputs: Vec<f64>,
    runs: Vec<Range<usize>>,
    weights: Vec<f64>,
    /// The lowest and the highest value of each output.
    pub(crate) bounds: Vec<[f64; 2]>,
}

/// Stretches of consecutive rows to fit, and others to judge by.
#[derive(Debug, Clone)]
pub struct Fold {
    /// They start after the held-out rows.
    pub training: Vec<Range<usize>>,
    /// Each is run from its own first row.
    pub held_out: Vec<Range<usize>>,
}

/// The mean squared error of each output.
#[derive(Debug, Clone, PartialEq)]
pub struct Errors {
    /// On the model's own outputs.
    pub free_run: Vec<f64>,
    /// From the measured ones.
    pub one_step: Vec<f64>,
}

impl Errors {
    /// Lower is better: a mean of the logarithms of the errors, in which the free run counts most.
    pub fn score(&self) -> f64 {
        (1.0 - Tuning::ONE_STEP) * mean_logarithm(&self.free_run) + Tuning::ONE_STEP * mean_logarithm(&self.one_step)
    }

    /// The larger of each error.
    #[must_use]
    pub fn at_least(mut self, other: &Self) -> Self {
        let own = self.free_run.iter_mut().chain(&mut self.one_step);
        own.zip(other.free_run.iter().chain(&other.one_step)).for_each(|(own, other)| *own = own.max(*other));
        self
    }

    /// The mean of each. Panics without any, or if their outputs differ.
    pub fn mean(all: &[Self]) -> Self {
        let mean = |of: fn(&Self) -> &Vec<f64>| {
            (0..of(&all[0]).len()).map(|k| all.iter().map(|own| of(own)[k]).sum::<f64>() / all.len() as f64).collect()
        };
        Self { free_run: mean(|own| &own.free_run), one_step: mean(|own| &own.one_step) }
    }
}

/// Errors that are NaN count as infinite.
pub(crate) fn mean_logarithm(squares: &[f64]) -> f64 {
    let mean = squares.iter().map(|square| (square + Tuning::EXACT).ln()).sum::<f64>() / squares.len() as f64;
    if mean.is_nan() { f64::INFINITY } else { mean }
}

/// A row of a free run.
pub(crate) struct Step<'a> {
    pub row: usize,
    /// The rows since the run last started from measured values.
    pub age: usize,
    pub regressors: &'a [f64],
}

impl Record {
    /// Both `regressors` and `outputs` run row by row. The `runs` follow each other, and cover all rows.
    pub fn new(
        lags: &[Regressor],
        regressors: Vec<f64>,
        outputs: Vec<f64>,
        runs: Vec<Range<usize>>,
    ) -> Result<Self, RecordError> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(RecordError(fault));
        let rows = runs.iter().try_fold(0, |end, run| (run.start == end && !run.is_empty()).then_some(run.end));
        let rows = rows.filter(|&rows| rows > 0).ok_or(RecordError("the runs must follow each other from row 0"))?;
        let count = outputs.len() / rows;
        let is_whole = count > 0 && outputs.len() == count * rows && regressors.len() == lags.len() * rows;
        require(is_whole && !lags.is_empty(), "each row needs its regressors and its outputs")?;
        require(regressors.iter().chain(&outputs).all(|number| number.is_finite()), "a number is not finite")?;
        require(lags.iter().all(|lag| lag.signal >= count || lag.steps > 0), "an output cannot be its own regressor")?;
        let cut = |run: Range<usize>| {
            let pieces = run.len().div_ceil(Tuning::LONGEST_RUN);
            (0..pieces).map(move |i| run.start + i * run.len() / pieces..run.start + (i + 1) * run.len() / pieces)
        };
        let (runs, bounds) = (runs.into_iter().flat_map(cut).collect(), vec![[-Self::REACH, 1.0 + Self::REACH]; count]);
        Ok(Self { lags: lags.to_vec(), regressors, outputs, runs, weights: vec![1.0; rows], bounds })
    }

    /// A free run stops this far outside the unit cube, unless an output has a nearer bound.
    pub const REACH: f64 = 10.0;

    /// The same with a positive weight for each row.
    pub fn weighted(self, weights: Vec<f64>) -> Result<Self, RecordError> {
        let fits = weights.len() == self.rows() && weights.iter().all(|&weight| weight > 0.0 && weight.is_finite());
        fits.then_some(Self { weights, ..self }).ok_or(RecordError("each row needs a positive weight"))
    }

    /// The same for outputs that cannot pass a lowest and a highest value. Outputs beyond the list have none.
    #[must_use]
    pub fn bounded(mut self, bounds: &[[f64; 2]]) -> Self {
        self.bounds.iter_mut().zip(bounds).for_each(|(own, new)| *own = [own[0].max(new[0]), own[1].min(new[1])]);
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    /// Stretches that cover all rows.
    pub(crate) fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    pub(crate) fn output_count(&self) -> usize {
        self.bounds.len()
    }

    pub(crate) fn regressors(&self, row: usize) -> &[f64] {
        &self.regressors[row * self.lags.len()..][..self.lags.len()]
    }

    pub(crate) fn outputs(&self, row: usize) -> &[f64] {
        &self.outputs[row * self.output_count()..][..self.output_count()]
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights[row]
    }

    /// The regressors that are earlier outputs, each with its position.
    pub(crate) fn feedback(&self) -> impl Iterator<Item = (usize, Regressor)> {
        self.lags.iter().copied().enumerate().filter(|(_, lag)| lag.signal < self.output_count())
    }

    /// Whether any regressor is an earlier output.
    pub fn has_feedback(&self) -> bool {
        self.feedback().next().is_some()
    }

    /// The stretches that some rows have of each run.
    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let pieces = self.runs.iter().map(move |run| run.start.max(rows.start)..run.end.min(rows.end));
        pieces.filter(|piece| !piece.is_empty())
    }

    /// The fold that holds out the part of this number, when the rows are cut into so many.
    pub fn fold(&self, part: usize, parts: usize) -> Fold {
        let start = part % parts * self.rows() / parts;
        let end = ((part % parts + 1) * self.rows() / parts).min(start + Tuning::HELD_OUT_ROWS);
        let training = self.within(end..self.rows()).chain(self.within(0..start));
        Fold { training: training.collect(), held_out: self.within(start..end).collect() }
    }

    /// The first rows with other inputs: each gets `share` times its deviation from `means` at a distant row,
    /// always or in pulses. The outputs still serve as initial values.
    pub(crate) fn disturbed(&self, means: &[f64], share: f64, pulsed: bool) -> Self {
        let (rows, width) = (self.rows().min(Tuning::HELD_OUT_ROWS), self.lags.len());
        let cell = |(row, position): (usize, usize)| {
            let distant = self.regressors((row + self.rows() * 5 / 13) % self.rows())[position] - means[position];
            let is_input = self.lags[position].signal >= self.output_count();
            let time = (row + Tuning::LONGEST_RUN).wrapping_sub(self.lags[position].steps) / 16;
            let is_on = !pulsed || (time as f64 * 0.618_034).fract() < 0.5;
            self.regressors(row)[position] + if is_input && is_on { share * distant } else { 0.0 }
        };
        Self {
            lags: self.lags.clone(),
            regressors: (0..rows * width).map(|at| cell((at / width, at % width))).collect(),
            outputs: self.outputs[..rows * self.output_count()].to_vec(),
            runs: self.within(0..rows).collect(),
            weights: self.weights[..rows].to_vec(),
            bounds: self.bounds.clone(),
        }
    }

    /// The errors of a one-step function on some stretches. It is given a row's number and regressors, and writes its
    /// outputs.
    pub fn errors(&self, stretches: &[Range<usize>], mut step: impl FnMut(usize, &[f64], &mut [f64])) -> Errors {
        let [free_run, one_step] = [usize::MAX, 1]
            .map(|horizon| self.run(stretches, horizon, |at, outputs| step(at.row, at.regressors, outputs)));
        Errors { free_run, one_step }
    }

    /// Runs `step` on its own outputs, from measured values again after every `horizon` rows. Returns each output's mean
    /// squared error.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        stretches: &[Range<usize>],
        horizon: usize,
        mut step: impl FnMut(Step, &mut [f64]),
    ) -> Vec<f64> {
        let (count, feedback) = (self.output_count(), Vec::from_iter(self.feedback()));
        let (mut squares, mut total, mut regressors) = (vec![0.0; count], 0.0, vec![0.0; self.lags.len()]);
        let mut simulated = vec![0.0; count * stretches.iter().map(Range::len).max().unwrap_or(0).min(horizon)];
        for (row, age) in stretches.iter().flat_map(|stretch| stretch.clone().zip((0..horizon).cycle())) {
            regressors.copy_from_slice(self.regressors(row));
            for &(position, lag) in feedback.iter().filter(|(_, lag)| lag.steps <= age) {
                regressors[position] = simulated[(age - lag.steps) * count + lag.signal];
            }
            let outputs = &mut simulated[age * count..][..count];
            step(Step { row, age, regressors: &regressors }, outputs);
            for (((output, [low, high]), measured), square) in
                outputs.iter_mut().zip(&self.bounds).zip(self.outputs(row)).zip(&mut squares)
            {
                *output = output.max(*low).min(*high);
                *square += self.weights[row] * (measured - *output).powi(2);
            }
            total += self.weights[row];
        }
        squares.into_iter().map(|square| square / total).collect()
    }
}
