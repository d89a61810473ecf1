//! Shares the memory budget out. Nothing that decides a result depends on the number of threads.

use serde::{Deserialize, Serialize};

use crate::{Dataset, Effort, Options};

/// The bytes that a search and the copies of its rows take for each row, and for each cell. Wide grids set the peak.
const ROW_BYTES: u64 = 1200;
const CELL_BYTES: u64 = 44;
/// The same for each entry of a sparse table, and for each of its columns.
const ENTRY_BYTES: u64 = 48;
const COLUMN_BYTES: u64 = 800;
/// However tight the budget, a search gets this many rows, or as many as have this many cells, or at least 128.
const FEWEST_ROWS: u64 = 4096;
const FEWEST_CELLS: u64 = 1 << 21;
/// The cells of a chunk of rows, at most.
const CHUNK_CELLS: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Budget {
    bytes: u64,
    inputs: usize,
    is_thorough: bool,
    sample_rows: u64,
    /// The classes or quantiles, each of which takes about half of a row's bytes again.
    outputs: u64,
}

impl Budget {
    pub fn new(options: &Options, inputs: usize) -> Self {
        let (is_thorough, sample_rows) = (options.effort == Effort::Thorough, options.tuning.sample_rows as u64);
        Self {
            bytes: options.memory_budget(),
            inputs,
            is_thorough,
            sample_rows,
            outputs: options.quantiles.len().max(1) as u64,
        }
    }

    /// The same for a target of so many classes.
    pub fn with_classes(self, classes: usize) -> Self {
        if classes > 2 { Self { outputs: classes as u64, ..self } } else { self }
    }

    fn fewest_rows(inputs: usize) -> u64 {
        (FEWEST_CELLS / inputs.max(1) as u64).clamp(128, FEWEST_ROWS)
    }

    /// Whether a table has too many rows to search them all.
    pub fn needs_sample(options: &Options, data: &Dataset) -> bool {
        let (inputs, rows) = (data.inputs.columns().len(), data.rows());
        let classes = data.classes.as_ref().map_or(0, |own| own.labels.len());
        // Asking the system for its free memory would slow a fit to a small table.
        rows as u64 > Self::fewest_rows(inputs) && rows > Self::new(options, inputs).with_classes(classes).sample_rows()
    }

    /// The dense columns for which a search of a whole sparse table has room, unless the table itself has none.
    pub fn dense_columns(options: &Options, data: &Dataset) -> Option<usize> {
        let (columns, rows) = (data.inputs.columns(), data.rows() as u64);
        let entries: usize = columns.iter().filter_map(|own| own.values.sparse()).map(|own| own.entries().len()).sum();
        let own = Self::new(options, 0).with_classes(data.classes.as_ref().map_or(0, |own| own.labels.len()));
        let needed = ENTRY_BYTES * entries as u64
            + COLUMN_BYTES * columns.len() as u64
            + ROW_BYTES / 4 * (1 + own.outputs) * rows;
        own.bytes.checked_sub(needed).map(|left| (left / 2 / (CELL_BYTES * rows)) as usize)
    }

    /// The size of the sample. A table with no more rows is searched whole.
    pub fn sample_rows(&self) -> usize {
        let (wanted, searches) = if self.is_thorough { (4 * self.sample_rows, 2) } else { (self.sample_rows, 1) };
        let affordable = (self.bytes / 5 * 3
            / (searches * ROW_BYTES * (1 + self.outputs) / 2 + CELL_BYTES * self.inputs as u64))
            .max(4);
        // Three leading bits, so that the free memory of the moment seldom changes a model.
        let dropped = affordable.ilog2() - 2;
        (affordable >> dropped << dropped).min(wanted).max(Self::fewest_rows(self.inputs)) as usize
    }

    /// The bytes that the sums of a pass may take. With less, the main effects would leave no room for any pair.
    pub fn sum_bytes(&self) -> usize {
        (self.bytes / 32).clamp(3 << 20, 24 << 20) as usize
    }

    /// How many chunks may be summed at a time, if their sums have this many numbers.
    pub fn chunks_at_once(&self, numbers: usize) -> usize {
        let each = 8 * numbers + chunk_rows(self.inputs) * (80 + 16 * self.outputs as usize + 24 * self.inputs);
        (self.bytes / 3 / each as u64).clamp(1, 4 * rayon::current_num_threads() as u64) as usize
    }
}

/// The rows that are summed together. There are enough to repay merging the sums.
pub(crate) fn chunk_rows(inputs: usize) -> usize {
    (CHUNK_CELLS / inputs.max(1)).clamp(16, 1 << 16)
}
