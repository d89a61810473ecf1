//! The form of a system: which regressors it reads, and how.

use crate::Record;
use crate::shapes::SHAPES;

/// What the ridges read. The linear part always reads both kinds of regressor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reads {
    Both,
    /// Only earlier outputs, as a spring or friction does.
    Outputs,
    /// Only inputs, as a valve or a dead zone does.
    Inputs,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Structure {
    /// The positions of the regressors that are earlier outputs, and of the others.
    pub regressors: [Vec<usize>; 2],
    /// The positions of the last outputs that a step starts from. Such an output integrates: the rest of the system
    /// sees only differences of it.
    pub increments: Vec<usize>,
    pub reads: Reads,
    pub ridges: usize,
    /// Whether the ridges are cubic polynomials across all rows.
    pub is_cubic: bool,
}

impl Structure {
    /// A linear system on the regressors at these positions.
    pub fn linear(record: &Record, positions: impl Iterator<Item = usize>) -> Self {
        let (outputs, inputs) = positions.partition(|&position| record.lags[position].signal < record.output_count());
        Self { regressors: [outputs, inputs], increments: Vec::new(), reads: Reads::Both, ridges: 0, is_cubic: false }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.regressors[0].len() + self.regressors[1].len()
    }

    /// The regressors that the ridges read, counted outputs first.
    #[inline(always)]
    pub fn read(&self) -> std::ops::Range<usize> {
        match self.reads {
            Reads::Both => 0..self.width(),
            Reads::Outputs => 0..self.regressors[0].len(),
            Reads::Inputs => self.regressors[0].len()..self.width(),
        }
    }

    /// The factor by which the shapes are widened.
    #[inline(always)]
    pub fn widening(&self) -> f64 {
        if self.is_cubic { 4.0 } else { 1.0 }
    }

    pub fn parameters(&self, outputs: usize) -> usize {
        outputs * (self.width() + 1 + SHAPES * self.ridges) + self.ridges * (self.read().len() + 1)
    }

    /// The same with steps that start from the regressor at this position, if it has that.
    pub fn with_increment(mut self, last: usize) -> Self {
        self.increments.extend(self.regressors[0].contains(&last).then_some(last));
        self
    }

    /// The same with only some regressors, and those that steps start from.
    pub fn retaining(mut self, is_kept: impl Fn(usize) -> bool) -> Self {
        let increments = &self.increments;
        self.regressors.iter_mut().for_each(|own| own.retain(|&at| is_kept(at) || increments.contains(&at)));
        self
    }

    /// The same without the oldest third of the lags of each output (0) or each input (1).
    pub fn shortened(&self, record: &Record, kind: usize) -> Self {
        let lags = || self.regressors[kind].iter().map(|&position| record.lags[position]);
        let is_recent = |position: &usize| {
            let own = record.lags[*position];
            let steps = || lags().filter(|lag| lag.signal == own.signal).map(|lag| lag.steps);
            steps().filter(|&steps| steps < own.steps).count() < (2 * steps().count() + 1) / 3
        };
        let mut shorter = self.clone();
        shorter.regressors[kind].retain(is_recent);
        shorter
    }
}
