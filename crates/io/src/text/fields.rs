//! Rows as fields. `csv-core` reads the quoted ones; on top of it, padding may surround a quote, and a quote that does
//! not close is an error instead of swallowing the rows after it.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::cells::Sink;
use crate::{Cause, ReadError};

/// How fields are separated and quoted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Dialect {
    /// A space stands for any run of blanks.
    pub delimiter: u8,
    /// Whether single quotes quote too, and a backslash escapes.
    pub arff: bool,
}

impl Dialect {
    pub const fn csv(delimiter: u8) -> Self {
        Self { delimiter, arff: false }
    }

    /// The length of the whole rows at the start of some whole lines. A quoted field may span lines.
    pub fn whole_rows(self, text: &[u8]) -> usize {
        let mut fields = Fields::new(text, self, 0);
        while let Some(quote) = memchr(b'"', fields.rest()) {
            fields.position += super::whole_lines(&fields.rest()[..quote]);
            let start = fields.position;
            if !fields.skip_comment() && fields.row(|_| ()).is_err() {
                return if fields.rest().is_empty() { start } else { text.len() };
            }
        }
        text.len()
    }
}

/// A cursor over whole lines.
pub(crate) struct Fields<'a> {
    text: Cow<'a, [u8]>,
    dialect: Dialect,
    pub position: usize,
    pub line: u64,
    /// For double and for single quotes, built when first needed.
    unquoters: [Option<Box<csv_core::Reader>>; 2],
    unquoted: Vec<u8>,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect, line: u64) -> Self {
        let mut text = Cow::Borrowed(text);
        if dialect.delimiter == b' ' && memchr2(b'\t', b'\r', &text).is_some() {
            text.to_mut().iter_mut().filter(|byte| matches!(byte, b'\t' | b'\r')).for_each(|byte| *byte = b' ');
        }
        Self { text, dialect, position: 0, line, unquoters: [None, None], unquoted: Vec::new() }
    }

    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.text[self.position..]
    }

    /// The rest of the line, without its end.
    pub fn rest_of_line(&self) -> &[u8] {
        &self.rest()[..memchr(b'\n', self.rest()).unwrap_or(0)]
    }

    pub fn skip_line(&mut self) {
        self.position += self.rest_of_line().len() + 1;
        self.line += 1;
    }

    /// Skips a line without any value, and says whether it had separators. A lone `""` is a value.
    #[inline]
    pub fn skip_empty(&mut self) -> Option<bool> {
        let delimiter = self.dialect.delimiter;
        let is_void = |byte: &&u8| **byte == delimiter || matches!(byte, b' ' | b'\t' | b'\r' | b'"' | 0x1a);
        let void = &self.rest()[..self.rest().iter().take_while(is_void).count()];
        if self.rest().get(void.len()) != Some(&b'\n') {
            return None;
        }
        let separated = delimiter != b' ' && void.contains(&delimiter);
        (separated || !void.contains(&b'"')).then(|| self.skip_line()).map(|()| separated)
    }

    /// Skips a comment or a code fence that cannot be a row.
    #[inline]
    pub fn skip_comment(&mut self) -> bool {
        let is_comment = matches!(self.rest(), [b'#', b' ' | b'#', ..] | [b'`', b'`', b'`', ..])
            && (self.dialect.delimiter == b' ' || !self.rest_of_line().contains(&self.dialect.delimiter));
        is_comment.then(|| self.skip_line()).is_some()
    }

    /// Passes each field of the next row to `cell`.
    pub fn row(&mut self, mut cell: impl FnMut(&[u8])) -> Result<(), ReadError> {
        loop {
            let (field, last) = self.field()?;
            cell(field);
            if last {
                return Ok(());
            }
        }
    }

    /// Moves past the next row, and counts its fields. Empty ones beyond so many `columns` do not count.
    pub fn count(&mut self, columns: usize) -> Result<usize, ReadError> {
        let (mut fields, mut filled) = (0, 0);
        self.row(|field| {
            fields += 1;
            filled = if field.is_empty() && fields > columns { filled } else { fields };
        })?;
        Ok(filled)
    }

    /// Pours the next row into one sink a column. It may have surplus fields if they are empty. If it has the wrong
    /// number of fields, that is returned, and the sinks have some of them.
    #[inline(always)]
    pub fn pour_row(&mut self, sinks: &mut [Sink]) -> Result<Option<usize>, ReadError> {
        let (line, start, columns) = (self.line, self.position, sinks.len());
        let poured = self.pour_fields(sinks);
        if matches!(poured, Ok(true)) {
            return Ok(None);
        }
        // A cell in the wrong column is only a symptom of the wrong number of fields.
        (self.line, self.position) = (line, start);
        match (self.count(columns)?, poured) {
            (fields, Err(error)) if fields == columns => Err(error),
            (fields, _) => Ok(Some(fields)),
        }
    }

    /// Says whether the number of fields was right.
    #[inline(always)]
    fn pour_fields(&mut self, sinks: &mut [Sink]) -> Result<bool, ReadError> {
        let columns = sinks.len();
        let (line, delimiter) = (self.line, self.dialect.delimiter);
        for (column, sink) in sinks.iter_mut().enumerate() {
            self.skip_padding();
            let last = match sink.push_prefix(self.rest(), delimiter) {
                Some(length) => self.pass_field(length),
                None => {
                    let (field, last) = self.field()?;
                    sink.push(field).map_err(|cause| cause.in_cell(line, column))?;
                    last
                }
            };
            if last {
                return Ok(column + 1 == columns);
            }
        }
        let mut all_empty = true;
        self.row(|field| all_empty &= field.is_empty())?;
        Ok(all_empty)
    }

    /// The next field without padding, and whether it ends its row.
    #[inline]
    pub fn field(&mut self) -> Result<(&[u8], bool), ReadError> {
        self.skip_padding();
        match self.rest() {
            [b'"', inside @ ..] => {
                match memchr3(b'"', b'\n', b'\\', inside).map(|length| (length, &inside[length..])) {
                    // Most quoted fields have nothing to unescape.
                    Some((length, &[b'"', next, ..])) if next == self.dialect.delimiter || next == b'\n' => {
                        let start = self.position + 1;
                        let last = self.pass_field(length + 2);
                        Ok((self.text[start..start + length].trim_ascii(), last))
                    }
                    _ => self.quoted_field(0),
                }
            }
            [b'\'', ..] if self.dialect.arff => self.quoted_field(1),
            rest => {
                let (start, length) = (self.position, memchr2(self.dialect.delimiter, b'\n', rest).unwrap_or(0));
                let last = self.pass_field(length);
                Ok((self.text[start..start + length].trim_ascii(), last))
            }
        }
    }

    #[inline(always)]
    pub fn skip_padding(&mut self) {
        let is_padding = |byte: u8| byte == b' ' || (byte == b'\t' && self.dialect.delimiter != b'\t');
        while self.text.get(self.position).is_some_and(|&byte| is_padding(byte)) {
            self.position += 1;
        }
    }

    /// Moves past a field of `length` bytes and its delimiter, and says whether the row has ended.
    #[inline(always)]
    fn pass_field(&mut self, length: usize) -> bool {
        self.position += length;
        if self.dialect.delimiter == b' ' {
            self.skip_padding();
            if self.text.get(self.position).is_some_and(|&byte| byte != b'\n') {
                return false;
            }
        }
        let last = self.text.get(self.position).is_none_or(|&byte| byte == b'\n');
        self.position = self.text.len().min(self.position + 1);
        self.line += u64::from(last);
        last
    }

    fn quoted_field(&mut self, kind: usize) -> Result<(&[u8], bool), ReadError> {
        let (quote, Dialect { delimiter, arff }) = (b"\"'"[kind], self.dialect);
        let reader = self.unquoters[kind].get_or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(delimiter).terminator(Terminator::Any(b'\n')).quote(quote).escape(arff.then_some(b'\\'));
            Box::new(builder.build())
        });
        let rest = &self.text[self.position..];
        if self.unquoted.len() <= rest.len() {
            self.unquoted = vec![0; rest.len() + 1];
        }
        let (result, read, written) = reader.read_field(rest, &mut self.unquoted);
        let raw = &rest[..read - 1];
        let breaks = memchr_iter(b'\n', raw).count() as u64;
        let is_closed = matches!(result, ReadFieldResult::Field { .. });
        if !is_closed || (breaks > 0 && !raw.trim_ascii_end().ends_with(&[quote])) {
            self.position += if is_closed { 0 } else { read };
            return Err(Cause::format("a quote opens here and does not close").at(self.line));
        }
        self.line += breaks;
        let last = self.pass_field(read - 1);
        Ok((self.unquoted[..written].trim_ascii(), last))
    }
}
