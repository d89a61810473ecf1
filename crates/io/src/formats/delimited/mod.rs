//! CSV, TSV and text with blanks between fields.

mod aligned;
mod footer;
mod layout;
mod ragged;
mod row;
mod sample;
mod shape;

use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr_iter, memmem};

use self::layout::Layout;
use self::ragged::{Mender, Neighbours};
use self::row::Row;
use self::shape::Shape;
use super::{Block, Declared, Opened, Poured};
use crate::cells::{Missing, Sink, Spelling};
use crate::text::{Fields, Lines, Text, whole_lines};
use crate::{Cause, ReadError, ReadOptions};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn open(mut lines: Lines, delimiter: Option<u8>, options: &ReadOptions) -> Result<Opened, ReadError> {
    let Layout { shape, names, numbered, data_start, decimal, notes } =
        Layout::find(lines.head()?, delimiter, options.header, Missing::new(options.missing.as_deref()))?;
    lines.take(data_start);
    let (declared, shape) = (vec![Declared::Nothing; names.len()], Arc::new(shape));
    let blocks = std::iter::from_fn(move || {
        let text = lines.next(|text| shape.dialect.whole_rows(text)).transpose()?;
        Some(text.map(|text| Box::new(Rows { text, shape: shape.clone() }) as _))
    });
    let spelling = Spelling { decimal, dates: None };
    let notes = notes.into_iter().map(Into::into).collect();
    Ok(Opened { numbered, spelling, notes, may_have_summaries: true, ..Opened::new(names, declared, Box::new(blocks)) })
}

struct Rows {
    text: Text,
    shape: Arc<Shape>,
}

/// Some whole rows of a block, and the line of the first.
type Part = (Range<usize>, u64);

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let mut found = Poured::default();
        let parts = self.parts(&mut found);
        if self.shape.ragged.is_empty() {
            sinks
                .iter_mut()
                .for_each(|sink| sink.reserve(self.text.lines.min(self.text.bytes.len() / self.shape.width)));
            let mut poured = found.clone();
            if self.each_row(&parts, &mut poured, |fields, _, _| Ok(fields.pour_row(sinks)?.is_none()))? {
                return Ok(poured);
            }
            sinks.iter_mut().for_each(Sink::rewind);
        }
        self.pour_ragged(&parts, sinks, &mut found).map(|()| found)
    }

    fn bytes(&self) -> usize {
        self.text.bytes.len()
    }

    fn rows(&self) -> usize {
        self.text.lines
    }
}

impl Rows {
    /// The text without its footer, and without what files that were joined have between their rows.
    fn parts(&self, poured: &mut Poured) -> Vec<Part> {
        let Self { text: Text { bytes: text, first_line, is_last, is_unterminated, .. }, shape } = self;
        let line_at =
            |start: usize| &text[start..start + memchr::memchr(b'\n', &text[start..]).map_or(0, |end| end + 1)];
        let bare = |start: usize| line_at(start).strip_prefix(BYTE_ORDER_MARK).unwrap_or(line_at(start)).trim_ascii();
        let is_preamble = |start: usize| bare(start).is_empty() || shape.preamble.contains(bare(start));
        let (mut parts, mut start, mut line) = (Vec::new(), 0, *first_line);
        let lines_in = |range: Range<usize>| memchr_iter(b'\n', &text[range]).count() as u64;
        let mut add = |part: Range<usize>, line: u64, is_unterminated: bool, poured: &mut Poured| {
            let end = part.start + shape.without_footer(&text[part.clone()], is_unterminated);
            let is_remark = |line: &[u8]| line.iter().any(u8::is_ascii_alphanumeric) && !line.starts_with(b"#");
            if text[end..part.end].split(|&byte| byte == b'\n').any(is_remark) {
                poured.remark(
                    line + lines_in(part.start..end),
                    "starts text that is not part of the table, and was skipped",
                );
            }
            parts.push((part.start..end, line));
            end
        };
        for found in shape.header.iter().flat_map(|header| memmem::find_iter(text, header)) {
            let repeat = if found < start { continue } else { start + whole_lines(&text[start..found]) };
            if Some(bare(repeat)) != shape.header.as_deref() {
                continue;
            }
            let (mut end, mut next) = (repeat, repeat);
            while end > start && is_preamble(whole_lines(&text[..end - 1])) {
                end = whole_lines(&text[..end - 1]);
            }
            while next < text.len() && is_preamble(next) {
                next += line_at(next).len();
            }
            add(start..end, line, false, poured);
            poured.remark(line + lines_in(start..repeat), "repeats the header, and was skipped");
            (start, line) = (next, line + lines_in(start..next));
        }
        if *is_last {
            let end = add(start..text.len(), line, *is_unterminated, poured);
            poured.labelled_at_end = shape.labelled_at_end(&text[start..end]);
        } else {
            parts.push((start..text.len(), line));
        }
        parts
    }

    /// Has `take` move past each row, given the part's text. Stops and says so if it returns false.
    #[inline]
    fn each_row<'a>(
        &'a self,
        parts: &[Part],
        poured: &mut Poured,
        mut take: impl FnMut(&mut Fields<'a>, &Range<usize>, &mut Poured) -> Result<bool, ReadError>,
    ) -> Result<bool, ReadError> {
        for (part, line) in parts {
            let mut fields = Fields::new(&self.text.bytes[part.clone()], self.shape.dialect, *line);
            while !fields.rest().is_empty() {
                if let Some(separated) = fields.skip_empty() {
                    poured.empty_rows += u64::from(separated || self.shape.width == 1);
                } else if !fields.skip_comment() {
                    poured.add_row(fields.line);
                    if !take(&mut fields, part, poured)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Counts the fields of all rows first, since each ragged one is judged by the others.
    fn pour_ragged(&self, parts: &[Part], sinks: &mut [Sink], poured: &mut Poured) -> Result<(), ReadError> {
        let (width, mut lengths) = (self.shape.width, Vec::new());
        self.each_row(parts, &mut Poured::default(), |fields, _, _| {
            Ok(fields.count(width).map(|length| lengths.push(length)).is_ok())
        })?;
        let is_last = |row: usize| self.text.is_last && row + 1 == lengths.len();
        let ragged = Vec::from_iter(
            (0..lengths.len()).filter(|&row| lengths[row] != width && !is_last(row)).map(|row| lengths[row]),
        );
        let mender = Mender::new(&self.shape, &Neighbours { ragged: &ragged, rows: lengths.len() });
        let take = |fields: &mut Fields, part: &Range<usize>, poured: &mut Poured| {
            let (position, line) = (poured.rows - 1, fields.line);
            let Some(&length) = lengths.get(position).filter(|&&length| length != width) else {
                return fields.pour_row(sinks).map(|_| true);
            };
            let refusal = || Cause::fields(width, length).at(line);
            let row = Row::read(fields, &self.shape.missing)?.ok_or_else(refusal)?;
            let before = position.checked_sub(1).map(|before| lengths[before]).filter(|&before| before < width);
            let text = &self.text.bytes[part.clone()][row.span.clone()];
            let (cells, what) = mender.mend(&row, text, before, is_last(position)).ok_or_else(refusal)?;
            poured.remark(line, what);
            for (column, (sink, cell)) in sinks.iter_mut().zip(cells).enumerate() {
                sink.push(cell).map_err(|cause| cause.in_cell(line, column))?;
            }
            Ok(true)
        };
        self.each_row(parts, poured, take).map(drop)
    }
}
