//! A model's errors on rows with known targets.

use opticom_io::{Batch, TableReader, Want};
use opticom_table::TableBuilder;
use opticom_train::Truths;

use crate::{DataError, Error, Model, Monitor, Score, Table, Validation};

/// Scores a model on a table that has its inputs and its targets, and optionally a column of weights.
pub fn score(model: &Model, table: &Table, weights: Option<&str>) -> Result<Score, Error> {
    score_against(model, table, &model.targets(), weights)
}

fn score_against(model: &Model, table: &Table, targets: &[&str], weights: Option<&str>) -> Result<Score, Error> {
    Ok(Truths::new(model, table, targets, weights)?.score(model, table)?)
}

/// Asks for what a score needs. Returns the column of weights, which the file's format may name.
fn want_truths(
    reader: &mut TableReader,
    model: &Model,
    targets: &[&str],
    weights: Option<&str>,
) -> Result<Option<String>, Error> {
    reader.want_inputs(model)?;
    let weights = weights.or(reader.weights()).map(str::to_owned);
    let targets = targets.iter().map(|&name| (name, model.target_want()));
    for (name, want) in targets.chain(weights.as_deref().zip(Some(Want::Numbers))) {
        reader.want(reader.position(name)?, want);
    }
    Ok(weights)
}

/// Reads an opened table whole, as the rows of [`fit_validated`](crate::fit_validated).
pub fn read_validation(
    model: &Model,
    mut reader: TableReader,
    weights: Option<&str>,
) -> Result<Validation<'static>, Error> {
    let (file, mut table) = (reader.file().to_owned(), TableBuilder::default());
    let weights = want_truths(&mut reader, model, &model.targets(), weights)?;
    reader
        .batches()?
        .for_each(|batch: Batch| Ok(batch.table), |own| table.append(own).map_err(|_| Error::OutOfMemory))?;
    Validation::new(model, table.finish(), weights.as_deref()).map_err(|error| Error::from(error).in_file(&file))
}

/// Scores a model on an opened table, in constant memory. `target` replaces the model's own, or its first.
pub fn score_file(
    model: &Model,
    mut reader: TableReader,
    target: Option<&str>,
    weights: Option<&str>,
    monitor: &dyn Monitor,
) -> Result<Score, Error> {
    let (file, size, mut targets) = (reader.file().to_owned(), reader.size().unwrap_or(0), model.targets());
    targets[0] = target.unwrap_or(targets[0]);
    let in_file = |error: Error| error.in_file(&file);
    let weights = want_truths(&mut reader, model, &targets, weights)?;
    let weights = weights.as_deref();
    let mut total = Score::default();
    let work =
        |batch: Batch| Ok((score_against(model, &batch.table, &targets, weights).map_err(in_file)?, batch.bytes_read));
    reader.batches()?.with_lags(&model.lags).for_each(work, |(score, bytes_read)| {
        monitor.progress("scoring", bytes_read, size);
        total.merge(&score);
        Ok::<_, Error>(())
    })?;
    let is_empty = total.rows() == 0 && total.targets().iter().all(|own| own.rows() == 0);
    if is_empty { Err(in_file(DataError::NoRows(targets[0].to_owned()).into())) } else { Ok(total) }
}
