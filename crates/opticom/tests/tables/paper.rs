//! What the paper's two methods make of a table's units, weights, groups and gaps.

use opticom::{Column, Dataset, Method, Model, Options, Table, fit};

use crate::{fitted, spread, table};

const ROWS: usize = 300;

fn given() -> Options {
    Options { level: Some(2), lambda: Some(1e-4), ..Options::default() }
}

fn searching() -> Options {
    Options { method: Some(Method::Opticom), ..Options::default() }
}

fn inputs(units: [f64; 2]) -> Table<'static> {
    table([0, 1].map(|t| Column::numeric(["a", "b"][t], spread(ROWS, t).into_iter().map(|x| units[t] * x))))
}

fn wave() -> Vec<f64> {
    let (a, b, noise) = (spread(ROWS, 0), spread(ROWS, 1), spread(ROWS, 2));
    (0..ROWS).map(|row| (4.0 * a[row]).sin() * b[row] + 0.2 * (1e4 * noise[row]).sin()).collect()
}

fn data(inputs: Table<'static>, target: &[f64], weights: Option<Column>, groups: Option<Column>) -> Dataset<'static> {
    Dataset::new(inputs, Column::numeric("y", target.to_vec()), weights, groups).unwrap()
}

fn largest_gap(model: &Model, inputs: &Table, expected: impl IntoIterator<Item = f64>) -> f64 {
    model.predict(inputs).unwrap().values.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn units_do_not_matter() {
    for options in [given(), searching(), Options { method: Some(Method::Classical), ..given() }] {
        let plain = fit(&data(inputs([1.0; 2]), &wave(), None, None), &options).unwrap();
        let expected = plain.predict(&inputs([1.0; 2])).unwrap().values;
        // Near 1e12 a double resolves 1e-4.
        for (offset, unit, tolerance) in [(1e12, 1.0, 1e-3), (0.0, 1e200, 1e-6), (0.0, 1e-200, 1e-6)] {
            let (inputs, target) = (inputs([1e-19, 1e19]), Vec::from_iter(wave().iter().map(|y| offset + unit * y)));
            let model = fit(&data(inputs.clone(), &target, None, None), &options).unwrap();
            assert!(largest_gap(&model, &inputs, expected.iter().map(|y| offset + unit * y)) < tolerance * unit);
            assert!((model.report.target_deviation / unit / plain.report.target_deviation - 1.0).abs() < tolerance);
        }
    }
}

#[test]
fn a_weight_counts_as_repeated_rows() {
    let all = data(inputs([1.0; 2]), &wave(), None, None);
    let repeated = all.select(&Vec::from_iter((0..ROWS).flat_map(|row| vec![row; 1 + row % 4])));
    let expected = fit(&repeated, &given()).unwrap().predict(all.inputs()).unwrap().values;
    let weights = Column::numeric("w", (0..ROWS).map(|row| 1e300 * (1 + row % 4) as f64));
    let model = fit(&data(inputs([1.0; 2]), &wave(), Some(weights), None), &given()).unwrap();
    assert!(largest_gap(&model, all.inputs(), expected.iter().copied()) < 1e-6);
    assert!(largest_gap(&fit(&all, &given()).unwrap(), all.inputs(), expected) > 1e-2);
}

#[test]
fn related_rows_are_held_out_together() {
    // Pure noise of deviation 0.71, with every row six times in a run. A search that splits the runs learns it by heart.
    let run = |values: Vec<f64>| Vec::from_iter((0..ROWS).map(|row| values[row / 6]));
    let (inputs, target) = (table([Column::numeric("a", run(spread(ROWS, 0)))]), run(spread(ROWS, 1)));
    let target = Vec::from_iter(target.iter().map(|y| (1e4 * y * y).sin()));
    let groups = Column::numeric("run", (0..ROWS).map(|row| (row / 6) as f64));
    let estimate = |groups, ordered| {
        let model = fit(&data(inputs.clone(), &target, None, groups), &Options { ordered, ..searching() }).unwrap();
        model.report.estimated_rmse.unwrap()
    };
    assert!(estimate(None, false) < 0.1);
    assert!(estimate(Some(groups), false) > 0.55 && estimate(None, true) > 0.55);
}

#[test]
fn only_a_search_estimates_its_error_and_reads_the_seed() {
    let all = data(inputs([1.0; 2]), &wave(), None, None);
    let estimate = |options| fit(&all, &options).unwrap().report.estimated_rmse;
    assert_eq!(estimate(given()), None);
    let [first, second] = [0, 1].map(|seed| estimate(Options { seed, ..searching() }).unwrap());
    // The noise has a deviation of 0.141.
    assert!(first != second && [first, second].iter().all(|rmse| (0.13..0.18).contains(rmse)), "{first} {second}");
}

#[test]
fn constant_columns_get_no_axis() {
    let constants = || [Column::numeric("c", [7.0; ROWS]), Column::categorical("d", ["x"; ROWS])];
    let target = || Column::numeric("y", wave());
    let padded =
        fitted(&table(constants().into_iter().chain(inputs([1.0; 2]).into_columns()).chain([target()])), &given());
    assert_eq!(padded.grids, fit(&data(inputs([1.0; 2]), &wave(), None, None), &given()).unwrap().grids);
    let only_constants = table(constants().into_iter().chain([target()]));
    let mean = wave().iter().sum::<f64>() / ROWS as f64;
    assert!(largest_gap(&fitted(&only_constants, &searching()), &only_constants, [mean; ROWS]) < 1e-14);
}

#[test]
fn gaps_count_as_the_median_or_the_commonest_label() {
    let numbers = Column::numeric("a", [0.0, 1.0, 2.0, 3.0, 50.0, f64::NAN]);
    let labels = Column::categorical("b", ["p", "q", "q", "r", "q", "p"]);
    let model = fitted(&table([numbers, labels, Column::numeric("y", [3.0, 1.0, 4.0, 1.5, 9.0, 2.0])]), &given());
    for row in [[f64::NAN, 1.0], [2.0, f64::NAN], [2.0, -1.0]] {
        assert_eq!(model.predict_row(&row), model.predict_row(&[2.0, 1.0]));
    }
    assert_ne!(model.predict_row(&[2.0, 0.0]), model.predict_row(&[2.0, 1.0]));
}

#[test]
fn two_rows_are_enough_to_search() {
    let model = fitted(&table([Column::numeric("a", [0.0, 1.0]), Column::numeric("y", [1.0, 3.0])]), &searching());
    assert!((model.predict_row(&[0.5]) - 2.0).abs() < 1e-9);
}

#[test]
fn a_small_budget_is_refused_or_noted() {
    let all = data(inputs([1.0; 2]), &wave(), None, None);
    let refusal = fit(&all, &Options { level: Some(20), memory: Some(1 << 30), ..given() }).unwrap_err().to_string();
    assert!(refusal.starts_with("level 20 on 2 inputs needs") && refusal.contains("1.0 GiB is allowed"), "{refusal}");
    let notes =
        fit(&all, &Options { memory: Some(150_000), threads: Some(1), ..searching() }).unwrap().report.notes.clone();
    assert!(notes.iter().any(|note| note.contains("would not fit in memory")), "{notes:?}");
}
