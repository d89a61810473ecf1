//! The user's own validation rows stop the search and measure the model, and are never learned from.

use opticom::{Column, Error, Model, Options, Table, Unwatched, Validation};

use crate::{Rows, assert_below, assert_between, friedman, has_note, mean};

fn validated(rows: &Rows, valid: &Rows, options: &Options) -> Result<Model, Error> {
    let columns = [valid.table().into_columns(), vec![Column::numeric("y", valid.y.clone())]].concat();
    let (data, table) = (rows.dataset(), Table::new(columns).unwrap());
    opticom::fit_validated(
        options,
        &Unwatched,
        |options, monitor| opticom::fit_watched(&data, options, monitor),
        |model| Ok(Validation::new(model, table, None)?),
    )
}

#[test]
fn noisier_rows_are_not_learned_from_and_widen_the_estimate_and_the_intervals() {
    let rows = Rows::draw(3000, 5, friedman, 0.5, 1);
    let [valid, new] = [2, 3].map(|seed| Rows::draw(2000, 5, friedman, 3.0, seed));
    let model = validated(&rows, &valid, &Options::default()).unwrap();
    let plain = [1.0, 1.0 / 8.0, 1.0 / 64.0].map(|work| {
        let mut options = Options::default();
        options.tuning.work = work;
        rows.fit_with(&options)
    });
    assert!(plain.iter().any(|own| new.predicted(own) == new.predicted(&model)));
    assert_between(1.0 - 1e-9, model.report.estimated_rmse.unwrap() / valid.rmse(&model), 1.0 + 1e-9);
    let ends = model.interval(&new.table(), 0.9).unwrap();
    let covers = |(row, y): (usize, &f64)| f64::from((ends[(row, 0)]..=ends[(row, 1)]).contains(y));
    assert_between(0.87, mean(&Vec::from_iter(new.y.iter().enumerate().map(covers))), 0.93);
}

#[test]
fn detail_that_only_the_training_rows_have_stops_the_search() {
    let lasting = |x: &[f64]| 10.0 * x[0] + 5.0 * x[1];
    let passing = |x: &[f64]| (2..6).map(|t| (14.0 * x[t]).sin() * (14.0 * x[t + 1]).sin()).sum::<f64>();
    let rows = Rows::draw(6000, 8, |x| lasting(x) + passing(x), 0.3, 1);
    let [valid, new] = [2, 3].map(|seed| Rows::draw(1000, 8, lasting, 0.3, seed));
    let model = validated(&rows, &valid, &Options::default()).unwrap();
    assert!(has_note(&model, "1000 validation rows, which stop the search"), "{:?}", model.report.notes);
    assert_below(new.rmse(&model), 0.9 * new.rmse(&rows.fit()));
}

#[test]
fn a_size_limit_still_holds() {
    let (rows, valid) = (Rows::draw(1000, 5, friedman, 0.5, 1), Rows::draw(5000, 5, friedman, 0.5, 2));
    for limit in [3000, 4000] {
        let model = validated(&rows, &valid, &Options { max_size: Some(limit), ..Options::default() }).unwrap();
        assert!(opticom::io::encode_model(&model).len() as u64 <= limit);
    }
}
