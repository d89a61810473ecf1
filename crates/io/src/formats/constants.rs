//! Columns that have one value in a whole file, and are stored in its path instead.

use std::sync::Arc;

use super::{Block, Blocks, Poured};
use crate::ReadError;
use crate::cells::Sink;

/// Adds a column for each cell after the blocks' own.
pub(crate) fn with_constants(blocks: Blocks, cells: Vec<String>) -> Blocks {
    if cells.is_empty() {
        return blocks;
    }
    let cells = Arc::<[String]>::from(cells);
    Box::new(blocks.map(move |block| Ok(Box::new(Extended { block: block?, cells: cells.clone() }) as _)))
}

struct Extended {
    block: Box<dyn Block>,
    cells: Arc<[String]>,
}

impl Block for Extended {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let (own, constants) = sinks.split_at_mut(sinks.len() - self.cells.len());
        let poured = self.block.pour(own)?;
        for ((sink, cell), column) in constants.iter_mut().zip(&*self.cells).zip(own.len()..) {
            let pushed = (0..poured.rows).try_for_each(|_| sink.push(cell.as_bytes()));
            pushed.map_err(|cause| cause.in_cell(poured.lines.line(0), column))?;
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.block.bytes()
    }

    fn rows(&self) -> usize {
        self.block.rows()
    }
}
