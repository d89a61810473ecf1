//! Apache Parquet. Only the columns that are wanted are decoded.

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{Opened, arrow};
use crate::source::Bytes;
use crate::{Cause, ReadError, limits};

pub(super) fn open(bytes: Bytes) -> Result<Opened, ReadError> {
    let damaged = |error| Cause::Format(format!("cannot read the file as Parquet: {error}"));
    let file = bytes.into_file()?;
    let stored = file.metadata()?.len();
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(damaged)?;
    let unpacked = builder.metadata().row_groups().iter().map(|group| group.total_byte_size().unsigned_abs());
    limits::check_expansion(stored, unpacked.fold(0, u64::saturating_add))?;
    let mut opened = arrow::described(builder.schema(), Box::new(std::iter::empty()))?;
    opened.projected = Some(Box::new(move |columns: Vec<usize>| {
        limits::check_cells(stored, builder.metadata().file_metadata().num_rows().unsigned_abs(), columns.len())?;
        let mask = ProjectionMask::roots(builder.parquet_schema(), columns.iter().copied());
        let batches = builder.with_projection(mask).with_batch_size(arrow::block_rows(columns.len())).build();
        Ok(arrow::blocks(batches.map_err(damaged)?, columns, Some(stored)))
    }));
    Ok(opened)
}
