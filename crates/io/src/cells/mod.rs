//! The type rules of every format: what a cell means, and what a column of such cells is.

mod dates;
mod missing;
mod number;
mod pattern;
mod rule;
mod sink;
mod survey;
mod unit;

pub(crate) use missing::{Missing, is_usual_mark};
pub(crate) use number::{decimal_shown, is_number, parse_flag, parse_number};
use opticom_table::time::{FIRST_YEAR, parse_time};
pub(crate) use pattern::Pattern;
pub(crate) use rule::{Reading, Rule};
#[cfg(feature = "arrow")]
pub(crate) use sink::Cell;
pub(crate) use sink::{Sink, utf8};
pub(crate) use survey::{Context, Survey};
pub(crate) use unit::is_known as is_known_unit;

use crate::{DateOrder, Decimal};

/// How a file spells numbers and dates, as far as that is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spelling {
    pub decimal: Option<Decimal>,
    pub dates: Option<DateOrder>,
}

/// Whether a cell is a number, a truth value or a time in any spelling, or a number with a common unit.
pub(crate) fn is_value(cell: &[u8]) -> bool {
    let is_measure = |own: unit::Quantity| !own.is_like_code() && unit::is_known(own.unit);
    is_number(cell)
        || parse_flag(cell).is_some()
        || parse_time(cell, FIRST_YEAR).is_some()
        || unit::Quantity::parse(cell).is_some_and(is_measure)
}
