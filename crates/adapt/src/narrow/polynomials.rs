//! Chooses the polynomials of a search: one linear and one quadratic, where rows and work allow.

use crate::polynomial::Polynomial;
use crate::screen::Finding;
use crate::state::{State, Trial};

/// Returns each polynomial with its first trial, and the work that they took. One may take at most `allowance`.
///
/// Each is tried in the inputs that screening found and in all inputs, which must be clearly better to be kept:
/// collinear inputs can hide each other from screening, but irrelevant ones add noise.
pub(super) fn choose(state: &State, findings: &[Finding], allowance: f64) -> (Vec<(Polynomial, Trial)>, f64) {
    let (coordinates, rows) = (state.problem.coordinates, state.rows());
    let mut promises = vec![0.0; state.problem.inputs()];
    for finding in findings {
        finding.levels.iter().for_each(|&(t, _)| promises[coordinates[t].input] += finding.gain);
    }
    let promise = |t: usize| promises[coordinates[t].input];
    let mut all: Vec<usize> = (0..coordinates.len()).filter(|&t| coordinates[t].linear).collect();
    all.sort_by(|&a, &b| promise(b).total_cmp(&promise(a)));

    let (mut chosen, mut work) = (Vec::new(), 0.0);
    for quadratic in [false, true] {
        let cost = |count: usize| Polynomial::building_cost(Polynomial::size(count, quadratic), rows);
        let fits =
            |&count: &usize| count > 1 && 2 * Polynomial::size(count, quadratic) < rows && cost(count) <= allowance;
        let found = (0..=all.partition_point(|&t| promise(t) > 0.0)).rev().find(fits);
        let whole = Some(all.len()).filter(fits);
        // Where screening found nearly all inputs, a second polynomial is not worth its work.
        let found = found.filter(|&count| whole.is_none() || 5 * count <= 4 * all.len());
        let mut build = |count: Option<usize>| {
            work += count.map_or(0.0, cost);
            Polynomial::new(state, &all[..count?], quadratic)
        };
        let gain = |built: &Option<(Polynomial, Trial)>| built.as_ref().map_or(0.0, |(_, trial)| trial.evidence.gain);
        let (few, many) = (build(found), build(whole));
        let noise_left = (state.error() - gain(&few)) / rows as f64;
        chosen.extend(if few.is_none() || gain(&many) > gain(&few) + 10.0 * noise_left { many } else { few });
    }
    (chosen, work)
}
