//! Finds the delimiter, the names and the first row in the first lines of a delimited file.

use std::cmp::Reverse;

use super::row::{Kind, Row};
use super::sample::Sample;
use super::shape::Shape;
use crate::cells::{Missing, decimal_shown, is_known_unit, utf8};
use crate::formats::numbered_name;
use crate::text::Dialect;
use crate::{Cause, Decimal, Header, ReadError, Remedy};

/// In order of preference, where all else is equal.
const DELIMITERS: [u8; 5] = *b"\t;,| ";
/// The most rows of units, types and rules below a header.
const UNIT_ROWS: usize = 6;
const TYPES: &str = "bool boolean categorical char continuous date datetime decimal discrete double float int integer long \
    nominal num number numeric real str string text time timestamp";

pub(super) struct Layout {
    pub shape: Shape,
    pub names: Vec<String>,
    pub numbered: bool,
    /// The offset of the first row.
    pub data_start: usize,
    pub decimal: Option<Decimal>,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn find(
        head: &[u8],
        delimiter: Option<u8>,
        header: Option<Header>,
        missing: Missing,
    ) -> Result<Self, ReadError> {
        if head.iter().take(64).filter(|&&byte| byte == 0).count() > 8 {
            return Err(Cause::Setting("the file is not UTF-8 text".into(), Remedy::Utf16).into());
        }
        // Excel's own way to name the delimiter.
        let (named, first_line) = match head {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => (Some(*delimiter), 2),
            _ => (None, 1),
        };
        let first_line = if let Some(Header::Line(line)) = header { line } else { first_line };
        let sample = |delimiter| Sample::new(head, Dialect::csv(delimiter), first_line, header, &missing);
        let sample = match delimiter.or(named) {
            Some(delimiter) => sample(delimiter),
            None => {
                let present = DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, head).is_some());
                let best = present.map(sample).filter(Sample::is_table).min_by_key(|sample| Reverse(sample.merit()));
                best.unwrap_or_else(|| sample(b','))
            }
        };
        Self::of(sample, missing)
    }

    fn of(mut sample: Sample, missing: Missing) -> Result<Self, ReadError> {
        let Some(first) = sample.rows.get(sample.start) else {
            return Err(sample.fault.take().unwrap_or_else(|| Cause::format("the file has no rows").into()));
        };
        let mut notes = Vec::new();
        if sample.rows[..sample.start].iter().any(|row| !row.is_comment && !row.is_rule()) {
            let what = if sample.has_header { "the header is" } else { "the rows start" };
            notes.push(format!("{what} on line {}; the text above it was skipped", first.line));
        }
        let (mut data, mut data_start) = (&sample.rows[sample.start..], first.span.start);
        let mut names = Vec::new();
        if sample.has_header {
            (names, data_start, data) = (header_names(&sample, first, data.get(1))?, first.span.end, &data[1..]);
            for _ in 0..UNIT_ROWS {
                let [row, below @ ..] = data else { break };
                if below.is_empty()
                    || !(row.is_comment && first.is_comment || row.is_rule() || is_units(&sample, row, below))
                {
                    break;
                }
                notes.extend(
                    (!row.is_rule())
                        .then(|| format!("line {} has no values and was skipped as a row of units", row.line)),
                );
                (data_start, data) = (row.span.end, below);
            }
        } else {
            notes.push("the file has no header, so its columns are named x1, x2 and so on".to_owned());
        }
        let filled = |column: usize| data.iter().filter(|row| !row.cell(column).is_empty() && !row.is_rule()).count();
        if !sample.has_header {
            let width = if sample.value_columns.is_empty() { data[0].len() } else { sample.width };
            names = (0..width - usize::from(filled(width - 1) == 0 && width > 1)).map(numbered_name).collect();
        }
        while names.len() > 1 && names[names.len() - 1].is_empty() && filled(names.len() - 1) == 0 {
            names.pop();
        }
        let first_used = (0..names.len()).find(|&column| filled(column) > 0);
        for (column, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
            match filled(column) {
                0 => {}
                // An index, or remarks beside the table.
                rows if Some(column) == first_used || 2 * rows < data.len() => {
                    notes.push(format!("column {} has no name and was skipped", column + 1));
                }
                _ => *name = numbered_name(column),
            }
        }
        let (decimal, shape) = (decimal(&sample, data), Shape::new(&sample, data, names.len(), missing));
        Ok(Self { shape, names, numbered: !sample.has_header, data_start, decimal, notes })
    }
}

fn header_names(sample: &Sample, header: &Row, next: Option<&Row>) -> Result<Vec<String>, ReadError> {
    let name = |cell: &[u8]| Ok(utf8(cell)?.split_whitespace().collect::<Vec<_>>().join(" "));
    let names = sample.header_cells(header).into_iter().map(name).collect::<Result<Vec<_>, Cause>>();
    let mut names = names.map_err(|cause| cause.at(header.line))?;
    // R and pandas may give their row names no field in the header.
    let has_row_names = || {
        let is_quoted = next.is_some_and(|row| sample.line(row).starts_with(b"\""));
        (is_quoted || (sample.is_blank_separated() && sample.has_index()))
            && sample.rows.iter().all(|row| row.extent() == row.len())
    };
    match &names[0][..] {
        first if first.starts_with("# ") && !first[2..].contains(' ') => names[0] = first[2..].to_owned(),
        _ if names.len() + 1 == sample.width && has_row_names() => names.insert(0, String::new()),
        _ => {}
    }
    Ok(names)
}

/// Whether a row describes the columns. It has no values, and cannot be a row with a mistyped cell: most columns of values
/// have a word, or one has a unit or a type, or the row has no label that the rows `below` have.
fn is_units(sample: &Sample, row: &Row, below: &[Row]) -> bool {
    let (columns, words) = (&sample.value_columns, row.count(Kind::Word, &sample.value_columns));
    let is_described = |cell: &[u8]| {
        let (word, is_bracketed) = (String::from_utf8_lossy(cell), matches!(cell, [b'[', .., b']'] | [b'(', .., b')']));
        let is_type =
            TYPES.split(' ').any(|name| name.eq_ignore_ascii_case(word.trim_end_matches(|c: char| c.is_ascii_digit())));
        is_bracketed || is_type || is_known_unit(&word)
    };
    let has_unit =
        columns.iter().any(|&column| row.kinds.get(column) == Some(&Kind::Word) && is_described(row.cell(column)));
    let labels =
        || (0..row.len()).filter(|column| columns.binary_search(column).is_err() && row.kinds[*column] == Kind::Word);
    let is_known =
        |column: usize| below.iter().any(|other| other.cell(column) == row.cell(column) && sample.has_values(other));
    let has_digit = |column: usize| row.cell(column).iter().any(u8::is_ascii_digit);
    let repeats = |column: usize| below.iter().skip(1).any(|other| other.cell(column) == below[0].cell(column));
    let is_foreign =
        !labels().any(|column| is_known(column) || has_digit(column) || !repeats(column)) && sample.width > 1;
    // A quantity without a dimension has the unit 1.
    let has_no_value = columns
        .iter()
        .all(|&column| row.kinds.get(column) != Some(&Kind::Value) || (words > 1 && row.cell(column) == b"1"));
    let is_typo = || columns.iter().any(|&column| has_digit(column));
    has_no_value
        && words > 0
        && ((words >= 2 && 2 * words >= columns.len())
            || (has_unit && !labels().any(is_known))
            || (is_foreign && !is_typo()))
}

/// The decimal mark for columns that do not show their own.
fn decimal(sample: &Sample, data: &[Row]) -> Option<Decimal> {
    let cells = || data.iter().flat_map(|row| sample.value_columns.iter().map(|&column| row.cell(column)));
    let shows = |decimal| {
        cells().any(|cell| cell.iter().any(|byte| b".,".contains(byte)) && decimal_shown(cell) == Some(decimal))
    };
    let has = |mark: u8| cells().any(|cell| cell.contains(&mark));
    match (sample.dialect.delimiter, shows(Decimal::Point), has(b',') && shows(Decimal::Comma)) {
        (_, false, true) => Some(Decimal::Comma),
        (_, true, false) | (b',', ..) => Some(Decimal::Point),
        (b';', false, false) => (has(b',') && !has(b'.')).then_some(Decimal::Comma),
        _ => (!has(b',')).then_some(Decimal::Point),
    }
}
