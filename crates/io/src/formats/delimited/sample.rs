//! The first rows under one delimiter: their width, their columns of values, and where the table starts among them.
//!
//! The right delimiter uncovers columns of numbers or dates. The table is the longest run of rows that have values there,
//! and its header is the row above that has words there.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::row::{Kind, Row, word_count};
use crate::cells::{Missing, is_value};
use crate::text::{Dialect, Fields};
use crate::{Cause, Header, ReadError};

/// The sample ends after this many rows, or once it has a few rows and this many cells.
const SAMPLE_ROWS: usize = 400;
const SAMPLE_CELLS: usize = 50_000;
/// More rows of values than this are no part of a description, but a table of their own.
const DESCRIBED_ROWS: usize = 20;

pub(super) struct Sample<'a> {
    pub text: &'a [u8],
    pub dialect: Dialect,
    pub rows: Vec<Row>,
    /// What ended the sample early.
    pub fault: Option<ReadError>,
    /// The number of columns.
    pub width: usize,
    /// The columns in which most rows have a value.
    pub value_columns: Vec<usize>,
    /// The position of the header, or else of the first row.
    pub start: usize,
    pub has_header: bool,
}

impl<'a> Sample<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect, first_line: u64, header: Option<Header>, missing: &Missing) -> Self {
        let (rows, fault) = read_rows(text, dialect, first_line, missing);
        // Later rows weigh more, because a preamble may be longer than the table.
        let mut votes = HashMap::<usize, usize>::new();
        for (position, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_comment) {
            *votes.entry(row.len()).or_default() += (position + 1) * row.len().min(2);
        }
        let width = votes.into_iter().max_by_key(|&(width, votes)| (votes, width)).map_or(0, |(width, _)| width);
        let mut sample =
            Self { text, dialect, rows, fault, width, value_columns: Vec::new(), start: 0, has_header: false };
        sample.find_value_columns();
        (sample.start, sample.has_header) = match header {
            Some(Header::Line(_)) => (0, true),
            Some(Header::Absent) => (sample.rows.iter().position(|row| !row.is_comment).unwrap_or(usize::MAX), false),
            None => sample.find_start(),
        };
        if let Some(width) = sample.ragged_width() {
            sample.width = width;
            sample.find_value_columns();
        }
        sample
    }

    pub fn is_blank_separated(&self) -> bool {
        self.dialect.delimiter == b' '
    }

    pub fn line(&self, row: &Row) -> &'a [u8] {
        self.text[row.span.clone()].trim_ascii()
    }

    fn full_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().skip(self.start).filter(|row| row.len() == self.width && !row.is_comment)
    }

    fn find_value_columns(&mut self) {
        // The first rows may be a header and its units, unless there are no others.
        let rows = Vec::from_iter(self.full_rows());
        let headers = rows.iter().take(4).take_while(|row| !row.kinds.contains(&Kind::Value)).count().max(1);
        let rows = &rows[headers.min(rows.len().saturating_sub(1))..];
        let mut counts = vec![[0; 3]; self.width];
        rows.iter().for_each(|row| counts.iter_mut().zip(&row.kinds).for_each(|(own, &kind)| own[kind as usize] += 1));
        let has_values =
            |&column: &usize| counts[column][Kind::Value as usize] >= counts[column][Kind::Word as usize].max(1);
        self.value_columns = (0..self.width).filter(has_values).collect();
    }

    /// The first of the columns of text that end the rows.
    fn text_start(&self) -> usize {
        self.value_columns.last().map_or(0, |last| last + 1)
    }

    /// The width of a table whose rows differ in length, if it is not the commonest.
    fn ragged_width(&self) -> Option<usize> {
        let lengths = || self.rows.iter().skip(self.start).filter(|row| self.has_values(row)).map(Row::len);
        let is_ragged = lengths().filter(|&length| length != self.width).count() > 2;
        let Some(header) = self.rows.get(self.start).filter(|_| self.has_header) else {
            return lengths()
                .min()
                .filter(|&least| is_ragged && least > self.text_start() && self.is_blank_separated());
        };
        let names = self.header_cells(header).len();
        let ends_in_text = names > self.text_start() && (is_ragged || (self.is_blank_separated() && !self.has_index()));
        (names != self.width && if names < self.width { ends_in_text } else { lengths().any(|length| length == names) })
            .then_some(names)
    }

    /// Whether the first column numbers the rows, as pandas and R print them.
    pub fn has_index(&self) -> bool {
        let number = |row: &Row| str::from_utf8(row.cell(0)).ok()?.parse::<u64>().ok();
        let numbers = Vec::from_iter(self.rows.iter().filter(|row| row.len() == self.width).filter_map(number));
        numbers.len() > 2 && numbers[0] <= 1 && numbers.is_sorted_by(|a, b| a < b)
    }

    /// A header's names, without a mark before them. Among blanks, wider gaps may part names of several words.
    pub fn header_cells<'r>(&self, row: &'r Row) -> Vec<&'r [u8]>
    where
        'a: 'r,
    {
        let is_mark = matches!(row.cell(0), [b'#' | b'%'] | [.., b':']) && row.len() > self.width;
        let cells = Vec::from_iter(row.cells().skip(is_mark.into()));
        let line = str::from_utf8(self.line(row)).unwrap_or_default().trim_start_matches("# ");
        let apart = line.split('\t').flat_map(|part| part.split("  ")).map(str::trim).filter(|name| !name.is_empty());
        let apart =
            Vec::from_iter(apart.take(if self.is_blank_separated() { usize::MAX } else { 0 }).map(str::as_bytes));
        if cells.len() > self.width && apart.len() == self.width { apart } else { cells }
    }

    pub fn is_table(&self) -> bool {
        let too_wide = self.fault.as_ref().is_some_and(|fault| matches!(*fault.cause, Cause::Limit(_)));
        // Blanks inside the cells of a single column do not make it two.
        let is_one_cell = self.full_rows().last().is_some_and(|row| is_value(self.line(row)));
        let splits_at_blanks = !self.value_columns.is_empty()
            && if self.has_header { self.header_fits() } else { !is_one_cell || self.start == 0 };
        too_wide || (self.width > 1 && (!self.is_blank_separated() || splits_at_blanks))
    }

    fn header_fits(&self) -> bool {
        self.rows.get(self.start).filter(|_| self.has_header).is_some_and(|row| {
            let names = self.header_cells(row).len();
            (row.extent().min(names)..=names + 1).contains(&self.width) && names > 1
        })
    }

    /// Higher is better: a header over values, then a delimiter other than blanks, then more bytes of values.
    pub fn merit(&self) -> (bool, bool, usize, bool, usize) {
        let values = |row: &Row| -> usize {
            self.value_columns.iter().filter(|&&c| row.kinds[c] == Kind::Value).map(|&c| row.cell(c).len()).sum()
        };
        let covered = self.full_rows().map(values).sum();
        let (headed, marked) = (self.header_fits() && covered > 0, !self.is_blank_separated());
        (headed, headed && marked, covered, marked, self.full_rows().count())
    }

    /// The distinct words that a row has in the columns of values.
    fn words_over_values(&self, row: &Row) -> usize {
        let columns = self.value_columns.iter().filter(|&&column| row.kinds.get(column) == Some(&Kind::Word));
        columns.map(|&column| row.cell(column)).collect::<HashSet<_>>().len()
    }

    /// Whether a row has values and no words in the columns of values.
    pub fn has_values(&self, row: &Row) -> bool {
        let count = |kind| row.count(kind, &self.value_columns);
        !row.is_comment && count(Kind::Value) > 0 && count(Kind::Word) == 0
    }

    fn find_start(&mut self) -> (usize, bool) {
        let mut filled: Vec<_> = self.full_rows().map(Row::filled).collect();
        filled.sort_unstable();
        let Some(&usual) = filled.get(filled.len() / 2) else { return (usize::MAX, false) };
        if self.value_columns.is_empty() {
            return (self.rows.iter().position(|row| !row.is_comment && row.filled() >= usual).unwrap_or(0), true);
        }
        let Range { start: floor, end: data } = self.above_table(usual);
        let mut counting = self.rows.iter().enumerate().filter(|(_, row)| self.counts_columns(row));
        if let Some((first, names)) = counting.next()
            && counting.all(|(_, row)| {
                row.has_same_cells(names)
                    && self.full_rows().all(|row| row.has_same_cells(names) || self.line(row).contains(&b'.'))
            })
            && (first, self.rows.len() > 2) == (data, true)
            && self.rows[..data].iter().all(|row| row.filled() < usual)
        {
            return (first, true);
        }
        if let Some(header) = self.header_among(floor..data) {
            return (header, true);
        }
        // Columns may be named like marks.
        if let Some(first) = self.rows[..data]
            .first_mut()
            .filter(|row| !row.kinds.contains(&Kind::Value) && row.cells().collect::<HashSet<_>>().len() == row.len())
        {
            first.read_marks_as_words();
            if let Some(header) = self.header_among(0..1) {
                return (header, true);
            }
        }
        let is_row = |row: &&Row| {
            let [values, words] = [Kind::Value, Kind::Word].map(|kind| row.count(kind, &self.value_columns));
            !row.is_comment
                && !row.is_rule()
                && values >= words
                && (row.len() == self.width || !row.kinds.contains(&Kind::Word))
        };
        (data - self.rows[floor..data].iter().rev().take_while(is_row).count(), false)
    }

    /// The rows between the table's first row of values and any earlier values, which belong to a description.
    fn above_table(&self, usual: usize) -> Range<usize> {
        let is_data = |row: &Row| {
            let fits = !self.is_blank_separated() || row.len() == self.width || self.text_start() < self.width;
            fits && row.filled() >= usual.min(self.text_start()) && self.has_values(row)
        };
        let data = Vec::from_iter((0..self.rows.len()).filter(|&position| is_data(&self.rows[position])));
        let Some(&first) = data.first() else { return 0..self.rows.len() };
        let last_break =
            (1..data.len().min(DESCRIBED_ROWS)).rev().filter(|&earlier| 3 * earlier < data.len()).find(|&earlier| {
                let is_new = |row: &&Row| !self.rows[..first].iter().any(|above| above.has_same_cells(row));
                let text = Vec::from_iter(self.rows[data[earlier - 1] + 1..data[earlier]].iter().filter(is_new));
                let is_apart = text.iter().any(|row| row.follows_gap || row.len() != self.width);
                let had_header =
                    self.header_among(0..first).is_some_and(|header| self.rows[header].len() == self.width);
                is_apart && (text.iter().any(|row| self.is_clear_header(row)) || (text.len() > 1 && !had_header))
            });
        last_break.map_or(0..first, |earlier| data[earlier - 1] + 1..data[earlier])
    }

    fn is_clear_header(&self, row: &Row) -> bool {
        let is_word =
            |&column: &usize| row.kinds.get(column + row.len().saturating_sub(self.width)) == Some(&Kind::Word);
        self.header_cells(row).len() == self.width && self.value_columns.iter().all(is_word)
    }

    /// The row with the most words over the values. No prose lies between it and the table.
    fn header_among(&self, rows: Range<usize>) -> Option<usize> {
        let is_prose = |&position: &usize| self.is_prose(position, rows.end);
        let is_barrier = |position: &usize| {
            let row = &self.rows[*position];
            !row.is_comment && is_prose(position) && (row.len() > self.width || self.is_sentence(*position))
        };
        let score = |position: usize| {
            let row = &self.rows[position];
            let names = self.header_cells(row).len();
            let is_last = self.rows[position + 1..rows.end].iter().all(|below| {
                below.is_rule() || (below.is_comment && below.len() <= row.len() && self.line(below).contains(&b'['))
            });
            let usable = !row.is_comment || (names == self.width && is_last);
            let distinct = row.cells().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
            let words = self.words_over_values(row);
            let fits = row.extent().min(names) <= self.width;
            (usable && words > 0 && !row.is_rule()).then_some((fits, words, distinct, Reverse(position)))
        };
        let candidates =
            rows.clone().rev().take_while(|position| !is_barrier(position)).filter(|position| !is_prose(position));
        candidates.filter_map(score).max().map(|(.., Reverse(position))| position)
    }

    /// Whether a line above the row `data` is a title or a sentence. Otherwise the wrong number of names is an error.
    fn is_prose(&self, position: usize, data: usize) -> bool {
        let row = &self.rows[position];
        let names = self.header_cells(row).len();
        let may_fit = names == self.width
            || self.rows[data..].iter().any(|below| below.len() == names && self.has_values(below))
            || (names + 1 == self.width
                && (self.has_index() || self.rows.get(data).is_some_and(|first| self.line(first).starts_with(b"\""))))
            || (self.text_start() < names && names < self.width)
            || (row.extent()..names).contains(&self.width);
        let is_apart = self.rows[position + 1..].iter().take(data - position).any(|below| below.follows_gap);
        let is_title = self.width > 2
            && (self.is_blank_separated() || row.len() == 1)
            && !self.value_columns.is_empty()
            && 2 * self.value_columns.len() > self.width;
        let is_padded_title = self.width > 2 && row.extent() == 1;
        self.is_sentence(position) || is_padded_title || (!may_fit && (is_apart || is_title))
    }

    /// Whether a line has words with single blanks between them, and ends as a sentence or a paragraph does.
    fn is_sentence(&self, position: usize) -> bool {
        let line = self.line(&self.rows[position]);
        let is_spaced = |pair: &[u8]| {
            pair != b"  "
                && pair[0] != b'\t'
                && (self.is_blank_separated() || pair[0] != self.dialect.delimiter || pair[1] == b' ')
        };
        let last_word = line.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        let is_lower = line.first().is_some_and(u8::is_ascii_uppercase)
            && last_word.first().is_some_and(|first| !first.is_ascii_uppercase());
        let ends = line.ends_with(b".")
            || self.rows.get(position + 1).is_some_and(|next| {
                next.follows_gap && !self.rows.get(position + 2).is_some_and(|after| after.follows_gap)
            });
        let has_more_words = self.is_blank_separated() || word_count(line) > 2 * self.rows[position].len();
        is_lower && ends && word_count(line) > 2 && has_more_words && line.windows(2).all(is_spaced)
    }

    /// Whether a row's values run 0, 1, 2 as pandas names columns, or evenly like years or wavelengths.
    fn counts_columns(&self, row: &Row) -> bool {
        let named = self.value_columns.iter().map(|&column| row.cell(column)).filter(|cell| !cell.is_empty());
        let numbers: Option<Vec<u32>> = named.map(|cell| str::from_utf8(cell).ok()?.parse().ok()).collect();
        numbers.is_some_and(|numbers| match numbers[..] {
            [0, 1] => self.width == 2 && self.full_rows().nth(1).is_some_and(|row| row.cell(0).contains(&b'.')),
            [0, 1, 2, ..] | [(200..), _, _, ..] if numbers[0] < numbers[1] => {
                numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(numbers[1] - numbers[0]))
            }
            _ => false,
        })
    }
}

fn read_rows(text: &[u8], dialect: Dialect, first_line: u64, missing: &Missing) -> (Vec<Row>, Option<ReadError>) {
    let (mut fields, mut rows, mut cells) = (Fields::new(text, dialect, 1), Vec::new(), 0);
    while fields.line < first_line && !fields.rest().is_empty() {
        fields.skip_line();
    }
    while rows.len() < SAMPLE_ROWS && (cells < SAMPLE_CELLS || rows.len() < 8) {
        match Row::read(&mut fields, missing) {
            Ok(Some(row)) => {
                cells += row.len();
                rows.push(row);
            }
            end => return (rows, end.err()),
        }
    }
    (rows, None)
}
