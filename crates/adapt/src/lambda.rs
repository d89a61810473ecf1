//! The one search for λ: a walk along a geometric ladder, for as long as the held-out gain rises.

use crate::Tuning;
use crate::evidence::Evidence;

/// λ counts in rows. Below this range the systems are singular in double precision, and above it nothing is left.
const RANGE: [f64; 2] = [1e-9, 1e8];

/// How far a walk goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Walk {
    /// The ratio of neighbouring values of λ.
    pub factor: f64,
    /// The most solves.
    pub solves: usize,
    /// The steps without a gain after which a direction is given up.
    pub patience: usize,
}

impl Walk {
    /// A walk that can cross the whole range.
    pub fn full(tuning: &Tuning, patience: usize) -> Self {
        Self { factor: tuning.lambda_factor, solves: 20, patience }
    }
}

/// The best of the attempts, with its λ. `attempt` solves with a λ, `evidence` judges the result, and `margin` gives the
/// further gain for which a weaker penalty is worth having.
///
/// The slope shows which way to go first: below 1 a solution follows noise, and above 1 it is smoothed too much.
pub(crate) fn search<T>(
    (start, first): (f64, T),
    walk: Walk,
    mut attempt: impl FnMut(f64) -> T,
    evidence: impl Fn(&T) -> Evidence,
    margin: impl Fn(&Evidence) -> f64,
) -> (f64, T) {
    let towards = if evidence(&first).slope < 1.0 { walk.factor } else { walk.factor.recip() };
    let (mut best, mut solves) = ((start, first), 1);
    for factor in [towards, towards.recip()] {
        let (mut lambda, mut idle) = (start * factor, 0);
        while idle < walk.patience && solves < walk.solves && (RANGE[0]..=RANGE[1]).contains(&lambda) {
            let (next, so_far) = (attempt(lambda), evidence(&best.1));
            let needed = if lambda < best.0 { margin(&so_far) } else { 0.0 };
            if evidence(&next).gain > so_far.gain + needed {
                (best, idle) = ((lambda, next), 0);
            } else {
                idle += 1;
            }
            (lambda, solves) = (lambda * factor, solves + 1);
        }
        if best.0 != start {
            break;
        }
    }
    best
}
