//! The second stage of a search: wide grids, which are simplicial, read many inputs, and have only the nodes that rows
//! touch. They pick up the local structure that no sum of narrow grids has.

mod family;
mod trial;

use rayon::prelude::*;

use self::family::Family;
use crate::Tuning;
use crate::search::Search;
use crate::state::Trial;

pub(crate) fn run(search: &mut Search) {
    let (problem, tuning) = (search.state.problem, search.plan.tuning);
    let weighted = |t: usize| (t, (1.0 + search.importance(t).interactions as f64).sqrt());
    let pool: Vec<(usize, f64)> = problem.mains().filter(|&t| search.importance(t).gain > 0.0).map(weighted).collect();
    let (mut parents, mut spent) = (Vec::<Family>::new(), 0.0);
    while pool.len() >= 3 && spent < search.plan.wide_work && !search.progress.should_stop() {
        let draw = |i: usize| {
            let family = match parents.len() {
                count if count > 0 && i + 1 < Tuning::WIDE_ROUND => {
                    parents[i % count].vary(pool.len(), &mut search.rng)
                }
                _ => Family::random(pool.len(), &mut search.rng),
            };
            (family.shape(&pool, problem.coordinates, &mut search.rng), family)
        };
        let mut drawn: Vec<_> = (0..Tuning::WIDE_ROUND).map(draw).collect();
        let work: f64 = drawn.iter().map(|(shape, _)| trial::cost(shape, problem.rows())).sum();
        let attempt = |(shape, family): (_, Family)| (family, trial::trial(&search.state, &shape, family.shrinkage));
        let mut trials = Vec::new();
        // Most smooth functions have no use for wide grids, which a few of them show as well as a whole round.
        for part in [drawn.drain(..Tuning::WIDE_PROBES).collect(), drawn] {
            let passes = |(_, trial): &(Family, Trial)| trial.evidence.significance() > tuning.significance;
            trials.par_extend(part.into_par_iter().with_max_len(1).map(attempt).filter(passes));
            if trials.is_empty() {
                return;
            }
        }
        spent += work;
        search.progress.add(work, Tuning::WIDE_ROUND);

        trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
        trials.truncate(Tuning::WIDE_ROUND / 2);
        let mut left = search.budget.left;
        trials.retain(|(_, trial)| left.checked_sub(trial.sparse_nodes()).inspect(|&rest| left = rest).is_some());
        let enough = tuning.wide_gain * search.state.error();
        if trials.first().is_none_or(|(_, best)| best.evidence.gain < enough) {
            break;
        }
        let (families, trials): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
        let nodes: Vec<usize> = trials.iter().map(Trial::sparse_nodes).collect();
        // Bolder steps need fewer of these dear grids.
        let (coefficients, _) = search.state.advance(trials, tuning.step.sqrt());
        search.budget.left -=
            nodes.iter().zip(coefficients).filter(|&(_, c)| c > 0.0).map(|(nodes, _)| nodes).sum::<usize>();
        search.state.update_hessians();
        parents = families.into_iter().take(tuning.wide_parents).collect();
    }
}
