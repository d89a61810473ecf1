//! Arrow IPC: the file format, also known as Feather, and the stream format.

use std::io::BufReader;
use std::sync::Arc;

use arrow_ipc::reader::{FileReader, StreamReader};

use super::{Opened, arrow};
use crate::limits::Consumed;
use crate::source::Bytes;
use crate::{Cause, ReadError};

pub(super) fn open(bytes: Bytes) -> Result<Opened, ReadError> {
    let damaged = |error| Cause::Format(format!("cannot read the file as Arrow: {error}"));
    if !bytes.start.starts_with(b"ARROW1") {
        let opened = arrow::open(StreamReader::try_new(BufReader::new(bytes.stream), None).map_err(damaged)?)?;
        return Ok(Opened { consumed: bytes.consumed, ..opened });
    }
    let file = bytes.into_file()?;
    let stored = file.metadata()?.len();
    let reader = FileReader::try_new_buffered(file, None).map_err(damaged)?;
    Ok(Opened { consumed: Consumed { bytes: Arc::new(stored.into()), size: None }, ..arrow::open(reader)? })
}
