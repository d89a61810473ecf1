//! Table readers, model files and exports for opticom.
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

mod batches;
mod cells;
mod csv_output;
mod error;
mod export;
mod formats;
pub mod limits;
mod model_file;
mod options;
mod output_file;
mod reader;
mod source;
mod text;

pub use batches::{Batch, Batches};
pub use cells::format_time;
pub use csv_output::CsvText;
pub use error::{Cause, ReadError};
pub use export::{PrefixError, export_c, export_json};
pub use model_file::{
    FORMAT_VERSION, ModelFileError, decode_model, encode_model, encoded_size, load_model, save_model,
};
pub use options::{DateOrder, Decimal, Format, Header, ReadOptions};
pub use output_file::{OutputFile, WriteError};
pub use reader::{TableReader, Want, read_table};
pub use source::Source;
