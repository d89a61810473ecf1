//! The file formats. Each gives its column names and then blocks of rows, and leaves the meaning of cells to the sinks.

mod arff;
#[cfg(feature = "arrow")]
pub(crate) mod arrow;
mod constants;
mod delimited;
mod guard;
#[cfg(feature = "arrow-ipc")]
mod ipc;
mod libsvm;
#[cfg(feature = "parquet")]
mod parquet;
mod sparse;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::ops::Range;

use opticom_table::{MOST_DENSE_COLUMNS, RowLines};

use self::guard::guarded;
use crate::cells::{Pattern, Sink, Spelling};
use crate::limits::Consumed;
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
#[derive(Debug, Default, Clone)]
pub(crate) struct Poured {
    pub rows: usize,
    pub lines: RowLines,
    /// Skipped rows that could have been rows of missing values.
    pub empty_rows: u64,
    /// Each thing that was skipped or assumed, with the first line where it was.
    pub remarks: Vec<(u64, &'static str)>,
    /// The number of the file's last rows that have a label like "Total", in whichever column.
    pub labelled_at_end: usize,
}

impl Poured {
    fn remark(&mut self, line: u64, what: &'static str) {
        if self.remarks.iter().all(|known| known.1 != what) {
            self.remarks.push((line, what));
        }
    }

    #[inline]
    fn add_row(&mut self, line: u64) {
        self.lines.set(self.rows, line);
        self.rows += 1;
    }
}

/// What a format says of a column's type.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Declared {
    Nothing,
    /// Strings, which may still be dates or numbers.
    Text,
    Type(Want),
    /// Numbers in an input, and classes in the target.
    #[cfg_attr(not(feature = "arrow"), expect(dead_code))]
    Flags,
    /// Times in this spelling.
    Times(Pattern),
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
    pub consumed: Consumed,
    /// The columns that come before all others in the table, wherever they are in the file.
    pub leading: Vec<usize>,
    /// The column that the format itself calls the weights.
    pub weights: Option<usize>,
    /// The indices of a sparse format's inputs.
    pub indices: Option<Range<usize>>,
    /// The cells of the last columns, which the file does not store.
    pub constants: Vec<String>,
    /// Whether people may have added rows of totals.
    pub may_have_summaries: bool,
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
            consumed: Consumed::default(),
            leading: Vec::new(),
            weights: None,
            indices: None,
            constants: Vec::new(),
            may_have_summaries: false,
        }
    }

    /// Adds a leading column with one cell for all rows.
    pub fn add_constant(&mut self, name: String, cell: String) {
        self.leading.insert(self.constants.len(), self.names.len());
        self.names.push(name);
        self.declared.push(Declared::Nothing);
        self.constants.push(cell);
    }

    /// Says which columns are needed, in rising order. It must come before the first block is read.
    pub fn project(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        let stored = &columns[..columns.partition_point(|column| column + self.constants.len() < self.names.len())];
        let blocks = match self.projected.take() {
            Some(projected) => guarded(|| projected(stored.to_vec()))?,
            None => bounded(
                std::mem::replace(&mut self.blocks, Box::new(std::iter::empty())),
                self.consumed.clone(),
                if self.indices.is_some() { stored.len().min(MOST_DENSE_COLUMNS) } else { stored.len() },
            ),
        };
        self.blocks = constants::with_constants(blocks, self.constants.clone());
        Ok(())
    }
}

/// Ends with an error once a file has too many rows or cells for its size.
fn bounded(blocks: Blocks, consumed: Consumed, columns: usize) -> Blocks {
    let (mut bytes, mut rows) = (0, 0);
    Box::new(blocks.map(move |block| {
        let block = block?;
        (bytes, rows) = (bytes + block.bytes() as u64, rows + block.rows() as u64);
        // Rows that were never stored, such as a frame's, have no limit.
        if consumed.get() > 0 {
            consumed.check_rows(bytes, rows, columns)?;
        }
        Ok(block)
    }))
}

/// The name of the column at `position`, counted from 0, in a file that names none.
pub(crate) fn numbered_name(position: usize) -> String {
    format!("x{}", position + 1)
}

/// `columns` are the indices of a sparse format's inputs, which would otherwise take a pass to find.
pub(crate) fn open(source: &Source, options: &ReadOptions, columns: Option<Range<usize>>) -> Result<Opened, ReadError> {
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
    columns: Option<Range<usize>>,
) -> Result<Opened, ReadError> {
    let mut consumed = bytes.consumed.clone();
    let lines_of = |bytes: Bytes| Ok::<_, ReadError>(Lines::new(bytes.decoded(options.encoding.as_deref())?));
    let mut lines = lines_of(bytes)?;
    let is_open = options.delimiter.is_none() && options.header.is_none();
    let first_pass = consumed.clone();
    let mut again = || {
        let bytes = source.open()?;
        consumed = bytes.consumed.clone();
        lines_of(bytes)
    };
    let again = source.size().map(|_| &mut again as &mut dyn FnMut() -> _);
    let opened = match (format, lines.head()?) {
        (Some(Format::Arff), _) => arff::open(lines, &first_pass, again),
        (None, head) if is_open && arff::is_arff(head) => arff::open(lines, &first_pass, again),
        (_, head) if format == Some(Format::Libsvm) || (format.is_none() && is_open && libsvm::is_libsvm(head)) => {
            libsvm::open(lines, columns, &first_pass, again)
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
