//! The file formats. Each gives its column names and then blocks of rows, and leaves the meaning of cells to the sinks.

mod delimited;
mod layout;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use opticom_model::RowLines;

use crate::cells::{Sink, Spelling};
use crate::text::Lines;
use crate::{Cause, Format, ReadError, ReadOptions, Source, Want, limits};

/// Some rows that any thread can parse.
pub(crate) trait Block: Send {
    /// Gives each row's cells to the sinks, of which there is one a column.
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError>;

    /// The memory that the block holds.
    fn bytes(&self) -> usize;
}

pub(crate) type Blocks = Box<dyn Iterator<Item = Result<Box<dyn Block>, ReadError>> + Send>;

/// The rows that a block had.
#[derive(Debug, Default)]
pub(crate) struct Poured {
    pub rows: usize,
    pub lines: RowLines,
    /// Skipped rows of bare separators.
    pub empty_rows: u64,
}

impl Poured {
    #[inline]
    fn add_row(&mut self, line: u64) {
        self.lines.set(self.rows, line);
        self.rows += 1;
    }
}

/// What a format says of a column's type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Declared {
    Nothing,
    /// Strings, which may still be dates or numbers.
    Text,
    Type(Want),
}

/// A file whose header has been read.
pub(crate) struct Opened {
    /// An empty name marks a column that is not part of the table.
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
    /// Whether the names were made up from the columns' positions.
    pub numbered: bool,
    pub spelling: Spelling,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
    pub blocks: Blocks,
    /// The stored bytes read so far.
    pub consumed: Arc<AtomicU64>,
}

impl Opened {
    fn new(names: Vec<String>, declared: Vec<Declared>, blocks: Blocks) -> Self {
        let spelling = Spelling { decimal: Some(crate::Decimal::Point), dates: None };
        Self { names, declared, numbered: false, spelling, notes: Vec::new(), blocks, consumed: Arc::default() }
    }
}

/// The name of the column at `position`, counted from 0, in a file that names none.
pub(crate) fn numbered_name(position: usize) -> String {
    format!("x{}", position + 1)
}

/// `columns` is the width of a format that would otherwise need a pass to find it.
pub(crate) fn open(source: &Source, options: &ReadOptions, _columns: Option<usize>) -> Result<Opened, ReadError> {
    let bytes = source.open()?;
    let consumed = bytes.consumed.clone();
    let _ = (&bytes.start, source.extension());
    let delimiter = options.delimiter.or((options.format == Some(Format::Tsv)).then_some(b'\t'));
    let opened = delimited::open(Lines::new(bytes.decoded(options.encoding.as_deref())?), delimiter, options.header)?;
    limits::check_columns(opened.names.len())?;
    Ok(Opened { consumed, ..opened })
}

pub(crate) fn not_built(feature: &str) -> Cause {
    Cause::Format(format!("this build cannot read the file: it lacks the cargo feature {feature:?}"))
}
