//! A uniform sample of a file's rows, in one pass.

use opticom_table::{RowSample, Table};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{Batch, Batches, ReadError};

/// All rows of a table if they are at most `most`, and otherwise a uniform sample of half as many or more, in their
/// order. Also returns the number of all rows.
pub fn sample_rows(batches: Batches, most: usize, seed: u64) -> Result<(Table<'static>, u64), ReadError> {
    sample_with_lines(batches, most, &[], seed)
}

/// The same, but it keeps the rows that start on these lines in any case. They are fewer than `most`.
pub fn sample_with_lines(
    batches: Batches,
    most: usize,
    lines: &[u64],
    seed: u64,
) -> Result<(Table<'static>, u64), ReadError> {
    let (file, mut rng) = (batches.file().to_owned(), ChaCha8Rng::seed_from_u64(seed));
    let (mut sample, mut seen) = (RowSample::new(most), 0);
    batches.for_each(Ok, |Batch { table, .. }| {
        let key = |row: usize| rng.random::<u64>() * u64::from(!lines.contains(&table.lines.line(row)));
        seen += table.rows() as u64;
        sample.add(&table, &Vec::from_iter((0..table.rows()).map(key))).map_err(|_| ReadError::out_of_memory(&file))
    })?;
    Ok((sample.finish(), seen))
}
