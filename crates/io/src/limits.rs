//! The sizes past which a file is refused.

/// The most columns in a table.
pub const COLUMNS: usize = 100_000;

/// The most bytes in one row of a text file.
pub const LINE_BYTES: usize = 16 << 20;

/// Compressed or sparse data may always unpack to this many bytes.
pub const UNPACKED_BYTES: u64 = 256 << 20;

/// Past [`UNPACKED_BYTES`], data may unpack to this many times its stored size.
pub const EXPANSION: u64 = 500;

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
