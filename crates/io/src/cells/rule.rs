//! The outcome of settling a column's type.

use opticom_table::Kind;
use opticom_table::time::{Readings, parse_time};

use super::Pattern;
use crate::{DateOrder, Decimal, Remedy, Want};

/// How a column is read, once its type is settled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    Skip,
    /// Every row is missing, and no cell is looked at.
    Blank,
    /// Without a decimal mark, only numbers that both marks read alike, or only one reads, are accepted.
    Numbers {
        decimal: Option<Decimal>,
        /// Why numbers are expected, for the message.
        want: Want,
    },
    Times {
        order: Option<DateOrder>,
        /// The first of the hundred years that two digits stand for.
        first_year: i32,
    },
    /// Times that cannot be read without a guess. The first is an error.
    Refused(Refusal),
    Labels,
    /// Labels without any missing value.
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    YearFirstOrLast,
    Century,
}

impl Refusal {
    pub fn problem(self) -> (&'static str, Option<Remedy>) {
        match self {
            Self::YearFirstOrLast => ("may have the year first or last", Some(Remedy::DateOrder)),
            Self::Century => ("is in a column that spans about a century, so its years need four digits", None),
        }
    }
}

/// A rule, with what few columns need beside it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reading {
    pub rule: Rule,
    /// What may stand beside each number.
    pub unit: Option<String>,
    pub pattern: Option<Pattern>,
}

impl Reading {
    pub const fn new(rule: Rule) -> Self {
        Self { rule, unit: None, pattern: None }
    }

    pub fn kind(&self) -> Kind {
        match self.rule {
            Rule::Times { .. } | Rule::Refused(_) => Kind::Times,
            Rule::Labels | Rule::Text => Kind::Labels,
            _ => Kind::Numbers,
        }
    }

    /// By the column's pattern, if it has one.
    pub fn time(&self, cell: &[u8], first_year: i32) -> Option<Readings> {
        self.pattern.as_ref().and_then(|own| own.parse(cell, first_year)).or_else(|| parse_time(cell, first_year))
    }
}
