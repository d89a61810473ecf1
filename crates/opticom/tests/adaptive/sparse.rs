//! Tables of many columns that are zero in most rows.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use opticom::explain::{Contributor, explain, html_report};
use opticom::{Column, Dataset, Extrapolation, Model, Options, Sparse, Table, Values, fit};
use rand::RngExt;

use crate::{assert_below, assert_between, mean, normal, rmse, rng};

const COLUMNS: usize = 600;

/// Each row has about five entries. Column 0 and column 1 also have one in every third row.
fn draw(rows: usize, seed: u64) -> Vec<BTreeMap<usize, f64>> {
    let mut rng = rng(seed);
    let mut row = || {
        let frequent = Vec::from_iter((0..2).filter(|_| rng.random_bool(0.33)));
        let columns = Vec::from_iter((0..5).map(|_| rng.random_range(0..COLUMNS)).chain(frequent));
        columns.into_iter().map(|column| (column, 1.0 + rng.random::<f64>())).collect()
    };
    (0..rows).map(|_| row()).collect()
}

fn table(rows: &[BTreeMap<usize, f64>]) -> Table<'static> {
    let column = |t: usize| {
        let (places, values): (Vec<u32>, Vec<f64>) =
            (0..).zip(rows).filter_map(|(row, own)| Some((row, *own.get(&t)?))).unzip();
        Column { name: format!("x{t}"), values: Values::Sparse(Sparse::new(rows.len(), &places, &values).unwrap()) }
    };
    Table::new((0..COLUMNS).map(column).collect()).unwrap()
}

/// A sum over the first so many columns.
fn linear(row: &BTreeMap<usize, f64>, columns: usize) -> f64 {
    row.range(..columns).map(|(&t, x)| x * normal(&mut rng(t as u64))).sum()
}

fn fitted(
    rows: &[BTreeMap<usize, f64>],
    truth: impl Fn(&BTreeMap<usize, f64>) -> f64,
    options: &Options,
) -> (Model, Vec<f64>) {
    let mut rng = rng(99);
    let y = Vec::from_iter(rows.iter().map(|row| truth(row) + normal(&mut rng)));
    (fit(&Dataset::new(table(rows), Column::numeric("y", y.clone()), None, None).unwrap(), options).unwrap(), y)
}

/// Our error against the truth, over that of ridge regression with the λ that is best for the same new rows.
fn over_ridge(truth: impl Fn(&BTreeMap<usize, f64>) -> f64 + Copy) -> f64 {
    let (rows, new) = (draw(3000, 1), draw(2000, 2));
    let ((model, y), exact) = (fitted(&rows, truth, &Options::default()), Vec::from_iter(new.iter().map(truth)));
    let matrix = |rows: &[BTreeMap<usize, f64>]| {
        DMatrix::from_fn(rows.len(), COLUMNS + 1, |row, t| {
            rows[row].get(&t).copied().unwrap_or(100.0 * f64::from(t == COLUMNS))
        })
    };
    let (x, x_new) = (matrix(&rows), matrix(&new));
    let (gram, right_side) = (x.transpose() * &x, x.transpose() * DVector::from_vec(y));
    let ridge = |lambda: f64| {
        let system = &gram + DMatrix::identity(COLUMNS + 1, COLUMNS + 1) * lambda;
        rmse((&x_new * system.cholesky().unwrap().solve(&right_side)).as_slice(), &exact)
    };
    let best = [1.0, 4.0, 16.0].map(ridge).into_iter().fold(f64::INFINITY, f64::min);
    rmse(&model.predict(&table(&new)).unwrap().values, &exact) / best
}

#[test]
fn many_small_effects_are_fitted_as_ridge_regression_does() {
    assert_below(over_ridge(|row| linear(row, COLUMNS)), 1.03);
}

#[test]
fn a_few_effects_are_told_from_the_others() {
    assert_below(over_ridge(|row| linear(row, 30)), 0.6);
}

#[test]
fn frequent_columns_get_their_interaction() {
    let both = |row: &BTreeMap<usize, f64>| f64::from(row.contains_key(&0) && row.contains_key(&1));
    assert_below(over_ridge(|row| linear(row, COLUMNS) + 8.0 * both(row)), 0.5);
}

#[test]
fn noise_and_copies_do_not_flatter_the_estimate() {
    let (rows, mut rng) = (draw(1000, 1), rng(3));
    let y = Vec::from_iter((0..1000).map(|_| normal(&mut rng)));
    let copied = Vec::from_iter((0..2500).map(|row| row % 1000));
    let data = Dataset::new(table(&rows), Column::numeric("y", y), None, None).unwrap().select(&copied);
    let model = fit(&data, &Options::default()).unwrap();
    assert_between(0.93, model.report.estimated_rmse.unwrap(), 1.1);
    assert_below(rmse(&model.predict(&table(&draw(500, 2))).unwrap().values, &[0.0; 500]), 0.15);
}

#[test]
fn sparse_rows_get_what_dense_rows_get() {
    let (model, _) = fitted(&draw(3000, 1), |row| linear(row, COLUMNS), &Options::default());
    let mut new = draw(200, 2);
    new[0].insert(300, 50.0);
    new[1].insert(301, f64::NAN);
    let (sparse, dense) = (table(&new), table(&new).into_dense());
    for model in [model.clone(), model.with_extrapolation(Extrapolation::Linear)] {
        let [a, b] = [&sparse, &dense].map(|own| model.predict(own).unwrap());
        assert_eq!(a.outside, b.outside);
        assert_below(rmse(&a.values, &b.values), 1e-9);
        let [a, b] = [&sparse, &dense].map(|own| model.interval(&own.select(&[0, 2, 3]), 0.9).unwrap());
        assert_below((a - b).abs().sum(), 1e-8);
        assert_eq!(model.gradient(&sparse), model.gradient(&dense));
        let shares = Contributor::new(&model, 0).with_baselines(&sparse).unwrap().remove(0);
        assert_below(rmse(&shares.sum_axis(ndarray::Axis(1)).to_vec(), &model.predict(&dense).unwrap().values), 1e-9);
    }
}

#[test]
fn a_rare_column_is_explained_by_its_line() {
    let truth = |row: &BTreeMap<usize, f64>| linear(row, COLUMNS) + 20.0 * row.get(&400).unwrap_or(&0.0);
    let (rows, options) = (draw(3000, 1), Options::default());
    let (model, _) = fitted(&rows, truth, &options);
    for data in [None, Some(&table(&rows))] {
        let explanation = explain(&model, data, 0).unwrap();
        let inputs = &explanation.inputs;
        assert!(inputs.iter().map(|own| &own.name).eq(model.inputs.iter().map(|own| &own.name)));
        assert_between(0.999, inputs.iter().map(|own| own.importance).sum(), 1.001);
        assert_eq!(inputs.iter().max_by(|a, b| a.importance.total_cmp(&b.importance)).unwrap().name, "x400");
        let miss = |t: usize| {
            let (effect, last) = (&inputs[t].effect, inputs[t].effect.values.len() - 1);
            ((effect.values[last] - effect.values[0]) / effect.at.x[last] - truth(&[(t, 1.0)].into())).abs()
        };
        assert_below(mean(&Vec::from_iter((0..COLUMNS).map(miss))), 0.2);
        assert!(!html_report(&model, &explanation).contains('\0'));
    }
}

#[test]
fn a_rare_column_can_be_monotone() {
    let options = Options { increasing: vec!["x400".into()], ..Options::default() };
    let (model, _) = fitted(&draw(3000, 1), |row| linear(row, 30) - 5.0 * row.get(&400).unwrap_or(&0.0), &options);
    let rising = Vec::from_iter([0.0, 1.0, 2.0].map(|x| BTreeMap::from([(400, x)])));
    assert!(model.predict(&table(&rising)).unwrap().values.is_sorted());
}
