//! What a reader yields.

use opticom_table::{Column, Table};

/// Some consecutive rows of a file. Where batches end depends on the file alone, not on the number of threads.
#[derive(Debug, Clone)]
pub struct Batch {
    /// The wanted columns, in the table's order. Every batch has the same names and types, but its own label codes.
    pub table: Table<'static>,
    /// The kept columns as text, in the order in which they were asked for.
    pub kept: Vec<Column<'static>>,
    /// The skipped rows that could have been rows of missing values: bare separators, or empty lines in a single column.
    pub empty_rows: u64,
    /// The stored bytes read so far, for a progress bar.
    pub bytes_read: u64,
}

impl Batch {
    /// A copy of some of its rows. It counts no empty ones.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let kept = self.kept.iter().map(|own| Column { name: own.name.clone(), values: own.values.select(rows) });
        Self { table: self.table.select(rows), kept: kept.collect(), empty_rows: 0, bytes_read: self.bytes_read }
    }
}
