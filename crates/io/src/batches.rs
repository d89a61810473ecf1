//! Rows in batches, parsed on all threads and delivered in the file's order.

use std::sync::atomic::Ordering;

use opticom_table::{Column, Table, TableBuilder};
use rayon::prelude::*;

use crate::cells::{Missing, Rule, Sink};
use crate::formats::{Block, Blocks, Opened, Poured};
use crate::{Cause, ReadError};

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
    opened: Opened,
    rules: Vec<Rule>,
    missing: Missing,
    kept: Vec<usize>,
    whole: bool,
}

impl Batches {
    pub(crate) fn new(
        file: String,
        opened: Opened,
        rules: Vec<Rule>,
        missing: Missing,
        kept: Vec<usize>,
        whole: bool,
    ) -> Self {
        Self { file, opened, rules, missing, kept, whole }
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
        let Self { file, opened: Opened { names, consumed, .. }, rules, missing, kept, .. } = &self;
        let parse = |block: Result<Box<dyn Block>, ReadError>| {
            let batch = block.and_then(|block| parse(&*block, names, rules, missing, kept));
            let batch = batch.map_err(|error| error.in_file(file, names))?;
            work(Batch { bytes_read: consumed.load(Ordering::Relaxed), ..batch })
        };
        let (mut wave, mut done) = (next_wave(&mut blocks), Vec::new());
        if wave.is_empty() {
            wave.push(Ok(Box::new(NoRows)));
        }
        // While one wave is parsed, one thread delivers the last and reads the next.
        while !wave.is_empty() {
            let advance = || done.into_iter().try_for_each(|result| consume(result?)).map(|()| next_wave(&mut blocks));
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

/// Enough blocks to keep every thread busy. Nothing is read after an error.
fn next_wave(blocks: &mut Blocks) -> Vec<Result<Box<dyn Block>, ReadError>> {
    let mut wave = Vec::new();
    while wave.len() < 2 * rayon::current_num_threads()
        && let Some(block) = blocks.next()
    {
        if block.is_err() {
            *blocks = Box::new(std::iter::empty());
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
        let column =
            |(sink, name): (Sink, &String)| Some(Column { values: sink.finish(poured.rows)?, name: name.clone() });
        Ok::<(Vec<_>, _), ReadError>((sinks.into_iter().zip(names).map(column).collect(), poured))
    };
    let (columns, Poured { rows, lines, empty_rows }) = pour(&|column| rules[column])?;
    let mut table = Table::with_lines(columns.into_iter().flatten().collect(), rows, lines).map_err(Cause::format)?;
    table.has_missing_marks = !missing.is_given();
    let mut texts = Vec::new();
    if !kept.is_empty() {
        texts = pour(&|column| if kept.contains(&column) { Rule::Text } else { Rule::Skip })?.0;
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
}
