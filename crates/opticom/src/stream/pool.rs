//! The rows with the smallest keys. That set is the same however the rows were split, so pools merge.

use opticom_io::Batches;
use opticom_model::{Table, TableBuilder};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A row's random key. Different rows have different keys, as SplitMix64's mixer is a bijection.
#[inline]
pub(super) fn key(seed: u64, number: u64) -> u64 {
    let mix = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    mix(number.wrapping_add(mix(seed) | 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub key: u64,
    /// Its position among all rows, which breaks ties.
    pub number: u64,
    pub line: u64,
    pub group: u32,
    pub target: f64,
    pub weight: f64,
    /// Labels have the survey's codes.
    pub cells: Box<[f64]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pool {
    capacity: usize,
    /// No higher key can be among the smallest.
    threshold: u64,
    rows: Vec<Row>,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, threshold: u64::MAX, rows: Vec::new() }
    }

    /// A pool for a part of `total` rows with random keys. It keeps little more than that part's share.
    pub fn for_part_of(capacity: usize, total: u64) -> Self {
        let share = (capacity as f64 + 8.0 * (capacity as f64).sqrt()) / total as f64;
        Self { threshold: (share * u64::MAX as f64) as u64, ..Self::new(capacity) }
    }

    /// Offers rows by their keys. `row` builds one that is taken, from its key and its position among `keys`.
    pub fn offer(&mut self, keys: impl Iterator<Item = u64>, row: impl Fn(u64, usize) -> Row) {
        let mut taken: Vec<(u64, usize)> = keys.zip(0..).filter(|&(key, _)| key <= self.threshold).collect();
        if taken.len() > self.capacity {
            taken.select_nth_unstable(self.capacity);
            taken.truncate(self.capacity);
        }
        self.extend(taken.into_iter().map(|(key, position)| row(key, position)));
    }

    pub fn extend(&mut self, rows: impl Iterator<Item = Row>) {
        self.rows.extend(rows);
        if self.rows.len() > self.capacity + self.capacity / 8 {
            self.threshold = self.rows.select_nth_unstable_by_key(self.capacity, |row| (row.key, row.number)).1.key;
            self.rows.truncate(self.capacity);
        }
    }

    /// The rows, smallest key first.
    pub fn rows(&self) -> Vec<&Row> {
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_unstable_by_key(|row| (row.key, row.number));
        rows.truncate(self.capacity);
        rows
    }

    pub fn into_rows(self) -> impl Iterator<Item = Row> {
        self.rows.into_iter()
    }
}

/// All rows of a table if they are at most `most`, and otherwise a uniform sample of half as many or more, in their
/// order. Also returns the number of all rows.
pub fn sample_rows(batches: Batches, most: usize, seed: u64) -> Result<(Table<'static>, u64), Error> {
    let (mut kept, mut keys, mut threshold, mut seen) = (TableBuilder::default(), Vec::new(), u64::MAX, 0);
    let keep = |kept: &mut TableBuilder, keys: &mut Vec<u64>, table: Table, offered: Vec<u64>, threshold: u64| {
        let rows: Vec<usize> = (0..table.rows()).filter(|&row| offered[row] <= threshold).collect();
        keys.extend(rows.iter().map(|&row| offered[row]));
        kept.append(table.select(&rows)).map_err(|_| Error::OutOfMemory)
    };
    batches.for_each(Ok, |batch| {
        let offered = Vec::from_iter((seen..).take(batch.table.rows()).map(|number| key(seed, number)));
        seen += offered.len() as u64;
        keep(&mut kept, &mut keys, batch.table, offered, threshold)?;
        while keys.len() > most {
            threshold /= 2;
            let (table, offered) = (std::mem::take(&mut kept).finish(), std::mem::take(&mut keys));
            keep(&mut kept, &mut keys, table, offered, threshold)?;
        }
        Ok::<_, Error>(())
    })?;
    Ok((kept.finish(), seen))
}
