//! The type rules of every format: what a cell means, and what a column of such cells is.

mod missing;
mod number;
mod rule;
mod sink;
mod survey;
mod time;

pub(crate) use missing::{Missing, is_usual_mark};
pub(crate) use number::{decimal_shown, parse_flag, parse_number};
pub(crate) use rule::Rule;
pub(crate) use sink::{Cell, Sink, utf8};
pub(crate) use survey::Survey;
pub use time::format_time;
#[cfg(feature = "arrow")]
pub(crate) use time::join_seconds;
pub(crate) use time::parse_time;

use crate::{DateOrder, Decimal};

/// How a file spells numbers and dates, as far as that is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spelling {
    pub decimal: Option<Decimal>,
    pub dates: Option<DateOrder>,
}

/// Whether a cell is a number, a truth value or a time in any spelling.
pub(crate) fn is_value(cell: &[u8]) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| parse_number(cell, decimal).is_some())
        || parse_flag(cell).is_some()
        || parse_time(cell).is_some()
}
