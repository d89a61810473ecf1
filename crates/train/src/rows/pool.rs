//! The rows with the smallest keys. That set is the same however the rows were split, so pools merge.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub key: u64,
    /// Its position among all rows, which breaks ties.
    pub number: u64,
    pub line: u64,
    pub group: u32,
    pub target: f64,
    pub weight: f64,
    pub exposure: f64,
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

    /// At most so many rows, in the table's order.
    pub fn rows(&self, most: usize) -> Vec<&Row> {
        let (mut rows, most) = (Vec::from_iter(&self.rows), most.min(self.capacity));
        if rows.len() > most {
            rows.select_nth_unstable_by_key(most, |row| (row.key, row.number));
            rows.truncate(most);
        }
        rows.sort_unstable_by_key(|row| row.number);
        rows
    }

    pub fn into_rows(self) -> impl Iterator<Item = Row> {
        self.rows.into_iter()
    }
}
