//! The two ways to run Table 1's ten-fold cross-validations.

use anyhow::{Context, Result};
use opticom::model::Rows;
use opticom::{Dataset, Folds, Method, Options, Score, fit};
use opticom_assemble::{Block, Unwatched};
use opticom_combine::{Settings, Technique};
use rayon::prelude::*;

pub const FOLDS: usize = 10;

/// What the test rows may take part in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Protocol {
    /// As in the paper's section 5: all rows give the scaling, and the level and lambda are chosen once
    Paper,
    /// Each fold's training rows alone give the scaling, the level and lambda
    Nested,
}

/// One method on one set.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    /// The mean squared error of each repeat.
    pub errors: Vec<f64>,
    /// The level that was chosen most often.
    pub level: Option<u8>,
}

/// The predictions for one fold, and the level that gave them.
type Predicted = (Vec<f64>, Option<u8>);

pub fn nested(data: &Dataset, options: &Options, repeats: usize) -> Result<Outcome> {
    validate(data, repeats, |training, test| {
        let model = fit(&data.select(training), options)?;
        Ok((model.predict(&data.inputs.select(test))?.values, model.report.paper.as_ref().map(|paper| paper.level)))
    })
}

/// A fit to all rows supplies their scaling, and the level and λ that its held-out folds chose.
pub fn paper(data: &Dataset, options: &Options, repeats: usize) -> Result<Outcome> {
    let model = fit(data, options)?;
    let (chosen, rows) =
        (model.report.paper.as_ref().context("the set is constant")?, Rows::new(&model.inputs, &data.inputs)?);
    let point = |row| Vec::from_iter(model.features.iter().map(|own| own.coordinate(rows.get(row, own.input()))));
    let points = Vec::from_iter((0..data.rows()).map(point));
    let technique = if model.report.method == Method::Classical { Technique::Classical } else { Technique::Optimised };
    let settings =
        Settings { technique, level: Some(chosen.level), lambda: Some(chosen.lambda), ..Settings::default() };
    validate(data, repeats, |training, test| {
        let mean = training.iter().map(|&row| data.target[row]).sum::<f64>() / training.len() as f64;
        let rows = Block::from_rows(training.iter().map(|&row| (&points[row], data.target[row] - mean)));
        let fit = opticom_combine::fit(&[&rows], &settings, &Unwatched)?;
        let values = fit.grids.evaluate(test.iter().map(|&row| &points[row]))?;
        Ok((values.iter().map(|value| mean + value).collect(), settings.level))
    })
}

/// `predict` gets the training rows and the test rows. Folds run side by side, and are the same for every method.
fn validate(
    data: &Dataset,
    repeats: usize,
    predict: impl Fn(&[usize], &[usize]) -> Result<Predicted> + Sync,
) -> Result<Outcome> {
    let of_fold = |run: usize| {
        let folds = Folds { count: FOLDS, repeats }.assign(data, &Options::default(), run / FOLDS)?;
        let (test, training): (Vec<usize>, Vec<usize>) = (0..data.rows()).partition(|&row| folds[row] == run % FOLDS);
        let (predictions, level) = predict(&training, &test)?;
        Ok((Score::new(&predictions, &Vec::from_iter(test.iter().map(|&row| data.target[row])), None), level))
    };
    let runs = (0..FOLDS * repeats).into_par_iter().with_max_len(1).map(of_fold).collect::<Result<Vec<_>>>()?;
    let pooled = |runs: &[(Score, _)]| {
        let mut pooled = Score::default();
        runs.iter().for_each(|(score, _)| pooled.merge(score));
        pooled.mse()
    };
    let levels = || runs.iter().filter_map(|run| run.1);
    let level = levels().max_by_key(|&level| (levels().filter(|&own| own == level).count(), level));
    Ok(Outcome { errors: runs.chunks(FOLDS).map(pooled).collect(), level })
}

#[cfg(test)]
mod tests {
    use opticom::{Column, Roles, Table};

    use super::*;
    use crate::report::Contender;

    #[test]
    fn only_the_papers_protocol_scales_by_the_test_rows() {
        // On a line with one far point, a model that holds its edge misses that point by 61.
        let x = || (0..40).map(f64::from).chain([100.0]);
        let table = Table::new(vec![Column::numeric("x", x()), Column::numeric("y", x())]).unwrap();
        let data = Dataset::from_table(table, &Roles::default()).unwrap();
        let nested = nested(&data, &Contender::Opticom.options(None), 2).unwrap();
        assert!(nested.errors.iter().all(|error| (error / (61.0 * 61.0 / 41.0) - 1.0).abs() < 0.05), "{nested:?}");
        let paper = paper(&data, &Contender::Opticom.options(None), 2).unwrap();
        assert!(paper.errors.len() == 2 && paper.errors.iter().all(|&error| error < 1e-3), "{paper:?}");
    }
}
