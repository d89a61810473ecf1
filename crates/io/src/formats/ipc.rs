//! Arrow IPC: the file format, also known as Feather, and the stream format.

use std::io::BufReader;

use arrow_ipc::reader::{FileReader, StreamReader};

use super::{Opened, arrow};
use crate::source::Bytes;
use crate::{Cause, ReadError};

pub(super) fn open(bytes: Bytes) -> Result<Opened, ReadError> {
    let damaged = |error| Cause::Format(format!("cannot read the file as Arrow: {error}"));
    if !bytes.start.starts_with(b"ARROW1") {
        return arrow::open(StreamReader::try_new(BufReader::new(bytes.stream), None).map_err(damaged)?);
    }
    let file = bytes.into_file()?;
    let stored = file.metadata()?.len();
    let reader = FileReader::try_new_buffered(file, None).map_err(damaged)?;
    let schema = reader.schema();
    arrow::described(&schema, arrow::blocks(reader, (0..schema.fields().len()).collect(), Some(stored)))
}
