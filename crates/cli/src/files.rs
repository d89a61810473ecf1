//! Opens the files that a command names, and passes the readers' notes on.

use std::path::Path;

use opticom::io::Shards;
use opticom::{Model, ReadOptions, Source, TableReader};

use crate::advice::advice;
use crate::args::{DataArgs, ModelArgs};
use crate::output;

pub(crate) fn load_model(path: &Path) -> anyhow::Result<Model> {
    opticom::load_model(path).map_err(|error| anyhow::anyhow!("{}: {error}", path.display()))
}

impl ModelArgs {
    pub fn load(&self) -> anyhow::Result<Model> {
        let model = load_model(&self.path)?;
        Ok(if let Some(rule) = self.extrapolate { model.with_extrapolation(rule) } else { model })
    }
}

/// A table to predict from.
pub(crate) fn open_for(data: &DataArgs, model: &Model) -> anyhow::Result<TableReader> {
    open_with(&data.path, &data.options(), model)
}

pub(crate) fn open_with(path: &Path, options: &ReadOptions, model: &Model) -> anyhow::Result<TableReader> {
    Ok(noted(TableReader::open_for(&Source::from(path), &as_trained(options, model), model)?))
}

/// A file or a folder to predict from.
pub(crate) fn shards_for(data: &DataArgs, model: &Model) -> anyhow::Result<Shards> {
    let shards = Shards::new([&data.path], as_trained(&data.options(), model))?;
    anyhow::ensure!(shards.count() == 1 || model.lags.terms.is_empty(), "a model with lags needs its rows in one file");
    Ok(shards)
}

fn as_trained(options: &ReadOptions, model: &Model) -> ReadOptions {
    ReadOptions { missing: options.missing.clone().or_else(|| model.report.missing_marks.clone()), ..options.clone() }
}

pub(crate) fn note_absent_exposure(reader: &TableReader, model: &Model) {
    if let Some(name) = model.exposure.as_ref().filter(|name| reader.position(name).is_err()) {
        tell_note(reader.file(), &format!("there is no column {name:?}, so the exposure is 1"));
    }
}

pub(crate) fn noted(mut reader: TableReader) -> TableReader {
    let file = reader.file().to_owned();
    reader.on_note(move |note| tell_note(&file, &note.advised(advice)));
    reader
}

pub(crate) fn tell_note(file: &str, note: &str) {
    output::tell("note", format_args!("{file}: {note}"));
}
