//! Chooses a structure, one decision at a time, by free runs on held-out stretches.
//!
//! A fit of ridges may end in a poor minimum, so scores are noisy. The search starts from ridges on all lags, which are
//! seldom far from the best, and leaves them only for a clear gain.

use rayon::prelude::*;

use crate::Tuning;
use crate::judge::{Judge, median};
use crate::refine::Fitter;
use crate::structure::{Reads, Structure};
use crate::system::System;

/// Records of more rows than this are judged on two of their four quarters.
const AMPLE_ROWS: usize = 4000;
/// The ridges that the other decisions are made with.
const FIRST_RIDGES: usize = 4;

/// A linear system sheds lags for the ridges too only if that gains this much. Lesser gains may be theirs to make.
const CANCELLATION: f64 = 4.0;

struct Search<'a> {
    fitter: &'a Fitter<'a>,
    judge: &'a Judge<'a>,
    seed: u64,
    tried: Vec<Structure>,
    best: Structure,
    /// The lowest score of any structure that was taken.
    score: f64,
    /// That of the best one's mean on its own rows.
    seen: f64,
    /// The scores of all fits with ridges.
    fits: Vec<f64>,
}

/// `None` if the record is too wide. `suggested` are the positions of some regressors that may be enough.
pub(crate) fn best(fitter: &Fitter, judge: &Judge, suggested: &[usize], seed: u64) -> Option<Structure> {
    let Fitter { record, tuning, .. } = *fitter;
    let mut linear = Structure::linear(record, 0..record.lags.len());
    let fits = |own: &Structure| own.parameters(record.output_count()) <= Tuning::PARAMETERS;
    while !fits(&Structure { ridges: 1, ..linear.clone() }) {
        let shorter = linear.shortened(record, 0).shortened(record, 1);
        if std::mem::replace(&mut linear, shorter) == linear {
            break;
        }
    }
    let mut search = Search {
        fitter,
        judge,
        seed,
        tried: Vec::new(),
        best: linear.clone(),
        score: f64::INFINITY,
        seen: 0.0,
        fits: Vec::new(),
    };
    search.consider(linear, 0.0).then_some(())?;
    // Surplus lags give an exact record poles that its zeros cancel. They are arbitrary, and an unstable one ruins a run.
    search.shorter(0).into_iter().for_each(|own| _ = search.consider(own, CANCELLATION));
    let linear = (search.best.clone(), std::mem::replace(&mut search.score, f64::INFINITY), search.seen);
    if !(1..=FIRST_RIDGES).rev().any(|ridges| search.consider(Structure { ridges, ..linear.0.clone() }, 0.0)) {
        return Some(linear.0);
    }

    // A simpler form carries over to other inputs more surely, so on a long record it wins whatever luck could explain.
    // That is measured by a second try, which also keeps one unlucky start from letting every form win.
    let (mut simpler, mut margin) = (tuning.margin, tuning.margin);
    if record.rows() > AMPLE_ROWS {
        (search.seed, search.tried) = (seed + 64, Vec::new());
        search.consider(search.best.clone(), 0.0);
        (simpler, margin) = (-search.luck().min(tuning.preference), 0.0);
    }
    for (last, _) in record.feedback().filter(|(_, lag)| lag.steps == 1) {
        search.consider(search.best.clone().with_increment(last), simpler);
    }
    search.consider(Structure { is_cubic: true, ..search.best.clone() }, simpler);
    search.consider(search.best.clone().retaining(|position| suggested.contains(&position)), margin);
    for kind in [1, 0] {
        search.shorter(kind).into_iter().rev().any(|own| search.consider(own, simpler));
    }
    search.consider(Structure { reads: Reads::Outputs, ..search.best.clone() }, simpler);
    search.consider(Structure { reads: Reads::Inputs, ..search.best.clone() }, tuning.preference.max(margin));
    while search.consider(Structure { ridges: 2 * search.best.ridges, ..search.best.clone() }, margin) {}
    while search.consider(Structure { ridges: search.best.ridges.div_ceil(2), ..search.best.clone() }, margin) {}
    // Ridges that only ran badly on held-out stretches still beat a line once they are averaged.
    Some(if linear.1 < search.score && linear.2 < search.seen + tuning.preference { linear.0 } else { search.best })
}

impl Search<'_> {
    /// The best structure with ever fewer lags of the outputs (0) or of the inputs (1).
    fn shorter(&self, kind: usize) -> Vec<Structure> {
        let shorter = |own: &Structure| Some(own.shortened(self.fitter.record, kind)).filter(|shorter| shorter != own);
        std::iter::successors(shorter(&self.best), shorter).collect()
    }

    /// The range of the scores so far.
    fn luck(&self) -> f64 {
        let [low, high] = [f64::min, f64::max].map(|pick| self.fits.iter().copied().fold(f64::NAN, pick));
        high - low
    }

    /// Tries a structure if it is new and allowed, and takes it if it is better by the margin. Returns whether it did.
    fn consider(&mut self, structure: Structure, margin: f64) -> bool {
        let Fitter { record, tuning, should_stop, .. } = self.fitter;
        let parameters = structure.parameters(record.output_count());
        let is_allowed = parameters <= Tuning::PARAMETERS && structure.ridges <= tuning.ridges;
        if !is_allowed || self.tried.contains(&structure) || structure.read().is_empty() || should_stop() {
            return false;
        }
        self.tried.push(structure.clone());
        let fit = |&part: &usize| {
            self.fitter.fit(&structure, record.fold(part, 4), tuning.work / 2.0, self.seed ^ part as u64)
        };
        let parts = if record.rows() > AMPLE_ROWS { &[1, 3][..] } else { &[0, 1, 2, 3] };
        let Some(members) = parts.par_iter().map(fit).collect::<Option<Vec<_>>>() else { return false };
        // Members are judged on new rows, but only their mean shows how much averaging will gain.
        let (mut scores, mean) = (self.judge.scores(&members), System::mean(members.iter().map(|own| &own.system)));
        self.fits.extend(scores.iter().filter(|_| structure.ridges > 0));
        let median = median(&mut scores);
        let seen = self.judge.score(&mean, None, &[]);
        let score = median.midpoint(seen.min(median))
            + self.judge.divergence(&mean)
            + tuning.parsimony * (parameters as f64).ln();
        let is_better = score < self.score - margin;
        if is_better {
            (self.best, self.score, self.seen) = (structure, score.min(self.score), seen);
        }
        is_better
    }
}
