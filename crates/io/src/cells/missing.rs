//! Which cells stand for no value. An empty one always does.

use opticom_table::MISSING_MARKS;
use opticom_table::time::{FIRST_YEAR, parse_time};

use super::parse_number;
use crate::Decimal;

/// These could be labels, and so are missing only among numbers and dates.
const NUMBER_MARKS: [&str; 6] = ["None", "NaT", "-nan", "n.a.", "-", "."];
/// The same, but a column without any value keeps these as labels.
const RARE_MARKS: [&str; 18] = [
    "missing",
    "n.a",
    "n.d.",
    "n/d",
    "ND",
    "NM",
    "NR",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#NV",
    "#WERT!",
    "-1.#IND",
    "1.#QNAN",
    "-nan(ind)",
];
/// So is a run of any one of these, but for a lone `x`.
const FILLERS: [char; 15] = ['-', '–', '—', '−', '_', '*', '.', '…', '?', ':', '/', '#', 'M', 'X', 'x'];

/// Whether a cell is empty, or is what programs and people write for a missing number or date.
pub(crate) fn is_usual_mark(cell: &[u8]) -> bool {
    let is_run = |text: &str| FILLERS.iter().any(|&filler| text.trim_start_matches(filler).is_empty());
    let is_filler = || !cell.eq_ignore_ascii_case(b"x") && str::from_utf8(cell).is_ok_and(is_run);
    is_common_mark(cell) || is_among(&RARE_MARKS, cell) || is_filler()
}

/// Whether it is a mark even where no cell has a value.
pub(super) fn is_common_mark(cell: &[u8]) -> bool {
    cell.is_empty() || is_among(&MISSING_MARKS, cell) || is_among(&NUMBER_MARKS, cell)
}

fn is_among(marks: &[&str], cell: &[u8]) -> bool {
    marks.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// The marks of one file: the usual ones, or those that the user gave in their place.
#[derive(Debug, Default)]
pub(crate) struct Missing {
    given: bool,
    texts: Vec<String>,
    numbers: Vec<f64>,
    times: Vec<f64>,
}

impl Missing {
    pub fn new(given: Option<&[String]>) -> Self {
        let texts: Vec<String> = given.into_iter().flatten().map(|mark| mark.trim().to_owned()).collect();
        let marks = || texts.iter().map(String::as_bytes);
        // A format may have stored the mark in single precision.
        let numbers = marks().filter_map(any_number).flat_map(|number| [number, (number as f32).into()]).collect();
        let times = marks().filter_map(|mark| parse_time(mark, FIRST_YEAR)?.under(None)).collect();
        Self { given: given.is_some(), texts, numbers, times }
    }

    /// Adds the format's own way to write an empty cell.
    pub fn with_null(mut self, null: Option<&str>) -> Self {
        self.texts.extend(null.map(str::to_owned));
        self
    }

    /// Whether the user gave the marks. If not, a column of labels keeps the usual ones for its table to judge.
    pub fn is_given(&self) -> bool {
        self.given
    }

    /// Whether a cell is empty or has the very text of a given mark.
    #[inline]
    pub fn is_listed(&self, cell: &[u8]) -> bool {
        cell.is_empty() || self.texts.iter().any(|mark| mark.as_bytes() == cell)
    }

    /// Whether a cell is missing in a column of any type: it is listed, or is a given number in another spelling.
    #[inline]
    pub fn is_mark(&self, cell: &[u8]) -> bool {
        self.is_listed(cell)
            || (!self.numbers.is_empty() && any_number(cell).is_some_and(|number| self.numbers.contains(&number)))
    }

    /// Whether a cell is missing among numbers or dates.
    pub fn is_mark_among_values(&self, cell: &[u8]) -> bool {
        self.is_mark(cell) || (!self.given && is_usual_mark(cell))
    }

    /// Replaces the numbers that are marks by NaN.
    pub fn blank_numbers(&self, numbers: &mut [f64]) {
        blank(numbers, &self.numbers);
    }

    /// Replaces the times that are marks by NaN.
    pub fn blank_times(&self, seconds: &mut [f64]) {
        blank(seconds, &self.times);
    }
}

fn any_number(cell: &[u8]) -> Option<f64> {
    parse_number(cell, Decimal::Point).or_else(|| parse_number(cell, Decimal::Comma))
}

fn blank(values: &mut [f64], marks: &[f64]) {
    for mark in marks {
        values.iter_mut().filter(|value| *value == mark).for_each(|value| *value = f64::NAN);
    }
}
