//! Shares the memory budget out. Nothing that decides a result depends on the number of threads.

use crate::{Effort, Options};

/// The bytes that a search and the copies of its rows take for each row, and for each cell. Wide grids set the peak.
const ROW_BYTES: u64 = 1200;
const CELL_BYTES: u64 = 44;
/// However tight the budget, a search gets this many rows, or as many as have this many cells, or at least 128.
const FEWEST_ROWS: u64 = 4096;
const FEWEST_CELLS: u64 = 1 << 21;
/// The cells of a chunk of rows, at most.
const CHUNK_CELLS: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    bytes: u64,
    inputs: usize,
    effort: Effort,
    sample_rows: u64,
}

impl Budget {
    pub fn new(options: &Options, inputs: usize) -> Self {
        let (effort, sample_rows) = (options.effort, options.tuning.sample_rows as u64);
        Self { bytes: options.memory_budget(), inputs, effort, sample_rows }
    }

    fn fewest_rows(inputs: usize) -> u64 {
        (FEWEST_CELLS / inputs.max(1) as u64).clamp(128, FEWEST_ROWS)
    }

    /// Whether a table has too many rows to search them all.
    pub fn needs_sample(options: &Options, inputs: usize, rows: usize) -> bool {
        // Asking the system for its free memory would slow a fit to a small table.
        rows as u64 > Self::fewest_rows(inputs) && rows > Self::new(options, inputs).sample_rows()
    }

    /// The size of the sample. A table with no more rows is searched whole.
    pub fn sample_rows(&self) -> usize {
        let (wanted, searches) = match self.effort {
            Effort::Fast | Effort::Default => (self.sample_rows, 1),
            Effort::Thorough => (4 * self.sample_rows, 2),
        };
        let affordable = (self.bytes / 5 * 3 / (searches * ROW_BYTES + CELL_BYTES * self.inputs as u64)).max(4);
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
        let each = 8 * numbers + chunk_rows(self.inputs) * (96 + 24 * self.inputs);
        (self.bytes / 3 / each as u64).clamp(1, 4 * rayon::current_num_threads() as u64) as usize
    }
}

/// The rows that are summed together. There are enough to repay merging the sums.
pub(crate) fn chunk_rows(inputs: usize) -> usize {
    (CHUNK_CELLS / inputs.max(1)).clamp(16, 1 << 16)
}
