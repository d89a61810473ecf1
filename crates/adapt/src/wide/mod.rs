//! The second stage of a search: wide grids, which are simplicial, read many inputs, and have only the nodes that rows
//! touch. They pick up the local structure that no sum of narrow grids has.

mod trial;

use opticom_grid::Shape;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::search::Search;
use crate::state::Trial;
use crate::{Coordinate, Tuning};

pub(crate) fn run(search: &mut Search) {
    let (problem, tuning) = (search.state.problem, search.plan.tuning);
    let weighted = |t: usize| (t, (1.0 + search.importance(t).interactions as f64).sqrt());
    let pool: Vec<(usize, f64)> = problem.mains().filter(|&t| search.importance(t).gain > 0.0).map(weighted).collect();
    let mut spent = 0.0;
    while pool.len() >= 3 && spent < search.plan.wide_work && !search.progress.should_stop() {
        let shapes: Vec<_> =
            (0..Tuning::WIDE_ROUND).map(|_| draw(&pool, problem.coordinates, &mut search.rng)).collect();
        let mut trials = Vec::new();
        // Most smooth functions have no use for wide grids, which a few of them show as well as a whole round.
        for part in [&shapes[..Tuning::WIDE_PROBES], &shapes[Tuning::WIDE_PROBES..]] {
            let tried = part.par_iter().with_max_len(1).map(|shape| trial::trial(&search.state, shape));
            trials.par_extend(tried.filter(|trial| trial.evidence.significance() > tuning.significance));
            let work: f64 = part.iter().map(|shape| trial::cost(shape, problem.rows())).sum();
            spent += work;
            search.progress.add(work, part.len());
            if trials.is_empty() {
                return;
            }
        }

        trials.sort_by(|a, b| b.evidence.gain.total_cmp(&a.evidence.gain));
        trials.truncate(Tuning::WIDE_ROUND / 2);
        let mut left = search.budget.left;
        trials.retain(|trial| left.checked_sub(trial.sparse_nodes()).inspect(|&rest| left = rest).is_some());
        if trials.first().is_none_or(|best| best.evidence.gain < tuning.wide_gain * search.state.error()) {
            return;
        }
        let nodes: Vec<usize> = trials.iter().map(Trial::sparse_nodes).collect();
        // Bolder steps need fewer of these dear grids.
        let (coefficients, _) = search.state.advance(trials, tuning.step.sqrt());
        search.budget.left -=
            nodes.iter().zip(coefficients).filter(|&(_, c)| c > 0.0).map(|(nodes, _)| nodes).sum::<usize>();
        search.state.update_hessians();
    }
}

/// A random shape with levels from 0 to 5, on coordinates drawn from `pool` by their weights. It is made coarser until
/// its nodes can be numbered.
fn draw(pool: &[(usize, f64)], coordinates: &[Coordinate], rng: &mut ChaCha8Rng) -> Shape {
    let (width, level) = (rng.random_range(3..=pool.len().min(Tuning::WIDE_INPUTS)), rng.random_range(0.5..4.5));
    let chosen = pool.sample_weighted(rng, width, |entry| entry.1).expect("the weights are positive");
    let mut axes: Vec<_> =
        chosen.map(|&(t, _)| (coordinates[t].axis((level + rng.random::<f64>()) as u8), t)).collect();
    loop {
        axes.sort_unstable();
        if let Ok(shape) = Shape::new(axes.iter().map(|&(axis, t)| (t, axis))) {
            return shape;
        }
        let (finest, t) = axes.pop().expect("one axis always fits");
        axes.extend(finest.level().filter(|&level| level > 0).map(|level| (coordinates[t].axis(level - 1), t)));
    }
}
