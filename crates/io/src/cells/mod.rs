//! The type rules of every format: what a cell means, and what a column of such cells is.

mod number;
mod sink;
mod survey;
mod time;

pub(crate) use number::{decimal_shown, parse_flag, parse_number};
pub(crate) use sink::{Cell, Rule, Sink, utf8};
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

fn is_one_of(cell: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell stands for no value, in any column.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    is_one_of(cell, &["", "NA", "N/A", "?", "null", "NaN", "#N/A", "<NA>", "\\N"])
}

/// Whether a cell stands for no value among numbers or dates. Among labels, `None` and `-` are labels.
pub(crate) fn is_missing_number(cell: &[u8]) -> bool {
    is_missing(cell) || is_one_of(cell, &["None", "NaT", "-nan", "n.a.", "-", "--", "–", "—", "."])
}

/// Whether a cell is a number, a truth value or a time in any spelling.
pub(crate) fn is_value(cell: &[u8]) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| parse_number(cell, decimal).is_some())
        || parse_flag(cell).is_some()
        || parse_time(cell).is_some()
}
