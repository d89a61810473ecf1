//! What a column's cells say about its type.
//!
//! A column that is mostly numbers stays numeric whatever words it has, so that reading it stops at the first of them.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::{Missing, Rule, Spelling, parse_flag, parse_number, parse_time};
use crate::{DateOrder, Decimal, Want};

/// Up to this many distinct values do no harm as labels.
const FEW: usize = 12;

/// Counts cells, and their distinct values up to one more than [`FEW`].
#[derive(Debug, Default)]
struct Tally {
    cells: u64,
    distinct: usize,
    /// Bit d is set once the lone digit d was seen. Wide tables consist mostly of these.
    digits: u16,
    /// The hashes of other values, which need no allocation in each of thousands of columns.
    hashes: [u32; FEW + 1],
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, cell: &[u8]) {
        self.cells += 1;
        if let &[digit @ b'0'..=b'9'] = cell {
            let bit = 1 << (digit - b'0');
            self.distinct += usize::from(self.digits & bit == 0 && self.is_few());
            self.digits |= bit;
        } else if self.is_few() {
            self.add_by_hash(cell);
        }
    }

    fn add_by_hash(&mut self, cell: &[u8]) {
        // The lowest bit tells a hash from an unused place.
        let hash = FixedState::default().hash_one(cell) as u32 | 1;
        if !self.hashes.contains(&hash) {
            self.hashes[self.distinct] = hash;
            self.distinct += 1;
        }
    }

    fn is_few(&self) -> bool {
        self.distinct <= FEW
    }
}

/// The evidence on one column.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    numbers: Tally,
    words: Tally,
    /// The ends of words that start with a number, such as `kg`.
    units: Tally,
    flags: u64,
    times: u64,
    /// Numbers with a mark in them.
    fractions: u64,
    /// Cells that only one decimal mark, or only one order of day and month, can read.
    points: u64,
    commas: u64,
    days_first: u64,
    months_first: u64,
    ambiguous_dates: bool,
}

impl Survey {
    pub fn add(&mut self, cell: &[u8], missing: &Missing) {
        if missing.is_mark(cell) {
            return;
        }
        let point = parse_number(cell, Decimal::Point).is_some();
        if point || parse_number(cell, Decimal::Comma).is_some() {
            self.add_number(cell, point);
        } else if let Some(readings) = parse_time(cell) {
            self.times += 1;
            self.days_first += u64::from(readings.month_first.is_none());
            self.months_first += u64::from(readings.day_first.is_none());
            self.ambiguous_dates |= readings.under(None).is_none();
        } else if parse_flag(cell).is_some() {
            self.flags += 1;
        } else if !missing.is_mark_among_values(cell) {
            self.words.add(cell);
            let (number, unit) = cell.split_at(cell.iter().rposition(u8::is_ascii_digit).map_or(0, |last| last + 1));
            if number.len() <= 12 && !matches!(unit, [b'-' | b'_' | b'@', ..]) && super::is_value(number) {
                self.units.add(unit);
            }
        }
    }

    /// Takes a cell that is a number with a decimal point, or else with a decimal comma.
    #[inline(always)]
    pub fn add_number(&mut self, cell: &[u8], point: bool) {
        self.numbers.add(cell);
        if cell.len() > 1 && cell.iter().any(|byte| matches!(byte, b'.' | b',')) {
            // Once the mark is plain, a number need not be read both ways.
            let is_plain = self.points > self.commas + 16;
            self.fractions += 1;
            self.points += u64::from(point && (is_plain || parse_number(cell, Decimal::Comma).is_none()));
            self.commas += u64::from(!point);
        }
    }

    /// Whether more cells are likely to matter: there was no value or only one word, or the signs conflict.
    pub fn is_open(&self, want: Want, spelling: Spelling) -> bool {
        let values = self.numbers.cells + self.times + self.flags;
        let no_order = self.ambiguous_dates && spelling.dates.is_none() && self.days_first + self.months_first == 0;
        let no_type = if values == 0 { self.words.distinct <= 1 } else { self.words.cells > 0 };
        no_order || (want == Want::Any && no_type)
    }

    /// The rule for the column. Its own cells outweigh the file's spelling, and `forced` outweighs both.
    /// `declared_text` says that the format stores the column as text, where whole numbers are codes.
    pub fn rule(&self, want: Want, file: Spelling, forced: Spelling, declared_text: bool) -> Rule {
        fn majority<T>(first: (u64, T), second: (u64, T)) -> Option<T> {
            (first.0 + second.0 > 0).then_some(if first.0 >= second.0 { first.1 } else { second.1 })
        }
        let decimal = majority((self.points, Decimal::Point), (self.commas, Decimal::Comma));
        let dates = majority((self.days_first, DateOrder::DayFirst), (self.months_first, DateOrder::MonthFirst));
        let is_time = want == Want::Times || (want == Want::Any && self.times > self.numbers.cells);
        let codes = declared_text && self.numbers.cells > 0 && self.fractions + self.words.cells == 0 && !is_time;
        if want == Want::Any && (codes || self.is_labels()) {
            Rule::Labels
        } else if is_time {
            Rule::Times(forced.dates.or(dates).or(file.dates))
        } else {
            Rule::Numbers { decimal: forced.decimal.or(decimal).or(file.decimal), want }
        }
    }

    /// The order of day and month that the cells prove.
    pub fn date_order(&self) -> Option<DateOrder> {
        match (self.days_first, self.months_first) {
            (1.., 0) => Some(DateOrder::DayFirst),
            (0, 1..) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    fn is_labels(&self) -> bool {
        let Self { numbers, words, units, .. } = self;
        let values = numbers.cells + self.times + self.flags;
        let strays = words.cells == 0 || 10 * words.cells < values || (words.cells == 1 && values > 1);
        let quantities = !words.is_few() && units.distinct <= 3 && 10 * units.cells >= 9 * words.cells;
        if strays || quantities {
            return false;
        }
        if self.times > numbers.cells {
            return words.cells > self.times && words.distinct > 2;
        }
        let distinct = numbers.distinct;
        let grades = numbers.is_few() && (2 * distinct as u64 <= numbers.cells || distinct <= words.distinct);
        let codes = !words.is_few() && (self.fractions == 0 || words.cells > values);
        grades || codes
    }
}
