//! Rows in batches, parsed on all threads and delivered in the file's order.

use std::sync::atomic::Ordering;

use opticom_table::{Column, Table, TableBuilder};
use rayon::prelude::*;

use crate::cells::{Missing, Rule, Sink};
use crate::formats::{Block, Blocks, Opened, Poured};
use crate::{Cause, ReadError};

/// The blocks that are parsed at once end after this many cells, which take 16 MiB. Two such waves are in memory.
const WAVE_CELLS: usize = 2 << 20;
/// A batch's column takes as much memory as this many cells, beside its own.
const COLUMN_CELLS: usize = 20;

/// Some consecutive rows of a file. Where batches end depends on the file alone, not on the number of threads.
#[derive(Debug, Clone)]
pub struct Batch {
    /// The wanted columns, in the file's order. Every batch has the same names and types, but its own label codes.
    pub table: Table<'static>,
    /// The kept columns as text, in the order in which they were asked for.
    pub kept: Vec<Column<'static>>,
    /// The skipped rows that could have been rows of missing values: bare separators, or empty lines in a single column.
    pub empty_rows: u64,
    /// The stored bytes read so far, for a progress bar.
    pub bytes_read: u64,
}

/// The rows of a table whose types are settled. Memory does not grow with their number.
pub struct Batches {
    file: String,
    /// The stored bytes, or 0 for a pipe.
    size: u64,
    opened: Opened,
    rules: Vec<Rule>,
    missing: Missing,
    kept: Vec<usize>,
    whole: bool,
}

impl Batches {
    pub(crate) fn new(
        file: String,
        size: u64,
        opened: Opened,
        rules: Vec<Rule>,
        missing: Missing,
        kept: Vec<usize>,
        whole: bool,
    ) -> Self {
        Self { file, size, opened, rules, missing, kept, whole }
    }

    pub(crate) fn file(&self) -> &str {
        &self.file
    }

    /// Runs `work` on each batch, on the current thread pool, and hands the results to `consume` in order.
    /// There is always at least one batch. The first error in the file's order ends it.
    pub fn for_each<T: Send, E: From<ReadError> + Send>(
        self,
        work: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        if self.whole { consume(work(self.joined(|_| ())?)?) } else { self.stream(work, consume) }
    }

    fn stream<T: Send, E: From<ReadError> + Send>(
        mut self,
        work: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let mut blocks = std::mem::replace(&mut self.opened.blocks, Box::new(std::iter::empty()));
        let Self { file, size, opened: Opened { names, consumed, .. }, rules, missing, kept, .. } = &self;
        let parse = |block: Result<Box<dyn Block>, ReadError>| {
            let batch = block.and_then(|block| {
                let mut batch = parse(&*block, names, rules, missing, kept)?;
                // Rows differ in length, so the guess has a little to spare. For packed data it is too low.
                let blocks = 1.02 * *size as f64 / block.bytes().max(1) as f64;
                batch.table.expected_rows = (blocks * batch.table.rows() as f64) as usize;
                Ok(batch)
            });
            let batch = batch.map_err(|error| error.in_file(file, names))?;
            work(Batch { bytes_read: consumed.load(Ordering::Relaxed), ..batch })
        };
        let columns = rules.iter().filter(|&&rule| rule != Rule::Skip).count();
        let (mut wave, mut done) = (next_wave(&mut blocks, columns), Vec::new());
        if wave.is_empty() {
            wave.push(Ok(Box::new(NoRows)));
        }
        // While one wave is parsed, one thread delivers the last and reads the next.
        while !wave.is_empty() {
            let advance =
                || done.into_iter().try_for_each(|result| consume(result?)).map(|()| next_wave(&mut blocks, columns));
            let (next, parsed): (_, Vec<Result<T, E>>) =
                rayon::join(advance, || wave.into_par_iter().with_max_len(1).map(parse).collect());
            (wave, done) = (next?, parsed);
        }
        done.into_iter().try_for_each(|result| consume(result?))
    }

    /// Joins all batches, and shows each to `watch` first. Memory stays near the size of the numbers.
    pub fn into_table(self, watch: impl FnMut(&Batch) + Send) -> Result<Table<'static>, ReadError> {
        Ok(self.joined(watch)?.table)
    }

    fn joined(self, mut watch: impl FnMut(&Batch) + Send) -> Result<Batch, ReadError> {
        let (file, mut table, mut kept) = (self.file.clone(), TableBuilder::default(), TableBuilder::default());
        let (mut empty_rows, mut bytes_read) = (0, 0);
        self.stream(Ok, |batch| {
            watch(&batch);
            (empty_rows, bytes_read) = (empty_rows + batch.empty_rows, batch.bytes_read);
            let full = |_| ReadError::out_of_memory(&file);
            kept.append(Table::new(batch.kept).expect("kept columns are equally long")).map_err(full)?;
            table.append(batch.table).map_err(full)
        })?;
        Ok(Batch { table: table.finish(), kept: kept.finish().into_columns(), empty_rows, bytes_read })
    }
}

/// Enough blocks to keep every thread busy, unless their `columns` would take too much memory. Nothing is read after an error.
fn next_wave(blocks: &mut Blocks, columns: usize) -> Vec<Result<Box<dyn Block>, ReadError>> {
    let (mut wave, mut cells) = (Vec::new(), 0);
    while wave.len() < 2 * rayon::current_num_threads()
        && (cells < WAVE_CELLS || wave.len() < 2)
        && let Some(block) = blocks.next()
    {
        match &block {
            Ok(block) => cells += (block.rows() + COLUMN_CELLS) * columns,
            Err(_) => *blocks = Box::new(std::iter::empty()),
        }
        wave.push(block);
    }
    wave
}

fn parse(
    block: &dyn Block,
    names: &[String],
    rules: &[Rule],
    missing: &Missing,
    kept: &[usize],
) -> Result<Batch, ReadError> {
    let pour = |rule: &dyn Fn(usize) -> Rule| {
        let mut sinks: Vec<Sink> = (0..rules.len()).map(|column| Sink::new(rule(column), missing)).collect();
        let poured = block.pour(&mut sinks)?;
        let rows = poured.rows;
        let column =
            move |(sink, name): (Sink, &String)| Some(Column { values: sink.finish(rows)?, name: name.clone() });
        Ok::<_, ReadError>((sinks.into_iter().zip(names).map(column), poured))
    };
    let (columns, Poured { rows, lines, empty_rows }) = pour(&|column| rules[column])?;
    let mut table = Table::with_lines(columns.flatten().collect(), rows, lines).map_err(Cause::format)?;
    table.has_missing_marks = !missing.is_given();
    let mut texts = Vec::new();
    if !kept.is_empty() {
        texts = pour(&|column| if kept.contains(&column) { Rule::Text } else { Rule::Skip })?.0.collect();
    }
    let kept = kept.iter().filter_map(|&column| texts[column].clone()).collect();
    Ok(Batch { table, kept, empty_rows, bytes_read: 0 })
}

/// Stands in for the blocks of a file that has only a header.
struct NoRows;

impl Block for NoRows {
    fn pour(&self, _: &mut [Sink]) -> Result<Poured, ReadError> {
        Ok(Poured::default())
    }

    fn bytes(&self) -> usize {
        0
    }

    fn rows(&self) -> usize {
        0
    }
}
