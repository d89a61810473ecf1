//! What each row of a large table is used for. That follows from its number or its group, so every pass agrees on it.

use opticom_adapt::folds::{self, key};
use opticom_adapt::refine::{self, Class};
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::relation::{self, Relation};
use crate::rows::Population;

/// Up to this many groups are listed, so that no fold goes without. More are told apart by their hashes.
const LISTED_GROUPS: usize = 256;
/// One unit in so many is audited.
const AUDIT: usize = 8;
/// The independent rows that count as one unit in the test of evidence.
const POOLED_ROWS: u64 = 128;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Classes {
    seed: u64,
    rows: u64,
    units: Units,
}

/// The rows that stay together.
#[derive(Debug, Clone, Serialize, Deserialize)]
enum Units {
    /// None do. The rows with the lowest keys are the sample: the first of them are audited, and the next searched.
    Rows {
        audit_below: u64,
        searched_below: u64,
    },
    Runs(usize),
    /// The sample's groups, sorted.
    ListedGroups(Vec<u32>),
    Groups,
}

impl Classes {
    pub fn new(all: &Population, relation: Relation, has_replicates: bool, options: &Options) -> Self {
        let units = match relation {
            Relation::Independent if has_replicates => Units::Groups,
            Relation::Independent => {
                // Where the sample is most of the table, a part of it is left to judge the passes.
                let sample = all.numbers.iter().map(|&number| key(options.seed, number)).max().unwrap_or(0);
                let most = u64::MAX - u64::MAX / AUDIT as u64;
                Units::Rows { audit_below: sample / AUDIT as u64, searched_below: sample.min(most) }
            }
            Relation::Groups => {
                let groups = std::collections::BTreeSet::from_iter(all.groups.iter().copied());
                if groups.len() > LISTED_GROUPS { Units::Groups } else { Units::ListedGroups(Vec::from_iter(groups)) }
            }
            _ => Units::Runs(options.tuning.runs),
        };
        Self { seed: options.seed, rows: all.rows, units }
    }

    pub fn are_related(&self) -> bool {
        !matches!(self.units, Units::Rows { .. })
    }

    /// Whether the audit has only a few units.
    pub fn are_few(&self) -> bool {
        matches!(self.units, Units::Runs(_) | Units::ListedGroups(_))
    }

    /// The position of a row's unit, and the number of units.
    #[inline]
    pub fn unit(&self, number: u64, group: u32) -> (u64, u64) {
        match &self.units {
            Units::Rows { .. } => (number, self.rows),
            Units::Runs(runs) => (relation::run(number, self.rows, *runs), self.rows.min(*runs as u64)),
            Units::ListedGroups(groups) => {
                (groups.partition_point(|&other| other < group).min(groups.len() - 1) as u64, groups.len() as u64)
            }
            Units::Groups => (group.into(), 1 << u32::BITS),
        }
    }

    /// A row's fold, of so many.
    #[inline]
    pub fn fold(&self, number: u64, group: u32, count: usize) -> usize {
        let (position, units) = self.unit(number, group);
        folds::fold(position, units, count, !self.seed)
    }

    /// Of related rows, whole units are audited, and the search sees a sample of all others.
    #[inline]
    pub fn of(&self, number: u64, group: u32) -> Class {
        match (&self.units, key(self.seed, number)) {
            (&Units::Rows { audit_below, .. }, key) if key < audit_below => Class::Audit,
            (&Units::Rows { searched_below, .. }, key) if key <= searched_below => Class::Searched,
            _ if self.are_related() && self.fold(number, group, AUDIT) == 0 => Class::Audit,
            _ => {
                // Independent rows may be pooled in any way, and neighbours are summed fastest.
                let unit = if self.are_related() { self.unit(number, group).0 } else { number / POOLED_ROWS };
                Class::Fold { fold: self.fold(number, group, refine::FOLDS), unit }
            }
        }
    }
}
