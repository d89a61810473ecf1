//! The map-and-merge over a source: the only step of a fit that touches rows.

use rayon::prelude::*;

use crate::{AssembleError, Block, RowError, Source};

/// A sum over rows. Sums of disjoint rows merge, whether threads, passes or machines formed them.
pub trait RowSum: Send + Sync + Sized {
    /// The same sum over no rows.
    #[must_use]
    fn empty(&self) -> Self;

    /// The number of coordinates that a point must have, if it is fixed.
    fn dimension(&self) -> Option<usize> {
        None
    }

    /// Adds the rows of a block that [`accumulate`] has checked.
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
///
/// After an error the sums have some of the rows.
pub fn accumulate<S: RowSum>(source: &dyn Source, sums: &mut [S], progress: impl Fn(u64)) -> Result<(), AssembleError> {
    let (dimension, mut done) = (source.dimension(), 0);
    let same = |expected, found| if found == expected { Ok(()) } else { Err(RowError::Dimension { expected, found }) };
    sums.iter().filter_map(S::dimension).filter(|_| source.rows() > 0).try_for_each(|own| same(own, dimension))?;
    let mut add = |blocks: &[Block]| {
        blocks.iter().try_for_each(|block| block.check().and(same(dimension, block.dimension())))?;
        sums.par_iter_mut().for_each(|sum| add_blocks(sum, blocks));
        done += blocks.iter().map(|block| block.targets().len() as u64).sum::<u64>();
        progress(done);
        Ok(())
    };
    let mut result: Result<(), RowError> = Ok(());
    source.replay(&mut |blocks| {
        if result.is_ok() {
            result = blocks.chunks(blocks_at_once()).try_for_each(&mut add);
        }
    })?;
    Ok(result?)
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
