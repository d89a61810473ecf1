//! What the formats that may leave cells out share.

use memchr::memchr_iter;

use super::{Block, Blocks};
use crate::ReadError;
use crate::limits::check_cells;
use crate::text::Text;

/// The most cells in one block, once its rows are filled in.
const BLOCK_CELLS: usize = 1 << 21;

/// Blocks of lines that stay small when each line becomes `columns` numbers. Too sparse a file is refused.
pub(super) fn blocks<B: Block + 'static>(
    mut lines: crate::text::Lines,
    columns: usize,
    block: impl Fn(Text) -> B + Send + 'static,
) -> Blocks {
    let (mut stored, mut rows) = (0, 0);
    let few_lines =
        move |text: &[u8]| memchr_iter(b'\n', text).nth(BLOCK_CELLS / columns).map_or(text.len(), |end| end + 1);
    let mut checked = move |text: Text| -> Result<Box<dyn Block>, ReadError> {
        stored += text.bytes.len() as u64;
        rows += text.lines as u64;
        check_cells(stored, rows, columns).map_err(|cause| cause.at(text.first_line))?;
        Ok(Box::new(block(text)))
    };
    Box::new(std::iter::from_fn(move || Some(lines.next(few_lines).transpose()?.and_then(&mut checked))))
}
