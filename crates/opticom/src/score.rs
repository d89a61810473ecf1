//! A model's errors on rows with known targets.

use opticom_io::{Batch, TableReader, Want};
use opticom_table::Targets;

use crate::{DataError, Error, Model, Monitor, Score, Table};

/// Scores a model on a table that has its inputs and its targets, and optionally a column of weights.
pub fn score(model: &Model, table: &Table, weights: Option<&str>) -> Result<Score, Error> {
    score_against(model, table, &model.targets(), weights)
}

fn score_against(model: &Model, table: &Table, targets: &[&str], weights: Option<&str>) -> Result<Score, Error> {
    let column = |name| table.column(name).map_err(DataError::from);
    let (weights, mut truths, mut checked) = (weights.map(column).transpose()?, Vec::new(), None);
    for target in targets.iter().copied().map(column) {
        let target = target?;
        let own = match model.classes().and_then(|_| model.truth(target)) {
            Some(positions) => Targets::with_values(table, positions, weights)?,
            None => Targets::new(table, target, weights)?,
        };
        truths.push(own.values);
        checked = own.weights;
    }
    Ok(Score::of(model, &model.outputs(table)?.values, truths, checked.as_deref()))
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
    reader.want_inputs(model)?;
    let own_weights = reader.weights().map(str::to_owned);
    let weights = weights.or(own_weights.as_deref());
    for (name, want) in targets.iter().map(|&name| (name, model.target_want())).chain(weights.zip(Some(Want::Numbers)))
    {
        reader.want(reader.position(name)?, want);
    }
    let mut total = Score::default();
    let work =
        |batch: Batch| Ok((score_against(model, &batch.table, &targets, weights).map_err(in_file)?, batch.bytes_read));
    reader.batches()?.for_each(work, |(score, bytes_read)| {
        monitor.progress("scoring", bytes_read, size);
        total.merge(&score);
        Ok::<_, Error>(())
    })?;
    let is_empty = total.rows() == 0 && total.targets().iter().all(|own| own.rows() == 0);
    if is_empty { Err(in_file(DataError::NoRows(targets[0].to_owned()).into())) } else { Ok(total) }
}
