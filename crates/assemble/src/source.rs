//! Rows on the unit cube, as blocks from a source that can be replayed.

use std::io;

use opticom_grid::Points;

/// The most rows in a block. Sums are formed block by block, so this number, and not the threads, decides their bits.
pub const BLOCK_ROWS: usize = 8192;

/// Some rows: for each a point, a target and a weight.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    coordinates: Vec<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

impl Block {
    /// Rows whose `coordinates` are laid out as in [`Points::new`]. Weights must be positive, and default to one.
    ///
    /// Panics unless the lengths agree and there are 1 to [`BLOCK_ROWS`] rows.
    pub fn new(coordinates: Vec<f64>, targets: Vec<f64>, weights: Option<Vec<f64>>) -> Self {
        let rows = targets.len();
        let weights = weights.unwrap_or_else(|| vec![1.0; rows]);
        assert!((1..=BLOCK_ROWS).contains(&rows), "a block has 1 to {BLOCK_ROWS} rows, not {rows}");
        assert!(weights.len() == rows && coordinates.len().is_multiple_of(rows), "one point and weight a target");
        Self { coordinates, targets, weights }
    }

    /// Cuts rows with equal weights into blocks. Panics unless all points have the same dimension.
    pub fn from_rows<P: AsRef<[f64]>>(rows: impl IntoIterator<Item = (P, f64)>) -> Vec<Self> {
        let rows: Vec<_> = rows.into_iter().collect();
        let dimension = rows.first().map_or(0, |(point, _)| point.as_ref().len());
        assert!(rows.iter().all(|(point, _)| point.as_ref().len() == dimension), "points of one dimension");
        let block = |rows: &[(P, f64)]| {
            let coordinates = (0..dimension).flat_map(|t| rows.iter().map(move |(point, _)| point.as_ref()[t]));
            Self::new(coordinates.collect(), rows.iter().map(|&(_, target)| target).collect(), None)
        };
        rows.chunks(BLOCK_ROWS).map(block).collect()
    }

    /// The points.
    pub fn points(&self) -> Points<'_, f64> {
        Points::new(&self.coordinates, self.targets.len())
    }

    /// The value to learn at each point.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// How much each row counts.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

/// Rows that can be read from first to last any number of times, as the same blocks each time.
///
/// A `Vec<Block>` is the source for rows in memory. A list of sources is a source too, which is how folds are joined.
pub trait Source: Sync {
    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// The number of rows.
    fn rows(&self) -> u64;

    /// Whether a pass is free, so that each grid can take its own while its sums are in cache.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// Shows `visit` every block in order, any number at a time.
    fn replay(&self, visit: &mut dyn FnMut(&[Block])) -> io::Result<()>;
}

impl Source for Vec<Block> {
    fn dimension(&self) -> usize {
        self.first().map_or(0, |block| block.coordinates.len() / block.targets.len())
    }

    fn rows(&self) -> u64 {
        self.iter().map(|block| block.targets.len() as u64).sum()
    }

    fn is_in_memory(&self) -> bool {
        true
    }

    fn replay(&self, visit: &mut dyn FnMut(&[Block])) -> io::Result<()> {
        visit(self);
        Ok(())
    }
}

impl Source for Vec<&dyn Source> {
    fn dimension(&self) -> usize {
        self.iter().map(|part| part.dimension()).max().unwrap_or(0)
    }

    fn rows(&self) -> u64 {
        self.iter().map(|part| part.rows()).sum()
    }

    fn is_in_memory(&self) -> bool {
        self.iter().all(|part| part.is_in_memory())
    }

    fn replay(&self, visit: &mut dyn FnMut(&[Block])) -> io::Result<()> {
        self.iter().try_for_each(|part| part.replay(visit))
    }
}
