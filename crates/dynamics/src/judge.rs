//! How well a system will run on a new record.
//!
//! Held-out stretches are short, and often repeat what the others did. So a system is also run along whole runs, which
//! shows a slow drift, and on inputs that no fit has seen, where it should agree with others and must not diverge.

use std::ops::Range;

use crate::record::Errors;
use crate::refine::Member;
use crate::system::System;
use crate::{Record, Tuning};

pub(crate) struct Judge<'a> {
    record: &'a Record,
    tuning: &'a Tuning,
    whole: Vec<Range<usize>>,
    /// The record with somewhat other inputs, and with far larger and rougher ones.
    disturbed: Record,
    stressed: Record,
}

impl<'a> Judge<'a> {
    pub fn new(record: &'a Record, means: &[f64], tuning: &'a Tuning) -> Self {
        Self {
            whole: record.within(0..Tuning::LONGEST_RUN).collect(),
            disturbed: record.disturbed(means, tuning.disturbance, false),
            stressed: record.disturbed(means, tuning.stress, true),
            record,
            tuning,
        }
    }

    /// The [score](Errors::score) of each member, on its held-out stretches or on the whole runs if that is worse.
    pub fn scores(&self, members: &[Member]) -> Vec<f64> {
        let score = |(member, disagreement): (&Member, Vec<f64>)| {
            self.score(&member.system, Some(&member.errors), &disagreement)
        };
        members.iter().zip(self.disagreements(members)).map(score).collect()
    }

    pub fn score(&self, system: &System, held_out: Option<&Errors>, disagreement: &[f64]) -> f64 {
        let mut errors = system.errors(self.record, &self.whole);
        errors = held_out.into_iter().fold(errors, Errors::at_least);
        errors.free_run.iter_mut().zip(disagreement).for_each(|(own, more)| *own += self.tuning.disagreement * more);
        errors.score()
    }

    /// What a system's score loses if it reaches the end of its range under stress.
    pub fn divergence(&self, system: &System) -> f64 {
        let diverges = system.trajectory(&self.stressed).iter().any(|output| (output - 0.5).abs() >= Record::REACH);
        self.tuning.divergence * f64::from(diverges)
    }

    /// For each member and output, the mean squared distance from the members' median.
    fn disagreements(&self, members: &[Member]) -> Vec<Vec<f64>> {
        let runs = Vec::from_iter(members.iter().map(|member| member.system.trajectory(&self.disturbed)));
        let (count, rows) = (self.record.output_count(), self.disturbed.rows() as f64);
        let (mut squares, mut values) = (vec![vec![0.0; count]; runs.len()], Vec::new());
        for at in 0..runs.first().map_or(0, Vec::len) {
            values.clear();
            values.extend(runs.iter().map(|run| run[at]));
            let median = median(&mut values);
            squares.iter_mut().zip(&runs).for_each(|(own, run)| own[at % count] += (run[at] - median).powi(2) / rows);
        }
        squares
    }
}

/// Sorts the values, of which there is at least one.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
