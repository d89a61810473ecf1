//! The indices of the largest prior variance.

use std::collections::BinaryHeap;

use foldhash::HashSet;
use opticom_grid::{MultiIndex, Series};

use crate::Variable;
use crate::prior::Prior;

/// The constant, every linear term, and up to `size` more: the `proven` ones, and then the others best first. Each of
/// those raises one degree of an earlier one, and has a log variance above `least`. The list ends early with one that `is_last`.
pub(crate) fn likeliest(
    prior: &Prior,
    variables: &[Variable],
    proven: &[MultiIndex],
    size: usize,
    least: f64,
    is_last: &dyn Fn(&MultiIndex) -> bool,
) -> Vec<MultiIndex> {
    let linear = (0..variables.len() as u16).map(|variable| vec![(variable, 1)]);
    let mut chosen = Vec::from_iter([Vec::new()].into_iter().chain(linear));
    let (mut known, mut tops) = (HashSet::default(), vec![1; variables.len()]);
    for index in proven.iter().filter(|index| index.len() > 1 || index.iter().any(|factor| factor.1 > 1)) {
        index.iter().for_each(|&(t, degree)| tops[usize::from(t)] = degree.max(tops[usize::from(t)]));
        known.insert(index.clone());
        chosen.push(index.clone());
    }
    // Each entry is the bits of a positive margin over `least`, which sort as it does, a chosen index and a variable.
    let (mut queue, mut expanded, mut index) = (BinaryHeap::new(), 1, MultiIndex::new());
    while known.len() < size {
        for (parent, own) in chosen.iter().enumerate().skip(std::mem::replace(&mut expanded, chosen.len())) {
            for variable in 0..variables.len() as u16 {
                if raise(own, variable, variables, &mut index) {
                    let margin = prior.log_variance(&index) - least;
                    queue.extend((margin > 0.0).then(|| (margin.to_bits(), parent, variable)));
                }
            }
        }
        let Some((_, parent, variable)) = queue.pop() else { break };
        raise(&chosen[parent], variable, variables, &mut index);
        let is_higher = index.iter().any(|&(t, degree)| degree > tops[usize::from(t)]);
        let is_full = || tops.iter().map(|&top| usize::from(top)).sum::<usize>() == Series::MAX_POLYNOMIALS;
        if !(known.contains(&index) || (is_higher && is_full())) {
            tops[usize::from(variable)] += u8::from(is_higher);
            known.insert(index.clone());
            chosen.push(index.clone());
            if is_last(&index) {
                break;
            }
        }
    }
    chosen
}

/// Writes the index with one more degree of a variable. Returns whether that is allowed.
fn raise(parent: &MultiIndex, variable: u16, variables: &[Variable], raised: &mut MultiIndex) -> bool {
    let own = variables[usize::from(variable)];
    raised.clone_from(parent);
    match parent.binary_search_by_key(&variable, |factor| factor.0) {
        Ok(place) => {
            raised[place].1 = raised[place].1.saturating_add(1);
            parent[place].1 < own.degree
        }
        Err(place) => {
            raised.insert(place, (variable, 1));
            parent.len() < Series::MAX_FACTORS
                && parent.iter().all(|&(t, _)| variables[usize::from(t)].input != own.input)
        }
    }
}
