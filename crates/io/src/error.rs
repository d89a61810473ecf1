//! Why a table cannot be read, and where.

use std::fmt;

use opticom_table::{NameError, Remedy};

/// Prints as `houses.csv:17: column 3 ("price"): "12k" is not a number`. Positions start at 1.
#[derive(Debug)]
pub struct ReadError {
    /// The file's name.
    pub file: String,
    /// The line, or in a format without lines the row.
    pub line: Option<u64>,
    /// The column's position and name.
    pub column: Option<(usize, String)>,
    /// What is wrong.
    pub cause: Box<Cause>,
}

/// What is wrong with a table.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes cannot be read or unpacked.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A name picks no column, or several.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A cell does not fit its column.
    #[error("{text:?} {problem}")]
    Cell {
        /// The start of the cell.
        text: String,
        /// The rest of the sentence.
        problem: &'static str,
        /// The setting that would help.
        remedy: Option<Remedy>,
    },
    /// The file cannot be read with these settings.
    #[error("{0}")]
    Setting(String, Remedy),
    /// The file breaks the rules of its format.
    #[error("{0}")]
    Format(String),
    /// The file is past one of the [`limits`](crate::limits).
    #[error("{0}")]
    Limit(String),
}

impl Cause {
    pub(crate) fn cell(cell: &[u8], problem: &'static str) -> Self {
        Self::cell_with(cell, problem, None)
    }

    #[cold]
    pub(crate) fn cell_with(cell: &[u8], problem: &'static str, remedy: Option<Remedy>) -> Self {
        const SHOWN: usize = 60;
        let mut text = String::from_utf8_lossy(&cell[..cell.len().min(SHOWN)]).into_owned();
        text.extend((cell.len() > SHOWN).then_some('…'));
        Self::Cell { text, problem, remedy }
    }

    pub(crate) fn fields(columns: usize, fields: usize) -> Self {
        Self::Format(format!("the table has {columns} columns, but this row has {fields}"))
    }

    pub(crate) fn format(message: impl ToString) -> Self {
        Self::Format(message.to_string())
    }

    #[cfg(not(all(feature = "xlsx", feature = "parquet", feature = "arrow-ipc", feature = "zstd")))]
    pub(crate) fn not_built(feature: &str) -> Self {
        Self::Format(format!("this build cannot read the file: it lacks the cargo feature {feature:?}"))
    }

    pub(crate) fn at(self, line: u64) -> ReadError {
        ReadError { line: Some(line), ..self.into() }
    }

    /// `column` counts from 0. Its name is filled in by [`ReadError::in_file`].
    pub(crate) fn in_cell(self, line: u64, column: usize) -> ReadError {
        ReadError { column: Some((column + 1, String::new())), ..self.at(line) }
    }
}

impl ReadError {
    /// The setting that would help, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match *self.cause {
            Cause::Cell { remedy, .. } => remedy,
            Cause::Setting(_, remedy) => Some(remedy),
            _ => None,
        }
    }

    pub(crate) fn out_of_memory(file: &str) -> Self {
        Self::from(Cause::Limit("the table does not fit in memory".into())).in_file(file, &[])
    }

    pub(crate) fn in_file(mut self, file: &str, names: &[String]) -> Self {
        if let Some((position, name)) = &mut self.column {
            *name = names.get(*position - 1).cloned().unwrap_or_default();
        }
        Self { file: file.to_owned(), ..self }
    }
}

impl<C: Into<Cause>> From<C> for ReadError {
    fn from(cause: C) -> Self {
        Self { file: String::new(), line: None, column: None, cause: Box::new(cause.into()) }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:", self.file)?;
        if let Some(line) = self.line {
            write!(out, "{line}:")?;
        }
        if let Some((position, name)) = &self.column {
            write!(out, " column {position} ({name:?}):")?;
        }
        write!(out, " {}", self.cause)
    }
}

impl std::error::Error for ReadError {}
