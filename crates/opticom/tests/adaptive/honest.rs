//! The estimate and the intervals hold where rows are related, and for the model that is saved.

use opticom::{Column, Dataset, Folds, Model, Options, Table, Values, cross_validate, fit};

use crate::{Rows, assert_below, assert_between, both_ways, excess, friedman, has_note, mean, normal, rmse, rng};

fn estimate(model: &Model) -> f64 {
    model.report.estimated_rmse.unwrap()
}

fn coverage(model: &Model, rows: &Rows) -> f64 {
    let ends = model.interval(&rows.table(), 0.9).unwrap();
    let covers = |row: usize| f64::from(ends[(row, 0)] <= rows.y[row] && rows.y[row] <= ends[(row, 1)]);
    mean(&Vec::from_iter((0..rows.y.len()).map(covers)))
}

#[test]
fn replicates_are_judged_at_new_settings() {
    for (count, options) in [200, 2000].into_iter().zip(both_ways()) {
        let (settings, mut rng) = (Rows::draw(count, 5, friedman, 2.0, 1), rng(2));
        let mut rows = Rows { x: [&settings.x[..]; 6].concat(), y: settings.y.repeat(6) };
        rows.x.iter_mut().flatten().for_each(|x| *x += 5e-4 * normal(&mut rng));
        rows.y.iter_mut().for_each(|y| *y += 0.1 * normal(&mut rng));
        let (model, new) = (rows.fit_with(&options), Rows::draw(2000, 5, friedman, 2.0, 3));
        assert_between(0.8, estimate(&model) / new.rmse(&model), 1.25);
        assert_between(0.82, coverage(&model, &new), 0.97);
    }
}

#[test]
fn replicates_that_differ_from_others_only_by_labels_share_a_fold() {
    // Settings have three labels of 40 each and one of five doses, so hardly any setting comes again by chance.
    let draw = |settings: usize, copies: usize, seed: u64| {
        let settings = Rows::draw(settings, 4, |x| 5.0 * (5.0 * x[0]).floor() / 5.0, 2.0, seed);
        let (mut rng, x) = (rng(seed + 1), settings.x.iter().cycle().take(copies * settings.x.len()));
        let labels =
            |t: usize| Column::categorical(format!("x{t}"), x.clone().map(|x| (40.0 * x[t]).floor().to_string()));
        let doses = Column::numeric("dose", x.clone().map(|x| (5.0 * x[0]).floor()));
        let y = Vec::from_iter(settings.y.repeat(copies).iter().map(|y| y + 0.1 * normal(&mut rng)));
        (Table::new(vec![doses, labels(1), labels(2), labels(3)]).unwrap(), y)
    };
    for (count, options) in [400, 2000].into_iter().zip(both_ways()) {
        let ((table, y), (new, new_y)) = (draw(count, 6, 1), draw(2000, 1, 5));
        let model = fit(&Dataset::new(table, Column::numeric("y", y), None, None).unwrap(), &options).unwrap();
        assert!(has_note(&model, "replicate"), "{:?}", model.report.notes);
        assert_between(0.85, estimate(&model) / rmse(&model.predict(&new).unwrap().values, &new_y), 1.2);
    }
}

#[test]
fn a_factorial_design_is_judged_between_its_levels() {
    let truth = |x: &[f64]| (5.0 * x[0]).sin() * (1.0 + x[1]) + (2.0 * x[2]).exp();
    let x = Vec::from_iter((0..216).map(|run| Vec::from([1, 6, 36].map(|step| f64::from(run / step % 6) / 5.0))));
    let model = Rows { y: x.iter().map(|x| truth(x)).collect(), x }.fit();
    assert_between(0.4, estimate(&model) / excess(&model, truth), 4.0);
}

/// A random walk with a reading every hour, and noise of 0.1.
fn walk(hours: usize, seed: u64) -> Dataset<'static> {
    let (mut rng, mut level) = (rng(seed), 0.0);
    let mut step = |_| {
        level += 0.05 * normal(&mut rng);
        level + 0.1 * normal(&mut rng)
    };
    let seconds = Vec::from_iter((0..hours).map(|hour| 1.6e9 + 3600.0 * hour as f64));
    let times = Column { name: "time".into(), values: Values::Time(ndarray::Array1::from(seconds).into()) };
    let target = Column::numeric("y", Vec::from_iter((0..hours).map(&mut step)));
    Dataset::new(Table::new(vec![times]).unwrap(), target, None, None).unwrap()
}

#[test]
fn a_table_in_time_order_is_judged_on_its_future() {
    for (hours, options) in [1600, 8000].into_iter().zip(both_ways()) {
        let figures = |seed| {
            let all = walk(hours + hours / 16, seed);
            let [past, future] = [0..hours, hours..all.rows()].map(|rows| all.select(&Vec::from_iter(rows)));
            let model = fit(&past, &options).unwrap();
            assert!(has_note(&model, "time order"));
            (estimate(&model), rmse(&model.predict(&future.inputs).unwrap().values, &future.target))
        };
        let (estimates, errors): (Vec<f64>, Vec<f64>) = (0..8).map(figures).unzip();
        assert_between(0.6, rmse(&estimates, &[0.0; 8]) / rmse(&errors, &[0.0; 8]), 1.7);
    }
    let (data, independent) = (walk(1600, 9), Options { independent: true, ..Options::default() });
    assert_below(estimate(&fit(&data, &independent).unwrap()), 0.2);
    let error =
        |options: &Options| cross_validate(&data, options, Folds { count: 4, repeats: 1 }).unwrap().pooled.rmse();
    assert_below(2.0 * error(&independent), error(&Options::default()));
}

/// Each site has its own place and level, and the place says nothing about the level.
fn sites(count: usize, rows: usize, seed: u64) -> (Dataset<'static>, f64) {
    let (sites, mut all) = (Rows::draw(count, 4, |_| 0.0, 1.0, seed), Rows::draw(rows, 4, |_| 0.0, 0.3, seed + 50));
    for (row, (x, y)) in all.x.iter_mut().zip(&mut all.y).enumerate() {
        x.iter_mut().zip(&sites.x[row % count]).for_each(|(x, place)| *x = place + 0.05 * *x);
        *y += sites.y[row % count];
    }
    let groups = Column::numeric("site", (0..rows).map(|row| (row % count) as f64));
    (Dataset::new(all.table(), Column::numeric("y", all.y.clone()), None, Some(groups)).unwrap(), mean(&all.y))
}

#[test]
fn few_groups_are_few_however_many_their_rows() {
    for (rows, options) in [500, 9000].into_iter().zip(both_ways()) {
        assert!(has_note(&fit(&sites(2, rows, 0).0, &options).unwrap(), "only 2 of the 3 groups"));
        let wobble = |count: usize| {
            let (data, level) = sites(count, rows, count as u64);
            excess(&fit(&data, &options).unwrap(), |_| level)
        };
        assert_below(mean(&[3, 4, 5, 8, 13, 21].map(wobble)), 0.25);
    }
}

#[test]
fn the_report_of_a_small_file_describes_that_file() {
    for (count, options) in [400, 5000, 12_000].into_iter().zip([0, 0, 1].map(|way| both_ways()[way].clone())) {
        let model = Rows::draw(count, 5, friedman, 0.0, 4).fit_with(&Options { max_size: Some(3500), ..options });
        assert!(opticom::io::encoded_size(&model) <= 3500);
        assert_below(excess(&model, friedman), 1.0);
        assert_between(0.6, estimate(&model) / excess(&model, friedman), 1.6);
    }
}
