//! Which rows each fit of a cross-validation learns from, and which it predicts.

use opticom_adapt::folds;

use crate::relation::Relation;
use crate::{DataError, Dataset, Options};

/// How often to split the rows, and into how many parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Folds {
    /// The parts of one split. Each is predicted by a fit to the others, or in time order to the earlier ones.
    pub count: usize,
    /// The number of different splits.
    pub repeats: usize,
}

impl Default for Folds {
    fn default() -> Self {
        Self { count: 10, repeats: 1 }
    }
}

impl Folds {
    /// The fold of each row in one repeat. No fold is empty, and a group is never split.
    ///
    /// Rows fall into folds at random, by `options.seed`. Ordered rows are cut into runs instead, whose ends move with
    /// each repeat. Rows in time order get one run more: the oldest, which has the number `count` and is never predicted.
    pub fn assign(self, data: &Dataset, options: &Options, repeat: usize) -> Result<Vec<usize>, DataError> {
        let (relation, seed) = (Relation::of(data, options).0, folds::key(options.seed, repeat as u64));
        let is_forward = matches!(relation, Relation::Forward { .. });
        let rows = Vec::from_iter(0..data.rows() as u32);
        let groups = data.groups.as_ref().filter(|_| !is_forward);
        let unit_of = groups.unwrap_or(&rows);
        let mut units = folds::by_size(unit_of, seed);
        self.check(relation, units.len(), groups.is_some())?;
        let mut assigned = vec![0; units.iter().max().map_or(0, |last| last + 1)];
        if is_cut(relation, data, options) {
            units.sort_unstable();
            let runs = self.runs(relation, units.len(), repeat);
            units.iter().enumerate().for_each(|(place, &unit)| assigned[unit] = runs(place));
        } else {
            folds::assign(&units, self.count, seed).for_each(|(unit, fold)| assigned[unit] = fold);
        }
        Ok(unit_of.iter().map(|&unit| assigned[unit as usize]).collect())
    }

    /// Refuses too few rows or groups.
    pub(super) fn check(self, relation: Relation, count: usize, are_groups: bool) -> Result<(), DataError> {
        let runs = self.count + usize::from(matches!(relation, Relation::Forward { .. }));
        let unit = if are_groups { "groups" } else { "rows" };
        if self.count < 2 || runs > count { Err(DataError::Folds { folds: self.count, unit, count }) } else { Ok(()) }
    }

    /// The fold of each of so many neighbouring units, by its position.
    pub(super) fn runs(self, relation: Relation, count: usize, repeat: usize) -> impl Fn(usize) -> usize {
        let runs = self.count + usize::from(matches!(relation, Relation::Forward { .. }));
        let shift = repeat * count / runs.saturating_mul(self.repeats.max(repeat + 1));
        move |position| match relation {
            // Time does not wrap round, so a repeat lengthens the oldest run instead.
            Relation::Forward { newest_first } => {
                let (place, shift) =
                    (if newest_first { count - 1 - position } else { position }, shift.min(count - runs));
                (place.saturating_sub(shift) * runs / (count - shift) + self.count) % runs
            }
            _ => (position + count - shift) % count * runs / count,
        }
    }

    /// Whether the fit that predicts one fold learns from another.
    pub(super) fn learns_from(self, relation: Relation, fold: usize, other: usize) -> bool {
        if matches!(relation, Relation::Forward { .. }) { other < fold || other == self.count } else { other != fold }
    }
}

/// Whether folds are runs of neighbours.
pub(super) fn is_cut(relation: Relation, data: &Dataset, options: &Options) -> bool {
    relation.is_ordered() || options.ordered || !data.lags.terms.is_empty()
}
