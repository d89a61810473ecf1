//! The second stage: wide grids, which are simplicial, read many inputs, and have only the nodes that rows touch.
//!
//! They pick up the local structure that no sum of narrow grids has. Each round breeds from the last round's best.

mod recipe;
mod trial;

use rayon::prelude::*;

use self::recipe::Recipe;
use crate::search::Search;
use crate::state::Trial;

const ROUND_SIZE: usize = 10;
/// The standard errors by which a trial's slope must exceed zero.
const SIGNIFICANCE: f64 = 2.5;
/// Bolder than for narrow grids, so that fewer of these dear grids are needed.
const STEP: f64 = 0.8;
/// The recipes of a round from which the next is bred.
const PARENTS: usize = 4;

pub(crate) fn run(search: &mut Search) {
    let problem = search.state.problem;
    let weighted = |t: usize| (t, (1.0 + search.merit(t).interactions as f64).sqrt());
    let pool: Vec<(usize, f64)> = problem.mains().filter(|&t| search.merit(t).gain > 0.0).map(weighted).collect();
    let (mut parents, mut spent) = (Vec::<Recipe>::new(), 0.0);
    while pool.len() >= 3 && spent < search.plan.wide_work && !search.progress.should_stop() {
        let mut draw = |i: usize| {
            let recipe = match parents.len() {
                count if count > 0 && i + 1 < ROUND_SIZE => parents[i % count].vary(pool.len(), &mut search.rng),
                _ => Recipe::random(pool.len(), &mut search.rng),
            };
            (recipe.shape(&pool, problem.coordinates, &mut search.rng), recipe)
        };
        let recipes: Vec<_> = (0..ROUND_SIZE).map(&mut draw).collect();
        let work: f64 = recipes.iter().map(|(shape, _)| trial::cost(shape, problem.rows())).sum();
        let attempt = |(shape, recipe): (_, Recipe)| (recipe, trial::trial(&search.state, &shape, recipe.shrinkage));
        let mut trials: Vec<(Recipe, Trial)> = recipes.into_par_iter().with_max_len(1).map(attempt).collect();
        spent += work;
        search.progress.add(work, ROUND_SIZE);

        trials.retain(|(_, trial)| trial.evidence.significance > SIGNIFICANCE);
        trials.sort_by(|a, b| b.1.evidence.gain.total_cmp(&a.1.evidence.gain));
        trials.truncate(ROUND_SIZE / 2);
        let enough = search.plan.wide_gain * search.state.error();
        if trials.first().is_none_or(|(_, best)| best.evidence.gain < enough) {
            break;
        }
        let (recipes, trials): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
        search.state.advance(trials, STEP);
        parents = recipes.into_iter().take(PARENTS).collect();
    }
}
