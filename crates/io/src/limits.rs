//! The sizes past which a file is refused.

/// The most columns in a table.
pub const COLUMNS: usize = 100_000;

/// The most bytes in one row of a text file.
pub const LINE_BYTES: usize = 16 << 20;

/// Compressed data may always unpack to this many bytes.
pub const UNPACKED_BYTES: u64 = 64 << 20;

/// Past [`UNPACKED_BYTES`], data may unpack to this many times its stored size.
pub const EXPANSION: u64 = 500;

/// A sparse or columnar file may always unfold to this many cells.
pub const UNFOLDED_CELLS: u64 = 50_000_000;

/// Past [`UNFOLDED_CELLS`], it may have this many cells for each of its bytes.
pub const CELLS_PER_BYTE: u64 = 100;

/// Refuses a table with too many columns.
pub(crate) fn check_columns(columns: usize) -> Result<(), crate::Cause> {
    match columns {
        ..=COLUMNS => Ok(()),
        _ => Err(crate::Cause::Limit(format!("the table has more than {COLUMNS} columns"))),
    }
}

/// Refuses `stored` bytes that unpack to too many.
pub(crate) fn check_expansion(stored: u64, unpacked: u64) -> Result<(), crate::Cause> {
    if unpacked <= UNPACKED_BYTES.max(stored.saturating_mul(EXPANSION)) {
        return Ok(());
    }
    let mebibytes = UNPACKED_BYTES >> 20;
    Err(crate::Cause::Limit(format!(
        "the data unpack to more than {mebibytes} MiB and more than {EXPANSION} times their stored size"
    )))
}

/// Refuses `stored` bytes that stand for too many cells.
pub(crate) fn check_cells(stored: u64, rows: u64, columns: usize) -> Result<(), crate::Cause> {
    if rows.saturating_mul(columns.max(1) as u64) <= UNFOLDED_CELLS.max(stored.saturating_mul(CELLS_PER_BYTE)) {
        return Ok(());
    }
    Err(crate::Cause::Limit(format!(
        "the table has more than {UNFOLDED_CELLS} cells, and more than {CELLS_PER_BYTE} for each byte of the file"
    )))
}
