//! Which rows are related, and so cannot validate each other.

use opticom_adapt::{FEWEST_GROUPS, folds};
use opticom_table::{Column, Values};

use crate::{Dataset, Options, Tuning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// No rows are, except perhaps replicates.
    Independent,
    /// Those of one group.
    Groups,
    /// Neighbours.
    Runs,
    /// Neighbours, and new rows will come after all of them.
    Forward { newest_first: bool },
}

impl Relation {
    /// `data` has the rows in the table's order. Also returns what the user should know.
    pub fn of(data: &Dataset, options: &Options) -> (Self, Vec<String>) {
        let groups = data.groups.as_ref().map(|groups| folds::renumber(groups.iter().copied()).1);
        if groups.is_some_and(|count| count >= FEWEST_GROUPS) {
            return (Self::Groups, Vec::new());
        }
        let mut notes = Vec::from_iter(groups.map(|count| {
            format!(
                "the rows have only {count} of the {FEWEST_GROUPS} groups that validation needs, so the estimate and the \
                 intervals hold within them, and not for a new group"
            )
        }));
        let dates = data.inputs.columns().iter().find_map(time_order).filter(|_| !options.independent);
        notes.extend(dates.map(|(name, _)| {
            format!(
                "the rows are in time order by {name:?}, so later rows were predicted from earlier ones to validate"
            )
        }));
        let relation = match dates {
            Some((_, newest_first)) => Self::Forward { newest_first },
            None if options.forward => Self::Forward { newest_first: false },
            None if options.ordered || !data.lags.terms.is_empty() => Self::Runs,
            None => Self::Independent,
        };
        (relation, notes)
    }

    pub fn is_ordered(self) -> bool {
        matches!(self, Self::Runs | Self::Forward { .. })
    }
}

/// The run of the row at `position`, when so many rows are cut into `runs` of equal length.
pub(crate) fn run(position: u64, rows: u64, runs: usize) -> u64 {
    position * rows.min(runs as u64) / rows
}

/// The name of a column of dates that only rise or only fall, and whether they fall.
fn time_order<'a>(column: &'a Column) -> Option<(&'a str, bool)> {
    let Values::Time(seconds) = &column.values else { return None };
    let mut dates: Vec<f64> = seconds.iter().copied().filter(|date| !date.is_nan()).collect();
    dates.dedup();
    let is_monotone = dates.is_sorted() || dates.is_sorted_by(|a, b| a > b);
    (dates.len() >= Tuning::FEWEST_DATES && is_monotone).then(|| (column.name.as_str(), dates[0] > dates[1]))
}
