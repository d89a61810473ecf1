//! One table in one or more files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::time::SystemTime;

use opticom_table::{
    DataError, ExpectedColumns, Kind, Labels, Precedents, Role, Roles, Table, Values, Want, find_names,
};

use crate::cells::{Context, Missing, Reading, Rule, Spelling, Survey, is_value};
use crate::folder::{Partition, files_in, partition_of};
use crate::{Cause, Note, ReadError, ReadOptions, Remedy, Source, TableReader};

/// Files with the same columns, in any order. The first one with a value in a column settles its type.
#[derive(Debug, Clone)]
pub struct Shards {
    shards: Vec<Shard>,
    options: ReadOptions,
    advice: Option<fn(Remedy) -> &'static str>,
}

#[derive(Debug, Clone)]
struct Shard {
    source: Source,
    partition: Partition,
    /// Its size and its time of change when it was listed, if it is a file.
    stamp: Option<(u64, SystemTime)>,
}

/// Some rows of a shard, with the first shard's columns.
#[derive(Debug)]
pub struct Piece<'a> {
    /// The rows, without the ignored columns.
    pub table: Table<'static>,
    /// One role for each column.
    pub roles: &'a [Role],
    /// The shard's name.
    pub file: &'a str,
}

/// How much of all shards has been read.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    /// The rows so far.
    pub rows: u64,
    /// The stored bytes so far.
    pub bytes: u64,
    /// The stored bytes of all shards, or 0 if one is a pipe.
    pub size: u64,
}

/// A file that can be read, but not learned from.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct DataInFile {
    /// The file's name.
    pub file: String,
    /// What is wrong.
    pub cause: DataError,
}

impl Shards {
    /// A folder stands for the files in and below it, by name. Names that start with `.` or `_` are left out. Folders like
    /// `region=north` are columns, and of a Delta Lake table only the current files count.
    pub fn new(sources: impl IntoIterator<Item = impl Into<Source>>, options: ReadOptions) -> Result<Self, ReadError> {
        let sources: Vec<Source> = sources.into_iter().map(Into::into).collect();
        let (mut listed, are_several) = (Vec::new(), sources.len() > 1);
        for source in sources {
            // One path's own folders would only give constant columns.
            let above = |path: &Path| if are_several { partition_of(path) } else { Partition::new() };
            match source {
                Source::Path(folder) if folder.is_dir() => {
                    let in_folder = |cause| fault(&folder.display().to_string(), cause);
                    let files = files_in(&folder, &above(&folder.join("file"))).map_err(in_folder)?;
                    if files.is_empty() {
                        return Err(in_folder(Cause::format("the folder has no files")));
                    }
                    listed.extend(files.into_iter().map(|(path, partition)| (Source::Path(path), partition)));
                }
                Source::Path(path) => listed.push((Source::Path(path.clone()), above(&path))),
                source => listed.push((source, Partition::new())),
            }
        }
        let shard = |(source, partition)| Shard { stamp: stamp(&source), source, partition };
        Ok(Self { shards: listed.into_iter().map(shard).collect(), options, advice: None })
    }

    /// Ends each note that has a remedy with the words that `advice` has for it.
    #[must_use]
    pub fn advising(self, advice: fn(Remedy) -> &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    /// The shards that are files.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.shards.iter().filter_map(|shard| if let Source::Path(path) = &shard.source { Some(&**path) } else { None })
    }

    /// The number of shards.
    pub fn count(&self) -> usize {
        self.shards.len()
    }

    /// What messages call the whole table.
    pub fn name(&self) -> String {
        let first = self.shards.first().map(|shard| shard.source.name()).unwrap_or_default();
        if self.count() > 1 { format!("{first} and {} more", self.count() - 1) } else { first }
    }

    /// Opens each shard in its turn, as [`TableReader::open_for`] does.
    pub fn open_for<'a>(
        &'a self,
        model: impl Into<ExpectedColumns<'a>>,
    ) -> impl Iterator<Item = Result<TableReader, ReadError>> {
        let model = model.into();
        let open = move |own: &Shard| TableReader::open_shard_for(&own.source, &self.options, &model, &own.partition);
        self.shards.iter().map(open)
    }

    /// Fails if a file is not as it was when it was listed.
    pub fn check_unchanged(&self) -> Result<(), ReadError> {
        match self.shards.iter().find(|shard| stamp(&shard.source) != shard.stamp) {
            Some(Shard { source, .. }) => {
                Err(fault(&source.name(), Cause::Format("the file changed during the fit".into())))
            }
            None => Ok(()),
        }
    }

    /// Whether none of them is a pipe.
    pub fn can_be_read_again(&self) -> bool {
        self.shards.iter().all(|shard| shard.source.size().is_some())
    }

    /// Shows `take` the rows in order, while other threads parse. `note` is told what a reader skipped or assumed.
    pub fn read<E: From<ReadError> + From<DataInFile> + From<DataError> + Send>(
        &self,
        roles: &Roles,
        progress: impl Fn(Progress) + Sync,
        note: &mut dyn FnMut(&str, &str),
        mut take: impl FnMut(Piece) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let size = self.shards.iter().map(|shard| shard.source.size()).sum::<Option<u64>>().unwrap_or(0);
        let (mut names, mut used_roles, mut kinds) = (Vec::<String>::new(), Vec::new(), Vec::<Option<Kind>>::new());
        let (mut bytes, mut rows, mut precedents, mut known) = (0, 0, Precedents::default(), Vec::new());
        let (indices, (sender, notes)) = (self.indices()?, mpsc::channel::<Note>());
        for shard in &self.shards {
            let mut reader = self.open(shard, indices.clone())?;
            let (file, sender) = (&reader.file().to_owned(), sender.clone());
            let in_file = |cause| DataInFile { file: file.clone(), cause };
            let mut tell = || {
                for found in notes.try_iter() {
                    note(file, &self.advice.map_or_else(|| found.to_string(), |advice| found.advised(advice)));
                }
            };
            if known.is_empty() {
                known = reader.names().to_vec();
                let used = known
                    .iter()
                    .cloned()
                    .zip(reader.roles(roles).map_err(in_file)?)
                    .filter(|(_, role)| *role != Role::Ignored);
                (names, used_roles) = used.unzip();
                kinds = self.late_kinds(&names, &used_roles, indices.clone());
            } else if let Some(name) = reader
                .names()
                .iter()
                .find(|name| reader.names().len() > known.len() && find_names(&known, [name.as_str()]).is_err())
            {
                _ = sender.send(format!("column {name:?} is not in the first shard, and was skipped").into());
            }
            reader.on_note(move |note| _ = sender.send(note.clone()));
            tell();
            let positions = find_names(reader.names(), names.iter().map(String::as_str));
            for (column, position) in positions.map_err(|e| in_file(DataError::Name(e)))?.into_iter().enumerate() {
                let want = used_roles[column].want();
                let settled = kinds[column].filter(|_| matches!(want, Want::Any | Want::NumbersOrClasses));
                reader.want(position, settled.map_or(want, |kind| kind.want()));
            }
            reader.follow(precedents.clone());
            let read = reader.batches()?.for_each(Ok, |batch| {
                rows += batch.table.rows() as u64;
                progress(Progress { rows, bytes: bytes + batch.bytes_read, size });
                let table = batch.table.arranged(&names).map_err(|error| in_file(error.into()))?;
                // A shard without rows knows no types.
                if table.rows() == 0 {
                    return Ok(());
                }
                kinds = table.columns().iter().map(|column| Some(Kind::of(&column.values))).collect();
                if self.count() > 1 {
                    precedents.add(&table);
                }
                take(Piece { table, roles: &used_roles, file })
            });
            tell();
            read?;
            bytes += shard.source.size().unwrap_or(0);
        }
        match used_roles.iter().position(|role| role.is_target()) {
            Some(_) if rows > 0 => Ok(()),
            Some(target) => {
                Err(DataInFile { file: self.name(), cause: DataError::NoRows(names.remove(target)) }.into())
            }
            None => Err(DataError::NoTarget.into()),
        }
    }

    fn open(&self, shard: &Shard, indices: Option<Range<usize>>) -> Result<TableReader, ReadError> {
        TableReader::open_with(&shard.source, &self.options, indices, &shard.partition)
    }

    /// The shards that can be looked at before they are read.
    fn files(&self) -> impl Iterator<Item = &Shard> {
        self.shards.iter().filter(|shard| self.count() > 1 && shard.source.size().is_some())
    }

    /// The indices of all shards, if they are sparse.
    fn indices(&self) -> Result<Option<Range<usize>>, ReadError> {
        let mut all = None::<Range<usize>>;
        for shard in self.files() {
            let Some(own) = self.open(shard, None)?.indices() else { break };
            all = Some(all.map_or(own.clone(), |all| all.start.min(own.start)..all.end.max(own.end)));
        }
        Ok(all)
    }

    /// The types that the first shard cannot settle: those of partitions, and of inputs that it has no value in. A fault is
    /// left for the reading itself to report.
    fn late_kinds(&self, names: &[String], roles: &[Role], indices: Option<Range<usize>>) -> Vec<Option<Kind>> {
        let mut kinds = Vec::from_iter(names.iter().map(|name| self.partition_kind(name)));
        let mut open =
            Vec::from_iter((0..names.len()).filter(|&column| roles[column] == Role::Input && kinds[column].is_none()));
        for (position, shard) in self.files().enumerate().take_while(|_| indices.is_none()) {
            let Some(mut reader) = self.open(shard, None).ok().filter(|_| !open.is_empty()) else { break };
            let wanted = Vec::from_iter(open.iter().map(|&column| names[column].clone()));
            let Ok(positions) = find_names(reader.names(), wanted.iter().map(String::as_str)) else { break };
            positions.into_iter().for_each(|position| reader.want(position, Want::Any));
            let Ok(batches) = reader.batches() else { break };
            let columns = open.clone();
            _ = batches.for_each(Ok, |batch| {
                let table = batch.table.arranged(&wanted).map_err(|_| None)?;
                let found = columns.iter().zip(table.columns()).filter(|(_, own)| has_value(&own.values));
                let found = BTreeMap::from_iter(found.map(|(&column, own)| (column, Kind::of(&own.values))));
                open.retain(|column| !found.contains_key(column));
                found.into_iter().filter(|_| position > 0).for_each(|(column, kind)| kinds[column] = Some(kind));
                if open.is_empty() { Err(None::<ReadError>) } else { Ok(()) }
            });
        }
        kinds
    }

    fn partition_kind(&self, name: &str) -> Option<Kind> {
        self.shards[0].partition.iter().find(|(own, _)| own == name)?;
        let (mut survey, missing, unsettled) =
            (Survey::default(), Missing::new(self.options.missing.as_deref()), Reading::new(Rule::Skip));
        let cells = || {
            self.shards
                .iter()
                .flat_map(|shard| &shard.partition)
                .filter(|(own, _)| own == name)
                .map(|(_, cell)| cell.as_bytes())
        };
        cells().for_each(|cell| survey.add(cell, &unsettled, &missing));
        let (file, forced) = (Spelling::default(), Spelling::default());
        let context = Context {
            name,
            want: Want::Any,
            file,
            forced,
            declared_text: false,
            numbered: false,
            unit: None,
            times: None,
        };
        // Programs name folders, so a word among numbers is no slip.
        let has_word = cells().any(|cell| !is_value(cell) && !missing.is_mark_among_values(cell));
        Some(if has_word { Kind::Labels } else { survey.reading(context).0.kind() })
    }
}

fn fault(file: &str, cause: Cause) -> ReadError {
    ReadError { file: file.to_owned(), ..cause.into() }
}

fn stamp(source: &Source) -> Option<(u64, SystemTime)> {
    let Source::Path(path) = source else { return None };
    Some((source.size()?, path.metadata().ok()?.modified().ok()?))
}

fn has_value(values: &Values) -> bool {
    match values {
        Values::Numeric(numbers) | Values::Time(numbers) => numbers.iter().any(|number| !number.is_nan()),
        Values::Categorical(labels) => labels.codes.iter().any(|&code| code != Labels::MISSING),
        Values::Sparse(sparse) => sparse.position(|number| !number.is_nan()).is_some(),
    }
}
