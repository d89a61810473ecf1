//! Table readers and CSV output for opticom.
//!
//! A [`TableReader`] finds a file's format and header. Given what is wanted of each column, it settles the columns'
//! types and yields [`Batches`] of rows. A whole table is their concatenation.
//!
//! ```
//! use opticom_io::{ReadOptions, Source, read_table};
//!
//! let export = "Prices in spring\n\ncity;price\nKöln;1.234,5\nBonn;NA\n";
//! let table = read_table(&Source::bytes("prices.csv", export), &ReadOptions::default())?;
//! assert_eq!(table.columns()[1].values.numbers().unwrap()[0], 1234.5);
//! assert_eq!(table.lines.line(1), 5);
//! # Ok::<(), opticom_io::ReadError>(())
//! ```

mod batch;
mod batches;
mod cells;
mod csv_output;
mod error;
mod folder;
mod formats;
pub mod limits;
mod note;
mod options;
mod reader;
mod sample;
mod shards;
mod sifter;
mod source;
mod text;

pub use batch::Batch;
pub use batches::Batches;
pub use csv_output::CsvText;
pub use error::{Cause, ReadError};
#[cfg(feature = "arrow")]
pub use formats::arrow::is_unnamed_index;
pub use note::Note;
pub use opticom_table::time::{DateOrder, format_time};
pub use opticom_table::{Remedy, Want};
pub use options::{Decimal, Format, Header, ReadOptions};
pub use reader::{TableReader, read_table};
pub use sample::{sample_rows, sample_with_lines};
pub use shards::{DataInFile, Piece, Progress, Shards};
pub use source::Source;
