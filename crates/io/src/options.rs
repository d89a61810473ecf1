//! Overrides for what a reader would otherwise find out by itself.

use opticom_table::time::DateOrder;

/// How to read a file. Whatever is left unset follows from its name and contents.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// The format.
    pub format: Option<Format>,
    /// The ASCII character between fields. A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// Where the column names are.
    pub header: Option<Header>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// How to read 01/02/2024.
    pub dates: Option<DateOrder>,
    /// The WHATWG label of the text's encoding, such as `windows-1252`. Left unset, it is UTF-8, or UTF-16 after a BOM.
    pub encoding: Option<String>,
    /// The worksheet. Left unset, it is the first visible one with a table.
    pub sheet: Option<String>,
    /// The cells that stand for a missing value, in place of `NA`, `?` and the like. Numbers and dates match by value.
    /// An empty cell is always missing.
    pub missing: Option<Vec<String>>,
}

/// A file format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Text with commas, semicolons, tabs, bars or blanks between fields.
    Csv,
    /// Text with tabs between fields.
    Tsv,
    /// Weka's attribute-relation format.
    Arff,
    /// A target and `index:value` pairs on each line.
    Libsvm,
    /// An Excel workbook. Needs the feature `xlsx`.
    Xlsx,
    /// Apache Parquet. Needs the feature `parquet`.
    Parquet,
    /// An Arrow IPC file or stream. Needs the feature `arrow-ipc`.
    Arrow,
}

/// Where the column names are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// Nowhere: the columns are named `x1`, `x2` and so on.
    Absent,
    /// On this line, counted from 1. The lines above it are skipped.
    Line(u64),
}

/// The decimal mark. The other one may separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
