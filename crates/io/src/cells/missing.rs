//! Which cells stand for no value. An empty one always does.

use opticom_table::MISSING_MARKS;

use super::{parse_number, parse_time};
use crate::Decimal;

/// These could be labels, and so are missing only among numbers and dates.
const NUMBER_MARKS: [&str; 9] = ["None", "NaT", "-nan", "n.a.", "-", "--", "–", "—", "."];

/// Whether a cell is empty, or is what programs and people usually write for a missing number or date.
pub(crate) fn is_usual_mark(cell: &[u8]) -> bool {
    cell.is_empty() || MISSING_MARKS.iter().chain(&NUMBER_MARKS).any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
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
        let times = marks().filter_map(|mark| parse_time(mark)?.under(None)).collect();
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
