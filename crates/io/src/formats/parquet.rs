//! Apache Parquet. Only the columns that are wanted are decoded.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type;

use super::{Opened, arrow};
use crate::source::Bytes;
use crate::{Cause, ReadError, Remedy, limits};

/// A block of long rows ends after about this many unpacked bytes.
const BLOCK_BYTES: u64 = 8 << 20;

pub(super) fn open(bytes: Bytes) -> Result<Opened, ReadError> {
    let damaged = |error| Cause::Format(format!("cannot read the file as Parquet: {error}"));
    let file = bytes.into_file()?;
    let stored = file.metadata()?.len();
    let found = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).map_err(damaged)?;
    let options = ArrowReaderOptions::new().with_schema(decoded_schema(&found));
    let metadata = ArrowReaderMetadata::try_new(found.metadata().clone(), options).map_err(damaged)?;
    let mut opened = arrow::described(found.schema(), Box::new(std::iter::empty()))?;
    opened.projected = Some(Box::new(move |columns: Vec<usize>| {
        let mask = ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let rows = (BLOCK_BYTES / row_bytes(&metadata, &mask, stored)?.max(1)).max(1) as usize;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata).with_projection(mask);
        let batches = builder.with_batch_size(rows.min(arrow::block_rows(columns.len()))).build();
        Ok(arrow::blocks(batches.map_err(damaged)?, columns))
    }));
    Ok(opened)
}

/// INT96 times in microseconds, since nanoseconds end in 1677 and 2262. Text as views, so that a long entry of a dictionary
/// is not copied for each row.
fn decoded_schema(found: &ArrowReaderMetadata) -> Arc<Schema> {
    let decoded = |(field, stored): (&Arc<Field>, &parquet::schema::types::TypePtr)| {
        let data_type = match field.data_type() {
            DataType::Timestamp(_, zone) if stored.is_primitive() && stored.get_physical_type() == Type::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
            other => other.clone(),
        };
        Field::clone(field).with_data_type(data_type)
    };
    let fields = found.schema().fields().iter().zip(found.parquet_schema().root_schema().get_fields());
    Arc::new(Schema::new(fields.map(decoded).collect::<Vec<_>>()))
}

/// The most unpacked bytes that the wanted columns take for each row of a group, if all is within the limits.
fn row_bytes(metadata: &ArrowReaderMetadata, mask: &ProjectionMask, stored: u64) -> Result<u64, Cause> {
    let (mut most, mut rows, mut cells) = (0, 0_u64, 0_u64);
    for group in metadata.metadata().row_groups() {
        let (own_rows, mut bytes) = (group.num_rows().unsigned_abs(), 0_u64);
        for (_, chunk) in group.columns().iter().enumerate().filter(|&(leaf, _)| mask.leaf_included(leaf)) {
            let (size, name) = (chunk.uncompressed_size().unsigned_abs(), chunk.column_path().string());
            let too_large = |cause| Cause::Setting(format!("column {name:?}: {cause}"), Remedy::Ignore);
            limits::CHUNK_BYTES.check(stored, size).map_err(too_large)?;
            if size / own_rows.max(1) > limits::LINE_BYTES as u64 {
                return Err(too_large(Cause::Limit(format!("a cell is longer than {} MiB", limits::LINE_BYTES >> 20))));
            }
            (bytes, cells) = (bytes + size, cells.saturating_add(own_rows));
        }
        (most, rows) = (most.max(bytes / own_rows.max(1)), rows.saturating_add(own_rows));
    }
    limits::ROWS.check(stored, rows)?;
    limits::CELLS.check(stored, cells).map(|()| most)
}
