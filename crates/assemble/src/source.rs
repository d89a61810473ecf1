//! Rows on the unit cube, as blocks from a source that can be replayed.

use std::io;

use crate::Block;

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
        self.first().map_or(0, Block::dimension)
    }

    fn rows(&self) -> u64 {
        self.iter().map(|block| block.targets().len() as u64).sum()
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
