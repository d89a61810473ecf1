//! The map-and-merge over a source: the only step of a fit that touches rows.

use std::io;

use rayon::prelude::*;

use crate::{Block, Source};

/// A sum over rows. Sums of disjoint rows merge, whether threads, passes or machines formed them.
pub trait RowSum: Send + Sync + Sized {
    /// The same sum over no rows.
    #[must_use]
    fn empty(&self) -> Self;

    /// Adds a block's rows.
    fn add(&mut self, block: &Block);

    /// Adds the rows that `other` has seen, which must have come from [`RowSum::empty`] of the same sum.
    fn merge(&mut self, other: Self);

    /// Whether a merge costs little beside adding a block. If not, the sum takes its blocks on one thread.
    fn merges_cheaply(&self) -> bool {
        true
    }
}

/// Adds every row to every sum in one pass, in parallel over the sums and over the blocks.
///
/// Each block's part is merged in the blocks' order, so neither the thread count nor the number of blocks that the
/// source shows at a time changes a bit. `progress` is told the number of rows done.
pub fn accumulate<S: RowSum>(source: &dyn Source, sums: &mut [S], progress: impl Fn(u64)) -> io::Result<()> {
    let mut done = 0;
    source.replay(&mut |blocks| {
        for blocks in blocks.chunks(blocks_at_once()) {
            sums.par_iter_mut().for_each(|sum| add_blocks(sum, blocks));
            done += blocks.iter().map(|block| block.targets().len() as u64).sum::<u64>();
            progress(done);
        }
    })
}

/// The most parts of one sum that [`accumulate`] holds at a time, on the current thread pool.
pub fn blocks_at_once() -> usize {
    4 * rayon::current_num_threads()
}

fn add_blocks<S: RowSum>(sum: &mut S, blocks: &[Block]) {
    if !sum.merges_cheaply() {
        return blocks.iter().for_each(|block| sum.add(block));
    }
    let part = |block| {
        let mut part = sum.empty();
        part.add(block);
        part
    };
    let parts: Vec<S> = blocks.par_iter().map(part).collect();
    parts.into_iter().for_each(|part| sum.merge(part));
}
