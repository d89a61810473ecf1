//! One row that is looked at closely, to tell a table from the text around it.

use std::ops::Range;

use crate::cells::{Missing, is_usual_mark, is_value};
use crate::text::Fields;
use crate::{ReadError, limits};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Missing,
    /// A number, a truth value or a time.
    Value,
    Word,
}

#[derive(Debug, Clone)]
pub(super) struct Row {
    /// The cells one after another, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    pub kinds: Vec<Kind>,
    pub line: u64,
    /// Its bytes in the text, with the line end.
    pub span: Range<usize>,
    pub is_comment: bool,
    /// Whether an empty row lies directly above it.
    pub follows_gap: bool,
}

impl Row {
    /// The next row that is not empty.
    pub fn read(fields: &mut Fields, missing: &Missing) -> Result<Option<Self>, ReadError> {
        let first_line = fields.line;
        while !fields.rest().is_empty() && fields.skip_empty().is_some() {}
        if fields.rest().is_empty() {
            return Ok(None);
        }
        let (line, start, mut text, mut ends, mut kinds) =
            (fields.line, fields.position, Vec::new(), Vec::new(), Vec::new());
        fields.row(|cell| {
            if ends.len() <= limits::COLUMNS {
                text.extend_from_slice(cell);
                ends.push(text.len());
                kinds.push(match cell {
                    [b'0'..=b'9'] => Kind::Value,
                    _ if is_value(cell) => Kind::Value,
                    _ if is_usual_mark(cell) || missing.is_listed(cell) => Kind::Missing,
                    _ => Kind::Word,
                });
            }
        })?;
        limits::check_columns(ends.len()).map_err(|cause| cause.at(line))?;
        // NumPy writes its header as a comment.
        let is_comment =
            matches!(text[..ends[0]], [b'#' | b'%'] | [b'#' | b'%', b' ' | b'#', ..] | [b'`', b'`', b'`', ..]);
        Ok(Some(Self {
            text,
            ends,
            kinds,
            line,
            span: start..fields.position,
            is_comment,
            follows_gap: line > first_line,
        }))
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &[u8] {
        let start = column.checked_sub(1).and_then(|before| self.ends.get(before)).copied().unwrap_or(0);
        self.ends.get(column).map_or(&[], |&end| &self.text[start..end])
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn has_same_cells(&self, other: &Self) -> bool {
        self.ends == other.ends && self.text == other.text
    }

    /// The number of fields up to the last one that is not empty.
    pub fn extent(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// Its cells of one kind in the given columns.
    pub fn count(&self, kind: Kind, columns: &[usize]) -> usize {
        columns.iter().filter(|&&column| self.kinds.get(column) == Some(&kind)).count()
    }

    /// Whether it only draws a line, such as `----+----`.
    pub fn is_rule(&self) -> bool {
        let is_line =
            |cell: &[u8]| cell.is_empty() || (cell.len() > 1 && cell.iter().all(|byte| b"-=+:|_ ".contains(byte)));
        self.cells().all(is_line)
    }

    /// Takes marks such as `M` or `x` for words, as they are in a header.
    pub fn read_marks_as_words(&mut self) {
        for column in 0..self.len() {
            if self.kinds[column] == Kind::Missing && self.cell(column).iter().any(u8::is_ascii_alphabetic) {
                self.kinds[column] = Kind::Word;
            }
        }
    }
}

pub(super) fn word_count(text: &[u8]) -> usize {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count()
}
