//! A model's errors on rows with known targets.

use opticom_io::{Batch, TableReader, Want};
use opticom_table::Targets;

use crate::{DataError, Error, Model, Monitor, Score, Table};

/// Scores a model on a table that has its inputs and its target, and optionally a column of weights.
pub fn score(model: &Model, table: &Table, weights: Option<&str>) -> Result<Score, Error> {
    score_against(model, table, &model.target, weights)
}

fn score_against(model: &Model, table: &Table, target: &str, weights: Option<&str>) -> Result<Score, Error> {
    let column = |name| table.column(name).map_err(DataError::from);
    let mut targets = Targets::new(table, column(target)?, weights.map(column).transpose()?)?;
    targets.values.iter_mut().filter(|y| model.report.missing_targets.contains(y)).for_each(|y| *y = f64::NAN);
    Ok(Score::new(&model.predict(table)?.values, &targets.values, targets.weights.as_deref()))
}

/// Scores a model on an opened table, in constant memory. `target` replaces the model's own.
pub fn score_file(
    model: &Model,
    mut reader: TableReader,
    target: Option<&str>,
    weights: Option<&str>,
    monitor: &dyn Monitor,
) -> Result<Score, Error> {
    let (file, size, target) = (reader.file().to_owned(), reader.size().unwrap_or(0), target.unwrap_or(&model.target));
    let in_file = |error: Error| error.in_file(&file);
    reader.want_inputs(model)?;
    let own_weights = reader.weights().map(str::to_owned);
    let weights = weights.or(own_weights.as_deref());
    for name in [target].into_iter().chain(weights) {
        reader.want(reader.position(name)?, Want::Numbers);
    }
    let mut total = Score::default();
    let work =
        |batch: Batch| Ok((score_against(model, &batch.table, target, weights).map_err(in_file)?, batch.bytes_read));
    reader.batches()?.for_each(work, |(score, bytes_read)| {
        monitor.progress("scoring", bytes_read, size);
        total.merge(&score);
        Ok::<_, Error>(())
    })?;
    if total.rows() == 0 { Err(in_file(DataError::NoRows(target.to_owned()).into())) } else { Ok(total) }
}
