//! What the formats that may leave cells out share.

use std::io::Cursor;

use memchr::memchr_iter;

use super::{Block, Blocks};
use crate::ReadError;
use crate::limits::{Consumed, ROWS};
use crate::text::{Lines, Text};

/// The most cells in one block, once its rows are filled in.
const BLOCK_CELLS: usize = 1 << 21;

/// Blocks of lines that stay small when each line becomes `columns` numbers.
pub(super) fn blocks<B: Block + 'static>(
    mut lines: Lines,
    columns: usize,
    block: impl Fn(Text) -> B + Send + 'static,
) -> Blocks {
    let few_lines =
        move |text: &[u8]| memchr_iter(b'\n', text).nth(BLOCK_CELLS / columns).map_or(text.len(), |end| end + 1);
    Box::new(std::iter::from_fn(move || {
        Some(lines.next(few_lines).transpose()?.map(|text| Box::new(block(text)) as _))
    }))
}

/// Opens a text anew.
pub(super) type Again<'a> = &'a mut dyn FnMut() -> Result<Lines, ReadError>;

/// Shows `look` the rest of the text, and then goes back to where it was. A pipe's text is held for that.
pub(super) fn scan(
    mut lines: Lines,
    consumed: &Consumed,
    again: Option<Again>,
    mut look: impl FnMut(&Text) -> Result<(), ReadError>,
) -> Result<Lines, ReadError> {
    let (first_line, mut held, mut bytes) = (lines.line(), Vec::new(), 0);
    while let Some(text) = lines.next(<[u8]>::len)? {
        look(&text)?;
        bytes += text.bytes.len() as u64;
        consumed.check(&ROWS, bytes, lines.line())?;
        held.extend_from_slice(if again.is_none() { &text.bytes } else { &[] });
    }
    let Some(again) = again else { return Ok(Lines::new(Box::new(Cursor::new(held))).starting_at(first_line)) };
    let mut lines = again()?;
    while let skipped @ 1.. = first_line.saturating_sub(lines.line()) {
        let first_lines =
            |text: &[u8]| memchr_iter(b'\n', text).nth(skipped as usize - 1).map_or(text.len(), |end| end + 1);
        if lines.next(first_lines)?.is_none() {
            break;
        }
    }
    Ok(lines)
}
