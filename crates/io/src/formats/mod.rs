//! The file formats. Each gives its column names and then blocks of rows, and leaves the meaning of cells to the sinks.

mod arff;
#[cfg(feature = "arrow")]
pub(crate) mod arrow;
mod delimited;
mod guard;
#[cfg(feature = "arrow-ipc")]
mod ipc;
mod layout;
mod libsvm;
#[cfg(feature = "parquet")]
mod parquet;
mod sparse;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use opticom_table::RowLines;

use self::guard::guarded;
use crate::cells::{Sink, Spelling};
use crate::source::Bytes;
use crate::text::Lines;
use crate::{Cause, Format, Note, ReadError, ReadOptions, Source, Want};

/// Some rows that any thread can parse.
pub(crate) trait Block: Send {
    /// Gives each row's cells to the sinks, of which there is one a column.
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError>;

    /// The memory that the block holds.
    fn bytes(&self) -> usize;

    /// The most rows that it can give.
    fn rows(&self) -> usize;
}

pub(crate) type Blocks = Box<dyn Iterator<Item = Result<Box<dyn Block>, ReadError>> + Send>;

type Projection = Box<dyn FnOnce(Vec<usize>) -> Result<Blocks, ReadError> + Send>;

/// The rows that a block had.
#[derive(Debug, Default)]
pub(crate) struct Poured {
    pub rows: usize,
    pub lines: RowLines,
    /// Skipped rows that could have been rows of missing values.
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
    /// What the format itself writes for an empty cell.
    pub null: Option<&'static str>,
    /// What was skipped or assumed.
    pub notes: Vec<Note>,
    pub blocks: Blocks,
    /// In a format that stores columns apart, this makes the blocks once it is known which columns are needed.
    pub projected: Option<Projection>,
    /// The stored bytes read so far, in a format that is read from front to back.
    pub consumed: Arc<AtomicU64>,
}

impl Opened {
    fn new(names: Vec<String>, declared: Vec<Declared>, blocks: Blocks) -> Self {
        let spelling = Spelling { decimal: Some(crate::Decimal::Point), dates: None };
        Self {
            names,
            declared,
            numbered: false,
            spelling,
            null: None,
            notes: Vec::new(),
            blocks,
            projected: None,
            consumed: Arc::default(),
        }
    }

    /// Says which columns are needed, in rising order. It must come before the first block is read.
    pub fn project(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        if let Some(projected) = self.projected.take() {
            self.blocks = guarded(|| projected(columns.to_vec()))?;
        }
        Ok(())
    }
}

/// The name of the column at `position`, counted from 0, in a file that names none.
pub(crate) fn numbered_name(position: usize) -> String {
    format!("x{}", position + 1)
}

/// `columns` is the width of a format that would otherwise need a pass to find it.
pub(crate) fn open(source: &Source, options: &ReadOptions, columns: Option<usize>) -> Result<Opened, ReadError> {
    let bytes = source.open()?;
    let format =
        options.format.or_else(|| format_by_magic(&bytes.start)).or_else(|| format_by_name(&source.extension()));
    match format {
        _ if bytes.start.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) => {
            Err(Cause::format("this is an old .xls or an encrypted workbook; save it as .xlsx or CSV").into())
        }
        #[cfg(feature = "xlsx")]
        Some(Format::Xlsx) => guarded(|| xlsx::open(bytes, options)),
        #[cfg(not(feature = "xlsx"))]
        Some(Format::Xlsx) => Err(Cause::not_built("xlsx").into()),
        #[cfg(feature = "parquet")]
        Some(Format::Parquet) => guarded(|| parquet::open(bytes)),
        #[cfg(not(feature = "parquet"))]
        Some(Format::Parquet) => Err(Cause::not_built("parquet").into()),
        #[cfg(feature = "arrow-ipc")]
        Some(Format::Arrow) => guarded(|| ipc::open(bytes)),
        #[cfg(not(feature = "arrow-ipc"))]
        Some(Format::Arrow) => Err(Cause::not_built("arrow-ipc").into()),
        _ => open_text(source, bytes, format, options, columns),
    }
}

fn open_text(
    source: &Source,
    bytes: Bytes,
    format: Option<Format>,
    options: &ReadOptions,
    columns: Option<usize>,
) -> Result<Opened, ReadError> {
    let mut consumed = bytes.consumed.clone();
    let lines_of = |bytes: Bytes| Ok::<_, ReadError>(Lines::new(bytes.decoded(options.encoding.as_deref())?));
    let mut lines = lines_of(bytes)?;
    let is_open = options.delimiter.is_none() && options.header.is_none();
    let opened = match (format, lines.head()?) {
        (Some(Format::Arff), _) => arff::open(lines),
        (None, head) if is_open && arff::is_arff(head) => arff::open(lines),
        (_, head) if format == Some(Format::Libsvm) || (format.is_none() && is_open && libsvm::is_libsvm(head)) => {
            let again = || {
                let bytes = source.open()?;
                consumed = bytes.consumed.clone();
                lines_of(bytes)
            };
            libsvm::open(lines, columns, source.size().map(|_| again))
        }
        _ => {
            let tab = (options.format == Some(Format::Tsv)).then_some(b'\t');
            delimited::open(lines, options.delimiter.or(tab), options)
        }
    }?;
    Ok(Opened { consumed, ..opened })
}

fn format_by_magic(start: &[u8]) -> Option<Format> {
    match start {
        [b'P', b'K', 3, 4, ..] => Some(Format::Xlsx),
        // A column could be named PAR1, but no text goes on with a control character.
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Format::Parquet),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => Some(Format::Arrow),
        _ => None,
    }
}

/// Files named `.csv` and `.tsv` come with any delimiter. Other text is told by its contents, and so is `.arff`,
/// because OpenML serves CSV under that name.
fn format_by_name(extension: &str) -> Option<Format> {
    match extension {
        "csv" | "tsv" => Some(Format::Csv),
        "libsvm" | "svm" | "svmlight" => Some(Format::Libsvm),
        "xlsx" | "xlsm" => Some(Format::Xlsx),
        "parquet" | "pq" => Some(Format::Parquet),
        "arrow" | "arrows" | "feather" | "ipc" => Some(Format::Arrow),
        _ => None,
    }
}
