//! A sample of a long record with lags. Free runs need neighbouring rows, so it is made of whole stretches.

use opticom_adapt::folds::key;
use opticom_table::{Extent, LaggedParts, RowSample};

use super::Budget;
use crate::{Dataset, Error, Options, Table};

/// The most stretches. About half as many are kept.
const STRETCHES: usize = 32;

pub(crate) struct Stretches {
    sample: RowSample,
    length: u64,
    seed: u64,
    seen: u64,
}

impl Stretches {
    pub fn new(parts: &LaggedParts, options: &Options) -> Self {
        let most = Budget::new(options, parts.roles.len()).sample_rows().max(STRETCHES);
        Self { sample: RowSample::new(most), length: (most / STRETCHES) as u64, seed: options.seed, seen: 0 }
    }

    /// The first stretch is always kept.
    pub fn add(&mut self, table: &Table) -> Result<(), Error> {
        let of_row = |row: u64| if row < self.length { 0 } else { key(self.seed, row / self.length) };
        let keys = Vec::from_iter((self.seen..).take(table.rows()).map(of_row));
        self.seen += table.rows() as u64;
        self.sample.add(table, &keys).map_err(|_| Error::OutOfMemory)
    }

    pub fn finish(self, parts: &LaggedParts) -> Result<Dataset<'static>, Error> {
        let data = Dataset::with_roles(self.sample.finish(), &parts.roles, Extent::Whole)?;
        Ok(data.having_lags(parts.lags.clone(), &parts.skipped))
    }
}
