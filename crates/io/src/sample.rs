//! A uniform sample of a file's rows, in one pass.

use opticom_table::{Table, TableBuilder};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{Batches, ReadError};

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
    let (mut kept, mut keys, mut threshold, mut seen) = (TableBuilder::default(), Vec::new(), u64::MAX, 0);
    let keep = |kept: &mut TableBuilder, keys: &mut Vec<u64>, table: Table, offered: Vec<u64>, threshold: u64| {
        let rows: Vec<usize> = (0..table.rows()).filter(|&row| offered[row] <= threshold).collect();
        keys.extend(rows.iter().map(|&row| offered[row]));
        kept.append(table.select(&rows)).map_err(|_| ReadError::out_of_memory(&file))
    };
    batches.for_each(Ok, |batch| {
        let offered = Vec::from_iter(
            (0..batch.table.rows())
                .map(|row| rng.random::<u64>() * u64::from(!lines.contains(&batch.table.lines.line(row)))),
        );
        seen += offered.len() as u64;
        keep(&mut kept, &mut keys, batch.table, offered, threshold)?;
        while keys.len() > most {
            threshold /= 2;
            let (table, offered) = (std::mem::take(&mut kept).finish(), std::mem::take(&mut keys));
            keep(&mut kept, &mut keys, table, offered, threshold)?;
        }
        Ok::<_, ReadError>(())
    })?;
    Ok((kept.finish(), seen))
}
