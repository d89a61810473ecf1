//! LIBSVM: each line has a target and then `index:value` pairs. Indices start at 1, and an absent entry is 0.

use std::io::Cursor;

use super::{Block, Declared, Opened, Poured, numbered_name, sparse};
use crate::cells::{Cell, Sink};
use crate::text::{Lines, Text};
use crate::{Cause, ReadError, Want, limits};

/// Whether the first lines can only be LIBSVM. Times of day after a number, as in `7 10:30`, are not.
pub(super) fn is_libsvm(head: &[u8]) -> bool {
    let mut pairs = 0;
    let is_number = |text| fast_float2::parse::<f64, &[u8]>(text).is_ok();
    let is_clock = |(index, value): &(usize, &[u8])| *index <= 24 && matches!(value, [b'0'..=b'5', b'0'..=b'9']);
    let fits = |line| {
        let (target, entries) = split(line);
        let Ok(entries) = entries.collect::<Result<Vec<_>, _>>() else { return false };
        pairs += usize::from(
            entries.len() > 1 && entries.is_sorted_by_key(|entry| entry.0) && !entries.iter().all(is_clock),
        );
        pairs += entries.iter().filter(|entry| !is_clock(entry)).count();
        target.is_none_or(is_number) && entries.iter().all(|entry| is_number(entry.1))
    };
    head.split(|&byte| byte == b'\n').take(20).all(fits) && pairs > 0
}

/// Without `columns`, a first pass finds the largest index. `again` opens the text anew, if that can be done.
pub(super) fn open(
    mut lines: Lines,
    columns: Option<usize>,
    again: Option<impl FnOnce() -> Result<Lines, ReadError>>,
) -> Result<Opened, ReadError> {
    let mut inputs = columns.unwrap_or(0);
    if columns.is_none() {
        let mut held = Vec::new();
        while let Some(text) = lines.next(<[u8]>::len)? {
            for (line, number) in text.lines() {
                for entry in split(line).1 {
                    inputs = inputs.max(entry.map_err(|cause| cause.at(number))?.0);
                }
                limits::check_columns(inputs).map_err(|cause| cause.at(number))?;
            }
            held.extend(again.is_none().then_some(text.bytes).into_iter().flatten());
        }
        lines = again.map_or_else(|| Ok(Lines::new(Box::new(Cursor::new(held)))), |again| again())?;
    }
    limits::check_columns(inputs)?;
    let names = (0..inputs).map(numbered_name).chain(["y".to_owned()]).collect();
    Ok(Opened::new(names, vec![Declared::Type(Want::Numbers); inputs + 1], sparse::blocks(lines, inputs + 1, Rows)))
}

/// An index and its value.
type Entry<'a> = (usize, &'a [u8]);

/// A line's target, if it has one, and its entries. Comments and query numbers are left out.
fn split(line: &[u8]) -> (Option<&[u8]>, impl Iterator<Item = Result<Entry<'_>, Cause>>) {
    let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    let mut words =
        line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty() && !word.starts_with(b"qid:")).peekable();
    fn entry(word: &[u8]) -> Result<Entry<'_>, Cause> {
        let colon = word.iter().position(|&byte| byte == b':').filter(|colon| colon + 1 < word.len());
        let entry =
            colon.and_then(|colon| Some((str::from_utf8(&word[..colon]).ok()?.parse().ok()?, &word[colon + 1..])));
        entry.ok_or_else(|| Cause::cell(word, "is not of the form index:value"))
    }
    (words.next_if(|word| !word.contains(&b':')), words.map(entry))
}

struct Rows(Text);

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let (mut poured, target_column) = (Poured::default(), sinks.len() - 1);
        let mut cells = vec![None; sinks.len()];
        for (line, number) in self.0.lines() {
            let (target, entries) = split(line);
            let mut entries = entries.peekable();
            if target.is_none() && entries.peek().is_none() {
                continue;
            }
            for entry in entries {
                let fault = match entry.map_err(|cause| cause.at(number))? {
                    (0, _) => "LIBSVM indices start at 1, but this line has index 0".to_owned(),
                    // Past the model's inputs.
                    (index, _) if index > target_column => continue,
                    (index, value) if cells[index - 1].replace(value).is_none() => continue,
                    (index, _) => format!("index {index} comes twice"),
                };
                return Err(Cause::Format(fault).at(number));
            }
            cells[target_column] = target.or(Some(b""));
            for (column, (sink, cell)) in sinks.iter_mut().zip(&mut cells).enumerate() {
                let cell = cell.take().map_or(Cell::Number(0.0), Cell::Text);
                sink.push_typed(cell).map_err(|cause| cause.in_cell(number, column))?;
            }
            poured.add_row(number);
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.0.bytes.len()
    }

    fn rows(&self) -> usize {
        self.0.lines
    }
}
