//! The second stage of a search: wide grids, which are simplicial, read many inputs, and have only the nodes that rows
//! touch. They pick up the local structure that no sum of narrow grids has.

mod trial;

use opticom_grid::Shape;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::schedule::dearest_first;
use crate::search::Search;
use crate::trial::Trial;
use crate::{Constraint, Coordinate, Tuning};

pub(crate) fn run(search: &mut Search) {
    let (problem, tuning) = (search.state.problem, search.plan.tuning);
    let weighted = |t: usize| (t, (1.0 + search.importance(t).interactions as f64).sqrt());
    let is_useful =
        |&t: &usize| search.importance(t).gain > 0.0 && problem.coordinates[t].constraint == Constraint::Free;
    let pool: Vec<(usize, f64)> = problem.mains().filter(is_useful).map(weighted).collect();
    let (mut spent, mut proven) = (0.0, Vec::new());
    while pool.len() >= 3 && spent < search.plan.wide_work && !search.progress.should_stop() {
        // Every other grid has the width and the level of one that did well in the last round.
        let rng = &mut search.rng;
        let next = |position: usize| {
            let fresh = (rng.random_range(2..=pool.len().min(Tuning::WIDE_INPUTS)), rng.random_range(0.5..4.5));
            let size = proven.get(position / 2).filter(|_| position.is_multiple_of(2)).copied().unwrap_or(fresh);
            (size, draw(&pool, size, problem.coordinates, rng))
        };
        let shapes = Vec::from_iter((0..Tuning::WIDE_ROUND).map(next));
        let mut trials = Vec::new();
        // Most smooth functions have no use for wide grids, which a few of them show as well as a whole round.
        for part in [&shapes[..Tuning::WIDE_PROBES], &shapes[Tuning::WIDE_PROBES..]] {
            let cost = |(_, shape): &&(_, Shape)| trial::cost(shape, &search.state);
            let tried = dearest_first(part, cost, |(size, shape)| (*size, trial::trial(&search.state, shape)));
            trials.extend(tried.into_iter().filter(|(_, trial)| trial.evidence.significance() > tuning.significance));
            let work: f64 = part.iter().map(|own| cost(&own)).sum();
            spent += work;
            search.spend(work, part.len());
            if trials.is_empty() {
                return;
            }
        }

        trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
        let (sizes, mut trials): (_, Vec<Trial>) = trials.into_iter().take(Tuning::WIDE_ROUND / 2).unzip();
        proven = sizes;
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

/// A random shape of this width and about this level, on coordinates drawn from `pool` by their weights. It is made coarser
/// until its nodes can be numbered.
fn draw(
    pool: &[(usize, f64)],
    (width, level): (usize, f64),
    coordinates: &[Coordinate],
    rng: &mut ChaCha8Rng,
) -> Shape {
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
