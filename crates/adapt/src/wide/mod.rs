//! The second stage: wide grids, which are simplicial, read many inputs, and have only the nodes that rows touch.
//!
//! They pick up the local structure that no sum of narrow grids has. Each round breeds from the last round's best.

mod recipe;
mod trial;

use rayon::prelude::*;

use self::recipe::Recipe;
use crate::knob;
use crate::search::Search;
use crate::state::Trial;

/// The recipes of a round from which the next is bred.
const PARENTS: usize = 4;

pub(crate) fn run(search: &mut Search) {
    let problem = search.state.problem;
    let weighted = |t: usize| (t, (1.0 + search.merit(t).interactions as f64).powf(knob("wpow", 1.0)));
    let pool: Vec<(usize, f64)> = problem.mains().filter(|&t| search.merit(t).gain > 0.0).map(weighted).collect();
    let size = knob("wround", 10.0) as usize;
    let (mut parents, mut spent) = (Vec::<Recipe>::new(), 0.0);
    while pool.len() >= 3 && spent < search.plan.wide_work && !search.progress.should_stop() {
        let mut draw = |i: usize| {
            let recipe = match parents.len() {
                count if count > 0 && i + 1 < size => parents[i % count].vary(&pool, &mut search.rng),
                _ => Recipe::random(&pool, &mut search.rng),
            };
            (recipe.shape(problem.coordinates, &mut search.rng), recipe)
        };
        let recipes: Vec<_> = (0..size).map(&mut draw).collect();
        let work: f64 = recipes.iter().map(|(shape, _)| trial::cost(shape, problem.rows())).sum();
        let attempt = |(shape, mut recipe): (_, Recipe)| {
            let trial = trial::trial(&search.state, &shape, recipe.shrinkage);
            recipe.adjust(trial.evidence.slope);
            (recipe, trial)
        };
        let mut trials: Vec<(Recipe, Trial)> = recipes.into_par_iter().with_max_len(1).map(attempt).collect();
        spent += work;
        search.progress.add(work, size);

        trials.retain(|(_, trial)| trial.evidence.significance > knob("wz", 2.5));
        trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
        trials.truncate(knob("wkeep", 5.0) as usize);
        let enough = search.plan.wide_gain * search.state.error();
        if trials.first().is_none_or(|(_, best)| best.evidence.gain < enough) {
            break;
        }
        let (recipes, trials): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
        search.state.advance(trials, knob("wstep", 0.8));
        parents = recipes.into_iter().take(PARENTS).collect();
    }
}
