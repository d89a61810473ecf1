//! What a column's cells say about its type.
//!
//! A column that is mostly numbers stays numeric whatever words it has, so that reading it stops at the first of them.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use opticom_table::time::FIRST_YEAR;

use super::dates::Dates;
use super::missing::is_common_mark;
use super::unit::{self, Quantity};
use super::{Missing, Reading, Rule, Spelling, is_number, parse_flag, parse_number};
use crate::{DateOrder, Decimal, Note, Remedy, Want};

/// Up to this many distinct values do no harm as labels.
const FEW: usize = 12;
/// Under these names, leading zeros only pad a part of a date or a bearing.
const PADDED_NAMES: &str = "d day days dd dir direction doy dy h hh hhmm hhmmss hour hours hr m min minute minutes mm mn mo \
    month sec second seconds ss time wdir week year yr yy yymmdd";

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

/// The cells that are a number with one unit.
#[derive(Debug)]
struct Measures {
    unit: String,
    cells: u64,
    like_codes: u64,
}

/// What only few columns have. It is boxed, so that the surveys of a wide table stay small.
#[derive(Debug, Default)]
struct Others {
    words: Tally,
    /// The words that are measures, by the first few units.
    measures: Vec<Measures>,
    dates: Dates,
    flags: u64,
    /// Marks that are missing only among values, and the first of them.
    rare_marks: u64,
    rare_mark: String,
    /// Words that are digits around one capital, as `2D1` is.
    lettered: u64,
}

/// The evidence on one column.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    numbers: Tally,
    /// Numbers with a mark in them.
    fractions: u64,
    /// Cells that only one decimal mark can read.
    points: u64,
    commas: u64,
    /// Numbers that are digits around an `E`.
    lettered: u64,
    /// Bit n is set by a number of n digits and nothing else, and bit 0 by any other.
    widths: u64,
    /// The same for those with a leading zero.
    padded_widths: u64,
    others: Option<Box<Others>>,
}

/// What decides a column's rule beside its cells.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub name: &'a str,
    pub want: Want,
    /// The column's own cells outweigh the file's spelling, and a forced one outweighs both.
    pub file: Spelling,
    pub forced: Spelling,
    /// Whether the format stores the column as text, where whole numbers are codes.
    pub declared_text: bool,
    /// Whether the name was made up.
    pub numbered: bool,
    /// The unit and the span of times that earlier rows had.
    pub unit: Option<&'a String>,
    pub times: Option<[f64; 2]>,
}

impl Survey {
    pub fn add(&mut self, cell: &[u8], reading: &Reading, missing: &Missing) {
        if missing.is_mark(cell) {
            return;
        }
        if reading.pattern.is_none() && is_number(cell) {
            return self.add_number(cell, parse_number(cell, Decimal::Point).is_some());
        }
        let others = self.others.get_or_insert_default();
        if let Some(readings) = reading.time(cell, FIRST_YEAR) {
            others.dates.add(readings);
        } else if parse_flag(cell).is_some() {
            others.flags += 1;
        } else if !missing.is_mark_among_values(cell) {
            others.words.add(cell);
            others.lettered += u64::from(is_lettered(cell));
            if let Some(quantity) = Quantity::parse(cell) {
                others.add_measure(quantity);
                self.add_marks(quantity.number, parse_number(quantity.number, Decimal::Point).is_some());
            }
        } else if !is_common_mark(cell) {
            others.rare_marks += 1;
            if others.rare_marks == 1 {
                others.rare_mark = String::from_utf8_lossy(cell).into_owned();
            }
        }
    }

    /// Takes a cell that is a number with a decimal point, or else with a decimal comma.
    #[inline(always)]
    pub fn add_number(&mut self, cell: &[u8], point: bool) {
        self.numbers.add(cell);
        if cell.iter().all(u8::is_ascii_digit) {
            let width = 1 << cell.len().min(63);
            self.widths |= width;
            self.padded_widths |= if cell.len() > 1 && cell[0] == b'0' { width } else { 0 };
        } else {
            self.widths |= 1;
            self.add_marks(cell, point);
        }
    }

    fn add_marks(&mut self, number: &[u8], point: bool) {
        if number.iter().any(|byte| matches!(byte, b'.' | b',')) {
            // Once the mark is plain, a number need not be read both ways.
            let is_plain = self.points > self.commas + 16;
            self.fractions += 1;
            self.points += u64::from(point && (is_plain || parse_number(number, Decimal::Comma).is_none()));
            self.commas += u64::from(!point);
        } else {
            self.lettered += u64::from(is_lettered(number));
        }
    }

    fn others(&self) -> &Others {
        static NONE: std::sync::LazyLock<Others> = std::sync::LazyLock::new(Others::default);
        self.others.as_deref().unwrap_or(&NONE)
    }

    fn values(&self) -> u64 {
        self.numbers.cells + self.others().dates.cells + self.others().flags
    }

    /// Whether more cells are likely to matter: there was no value or only one word, or the signs conflict.
    pub fn is_open(&self, want: Want, forced: Spelling) -> bool {
        let Others { words, dates, .. } = self.others();
        let no_type = if self.values() == 0 { words.distinct <= 1 } else { words.cells > 0 };
        dates.is_open(forced.dates) || (matches!(want, Want::Any | Want::NumbersOrClasses) && no_type)
    }

    /// The order of day and month that the cells prove.
    pub fn date_order(&self) -> Option<DateOrder> {
        self.others().dates.day_or_month()
    }

    /// How to read the column, and what to say of it.
    pub fn reading(&self, context: Context) -> (Reading, Option<Note>) {
        let Context { name, mut want, file, forced, .. } = context;
        let Others { words, dates, flags, rare_marks, rare_mark, .. } = self.others();
        if want == Want::NumbersOrClasses {
            // Words among a few distinct numbers are classes only if they are no slips.
            let has_words = self.numbers.cells == 0 || words.cells as usize > words.distinct;
            let has_labels = has_words && self.is_labels() && self.unit(Want::Any).is_none();
            if has_labels || (*flags > 0 && self.numbers.cells == 0) {
                return (Reading::new(Rule::Labels), None);
            }
            want = Want::Target;
        }
        let note = |text: String, remedy| Some(Note { text: format!("column {name:?} {text}"), remedy });
        let is_time = want == Want::Times || (want == Want::Any && dates.cells > self.numbers.cells);
        let unit = self.unit(want).filter(|_| !is_time);
        if want == Want::Any && unit.is_none() {
            let is_whole = self.numbers.cells > 0 && self.fractions + words.cells == 0;
            if (context.declared_text && is_whole && !is_time) || self.is_labels() {
                return (Reading::new(Rule::Labels), None);
            } else if is_whole && !is_time && self.has_padded_codes(&context) {
                let text = "has leading zeros, so it was read as labels".into();
                return (Reading::new(Rule::Labels), note(text, Some(Remedy::Numeric)));
            }
        }
        let marks =
            (*rare_marks > 0).then(|| note(format!("has {rare_mark:?}, which was read as missing"), None)).flatten();
        if is_time {
            let rule = dates.rule(forced.dates, file.dates, context.times);
            let years =
                if let Rule::Times { order, first_year } = rule { dates.full_years(order, first_year) } else { None };
            let years = years.and_then(|[first, last]| {
                note(format!("has years of two digits, which were read as {first} to {last}"), None)
            });
            return (Reading::new(rule), years.or(marks));
        }
        let shown = (self.points + self.commas > 0).then_some(if self.points >= self.commas {
            Decimal::Point
        } else {
            Decimal::Comma
        });
        let rule = Rule::Numbers { decimal: forced.decimal.or(shown).or(file.decimal), want };
        let new_unit = unit.filter(|_| context.unit.is_none());
        let said = new_unit.and_then(|unit| note(format!("was read as numbers in {unit:?}"), None));
        (Reading { unit: context.unit.or(unit).cloned(), ..Reading::new(rule) }, said.or(marks))
    }

    /// The unit of nearly all cells. A few distinct labels must all have it, and a letter must be a unit's symbol.
    fn unit(&self, want: Want) -> Option<&String> {
        let Others { words, measures, .. } = self.others();
        let Measures { unit, cells, like_codes } = measures.iter().max_by_key(|own| own.cells)?;
        let is_code = like_codes == cells && !"CFKLVW".contains(&**unit);
        let strays = if want == Want::Any && words.is_few() { 0 } else { words.cells / 10 };
        (cells + strays >= words.cells && *cells >= 9 * self.values() && !is_code).then_some(unit)
    }

    /// Whether all cells are digits, and their leading zeros do more than pad a number to a least width.
    fn has_padded_codes(&self, context: &Context) -> bool {
        let shortest = self.widths & self.widths.wrapping_neg();
        let is_code = self.padded_widths != 0
            && self.widths & 1 == 0
            && (self.widths == shortest || self.padded_widths != shortest);
        let is_padded_name = |word: &str| PADDED_NAMES.split(' ').any(|name| name.eq_ignore_ascii_case(word));
        let is_clock_part = || match context.numbered {
            true => self.widths == 1 << 2,
            false => context.name.split(|c: char| !c.is_alphanumeric()).any(is_padded_name),
        };
        is_code && !is_clock_part()
    }

    fn is_labels(&self) -> bool {
        let (numbers, values, Others { words, measures, dates, rare_marks, lettered, .. }) =
            (&self.numbers, self.values(), self.others());
        if values == 0 && words.cells == 0 {
            return *rare_marks > 0;
        }
        // A program would write 1E5 with a sign, and would never write 2D1.
        if (self.lettered > 0 && *lettered > 0 && 2 * self.lettered > numbers.cells)
            || (dates.cells > numbers.cells && dates.are_labels(words.cells))
        {
            return true;
        }
        let strays = words.cells == 0 || 10 * words.cells < values || (words.cells == 1 && values > 1);
        let is_code = |own: &Measures| own.like_codes == own.cells && !"BGKMT".contains(&*own.unit);
        let measured: u64 = measures.iter().map(|own| own.cells).sum();
        let mixed_units = !words.is_few() && 10 * measured >= 9 * words.cells && !measures.iter().any(is_code);
        if strays || mixed_units {
            return false;
        }
        if dates.cells > numbers.cells {
            return words.cells > dates.cells && words.distinct > 2;
        }
        let distinct = numbers.distinct;
        let grades = numbers.is_few() && (2 * distinct as u64 <= numbers.cells || distinct <= words.distinct);
        let codes = !words.is_few() && (self.fractions == 0 || words.cells > values);
        grades || codes
    }
}

impl Others {
    fn add_measure(&mut self, quantity: Quantity) {
        const UNITS: usize = 4;
        let known = self.measures.iter().position(|own| unit::is_same_unit(&own.unit, quantity.unit));
        let position = known.unwrap_or(self.measures.len());
        if known.is_none() && position < UNITS {
            self.measures.push(Measures { unit: quantity.unit.to_owned(), cells: 0, like_codes: 0 });
        }
        if let Some(own) = self.measures.get_mut(position) {
            (own.cells, own.like_codes) = (own.cells + 1, own.like_codes + u64::from(quantity.is_like_code()));
        }
    }
}

/// Whether a cell is digits with one capital among or after them.
fn is_lettered(cell: &[u8]) -> bool {
    let mut others = cell.iter().filter(|byte| !byte.is_ascii_digit());
    cell.first().is_some_and(u8::is_ascii_digit)
        && others.next().is_some_and(u8::is_ascii_uppercase)
        && others.next().is_none()
}
