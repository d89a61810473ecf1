//! What the rows of one table look like, as its first rows show.

use std::ops::Range;

use foldhash::HashSet;

use super::aligned;
use super::row::{Kind, Row, word_count};
use super::sample::Sample;
use crate::cells::Missing;
use crate::text::Dialect;

pub(super) struct Shape {
    pub dialect: Dialect,
    pub missing: Missing,
    pub width: usize,
    pub value_columns: Vec<usize>,
    /// The first column that is used, its cells, and the most words that one has.
    pub first_column: usize,
    pub first_cells: HashSet<Vec<u8>>,
    pub first_words: usize,
    /// The header, and all lines above the first row. Files that were joined repeat them.
    pub header: Option<Vec<u8>>,
    pub preamble: HashSet<Vec<u8>>,
    /// The lengths of the rows that have too few or too many fields, and the number of all rows.
    pub ragged: Vec<usize>,
    pub rows: usize,
    /// The characters that each column takes, if blanks align them.
    pub spans: Option<Vec<Range<usize>>>,
}

impl Shape {
    /// `data` are the sample's rows below its header.
    pub fn new(sample: &Sample, data: &[Row], width: usize, missing: Missing) -> Self {
        let is_row = |row: &&Row| match sample.value_columns.is_empty() {
            true => !row.is_comment && row.len() >= width && row.filled() >= width.min(2),
            false => sample.has_values(row),
        };
        let rows = Vec::from_iter(data.iter().filter(is_row));
        let is_full = |row: &&Row| (row.extent()..=row.len()).contains(&width);
        let full = || rows.iter().copied().filter(is_full);
        let first_column = (0..width).find(|&column| full().any(|row| !row.cell(column).is_empty())).unwrap_or(0);
        let first_cells: HashSet<_> = full().map(|row| row.cell(first_column).to_vec()).collect();
        let above = &sample.rows[..sample.rows.len() - data.len()];
        let is_distinct = |row: &&Row| {
            row.kinds.contains(&Kind::Word)
                || data.iter().all(|own| own.has_same_cells(row) || sample.line(own).contains(&b'.'))
        };
        let lines = full().map(|row| &sample.text[row.span.clone()]);
        Self {
            dialect: sample.dialect,
            missing,
            width,
            value_columns: sample.value_columns.iter().copied().filter(|&column| column < width).collect(),
            first_column,
            first_words: first_cells.iter().map(|cell| word_count(cell)).max().unwrap_or(0),
            first_cells,
            header: above
                .get(sample.start)
                .filter(is_distinct)
                .filter(|_| width > 1 || !sample.value_columns.is_empty())
                .map(|row| sample.line(row).to_vec()),
            preamble: above.iter().map(|row| sample.line(row).to_vec()).collect(),
            ragged: rows
                .iter()
                .filter(|row| !is_full(row) && row.line < data[data.len() - 1].line)
                .map(|row| row.len())
                .collect(),
            rows: rows.len(),
            spans: sample.is_blank_separated().then(|| aligned::spans(lines, width)).flatten(),
        }
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.value_columns.binary_search(&column).is_err()
    }

    /// A row's values and its words in the columns of values.
    pub fn values_and_words(&self, row: &Row) -> [usize; 2] {
        [Kind::Value, Kind::Word].map(|kind| row.count(kind, &self.value_columns))
    }
}
