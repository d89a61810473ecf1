//! Opens a table, and settles how each wanted column is read.

use std::collections::HashMap;

use opticom_table::{ExpectedColumns, Table, Want, find_name, find_names};

use crate::cells::{Missing, Rule, Sink, Spelling};
use crate::formats::{self, Declared, Opened};
use crate::{Batches, Cause, Note, ReadError, ReadOptions, Source};

/// Types are settled on at least this many rows, and on more while a column leaves doubt.
const SURVEY_ROWS: usize = 1000;
/// The surveyed bytes that are kept for parsing. Past them a file is opened again, and a pipe's survey ends.
const KEPT_OF_FILE: usize = 16 << 20;
const KEPT_OF_PIPE: usize = 256 << 20;

/// Reads a whole table, with each column's type found from its cells.
pub fn read_table(source: &Source, options: &ReadOptions) -> Result<Table<'static>, ReadError> {
    let mut reader = TableReader::open(source, options)?;
    (0..reader.names().len()).for_each(|column| reader.want(column, Want::Any));
    reader.batches()?.into_table(|_| ())
}

/// A table whose header has been read. No column is wanted at first.
pub struct TableReader {
    file: String,
    /// How to start again, if that is possible.
    reopen: Option<(Source, Option<usize>)>,
    options: ReadOptions,
    opened: Opened,
    /// The table's columns, and the position of each in the file.
    names: Vec<String>,
    positions: Vec<usize>,
    /// One for each column of the file.
    wants: Vec<Want>,
    kept: Vec<usize>,
    /// Whether the rows must come as one batch.
    whole: bool,
}

impl TableReader {
    /// Finds the format and the column names.
    pub fn open(source: &Source, options: &ReadOptions) -> Result<Self, ReadError> {
        Self::open_with(source, options, None)
    }

    /// Like [`Self::open`], but a sparse format gets the model's columns instead of a pass to count its own.
    pub fn open_for<'m>(
        source: &Source,
        options: &ReadOptions,
        model: impl Into<ExpectedColumns<'m>>,
    ) -> Result<Self, ReadError> {
        let widest = model.into().inputs.iter().filter_map(|(name, _)| column_number(name)).max();
        Self::open_with(source, options, Some(widest.unwrap_or(0)))
    }

    /// Reads record batches by the rules of every other format. `name` is what messages call them.
    ///
    /// Numbers, booleans, decimals and durations (in seconds) are numeric; dates, times and timestamps are times; and
    /// dictionaries are labels. Strings are read as cells of a text file, except that whole numbers stay labels.
    #[cfg(feature = "arrow")]
    pub fn from_arrow(
        name: &str,
        batches: impl arrow_array::RecordBatchReader + Send + 'static,
    ) -> Result<Self, ReadError> {
        let opened = formats::arrow::open(batches).map_err(|error| error.in_file(name, &[]))?;
        Ok(Self::new(name.to_owned(), opened, &ReadOptions::default()))
    }

    fn open_with(source: &Source, options: &ReadOptions, columns: Option<usize>) -> Result<Self, ReadError> {
        let opened = formats::open(source, options, columns).map_err(|error| error.in_file(&source.name(), &[]))?;
        let reopen = source.size().map(|_| (source.clone(), columns));
        Ok(Self { reopen, ..Self::new(source.name(), opened, options) })
    }

    fn new(file: String, opened: Opened, options: &ReadOptions) -> Self {
        let named = opened.names.iter().cloned().zip(0..).filter(|(name, _)| !name.is_empty());
        let (names, positions) = named.unzip();
        let wants = vec![Want::Skip; opened.names.len()];
        Self {
            file,
            reopen: None,
            options: options.clone(),
            opened,
            names,
            positions,
            wants,
            kept: Vec::new(),
            whole: false,
        }
    }

    /// What messages call the table.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The stored size in bytes, unless the table comes from a pipe.
    pub fn size(&self) -> Option<u64> {
        self.reopen.as_ref()?.0.size()
    }

    /// The column names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What was skipped or assumed to find the table in the file.
    pub fn notes(&self) -> &[Note] {
        &self.opened.notes
    }

    /// The position of a name among [`Self::names`]; see [`find_name`].
    pub fn position(&self, name: &str) -> Result<usize, ReadError> {
        let found = find_name(self.names.iter().map(String::as_str), name);
        found.map_err(|error| ReadError::from(error).in_file(&self.file, &[]))
    }

    /// Says what is wanted of the column at a position among [`Self::names`].
    pub fn want(&mut self, column: usize, want: Want) {
        self.wants[self.positions[column]] = want;
    }

    /// Copies a column into [`Batch::kept`](crate::Batch::kept) as text, whatever else is wanted of it.
    pub fn keep(&mut self, column: usize) {
        self.kept.push(self.positions[column]);
    }

    /// Wants each of a model's inputs, with the type that it had in training. Those that it never reads are not parsed.
    /// A model with lags gets all rows in one batch.
    pub fn want_inputs<'m>(&mut self, model: impl Into<ExpectedColumns<'m>>) -> Result<(), ReadError> {
        let ExpectedColumns { mut inputs, target, lags } = model.into();
        // Without a header on either side, a table of the inputs alone has them in the model's order.
        let numbered = self.opened.numbered && inputs.iter().all(|(name, _)| column_number(name).is_some());
        if numbered && self.names.len() == inputs.len() {
            for ((name, &position), &(input, _)) in self.names.iter_mut().zip(&self.positions).zip(&inputs) {
                input.clone_into(name);
                self.opened.names[position].clone_from(name);
            }
        }
        let lagged = lags.by_name();
        for (name, _) in &mut inputs {
            *name = lagged.get(*name).map_or(*name, |lag| &lag.column);
        }
        // A free run needs no targets. Of a column's lags, those that are used come last and decide.
        let lacks_target = !lagged.is_empty() && self.position(target).is_err();
        inputs.retain(|&(column, _)| !lacks_target || column != target);
        inputs.sort_by_key(|&(_, want)| want != Want::Blank);
        let columns = find_names(&self.names, inputs.iter().map(|&(column, _)| column));
        let columns = columns.map_err(|error| ReadError::from(error).in_file(&self.file, &[]))?;
        if let Some(group) = lags.group.as_deref().and_then(|name| self.position(name).ok()) {
            self.want(group, Want::Labels);
        }
        self.whole = !lagged.is_empty();
        inputs.into_iter().zip(columns).for_each(|((_, want), column)| self.want(column, want));
        Ok(())
    }

    /// Settles the type of every wanted column, and returns the rows.
    pub fn batches(mut self) -> Result<Batches, ReadError> {
        let missing = Missing::new(self.options.missing.as_deref()).with_null(self.opened.null);
        let rules = self.settle(&missing).map_err(|error| error.in_file(&self.file, &self.opened.names))?;
        let size = self.size().unwrap_or(0);
        Ok(Batches::new(self.file, size, self.opened, rules, missing, self.kept, self.whole))
    }

    /// The file's columns whose cells are looked at.
    fn needed(&self) -> Vec<usize> {
        let is_needed =
            |column: &usize| !matches!(self.wants[*column], Want::Skip | Want::Blank) || self.kept.contains(column);
        (0..self.wants.len()).filter(is_needed).collect()
    }

    fn settle(&mut self, missing: &Missing) -> Result<Vec<Rule>, ReadError> {
        self.opened.project(&self.needed())?;
        let forced = Spelling { decimal: self.options.decimal, dates: self.options.dates };
        let declared = &self.opened.declared;
        let wants: Vec<Want> = (self.wants.iter().zip(declared))
            .map(|pair| if let (Want::Any, &Declared::Type(want)) = pair { want } else { *pair.0 })
            .collect();
        let sink = |(want, declared): (&Want, &Declared)| {
            let mut sink = Sink::new(Rule::Skip, missing);
            let is_text = !matches!(declared, Declared::Type(Want::Numbers | Want::Times));
            sink.survey = (is_text && !matches!(want, Want::Skip | Want::Blank | Want::Labels)).then(Box::default);
            sink
        };
        let mut sinks: Vec<Sink> = wants.iter().zip(declared).map(sink).collect();
        let surveys = self.survey(&mut sinks, &wants, forced)?;

        let mut orders = surveys.values().filter_map(|survey| survey.date_order());
        let dates = orders.next().filter(|&first| orders.all(|order| order == first));
        let spelling = Spelling { dates: self.opened.spelling.dates.or(dates), ..self.opened.spelling };
        let unsurveyed = Box::default();
        let rule = |(column, &want)| match want {
            Want::Skip => Rule::Skip,
            Want::Blank => Rule::Blank,
            Want::Labels => Rule::Labels,
            _ => {
                let is_text = self.opened.declared.get(column) == Some(&Declared::Text);
                surveys.get(&column).unwrap_or(&unsurveyed).rule(want, spelling, forced, is_text)
            }
        };
        Ok(wants.iter().enumerate().map(rule).collect())
    }

    /// Pours blocks into the sinks' surveys until none is in doubt, and then goes back to the first row.
    fn survey(
        &mut self,
        sinks: &mut [Sink],
        wants: &[Want],
        forced: Spelling,
    ) -> Result<HashMap<usize, Box<crate::cells::Survey>>, ReadError> {
        let (mut surveys, mut kept, mut bytes, mut rows) = (HashMap::new(), Vec::new(), 0, 0);
        let limit = if self.reopen.is_some() { KEPT_OF_FILE } else { KEPT_OF_PIPE };
        while sinks.iter().any(|sink| !sink.is_idle()) && (self.reopen.is_some() || bytes < limit) {
            let Some(block) = self.opened.blocks.next().transpose()? else { break };
            rows += block.pour(sinks)?.rows;
            bytes += block.bytes();
            kept.push(Ok(block));
            if bytes > limit && self.reopen.is_some() {
                kept.clear();
            }
            for (column, (sink, &want)) in sinks.iter_mut().zip(wants).enumerate() {
                let settled = sink.survey.take_if(|survey| rows >= SURVEY_ROWS && !survey.is_open(want, forced));
                surveys.extend(settled.map(|survey| (column, survey)));
            }
        }
        surveys.extend(sinks.iter_mut().enumerate().filter_map(|(column, sink)| Some((column, sink.survey.take()?))));
        if let Some((source, columns)) = self.reopen.as_ref().filter(|_| bytes > limit) {
            let mut again = formats::open(source, &self.options, *columns)?;
            if again.names.len() != self.opened.names.len() {
                return Err(Cause::format("the file changed while it was being read").into());
            }
            again.project(&self.needed())?;
            (self.opened.blocks, self.opened.consumed) = (again.blocks, again.consumed);
        } else {
            let rest = std::mem::replace(&mut self.opened.blocks, Box::new(std::iter::empty()));
            self.opened.blocks = Box::new(kept.into_iter().chain(rest));
        }
        Ok(surveys)
    }
}

/// The 7 of `x7`.
fn column_number(name: &str) -> Option<usize> {
    name.strip_prefix('x')?.parse().ok()
}
