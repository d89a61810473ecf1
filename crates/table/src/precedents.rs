//! What earlier rows of a column settle for later ones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Table, Units, Values};

/// How columns were read in training or in an earlier shard. Text that leaves a doubt is read to agree with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Precedents {
    /// A cell with another unit is an error.
    pub units: Units,
    /// The earliest and the latest time of each column of times. They place a year of two digits.
    pub times: BTreeMap<String, [f64; 2]>,
}

impl Precedents {
    /// Adds those of a table.
    pub fn add(&mut self, table: &Table) {
        self.units.extend(table.units.clone());
        for column in table.columns() {
            let Values::Time(seconds) = &column.values else { continue };
            let before = self.times.get(&column.name).copied().unwrap_or([f64::INFINITY, f64::NEG_INFINITY]);
            let [low, high] = seconds.fold(before, |[low, high], &time| [low.min(time), high.max(time)]);
            self.times.extend((low <= high).then(|| (column.name.clone(), [low, high])));
        }
    }
}
