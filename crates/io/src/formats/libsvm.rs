//! LIBSVM: each line has a target and then `index:value` pairs. Index i is the column `xi`, and an absent entry is 0.
//!
//! The columns of a wide file stay sparse.

use std::ops::Range;

use opticom_table::MOST_DENSE_COLUMNS;

use super::{Block, Blocks, Declared, Opened, Poured, sparse};
use crate::cells::Sink;
use crate::limits::{Consumed, SPARSE_COLUMNS};
use crate::text::{Lines, Text};
use crate::{Cause, ReadError, Want, limits};

/// The bytes of text that repay what a batch spends on each sparse column.
const BYTES_PER_COLUMN: usize = 128;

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

/// Without `indices`, a first pass finds the largest, and whether they start at 0 or at 1.
pub(super) fn open(
    mut lines: Lines,
    indices: Option<Range<usize>>,
    consumed: &Consumed,
    again: Option<sparse::Again>,
) -> Result<Opened, ReadError> {
    let Range { mut start, mut end } = indices.clone().unwrap_or(1..1);
    if indices.is_none() {
        let mut bytes = 0;
        lines = sparse::scan(lines, consumed, again, |text| {
            for (line, number) in text.lines() {
                for entry in split(line).1 {
                    let index = entry.map_err(|cause| cause.at(number))?.0;
                    (start, end) = (start.min(index), end.max(index.saturating_add(1)));
                }
                limits::check_columns_within(end - start, SPARSE_COLUMNS).map_err(|cause| cause.at(number))?;
            }
            bytes += text.bytes.len() as u64;
            Ok(consumed.check_rows(
                bytes,
                text.first_line + text.lines as u64,
                (end - start).min(MOST_DENSE_COLUMNS),
            )?)
        })?;
    }
    limits::check_columns_within(end - start, SPARSE_COLUMNS)?;
    let names: Vec<String> = (start..end).map(|index| format!("x{index}")).chain(["y".to_owned()]).collect();
    let blocks = match end - start {
        ..=MOST_DENSE_COLUMNS => sparse::blocks(lines, names.len(), move |text| Rows(vec![text], start)),
        columns => long_blocks(lines, columns * BYTES_PER_COLUMN, start),
    };
    let declared = vec![Declared::Type(Want::Numbers); names.len()];
    Ok(Opened { indices: Some(start..end), ..Opened::new(names, declared, blocks) })
}

/// Blocks of at least so many bytes, but for the last.
fn long_blocks(mut lines: Lines, bytes: usize, start: usize) -> Blocks {
    let mut next = move || {
        let mut rows = Rows(Vec::new(), start);
        while rows.bytes() < bytes
            && let Some(text) = lines.next(<[u8]>::len)?
        {
            rows.0.push(text);
        }
        Ok((!rows.0.is_empty()).then(|| Box::new(rows) as _))
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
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

/// Some lines, and the first index of their file.
struct Rows(Vec<Text>, usize);

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let (mut poured, target_column) = (Poured::default(), sinks.len() - 1);
        // The rows that each sink has got.
        let mut filled = vec![0; sinks.len()];
        if target_column > MOST_DENSE_COLUMNS {
            sinks[..target_column].iter_mut().for_each(Sink::keep_sparse);
        }
        let rows = self.rows();
        sinks.iter_mut().for_each(|sink| sink.reserve(rows));
        for (line, number) in self.0.iter().flat_map(Text::lines) {
            let (target, entries) = split(line);
            let mut entries = entries.peekable();
            if target.is_none() && entries.peek().is_none() {
                continue;
            }
            let mut push = |column: usize, cell: &[u8]| {
                let Some(zeros) = poured.rows.checked_sub(std::mem::replace(&mut filled[column], poured.rows + 1))
                else {
                    return Err(Cause::Format(format!("index {} comes twice", column + self.1)).at(number));
                };
                let sink = &mut sinks[column];
                sink.push_zeros(zeros).and_then(|()| sink.push(cell)).map_err(|cause| cause.in_cell(number, column))
            };
            for entry in entries {
                let (index, value) = entry.map_err(|cause| cause.at(number))?;
                match index.checked_sub(self.1) {
                    None => {
                        return Err(
                            Cause::format("this line has index 0, but the model's indices start at 1").at(number)
                        );
                    }
                    Some(column) if column < target_column => push(column, value)?,
                    // Past the model's inputs.
                    Some(_) => {}
                }
            }
            push(target_column, target.unwrap_or_default())?;
            poured.add_row(number);
        }
        for (column, (sink, filled)) in sinks.iter_mut().zip(filled).enumerate() {
            sink.push_zeros(poured.rows - filled).map_err(|cause| cause.in_cell(self.0[0].first_line, column))?;
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|text| text.bytes.len()).sum()
    }

    fn rows(&self) -> usize {
        self.0.iter().map(|text| text.lines).sum()
    }
}
