//! Averages the systems of several folds.

use opticom_grid::GridSum;
use rayon::prelude::*;

use crate::judge::Judge;
use crate::record::Errors;
use crate::refine::{Fitter, Member};
use crate::system::System;
use crate::whitening::Moments;
use crate::{Record, Tuning, search};

/// A system, and what is known of its errors.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Identified {
    /// For each output, its one-step function of the regressors, before its bounds.
    pub functions: Vec<GridSum>,
    /// Row by row, each output one step ahead, by the members that did not learn from the row if there are any.
    pub held_out: Vec<f64>,
    /// The members' mean errors on the stretches that they held out.
    pub errors: Errors,
}

/// Identifies a system on the current thread pool, whose size changes no bit. `None` if the record is too short or too
/// wide, or if `should_stop` leaves no time.
pub fn identify(
    record: &Record,
    tuning: &Tuning,
    seed: u64,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Option<Identified> {
    identify_with(record, &[], tuning, seed, should_stop)
}

/// The same, also trying the regressors at the `suggested` positions by themselves.
pub fn identify_with(
    record: &Record,
    suggested: &[usize],
    tuning: &Tuning,
    seed: u64,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Option<Identified> {
    if record.rows() < Tuning::FEWEST_ROWS || record.lags.len() > Tuning::PARAMETERS {
        return None;
    }
    let moments = Moments::of(record);
    let (fitter, judge) =
        (Fitter { record, moments: &moments, tuning, should_stop }, Judge::new(record, &moments.means, tuning));
    let structure = search::best(&fitter, &judge, suggested, seed << 8)?;
    let member = |index: usize| {
        // Members start from the last block, so that a single one is judged on what follows its rows.
        let fold = record.fold(Tuning::BLOCKS - 1 + 3 * index, Tuning::BLOCKS);
        fitter.fit(&structure, fold, tuning.work, (seed << 8) + 4 + index as u64)
    };
    let members: Vec<Member> = (0..tuning.members).into_par_iter().with_max_len(1).filter_map(member).collect();
    let mut members = Vec::from_iter(judge.scores(&members).into_iter().zip(members));
    members.iter_mut().for_each(|own| own.0 += judge.divergence(&own.1.system));
    members.sort_by(|a, b| a.0.total_cmp(&b.0));
    let limit = members.get(members.len().saturating_sub(1) / 2)?.0 + Tuning::OUTLYING.ln();
    members.retain(|member| member.0 <= limit);
    // The mean of stable systems need not be stable.
    let mut system = System::mean(members.iter().map(|member| &member.1.system));
    while members.len() > 1
        && judge.score(&system, None, &[]) + judge.divergence(&system) > members[(members.len() - 1) / 2].0
    {
        members.pop();
        system = System::mean(members.iter().map(|member| &member.1.system));
    }
    let members = Vec::from_iter(members.into_iter().map(|member| member.1));
    Some(Identified {
        functions: (0..record.output_count()).map(|output| GridSum { terms: system.terms(output) }).collect(),
        held_out: held_out(record, &members, &system),
        errors: Errors::mean(&Vec::from_iter(members.iter().map(|own| own.errors.clone()))),
    })
}

fn held_out(record: &Record, members: &[Member], mean: &System) -> Vec<f64> {
    let (count, mut judges) = (record.output_count(), vec![None; record.rows()]);
    for member in members {
        member.fold.held_out.iter().for_each(|stretch| judges[stretch.clone()].fill(Some(&member.system)));
    }
    let mut values = vec![0.0; record.rows() * count];
    for (row, (outputs, judge)) in values.chunks_mut(count).zip(judges).enumerate() {
        judge.unwrap_or(mean).step(record.regressors(row), outputs);
    }
    values
}
