//! Rows in batches, parsed on all threads and delivered in the file's order.

use std::iter::Peekable;

use opticom_table::{Column, ColumnTotals, History, Lags, Table, TableBuilder};
use rayon::prelude::*;

use crate::cells::{Missing, Reading, Rule, Sink};
use crate::formats::{Block, Blocks, Opened, Poured};
use crate::note::Listener;
use crate::sifter::Sifter;
use crate::{Batch, Cause, ReadError};

/// The blocks that are parsed at once end after this many cells, which take 16 MiB. Two such waves are in memory.
const WAVE_CELLS: usize = 2 << 20;
/// A batch's column takes as much memory as this many cells, beside its own.
const COLUMN_CELLS: usize = 20;

/// The rows of a table whose types are settled. Memory does not grow with their number.
pub struct Batches {
    file: String,
    /// The stored bytes, or 0 for a pipe.
    size: u64,
    opened: Opened,
    plan: Plan,
    whole: bool,
    history: Option<History>,
    listener: Listener,
}

/// How a block becomes a batch.
pub(crate) struct Plan {
    /// One for each column of the file.
    pub readings: Vec<Reading>,
    /// The position in the file of each column of the table, and of each that is kept as text.
    pub positions: Vec<usize>,
    pub kept: Vec<usize>,
    pub missing: Missing,
}

/// A block that has been parsed.
enum Parsed<T> {
    /// It can have no row of totals, so the work on it is done.
    Done(T, Option<ColumnTotals>),
    /// It waits for the totals of all earlier blocks.
    Held(Box<Batch>),
}

impl Batches {
    pub(crate) fn new(file: String, size: u64, opened: Opened, plan: Plan, whole: bool, listener: Listener) -> Self {
        Self { file, size, opened, plan, whole, history: None, listener }
    }

    pub(crate) fn file(&self) -> &str {
        &self.file
    }

    /// Runs `work` on each batch, on the current thread pool, and hands the results to `consume` in order.
    /// There is always at least one batch. The first error in the file's order ends it.
    pub fn for_each<T: Send, E: From<ReadError> + Send>(
        mut self,
        work: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Some(mut history) = self.history.take() else {
            return if self.whole { consume(work(self.joined(|_| ())?)?) } else { self.stream(work, consume) };
        };
        let file = self.file.clone();
        self.stream(Ok, |batch: Batch| {
            let (table, _) = history.extend(batch.table).map_err(|error| ReadError::from(error).in_file(&file, &[]))?;
            consume(work(Batch { table, ..batch })?)
        })
    }

    /// Gives each batch of [`Self::for_each`] one more column for each of a model's lags, so that the rows need not come
    /// as one batch. The work on them then takes turns.
    #[must_use]
    pub fn with_lags(self, lags: &Lags) -> Self {
        Self { history: (!lags.terms.is_empty()).then(|| History::new(lags.clone())), ..self }
    }

    fn stream<T: Send, E: From<ReadError> + Send>(
        mut self,
        work: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let mut blocks = std::mem::replace(&mut self.opened.blocks, Box::new(std::iter::empty())).peekable();
        let Self { file, size, opened: Opened { names, consumed, may_have_summaries, .. }, plan, listener, .. } = &self;
        let parse = |Numbered { block, is_first, is_last }| {
            let parsed = block.and_then(|block| {
                let (mut batch, poured) = plan.parse(&*block, names)?;
                // Rows differ in length, so the guess has a little to spare. For packed data it is too low.
                let blocks = 1.02 * *size as f64 / block.bytes().max(1) as f64;
                batch.table.expected_rows = (blocks * batch.table.rows() as f64) as usize;
                Ok((Batch { bytes_read: consumed.get(), ..batch }, poured))
            });
            let (batch, poured) = parsed.map_err(|error| error.in_file(file, names))?;
            let is_inner = *may_have_summaries && !is_first && !is_last;
            let totals =
                is_inner.then(|| ColumnTotals::unless_labelled(batch.table.columns(), batch.table.rows())).flatten();
            let parsed = match *may_have_summaries && totals.is_none() {
                true => Parsed::Held(batch.into()),
                false => Parsed::Done(work(batch)?, totals),
            };
            Ok::<_, E>((parsed, poured, is_last))
        };
        let mut sifter = Sifter::new(file, listener);
        let mut deliver = |result: Result<(Parsed<T>, Poured, bool), E>| {
            let (parsed, poured, is_last) = result?;
            sifter.remark(&poured.remarks);
            consume(match parsed {
                Parsed::Done(done, totals) => {
                    sifter.pass(totals);
                    done
                }
                Parsed::Held(batch) => work(sifter.sift(*batch, is_last.then_some(poured.labelled_at_end))?)?,
            })
        };
        let columns = plan.readings.iter().filter(|reading| reading.rule != Rule::Skip).count();
        let (mut wave, mut done) = (next_wave(&mut blocks, columns), Vec::new());
        if wave.is_empty() {
            wave.push(Numbered { block: Ok(Box::new(NoRows)), is_first: true, is_last: true });
        }
        wave[0].is_first = true;
        // While one wave is parsed, one thread delivers the last and reads the next.
        while !wave.is_empty() {
            let advance = || done.into_iter().try_for_each(&mut deliver).map(|()| next_wave(&mut blocks, columns));
            let (next, parsed): (_, Vec<_>) =
                rayon::join(advance, || wave.into_par_iter().with_max_len(1).map(parse).collect());
            (wave, done) = (next?, parsed);
        }
        done.into_iter().try_for_each(deliver)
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

/// A block and its place in the file.
struct Numbered {
    block: Result<Box<dyn Block>, ReadError>,
    is_first: bool,
    is_last: bool,
}

/// Enough blocks to keep every thread busy, unless their `columns` would take too much memory. Nothing is read after an error.
fn next_wave(blocks: &mut Peekable<Blocks>, columns: usize) -> Vec<Numbered> {
    let (mut wave, mut cells) = (Vec::new(), 0);
    while wave.len() < 2 * rayon::current_num_threads()
        && (cells < WAVE_CELLS || wave.len() < 2)
        && let Some(block) = blocks.next()
    {
        match &block {
            Ok(block) => cells += (block.rows() + COLUMN_CELLS) * columns,
            Err(_) => *blocks = (Box::new(std::iter::empty()) as Blocks).peekable(),
        }
        wave.push(Numbered { block, is_first: false, is_last: blocks.peek().is_none() });
    }
    wave
}

impl Plan {
    fn parse(&self, block: &dyn Block, names: &[String]) -> Result<(Batch, Poured), ReadError> {
        let pour = |readings: &mut dyn Iterator<Item = &Reading>| {
            let mut sinks: Vec<Sink> = readings.map(|reading| Sink::new(reading, &self.missing)).collect();
            let poured = block.pour(&mut sinks)?;
            Ok::<_, ReadError>((Vec::from_iter(sinks.into_iter().map(|sink| sink.finish(poured.rows))), poured))
        };
        let named = |column: usize, values: Option<_>| Some(Column { values: values?, name: names[column].clone() });
        let (mut values, mut poured) = pour(&mut self.readings.iter())?;
        let columns = self.positions.iter().filter_map(|&column| named(column, values[column].take())).collect();
        let mut table =
            Table::with_lines(columns, poured.rows, std::mem::take(&mut poured.lines)).map_err(Cause::format)?;
        table.has_missing_marks = !self.missing.is_given();
        table.units = self
            .readings
            .iter()
            .zip(names)
            .filter_map(|(own, name)| own.unit.as_ref().map(|unit| (name.clone(), unit.clone())))
            .collect();
        let mut kept = Vec::new();
        if !self.kept.is_empty() {
            let [text, skip] = [Rule::Text, Rule::Skip].map(Reading::new);
            let texts =
                pour(&mut (0..names.len()).map(|column| if self.kept.contains(&column) { &text } else { &skip }))?.0;
            kept.extend(self.kept.iter().filter_map(|&column| named(column, texts[column].clone())));
        }
        Ok((Batch { table, kept, empty_rows: poured.empty_rows, bytes_read: 0 }, poured))
    }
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
