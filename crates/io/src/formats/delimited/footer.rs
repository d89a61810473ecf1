//! Finds the lines below a table that are not its rows: sources, notes, a count of rows.
//!
//! A line stays a row as long as it could be one, however damaged. It is then refused with its cause.

use memchr::{memchr, memmem};
use opticom_table::is_summary_label;

use super::row::{Kind, Row, word_count};
use super::shape::Shape;
use crate::text::{Fields, TAIL_BYTES, whole_lines};

/// The most rows of a summary, and the cells in which its label is looked for.
const SUMMARY_ROWS: usize = 10;
const LABEL_CELLS: usize = 4;

impl Shape {
    /// The length of some whole lines without their footer. `is_unterminated` says that the last had no line end.
    pub fn without_footer(&self, text: &[u8], is_unterminated: bool) -> usize {
        let last_line = whole_lines(text.trim_ascii_end());
        if self.first_cells.is_empty() || self.row_at(text, last_line).is_some_and(|row| self.is_sure(&row, text)) {
            return text.len();
        }
        let Some(starts) = self.last_starts(text) else { return text.len() };
        let rows =
            starts.iter().rev().map_while(|&start| self.row_at(text, start).filter(|row| !self.is_sure(row, text)));
        let doubtful = Vec::from_iter(rows);
        let mut below = doubtful.iter().rev().map(|row| (row, is_unterminated && row.span.end == text.len()));
        match below.find(|&(row, is_cut)| !self.may_be_row(row, text, is_cut)) {
            Some((first, _)) if !below.any(|(row, _)| self.starts_like_a_row(row)) => first.span.start,
            _ => text.len(),
        }
    }

    /// The number of the last rows that have a summary's label which no earlier row has.
    pub fn labelled_at_end(&self, text: &[u8]) -> usize {
        let starts = std::iter::successors(Some(text.len()), |&end| {
            (end > 0).then(|| whole_lines(text[..end].trim_ascii_end()))
        });
        let rows = starts.skip(1).take(SUMMARY_ROWS).map_while(|start| self.row_at(text, start));
        rows.take_while(|row| (0..LABEL_CELLS).any(|column| has_new_summary_label(row, column, text))).count()
    }

    /// The row that starts at an offset, or after the empty ones there.
    fn row_at(&self, text: &[u8], start: usize) -> Option<Row> {
        let mut row = Row::read(&mut Fields::new(&text[start..], self.dialect, 1), &self.missing).ok()??;
        row.span = start + row.span.start..start + row.span.end;
        Some(row)
    }

    /// Where each of the last rows starts, with the empty ones above it. Among quotes, only the text's start is certain.
    fn last_starts(&self, text: &[u8]) -> Option<Vec<usize>> {
        let from =
            memchr(b'"', text).map_or_else(|| whole_lines(&text[..text.len().saturating_sub(TAIL_BYTES)]), |_| 0);
        let (mut fields, mut starts, mut start) = (Fields::new(&text[from..], self.dialect, 1), Vec::new(), from);
        while !fields.rest().is_empty() {
            if fields.skip_empty().is_none() {
                fields.row(|_| ()).ok()?;
                starts.push(std::mem::replace(&mut start, from + fields.position));
            }
        }
        Some(starts)
    }

    /// Whether a row has all its fields, and mostly values where they belong.
    fn is_sure(&self, row: &Row, text: &[u8]) -> bool {
        let [values, words] = self.values_and_words(row);
        let is_filled = match self.value_columns.is_empty() {
            true => {
                row.filled() >= self.width.min(2)
                    && (row.len() == self.width && !row.follows_gap || self.starts_like_a_row(row))
                    && (self.width == 1 || self.may_be_label(row))
            }
            false => values > words && (row.extent() <= self.width || words == 0),
        };
        row.len() >= self.width && is_filled && !row.is_comment && !self.is_summary_among_values(row, text)
    }

    /// Whether it says "Total" where only a number or a date can stand.
    fn is_summary_among_values(&self, row: &Row, text: &[u8]) -> bool {
        let columns = self.value_columns.iter().take_while(|&&column| column < LABEL_CELLS);
        columns.copied().any(|column| has_new_summary_label(row, column, text))
    }

    /// Whether it starts with a label that rows start with, or with a value, and goes on as rows do.
    fn starts_like_a_row(&self, row: &Row) -> bool {
        let is_value = !self.is_text(self.first_column) && row.kinds.get(self.first_column) == Some(&Kind::Value);
        let is_known = self.is_text(self.first_column) && self.first_cells.contains(row.cell(self.first_column));
        (is_value && self.values_and_words(row)[1] == 0) || (is_known && !row.cell(self.first_column).is_empty())
    }

    /// Whether its first cell has the form of the first column's.
    fn may_be_label(&self, row: &Row) -> bool {
        let first = row.cell(self.first_column);
        let starts_alike = |cell: &Vec<u8>| cell.first() == first.first();
        let starts_well =
            first.first().is_none_or(|byte| !byte.is_ascii_punctuation()) || self.first_cells.iter().any(starts_alike);
        word_count(first) <= self.first_words + usize::from(self.first_words > 1)
            && !first.windows(2).any(|pair| pair == b": ")
            && !first.ends_with(b":")
            && starts_well
    }

    fn may_be_row(&self, row: &Row, text: &[u8], is_cut: bool) -> bool {
        if row.is_comment || row.is_rule() || self.is_summary_among_values(row, text) {
            return false;
        }
        let first = row.cell(self.first_column);
        let is_prefix =
            row.len() <= self.first_column + 1 && self.first_cells.iter().any(|cell| cell.starts_with(first));
        let [values, words] = self.values_and_words(row);
        // Between blanks every line starts with one word, so the others must fit too.
        let fits = self.dialect.delimiter != b' ' || words <= values.max(usize::from(row.len() == 1));
        let has_prose = values == 0 && self.value_columns.iter().any(|&column| word_count(row.cell(column)) > 1);
        let is_lone_word = row.len() == 1 && self.width > 1 && !is_cut;
        let is_stray = self.width == 1 && word_count(first) == 1 && row.len() == 1;
        let is_full = row.len() == self.width;
        let has_slip = is_full && !row.follows_gap && values >= words.max(1) && !first.ends_with(b":");
        // Where every row has a label of its own, a new one is no sign of a footer.
        let is_usual = is_full && words == 0 && self.is_text(self.first_column) && self.first_cells.len() >= self.rows;
        let has_form = (!row.follows_gap || is_usual) && self.may_be_label(row) && fits && !is_lone_word && !has_prose;
        self.starts_like_a_row(row) || is_prefix || is_stray || has_slip || has_form
    }
}

fn has_new_summary_label(row: &Row, column: usize, text: &[u8]) -> bool {
    let cell = row.cell(column);
    row.kinds.get(column) == Some(&Kind::Word)
        && str::from_utf8(cell).is_ok_and(is_summary_label)
        && !memmem::find_iter(&text[..row.span.start], cell)
            .any(|at| at == 0 || !text[at - 1].is_ascii_alphabetic() && text[at - 1] != b' ')
}
