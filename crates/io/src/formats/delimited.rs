//! CSV, TSV and text with blanks between fields.

use super::layout::Layout;
use super::{Block, Declared, Opened, Poured};
use crate::cells::{Missing, Sink, Spelling};
use crate::text::{Dialect, Fields, Lines, Text};
use crate::{ReadError, ReadOptions};

pub(super) fn open(mut lines: Lines, delimiter: Option<u8>, options: &ReadOptions) -> Result<Opened, ReadError> {
    let Layout { dialect, names, numbered, data_start, decimal, notes } =
        Layout::find(lines.head()?, delimiter, options.header, &Missing::new(options.missing.as_deref()))?;
    lines.take(data_start);
    let declared = vec![Declared::Nothing; names.len()];
    let blocks = std::iter::from_fn(move || {
        let text = lines.next(|text| dialect.whole_rows(text)).transpose()?;
        Some(text.map(|text| Box::new(Rows { text, dialect }) as _))
    });
    let spelling = Spelling { decimal, dates: None };
    let notes = notes.into_iter().map(Into::into).collect();
    Ok(Opened { numbered, spelling, notes, ..Opened::new(names, declared, Box::new(blocks)) })
}

struct Rows {
    text: Text,
    dialect: Dialect,
}

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let mut fields = Fields::new(&self.text.bytes, self.dialect, self.text.first_line);
        let (mut poured, columns) = (Poured::default(), sinks.len());
        sinks.iter_mut().for_each(|sink| sink.reserve(self.text.lines.min(self.text.bytes.len() / columns)));
        while !fields.rest().is_empty() {
            if let Some(separated) = fields.skip_empty() {
                poured.empty_rows += u64::from(separated || columns == 1);
            } else if !fields.skip_comment() {
                poured.add_row(fields.line);
                fields.pour_row(sinks)?;
            }
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.text.bytes.len()
    }

    fn rows(&self) -> usize {
        self.text.lines
    }
}
