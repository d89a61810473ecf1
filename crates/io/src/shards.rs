//! One table in one or more files.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use opticom_table::{DataError, Kind, Role, Roles, Table, find_names};

use crate::{Cause, ReadError, ReadOptions, Remedy, Source, TableReader};

/// Files with the same columns, in any order. The first one settles their types.
#[derive(Debug, Clone)]
pub struct Shards {
    /// Each with its size and its time of change when it was listed, if it is a file.
    sources: Vec<(Source, Option<(u64, SystemTime)>)>,
    options: ReadOptions,
    advice: Option<fn(Remedy) -> &'static str>,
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
    /// A folder stands for the files in and below it, by name. Names that start with `.` or `_` are left out.
    pub fn new(sources: impl IntoIterator<Item = impl Into<Source>>, options: ReadOptions) -> Result<Self, ReadError> {
        let mut listed = Vec::new();
        for source in sources {
            match source.into() {
                Source::Path(folder) if folder.is_dir() => {
                    let files =
                        files_in(&folder).map_err(|error| fault(&folder.display().to_string(), error.into()))?;
                    if files.is_empty() {
                        return Err(fault(
                            &folder.display().to_string(),
                            Cause::Format("the folder has no files".into()),
                        ));
                    }
                    listed.extend(files.into_iter().map(Source::Path));
                }
                source => listed.push(source),
            }
        }
        Ok(Self {
            sources: listed.into_iter().map(|source| (source.clone(), stamp(&source))).collect(),
            options,
            advice: None,
        })
    }

    /// Ends each note that has a remedy with the words that `advice` has for it.
    #[must_use]
    pub fn advising(self, advice: fn(Remedy) -> &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    /// The shards that are files.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|(source, _)| if let Source::Path(path) = source { Some(&**path) } else { None })
    }

    /// The number of shards.
    pub fn count(&self) -> usize {
        self.sources.len()
    }

    /// What messages call the whole table.
    pub fn name(&self) -> String {
        let first = self.sources.first().map(|(source, _)| source.name()).unwrap_or_default();
        if self.count() > 1 { format!("{first} and {} more", self.count() - 1) } else { first }
    }

    /// Fails if a file is not as it was when it was listed.
    pub fn check_unchanged(&self) -> Result<(), ReadError> {
        match self.sources.iter().find(|(source, before)| stamp(source) != *before) {
            Some((source, _)) => Err(fault(&source.name(), Cause::Format("the file changed during the fit".into()))),
            None => Ok(()),
        }
    }

    /// Shows `take` the rows in order, while other threads parse. `note` is told what a reader skipped or assumed.
    pub fn read<E: From<ReadError> + From<DataInFile> + From<DataError> + Send>(
        &self,
        roles: &Roles,
        progress: impl Fn(Progress) + Sync,
        note: &mut dyn FnMut(&str, &str),
        mut take: impl FnMut(Piece) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let size = self.sources.iter().map(|(source, _)| source.size()).sum::<Option<u64>>().unwrap_or(0);
        let (mut names, mut used_roles, mut kinds) = (Vec::<String>::new(), Vec::new(), Vec::<Kind>::new());
        let (mut bytes, mut rows) = (0, 0);
        for (source, _) in &self.sources {
            let mut reader = TableReader::open(source, &self.options)?;
            let file = &reader.file().to_owned();
            let in_file = |cause| DataInFile { file: file.clone(), cause };
            for found in reader.notes() {
                note(file, &self.advice.map_or_else(|| found.to_string(), |advice| found.advised(advice)));
            }
            if names.is_empty() {
                let assigned = roles.assign(reader.names()).map_err(in_file)?;
                let used = reader.names().iter().cloned().zip(assigned).filter(|(_, role)| *role != Role::Ignored);
                (names, used_roles) = used.unzip();
            }
            let positions = find_names(reader.names(), names.iter().map(String::as_str));
            for (column, position) in positions.map_err(|e| in_file(DataError::Name(e)))?.into_iter().enumerate() {
                let settled = kinds.get(column).filter(|_| used_roles[column] == Role::Input);
                reader.want(position, settled.map_or(used_roles[column].want(), |kind| kind.want()));
            }
            reader.batches()?.for_each(Ok, |batch| {
                rows += batch.table.rows() as u64;
                progress(Progress { rows, bytes: bytes + batch.bytes_read, size });
                let table = batch.table.arranged(&names).map_err(|error| in_file(error.into()))?;
                // A shard without rows knows no types.
                if table.rows() == 0 {
                    return Ok(());
                }
                kinds = table.columns().iter().map(|column| Kind::of(&column.values)).collect();
                take(Piece { table, roles: &used_roles, file })
            })?;
            bytes += source.size().unwrap_or(0);
        }
        match used_roles.iter().position(|&role| role == Role::Target) {
            Some(_) if rows > 0 => Ok(()),
            Some(target) => {
                Err(DataInFile { file: self.name(), cause: DataError::NoRows(names.remove(target)) }.into())
            }
            None => Err(DataError::NoTarget.into()),
        }
    }
}

fn fault(file: &str, cause: Cause) -> ReadError {
    ReadError { file: file.to_owned(), ..cause.into() }
}

fn stamp(source: &Source) -> Option<(u64, SystemTime)> {
    let Source::Path(path) = source else { return None };
    Some((source.size()?, path.metadata().ok()?.modified().ok()?))
}

/// Shorter names come first, so that `part-2` precedes `part-10` and ordered rows stay in order.
fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !matches!(entry.file_name().as_encoded_bytes(), [b'.' | b'_', ..]));
    entries.sort_by_key(|entry| (entry.file_name().len(), entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        if entry.file_type()?.is_dir() { files.extend(files_in(&entry.path())?) } else { files.push(entry.path()) }
    }
    Ok(files)
}
