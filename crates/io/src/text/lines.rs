//! A stream of text, cut into blocks that threads can parse on their own.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use crate::source::Stream;
use crate::{Cause, ReadError, limits};

/// Long enough to repay a task, and short enough to stay in cache.
const BLOCK_BYTES: usize = 1 << 20;
/// The last block has at least this much of the text, so that a footer is never cut in two.
pub(crate) const TAIL_BYTES: usize = 32 << 10;

/// Whole rows, each ended by a line feed. A carriage return is left only before one.
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    pub lines: usize,
    /// Whether nothing follows.
    pub is_last: bool,
    /// Whether the file ends here without a line feed of its own.
    pub is_unterminated: bool,
}

impl Text {
    /// Each line, without its end, and its number.
    pub fn lines(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.bytes.split(|&byte| byte == b'\n').take(self.lines).zip(self.first_line..)
    }
}

pub(crate) struct Lines {
    stream: Stream,
    pending: Vec<u8>,
    /// The line on which `pending` starts.
    line: u64,
    ended: bool,
    is_unterminated: bool,
}

/// The length of the whole lines at the start of `text`.
pub(crate) fn whole_lines(text: &[u8]) -> usize {
    memrchr(b'\n', text).map_or(0, |end| end + 1)
}

impl Lines {
    pub fn new(stream: Stream) -> Self {
        Self { stream, pending: Vec::new(), line: 1, ended: false, is_unterminated: false }
    }

    /// The same for a stream that starts on a later line of its file.
    pub fn starting_at(self, line: u64) -> Self {
        Self { line, ..self }
    }

    /// The next line's number.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The next whole lines, which stay unread: a block's worth, and more if the lines are long.
    pub fn head(&mut self) -> Result<&[u8], ReadError> {
        const LINES: usize = 32;
        let mut size = BLOCK_BYTES;
        self.fill(size)?;
        while !self.ended && size <= limits::LINE_BYTES && memchr_iter(b'\n', &self.pending).count() < LINES {
            size *= 2;
            self.fill(size)?;
        }
        match whole_lines(&self.pending) {
            0 if !self.ended => Err(self.too_long()),
            length => Ok(&self.pending[..length]),
        }
    }

    /// Takes the first `length` bytes of [`Self::head`].
    pub fn take(&mut self, length: usize) -> Text {
        let rest = self.pending.split_off(length);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let (lines, is_last) = (memchr_iter(b'\n', &bytes).count(), self.ended && self.pending.is_empty());
        let text =
            Text { lines, first_line: self.line, bytes, is_last, is_unterminated: is_last && self.is_unterminated };
        self.line += text.lines as u64;
        text
    }

    /// The next block. `whole_rows` gives the length of the whole rows at the start of some whole lines.
    pub fn next(&mut self, whole_rows: impl Fn(&[u8]) -> usize) -> Result<Option<Text>, ReadError> {
        let mut size = BLOCK_BYTES;
        loop {
            self.fill(size + TAIL_BYTES)?;
            let available = &self.pending[..self.pending.len() - if self.ended { 0 } else { TAIL_BYTES }];
            if memchr(b'\n', available).is_some_and(|end| end > limits::LINE_BYTES) {
                return Err(self.too_long());
            }
            match whole_rows(&available[..whole_lines(available)]) {
                0 if self.pending.is_empty() => return Ok(None),
                // The parser will say what is wrong with the rest.
                0 if self.ended => return Ok(Some(self.take(self.pending.len()))),
                0 if size >= limits::LINE_BYTES => return Err(self.too_long()),
                0 => size *= 2,
                length => return Ok(Some(self.take(length))),
            }
        }
    }

    fn too_long(&self) -> ReadError {
        let limit = limits::LINE_BYTES >> 20;
        Cause::Limit(format!("the row is longer than {limit} MiB, or has a quote that never closes")).at(self.line)
    }

    fn fill(&mut self, size: usize) -> Result<(), ReadError> {
        let old = self.pending.len();
        if self.ended || old >= size {
            return Ok(());
        }
        self.pending.reserve_exact(size - old + 1);
        self.stream.by_ref().take((size - old) as u64).read_to_end(&mut self.pending)?;
        self.ended = self.pending.len() < size;
        if self.ended && self.pending.last().is_some_and(|&last| last != b'\n') {
            self.is_unterminated = self.pending.last() != Some(&b'\r');
            self.pending.push(b'\n');
        }
        // A lone carriage return ends a line. One at the very end waits for the byte after it.
        let fresh = &mut self.pending[old.saturating_sub(1)..];
        let lone: Vec<_> =
            memchr_iter(b'\r', fresh).filter(|at| fresh.get(at + 1).is_some_and(|&b| b != b'\n')).collect();
        lone.into_iter().for_each(|at| fresh[at] = b'\n');
        Ok(())
    }
}
