//! What each row is used for. That follows from its number or its group, so every pass and machine agrees on it.

use opticom_adapt::refine::Class;
use opticom_table::random_key;
use serde::{Deserialize, Serialize};

use super::pool::Row;
use super::survey::Survey;

/// Ordered rows are cut into this many runs.
const RUNS: u64 = 64;
/// Up to this many groups are dealt in turn, as chance could leave a fold without any.
const FEW_GROUPS: usize = 256;
/// Fewer groups cannot fill the folds.
const FEWEST_GROUPS: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Dealer {
    seed: u64,
    units: Units,
}

/// The rows that stay together.
#[derive(Debug, Clone, Serialize, Deserialize)]
enum Units {
    /// None do. The lowest keys are audit rows, and the next are searched.
    Rows {
        audit_below: u64,
        searched_below: u64,
    },
    Runs {
        length: u64,
    },
    /// The sample's groups, sorted.
    FewGroups(Vec<u32>),
    Groups,
}

impl Dealer {
    /// `sample` is the survey's, in the order of its keys.
    pub(super) fn new(survey: &Survey, sample: &[&Row], ordered: bool) -> Self {
        let mut groups: Vec<u32> = sample.iter().map(|row| row.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let key_at = |percent: usize| sample[sample.len() * percent / 100].key;
        let units = match groups.len() {
            FEWEST_GROUPS..=FEW_GROUPS => Units::FewGroups(groups),
            count if count > FEW_GROUPS => Units::Groups,
            _ if ordered => Units::Runs { length: survey.rows.div_ceil(RUNS) },
            // Where the sample is most of the table, a part of it is left to judge the refinement.
            _ if survey.rows < 6 * sample.len() as u64 / 5 => {
                Units::Rows { audit_below: key_at(10), searched_below: key_at(88) }
            }
            _ => Units::Rows { audit_below: key_at(10), searched_below: key_at(99) },
        };
        Self { seed: survey.seed, units }
    }

    pub fn is_related(&self) -> bool {
        !matches!(self.units, Units::Rows { .. })
    }

    /// A number that related rows share, and whose remainders spread evenly.
    #[inline]
    pub fn unit(&self, number: u64, group: u32) -> u64 {
        match &self.units {
            Units::Rows { .. } => random_key(self.seed, number),
            Units::Runs { length } => number / length,
            Units::FewGroups(groups) => groups.partition_point(|&other| other < group) as u64,
            Units::Groups => random_key(self.seed, group.into()),
        }
    }

    /// Of related rows, every eighth unit is audited, and the search sees a sample of all others.
    #[inline]
    pub fn class(&self, number: u64, group: u32) -> Class {
        match (self.unit(number, group), &self.units) {
            (key, &Units::Rows { audit_below, .. }) if key < audit_below => Class::Audit,
            (key, &Units::Rows { searched_below, .. }) if key < searched_below => Class::Searched,
            (unit, _) if self.is_related() && unit % 8 == 7 => Class::Audit,
            (unit, _) => Class::Fold(unit),
        }
    }

    /// The audit rows of the sample, and those to search, each in the table's order.
    pub(super) fn split<'a>(&self, sample: &[&'a Row]) -> [Vec<&'a Row>; 2] {
        let is_searched = |class| class == Class::Searched || (self.is_related() && class != Class::Audit);
        let of = |wanted: &dyn Fn(Class) -> bool| {
            in_order(sample.iter().copied().filter(|row| wanted(self.class(row.number, row.group))).collect())
        };
        [of(&|class| class == Class::Audit), of(&is_searched)]
    }
}

/// The distinct rows, in the table's order.
pub(super) fn in_order(mut rows: Vec<&Row>) -> Vec<&Row> {
    rows.sort_unstable_by_key(|row| row.number);
    rows.dedup_by_key(|row| row.number);
    rows
}
