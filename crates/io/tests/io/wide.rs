//! Tables with thousands of columns.

use std::sync::atomic::{AtomicUsize, Ordering};

use opticom_io::{Batch, ReadError, ReadOptions, Source, TableReader, Want};

use crate::{shown, try_read};

const COLUMNS: usize = 5000;

/// One digit in each cell, but `last` gives those of the last column.
fn wide(rows: usize, last: impl Fn(usize) -> &'static str) -> String {
    let header = Vec::from_iter((0..COLUMNS).map(|column| format!("c{column}"))).join(",");
    let starts: Vec<String> =
        (0..10).map(|row| (1..COLUMNS).map(|column| format!("{},", (row + column * column) % 10)).collect()).collect();
    (0..rows).fold(header + "\n", |text, row| text + &starts[row % 10] + last(row) + "\n")
}

#[test]
fn every_column_of_a_wide_table_is_surveyed_and_read() {
    let table = try_read("t.csv", wide(400, |row| if row < 300 { ["2", "4"][row % 2] } else { "5more" })).unwrap();
    let shown = shown(&table.select(&[0, 1, 399]));
    assert_eq!([&shown[0], &shown[2], &shown[COLUMNS - 1]], ["c0: 1 2 0", "c2: 9 0 8", "c4999: '2' '4' '5more'"]);
}

#[test]
fn many_threads_hold_few_wide_batches() {
    let source = Source::bytes("t.csv", wide(2500, |_| "1"));
    let mut reader = TableReader::open(&source, &ReadOptions::default()).unwrap();
    (0..COLUMNS).for_each(|column| reader.want(column, Want::Any));
    let (held, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let parsed = |batch: Batch| {
        let bytes = batch.table.rows() * COLUMNS * size_of::<f64>();
        most.fetch_max(held.fetch_add(bytes, Ordering::SeqCst) + bytes, Ordering::SeqCst);
        Ok::<_, ReadError>(bytes)
    };
    let consumed = |bytes| {
        held.fetch_sub(bytes, Ordering::SeqCst);
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap();
    pool.install(|| reader.batches()?.for_each(parsed, consumed)).unwrap();
    assert!(most.into_inner() < 40 << 20);
}
