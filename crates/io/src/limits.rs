//! The sizes past which a file is refused.
//!
//! Rows stream, so a file may compress as well as it likes. What is limited is what must be held, and what a small file
//! may cost in all. Each [`Limit`] lies far above any table that people store in so few bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Cause;

/// The most columns in a table.
pub const COLUMNS: usize = 100_000;

/// The same in a LIBSVM file, which stays sparse.
pub const SPARSE_COLUMNS: usize = 1 << 21;

/// The most bytes in one row.
pub const LINE_BYTES: usize = 16 << 20;

/// An amount that any file may have. A large file may have more.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// For any file.
    pub least: u64,
    /// For each stored byte, if that is more.
    pub per_byte: u64,
    what: &'static str,
}

/// Unpacked text, which is never held.
pub const TEXT_BYTES: Limit = Limit { least: 4_000_000_000, per_byte: 500, what: "bytes of unpacked text" };
/// An unpacked workbook, which is held whole.
pub const WORKBOOK_BYTES: Limit = Limit { least: 250_000_000, per_byte: 100, what: "bytes in an unpacked workbook" };
/// One Parquet column of one row group, which may be a single page.
pub const CHUNK_BYTES: Limit = Limit { least: 500_000_000, per_byte: 100, what: "bytes in one piece of a column" };
/// Rows, with the empty ones.
pub const ROWS: Limit = Limit { least: 30_000_000, per_byte: 20, what: "rows" };
/// The cells of the columns that are read, with those that ARFF leaves out.
pub const CELLS: Limit = Limit { least: 500_000_000, per_byte: 1000, what: "cells" };

impl Limit {
    pub(crate) fn check(&self, stored: u64, amount: u64) -> Result<(), Cause> {
        let Self { least, per_byte, what } = *self;
        if amount <= least.max(stored.saturating_mul(per_byte)) {
            return Ok(());
        }
        let millions = least / 1_000_000;
        Err(Cause::Limit(format!(
            "the file has more than {millions} million {what}, and more than {per_byte} for each byte that it takes"
        )))
    }
}

/// Refuses a table with too many columns.
pub(crate) fn check_columns(columns: usize) -> Result<(), Cause> {
    check_columns_within(columns, COLUMNS)
}

pub(crate) fn check_columns_within(columns: usize, most: usize) -> Result<(), Cause> {
    if columns <= most { Ok(()) } else { Err(Cause::Limit(format!("the table has more than {most} columns"))) }
}

/// How far a source has been read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Consumed {
    pub bytes: Arc<AtomicU64>,
    /// That of all its stored bytes, unless it is a pipe.
    pub size: Option<u64>,
}

impl Consumed {
    pub fn get(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Checks the `amount` in the first `unpacked` bytes. Once that is a fair sample, it stands for the whole file, which
    /// is so refused long before it reaches the limit.
    pub fn check(&self, limit: &Limit, unpacked: u64, amount: u64) -> Result<(), Cause> {
        let stored = self.get().min(unpacked).max(1);
        match self.size.filter(|_| amount > limit.least / 64) {
            Some(size) => limit.check(size, (amount as f64 * (size as f64 / stored as f64).max(1.0)) as u64),
            None => limit.check(self.size.unwrap_or(stored), amount),
        }
    }

    /// [`Self::check`] for [`ROWS`] and [`CELLS`].
    pub fn check_rows(&self, unpacked: u64, rows: u64, columns: usize) -> Result<(), Cause> {
        self.check(&ROWS, unpacked, rows)?;
        self.check(&CELLS, unpacked, rows.saturating_mul(columns as u64))
    }
}
