//! The folds on which the level and λ are chosen.

use opticom_adapt::folds;

use crate::relation::{self, Relation};
use crate::{Dataset, Options};

/// The paper's 2:1 split, unless a table has fewer rows than this. Two thirds of it would then favour a coarser model.
const SMALL_TABLE: u64 = 1000;

pub(super) struct Folds {
    /// Each fold's rows, in their order.
    pub rows: Vec<Vec<usize>>,
    /// Set if the groups could not be honoured.
    pub note: Option<&'static str>,
}

impl Folds {
    pub fn count(rows: u64, options: &Options) -> usize {
        match (options.level, options.lambda) {
            (Some(_), Some(_)) => 1,
            _ if rows < SMALL_TABLE => 10,
            _ => 3,
        }
    }

    /// One fold if nothing is left to choose. Otherwise they have whole groups: consecutive ones if the rows are ordered.
    pub fn new(data: &Dataset, options: &Options) -> Self {
        let count = Self::count(data.rows() as u64, options);
        if count == 1 {
            return Self { rows: vec![(0..data.rows()).collect()], note: None };
        }
        let groups = data.groups.as_ref().map(|groups| folds::renumber(groups.iter().copied()));
        let one_group = groups.as_ref().is_some_and(|&(_, count)| count == 1);
        let groups = groups.filter(|_| !one_group);
        let units = groups.as_ref().map_or(data.rows(), |&(_, count)| count) as u64;
        let is_ordered =
            options.ordered || one_group || !data.lags.terms.is_empty() || Relation::of(data, options).0.is_ordered();
        let fold = |unit: u64| match is_ordered {
            true => relation::run(unit, units, count) as usize,
            false => folds::fold(unit, units, count, options.seed),
        };
        let mut rows = vec![Vec::new(); count];
        for row in 0..data.rows() {
            rows[fold(groups.as_ref().map_or(row as u64, |(groups, _)| groups[row].into()))].push(row);
        }
        let note = "all rows are in one group, so runs of neighbouring rows were held out instead";
        Self { rows, note: one_group.then_some(note) }
    }
}
