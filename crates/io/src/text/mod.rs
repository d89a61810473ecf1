//! What the text formats share: cutting a stream into blocks of whole rows, and rows into fields.

mod fields;
mod lines;

pub(crate) use fields::{Dialect, Fields};
pub(crate) use lines::{Lines, TAIL_BYTES, Text, whole_lines};
