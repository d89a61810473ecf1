//! Opens a table, and settles how each wanted column is read.

use std::collections::BTreeMap;
use std::ops::Range;

use opticom_table::{DataError, ExpectedColumns, Precedents, Role, Roles, Table, Want, find_name, find_names};

use crate::batches::Plan;
use crate::cells::{Context, Missing, Reading, Rule, Sink, Spelling, Survey};
use crate::folder::{Partition, partition_of};
use crate::formats::{self, Declared, Opened};
use crate::note::Listener;
use crate::{Batches, Cause, Note, ReadError, ReadOptions, Source};

/// Types are settled on at least this many rows, and on more while a column leaves doubt.
const SURVEY_ROWS: usize = 1000;
/// The surveyed bytes that are kept for parsing. Past them a file is opened again, and a pipe's survey ends.
const KEPT_OF_FILE: usize = 16 << 20;
const KEPT_OF_PIPE: usize = 256 << 20;
/// The most columns that get a note of their own.
const COLUMN_NOTES: usize = 8;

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
    reopen: Option<Source>,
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
    precedents: Precedents,
    listener: Listener,
}

impl TableReader {
    /// Finds the format and the column names.
    pub fn open(source: &Source, options: &ReadOptions) -> Result<Self, ReadError> {
        Self::open_with(source, options, None, &Partition::new())
    }

    /// Like [`Self::open`], but a sparse format gets the model's columns instead of a pass to count its own. An input
    /// that the file lacks may be in its path, as in `region=north/part-0.parquet`.
    pub fn open_for<'m>(
        source: &Source,
        options: &ReadOptions,
        model: impl Into<ExpectedColumns<'m>>,
    ) -> Result<Self, ReadError> {
        Self::open_shard_for(source, options, &model.into(), &Partition::new())
    }

    /// The same for a file whose `known` partition its folder has told.
    pub(crate) fn open_shard_for(
        source: &Source,
        options: &ReadOptions,
        ExpectedColumns { inputs, .. }: &ExpectedColumns,
        known: &Partition,
    ) -> Result<Self, ReadError> {
        let indices = || inputs.iter().filter_map(|(name, _)| column_number(name));
        let indices = indices().min().unwrap_or(1).min(1)..indices().max().unwrap_or(0).saturating_add(1);
        let mut partition = if let Source::Path(path) = source { partition_of(path) } else { Partition::new() };
        partition.retain(|(name, _)| inputs.iter().any(|(input, _)| input == name));
        Self::open_with(source, options, Some(indices), &[&known[..], &partition].concat())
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
        // Whoever holds the batches may pair their rows with others, so none is left out.
        Ok(Self::new(
            name.to_owned(),
            Opened { may_have_summaries: false, leading: Vec::new(), ..opened },
            &ReadOptions::default(),
        ))
    }

    /// `indices` are those of a sparse format's inputs.
    pub(crate) fn open_with(
        source: &Source,
        options: &ReadOptions,
        indices: Option<Range<usize>>,
        partition: &Partition,
    ) -> Result<Self, ReadError> {
        let mut opened = formats::open(source, options, indices).map_err(|error| error.in_file(&source.name(), &[]))?;
        for (name, cell) in partition {
            if !opened.names.iter().any(|own| own.eq_ignore_ascii_case(name)) {
                opened.add_constant(name.clone(), cell.clone());
            }
        }
        let reopen = source.size().map(|_| source.clone());
        Ok(Self { reopen, ..Self::new(source.name(), opened, options) })
    }

    fn new(file: String, opened: Opened, options: &ReadOptions) -> Self {
        let mut positions = Vec::from_iter((0..opened.names.len()).filter(|&column| !opened.names[column].is_empty()));
        positions.sort_by_key(|column| opened.leading.iter().position(|own| own == column).unwrap_or(usize::MAX));
        let names = positions.iter().map(|&column| opened.names[column].clone()).collect();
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
            precedents: Precedents::default(),
            listener: Box::new(|_| ()),
        }
    }

    /// What messages call the table.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The stored size in bytes, unless the table comes from a pipe.
    pub fn size(&self) -> Option<u64> {
        self.reopen.as_ref()?.size()
    }

    /// The column names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What was skipped or assumed to find the table in the file.
    pub fn notes(&self) -> &[Note] {
        &self.opened.notes
    }

    /// Tells `listener` of these notes now, and of others as they arise while rows are read.
    pub fn on_note(&mut self, listener: impl Fn(&Note) + Send + Sync + 'static) {
        self.opened.notes.iter().for_each(&listener);
        self.listener = Box::new(listener);
    }

    /// The column that the format itself calls the rows' weights, as ARFF may.
    pub fn weights(&self) -> Option<&str> {
        self.opened.weights.map(|column| self.opened.names[column].as_str())
    }

    /// The role of each column. Unless other weights are named, the file's own count.
    pub fn roles(&self, roles: &Roles) -> Result<Vec<Role>, DataError> {
        let mut roles = roles.clone();
        match self.weights().map(str::to_owned) {
            Some(own) if roles.weights.is_none() && !roles.ignore.contains(&own) => roles.weights = Some(own),
            own => roles.ignore.extend(own.filter(|own| roles.weights.as_ref() != Some(own))),
        }
        roles.assign(&self.names)
    }

    pub(crate) fn indices(&self) -> Option<Range<usize>> {
        self.opened.indices.clone()
    }

    /// Reads what is in doubt as these earlier rows were read.
    pub fn follow(&mut self, precedents: Precedents) {
        self.precedents = precedents;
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
    /// A model with lags gets all rows in one batch, unless the batches [build its lags](Batches::with_lags).
    pub fn want_inputs<'m>(&mut self, model: impl Into<ExpectedColumns<'m>>) -> Result<(), ReadError> {
        let ExpectedColumns { mut inputs, targets, exposure, lags, precedents } = model.into();
        self.follow(precedents);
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
        inputs.retain(|&(column, _)| lagged.is_empty() || !targets.contains(&column) || self.position(column).is_ok());
        inputs.sort_by_key(|&(_, want)| want != Want::Blank);
        let columns = find_names(&self.names, inputs.iter().map(|&(column, _)| column));
        let columns = columns.map_err(|error| ReadError::from(error).in_file(&self.file, &[]))?;
        if let Some(group) = lags.group.as_deref().and_then(|name| self.position(name).ok()) {
            self.want(group, Want::Labels);
        }
        if let Some(exposure) = exposure.and_then(|name| self.position(name).ok()) {
            self.want(exposure, Want::Numbers);
        }
        self.whole = !lagged.is_empty();
        inputs.into_iter().zip(columns).for_each(|((_, want), column)| self.want(column, want));
        Ok(())
    }

    /// Settles the type of every wanted column, and returns the rows.
    pub fn batches(mut self) -> Result<Batches, ReadError> {
        let missing = Missing::new(self.options.missing.as_deref()).with_null(self.opened.null);
        let readings = self.settle(&missing).map_err(|error| error.in_file(&self.file, &self.opened.names))?;
        let size = self.size().unwrap_or(0);
        let Self { file, opened, positions, kept, whole, listener, .. } = self;
        Ok(Batches::new(file, size, opened, Plan { readings, positions, missing, kept }, whole, listener))
    }

    /// The file's columns whose cells are looked at.
    fn needed(&self) -> Vec<usize> {
        let is_needed =
            |column: &usize| !matches!(self.wants[*column], Want::Skip | Want::Blank) || self.kept.contains(column);
        (0..self.wants.len()).filter(is_needed).collect()
    }

    fn settle(&mut self, missing: &Missing) -> Result<Vec<Reading>, ReadError> {
        self.opened.project(&self.needed())?;
        let forced = Spelling { decimal: self.options.decimal, dates: self.options.dates };
        let want = |(&want, declared): (&Want, &Declared)| match (want, declared) {
            (Want::Any, &Declared::Type(want)) => want,
            (Want::Any, Declared::Flags) => Want::Numbers,
            (Want::Any, Declared::Times(_)) => Want::Times,
            (Want::NumbersOrClasses, Declared::Type(Want::Labels) | Declared::Flags) => Want::Labels,
            _ => want,
        };
        let wants: Vec<Want> = self.wants.iter().zip(&self.opened.declared).map(want).collect();
        let unsettled = |declared: &Declared| Reading {
            pattern: if let Declared::Times(pattern) = declared { Some(pattern.clone()) } else { None },
            ..Reading::new(Rule::Skip)
        };
        let readings: Vec<Reading> = self.opened.declared.iter().map(unsettled).collect();
        let sink = |((want, declared), reading)| {
            let mut sink = Sink::new(reading, missing);
            let is_text = !matches!(declared, &Declared::Type(Want::Numbers | Want::Times) | Declared::Flags);
            sink.survey = (is_text && !matches!(want, &Want::Skip | &Want::Blank | &Want::Labels)).then(Box::default);
            sink
        };
        let mut sinks: Vec<Sink> = wants.iter().zip(&self.opened.declared).zip(&readings).map(sink).collect();
        let surveys = self.survey(&mut sinks, &wants, forced)?;

        let mut orders = surveys.iter().flatten().filter_map(|survey| survey.date_order());
        let dates = orders.next().filter(|&first| orders.all(|order| order == first));
        let file = Spelling { dates: self.opened.spelling.dates.or(dates), ..self.opened.spelling };
        let (unsurveyed, mut notes) = (Box::default(), Vec::new());
        let settled = |(column, (reading, want)): (usize, (Reading, Want))| match want {
            Want::Skip => Reading::new(Rule::Skip),
            Want::Blank => Reading::new(Rule::Blank),
            Want::Labels => Reading::new(Rule::Labels),
            _ => {
                let (name, Precedents { units, times }) = (&self.opened.names[column], &self.precedents);
                let context = Context {
                    name,
                    want,
                    file,
                    forced,
                    declared_text: self.opened.declared[column] == Declared::Text,
                    numbered: self.opened.numbered,
                    unit: precedent(units, name),
                    times: precedent(times, name).copied(),
                };
                let (settled, note) = surveys[column].as_ref().unwrap_or(&unsurveyed).reading(context);
                notes.extend(note);
                Reading { pattern: reading.pattern, ..settled }
            }
        };
        drop(sinks);
        let readings = readings.into_iter().zip(wants).enumerate().map(settled).collect();
        let more = notes.split_off(notes.len().min(COLUMN_NOTES)).len();
        notes.extend((more > 0).then(|| format!("{more} more columns had such spellings").into()));
        notes.iter().for_each(&self.listener);
        Ok(readings)
    }

    /// Pours blocks into the sinks' surveys until none is in doubt, and then goes back to the first row.
    fn survey(
        &mut self,
        sinks: &mut [Sink],
        wants: &[Want],
        forced: Spelling,
    ) -> Result<Vec<Option<Box<Survey>>>, ReadError> {
        let (mut surveys, mut kept, mut bytes, mut rows) =
            (Vec::from_iter(sinks.iter().map(|_| None)), Vec::new(), 0, 0);
        let limit = if self.reopen.is_some() { KEPT_OF_FILE } else { KEPT_OF_PIPE };
        while sinks.iter().any(|sink| !sink.is_idle()) && (self.reopen.is_some() || bytes < limit) {
            let Some(block) = self.opened.blocks.next().transpose()? else { break };
            rows += block.pour(sinks)?.rows;
            bytes += block.bytes();
            kept.push(Ok(block));
            if bytes > limit && self.reopen.is_some() {
                kept.clear();
            }
            for ((sink, &want), settled) in sinks.iter_mut().zip(wants).zip(&mut surveys) {
                if let Some(survey) = sink.survey.take_if(|survey| rows >= SURVEY_ROWS && !survey.is_open(want, forced))
                {
                    *settled = Some(survey);
                }
            }
        }
        surveys.iter_mut().zip(sinks).for_each(|(settled, sink)| *settled = settled.take().or(sink.survey.take()));
        if let Some(source) = self.reopen.as_ref().filter(|_| bytes > limit) {
            let mut again = formats::open(source, &self.options, self.indices())?;
            self.opened.constants.iter().for_each(|cell| again.add_constant(String::new(), cell.clone()));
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

/// A column's entry, whose name may have another letter case.
fn precedent<'a, T>(entries: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
    entries
        .get(name)
        .or_else(|| entries.iter().find(|(own, _)| own.trim().eq_ignore_ascii_case(name.trim())).map(|entry| entry.1))
}

/// The 7 of `x7`.
fn column_number(name: &str) -> Option<usize> {
    name.strip_prefix('x')?.parse().ok()
}
