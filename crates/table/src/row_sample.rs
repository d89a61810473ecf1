//! A sample of the rows of a table that comes in parts.

use std::collections::TryReserveError;

use crate::{Table, TableBuilder};

/// The rows with the least keys: all while they are at most a given number, and then about half as many or more.
#[derive(Debug)]
pub struct RowSample {
    most: usize,
    threshold: u64,
    kept: TableBuilder,
    keys: Vec<u64>,
}

impl RowSample {
    /// Fewer than `most` rows may have the key 0.
    pub fn new(most: usize) -> Self {
        Self { most, threshold: u64::MAX, kept: TableBuilder::default(), keys: Vec::new() }
    }

    /// Offers the next rows, each with its key.
    pub fn add(&mut self, table: &Table, keys: &[u64]) -> Result<(), TryReserveError> {
        self.keep(table, keys)?;
        while self.keys.len() > self.most {
            self.threshold /= 2;
            let (table, keys) = (std::mem::take(&mut self.kept).finish(), std::mem::take(&mut self.keys));
            self.keep(&table, &keys)?;
        }
        Ok(())
    }

    fn keep(&mut self, table: &Table, keys: &[u64]) -> Result<(), TryReserveError> {
        let rows = Vec::from_iter((0..table.rows()).filter(|&row| keys[row] <= self.threshold));
        self.keys.extend(rows.iter().map(|&row| keys[row]));
        self.kept.append(table.select(&rows))
    }

    /// The rows, in their order.
    pub fn finish(self) -> Table<'static> {
        self.kept.finish()
    }
}
