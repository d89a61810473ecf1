//! Finds the delimiter and the header in the first lines of a delimited file.
//!
//! Both follow from the columns that hold values (numbers or dates): the right delimiter uncovers them, and the header
//! is the row that has words above them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::numbered_name;
use crate::cells::{Missing, decimal_shown, is_usual_mark, is_value, utf8};
use crate::text::{Dialect, Fields};
use crate::{Cause, Decimal, Header, ReadError, Remedy, limits};

/// In order of preference, where all else is equal.
const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// The sample ends after this many rows, or once it has a few rows and this many cells.
const SAMPLE_ROWS: usize = 400;
const SAMPLE_CELLS: usize = 50_000;

pub(super) struct Layout {
    pub dialect: Dialect,
    pub names: Vec<String>,
    pub numbered: bool,
    /// The offset of the first byte after the header.
    pub data_start: usize,
    pub decimal: Option<Decimal>,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn find(
        head: &[u8],
        delimiter: Option<u8>,
        header: Option<Header>,
        missing: &Missing,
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
        let sample = |delimiter| Sample::new(head, Dialect::csv(delimiter), first_line, header, missing);
        let sample = match delimiter.or(named) {
            Some(delimiter) => sample(delimiter),
            None => {
                let present = DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, head).is_some());
                let best = present.map(sample).filter(Sample::is_table).min_by_key(|sample| Reverse(sample.merit()));
                best.unwrap_or_else(|| sample(b','))
            }
        };
        sample.layout(head)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Missing,
    Value,
    Word,
}

struct Row {
    cells: Vec<Vec<u8>>,
    kinds: Vec<Kind>,
    line: u64,
    start: usize,
    end: usize,
    is_comment: bool,
}

impl Row {
    fn new(cells: Vec<Vec<u8>>, line: u64, start: usize, end: usize, missing: &Missing) -> Self {
        // NumPy writes its header as a comment.
        let is_comment =
            matches!(cells[0][..], [b'#' | b'%'] | [b'#' | b'%', b' ' | b'#', ..] | [b'`', b'`', b'`', ..]);
        let kind = |cell: &Vec<u8>| match cell {
            _ if is_value(cell) => Kind::Value,
            _ if is_usual_mark(cell) || missing.is_listed(cell) => Kind::Missing,
            _ => Kind::Word,
        };
        Self { kinds: cells.iter().map(kind).collect(), cells, line, start, end, is_comment }
    }

    /// The number of fields up to the last one that is not empty.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The first rows under one delimiter.
struct Sample {
    dialect: Dialect,
    rows: Vec<Row>,
    /// What ended the sample early.
    fault: Option<ReadError>,
    /// The commonest number of fields.
    width: usize,
    /// The columns in which most rows have a value.
    value_columns: Vec<usize>,
    header: Option<usize>,
}

impl Sample {
    fn new(head: &[u8], dialect: Dialect, first_line: u64, header: Option<Header>, missing: &Missing) -> Self {
        let mut fields = Fields::new(head, dialect, 1);
        let (mut rows, mut all_cells, mut fault) = (Vec::new(), 0, None);
        while !fields.rest().is_empty() && rows.len() < SAMPLE_ROWS && (all_cells < SAMPLE_CELLS || rows.len() < 8) {
            if fields.line < first_line {
                fields.skip_line();
            } else if fields.skip_empty().is_none() {
                let (line, start, mut cells) = (fields.line, fields.position, Vec::new());
                let read = fields.row(|cell| cells.extend((cells.len() <= limits::COLUMNS).then(|| cell.to_vec())));
                fault = read.and(limits::check_columns(cells.len()).map_err(|cause| cause.at(line))).err();
                if fault.is_some() {
                    break;
                }
                all_cells += cells.len();
                rows.push(Row::new(cells, line, start, fields.position, missing));
            }
        }
        // Later rows weigh more, because a preamble may be longer than the table.
        let mut votes = HashMap::<usize, usize>::new();
        for (position, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_comment) {
            *votes.entry(row.cells.len()).or_default() += (position + 1) * row.cells.len().min(2);
        }
        let width = votes.into_iter().max_by_key(|&(width, votes)| (votes, width)).map_or(0, |(width, _)| width);
        let mut sample = Self { dialect, rows, fault, width, value_columns: Vec::new(), header: None };
        let has_values = |&column: &usize| {
            let count = |kind| sample.full_rows().skip(1).filter(|row| row.kinds[column] == kind).count();
            match sample.full_rows().count() {
                1 => sample.full_rows().all(|row| row.kinds[column] == Kind::Value),
                _ => count(Kind::Value) >= count(Kind::Word).max(1),
            }
        };
        sample.value_columns = (0..width).filter(has_values).collect();
        sample.header = match header {
            Some(Header::Absent) => None,
            Some(Header::Line(_)) => (!sample.rows.is_empty()).then_some(0),
            None => sample.find_header(),
        };
        sample
    }

    fn full_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.cells.len() == self.width && !row.is_comment)
    }

    fn is_table(&self) -> bool {
        let too_wide = self.fault.as_ref().is_some_and(|fault| matches!(*fault.cause, Cause::Limit(_)));
        // Blanks inside the cells of a single column do not make it two.
        let splits_at_blanks = !self.value_columns.is_empty() && (self.header.is_none() || self.header_fits());
        too_wide || (self.width > 1 && (self.dialect.delimiter != b' ' || splits_at_blanks))
    }

    fn header_fits(&self) -> bool {
        self.header.is_some_and(|header| {
            let row = &self.rows[header];
            let width = row.cells.len() - usize::from(row.cells[0] == b"#" && self.dialect.delimiter == b' ');
            (row.extent().min(width)..=width + 1).contains(&self.width) && width > 1
        })
    }

    /// Higher is better: a header over values, then a delimiter other than blanks, then more bytes of values.
    fn merit(&self) -> (bool, bool, usize, bool, usize) {
        let values = |row: &Row| -> usize {
            self.value_columns.iter().filter(|&&c| row.kinds[c] == Kind::Value).map(|&c| row.cells[c].len()).sum()
        };
        let covered = self.full_rows().map(values).sum();
        let (headed, marked) = (self.header_fits() && covered > 0, self.dialect.delimiter != b' ');
        (headed, headed && marked, covered, marked, self.full_rows().count())
    }

    /// The distinct words that a row has in the columns of values.
    fn words_over_values(&self, row: &Row) -> usize {
        let columns = self.value_columns.iter().filter(|&&column| row.kinds.get(column) == Some(&Kind::Word));
        columns.map(|&column| &row.cells[column]).collect::<HashSet<_>>().len()
    }

    fn find_header(&self) -> Option<usize> {
        let mut filled: Vec<_> = self.full_rows().map(Row::filled).collect();
        filled.sort_unstable();
        let usual = *filled.get(filled.len() / 2)?;
        if self.value_columns.is_empty() {
            return self.rows.iter().position(|row| !row.is_comment && row.filled() >= usual);
        }
        let is_data = |row: &Row| {
            let has_value = self.value_columns.iter().any(|&column| row.kinds.get(column) == Some(&Kind::Value));
            !row.is_comment && has_value && row.filled() >= usual && self.words_over_values(row) == 0
        };
        let data = self.rows.iter().position(is_data).unwrap_or(self.rows.len());
        let mut counting = self.rows.iter().enumerate().filter(|(_, row)| self.counts_columns(row));
        if let (Some((first, _)), None, true) = (counting.next(), counting.next(), self.rows.len() > 2)
            && first == data
            && self.rows[..data].iter().all(|row| row.filled() < usual)
        {
            return Some(first);
        }
        let score = |(position, row): (usize, &Row)| {
            let width = row.cells.len() - usize::from(row.cells[0].len() == 1 && self.dialect.delimiter == b' ');
            let usable = !row.is_comment || (width == self.width && position + 1 == data);
            let distinct = row.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
            let words = self.words_over_values(row);
            (usable && words > 0).then_some((row.extent() <= self.width, words, distinct, Reverse(position)))
        };
        self.rows[..data].iter().enumerate().filter_map(score).max().map(|(.., Reverse(position))| position)
    }

    /// Whether a row's values run 0, 1, 2 as pandas names columns, or evenly like years or wavelengths.
    fn counts_columns(&self, row: &Row) -> bool {
        let named =
            self.value_columns.iter().filter_map(|&column| row.cells.get(column)).filter(|cell| !cell.is_empty());
        let numbers: Option<Vec<u32>> = named.map(|cell| str::from_utf8(cell).ok()?.parse().ok()).collect();
        numbers.is_some_and(|numbers| match numbers[..] {
            [0, 1] => self.width == 2 && self.full_rows().nth(1).is_some_and(|row| row.cells[0].contains(&b'.')),
            [0, 1, 2, ..] | [(200..), _, _, ..] if numbers[0] < numbers[1] => {
                numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(numbers[1] - numbers[0]))
            }
            _ => false,
        })
    }

    fn layout(mut self, head: &[u8]) -> Result<Layout, ReadError> {
        let Some(first) = self.header.or_else(|| self.rows.iter().position(|row| !row.is_comment)) else {
            return Err(self.fault.take().unwrap_or_else(|| Cause::format("the file has no rows").into()));
        };
        let mut notes = Vec::new();
        if self.rows[..first].iter().any(|row| !row.is_comment) {
            notes.push(format!("the header is on line {}; the text above it was skipped", self.rows[first].line));
        }
        let (mut data, mut data_start) = (&self.rows[first..], self.rows[first].start);
        let mut names = Vec::new();
        if self.header.is_some() {
            names = self.names(&data[0], data.get(1).is_some_and(|row| head[row.start] == b'"'))?;
            (data_start, data) = (data[0].end, &data[1..]);
            if let [units, _, ..] = data
                && self.is_units(units)
            {
                notes.push(format!("line {} has no values and was skipped as a row of units", units.line));
                (data_start, data) = (units.end, &data[1..]);
            }
        } else {
            notes.push("the file has no header, so its columns are named x1, x2 and so on".to_owned());
        }
        let filled = |column: usize| {
            data.iter().filter(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty())).count()
        };
        if self.header.is_none() {
            let width = data[0].cells.len();
            names = (0..width - usize::from(filled(width - 1) == 0)).map(numbered_name).collect();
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
        let decimal = self.decimal(data);
        Ok(Layout { dialect: self.dialect, names, numbered: self.header.is_none(), data_start, decimal, notes })
    }

    fn names(&self, header: &Row, row_names: bool) -> Result<Vec<String>, ReadError> {
        let name = |cell: &Vec<u8>| Ok(utf8(cell)?.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut names: Vec<String> =
            header.cells.iter().map(name).collect::<Result<_, Cause>>().map_err(|cause| cause.at(header.line))?;
        match &names[0][..] {
            "#" | "%" if names.len() > self.width => drop(names.remove(0)),
            first if first.starts_with("# ") && !first[2..].contains(' ') => names[0] = first[2..].to_owned(),
            // R's `write.table` quotes its row names, and gives them no field in the header.
            _ if row_names
                && names.len() + 1 == self.width
                && self.rows.iter().all(|row| row.extent() == row.cells.len()) =>
            {
                names.insert(0, String::new());
            }
            _ => {}
        }
        Ok(names)
    }

    /// Whether a row has no value in any column of values, and either words in most of them or nothing but words there.
    fn is_units(&self, row: &Row) -> bool {
        let count = |kind| self.value_columns.iter().filter(|&&column| row.kinds.get(column) == Some(&kind)).count();
        let (words, columns) = (count(Kind::Word), self.value_columns.len());
        let is_bare = words == row.filled() && columns > 1 && !row.cells.iter().flatten().any(u8::is_ascii_digit);
        count(Kind::Value) == 0 && (is_bare || (words >= 2 && 2 * words >= columns))
    }

    /// The decimal mark for columns that do not show their own.
    fn decimal(&self, data: &[Row]) -> Option<Decimal> {
        let cells =
            || data.iter().flat_map(|row| self.value_columns.iter().filter_map(|&column| row.cells.get(column)));
        let shows = |decimal| cells().any(|cell| decimal_shown(cell) == Some(decimal));
        let has = |mark: u8| cells().any(|cell| cell.contains(&mark));
        match (self.dialect.delimiter, shows(Decimal::Point), has(b',') && shows(Decimal::Comma)) {
            (_, false, true) => Some(Decimal::Comma),
            (_, true, false) | (b',', ..) => Some(Decimal::Point),
            (b';', false, false) => (has(b',') && !has(b'.')).then_some(Decimal::Comma),
            _ => (!has(b',')).then_some(Decimal::Point),
        }
    }
}
