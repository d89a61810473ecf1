//! What the search must find.

use opticom::{Column, Dataset, Effort, Error, Extrapolation, Options, Table};
use rand::RngExt;

use crate::{Rows, assert_below, excess, friedman, normal, rmse, rng};

#[test]
fn a_smooth_function_among_irrelevant_inputs() {
    let rows = Rows::draw(4000, 10, friedman, 1.0, 1);
    for (effort, limit) in [(Effort::Fast, 0.4), (Effort::Default, 0.22), (Effort::Thorough, 0.22)] {
        let model = rows.fit_with(&Options { effort, ..Options::default() });
        assert_below(excess(&model, friedman), limit);
        assert_below(model.report.importances[5..].iter().sum(), 0.005);
    }
}

#[test]
fn interactions_without_lower_order_effects() {
    let centred = |x: &[f64], inputs: &[usize]| inputs.iter().map(|&t| 2.0 * x[t] - 1.0).product::<f64>();
    for (count, inputs) in [(100, &[17, 83][..]), (20, &[2, 9, 16])] {
        let truth = |x: &[f64]| centred(x, inputs);
        assert_below(excess(&Rows::draw(3000, count, truth, 0.1, 2).fit(), truth), 0.03);
    }
}

#[test]
fn five_inputs_among_a_thousand() {
    assert_below(excess(&Rows::draw(1000, 1000, friedman, 1.0, 3).fit(), friedman), 0.6);
}

#[test]
fn a_small_difference_of_collinear_inputs() {
    let collinear = |mut rows: Rows| {
        rows.x.iter_mut().for_each(|x| x[1] = x[0] + 1e-3 * x[1]);
        rows.x.iter_mut().for_each(|x| x.push(x[0]));
        rows
    };
    let [training, test] = [4, 5].map(|seed| collinear(Rows::draw(2000, 3, |x| x[1] + x[2], 0.0, seed)));
    assert_below(rmse(&test.predicted(&training.fit())[..500], &test.y[..500]), 0.03);
}

#[test]
fn local_structure_in_many_inputs_with_wide_grids() {
    // Tight clusters in eight dimensions, each with a value of its own. New rows lie in the same clusters.
    let centres = Rows::draw(1500, 8, |_| 0.0, 1.0, 6);
    let around = |copies: usize, seed| {
        let (mut rng, picks) = (rng(seed), || (0..copies * 1500).map(|i| i % 1500));
        let x = picks().map(|i| centres.x[i].iter().map(|x| x + 0.01 * normal(&mut rng)).collect()).collect();
        Rows { x, y: picks().map(|i| centres.y[i]).collect() }
    };
    let model = around(4, 7).fit_with(&Options { independent: true, ..Options::default() });
    assert!(model.grids.terms.iter().any(|term| term.grid.basis() == opticom::Basis::Simplicial));
    assert_below(around(1, 8).rmse(&model), 0.4);
}

#[test]
fn thousands_of_labels_missing_values_and_unseen_labels() {
    let mut rng = rng(9);
    let effects: Vec<f64> = (0..2000).map(|_| normal(&mut rng)).collect();
    let labels: Vec<usize> = (0..20_000).map(|_| rng.random_range(0..2000)).collect();
    let x: Vec<f64> = (0..20_000).map(|i| if i % 10 == 0 { f64::NAN } else { rng.random() }).collect();
    let truth: Vec<f64> =
        labels.iter().zip(&x).map(|(&l, x)| effects[l] + if x.is_nan() { 9.0 } else { 4.0 * x }).collect();
    let table = |labels: Vec<String>, x: Vec<f64>| {
        Table::new(vec![Column::categorical("k", labels), Column::numeric("x", x)]).unwrap()
    };
    let inputs = table(labels.iter().map(|label| format!("k{label}")).collect(), x);
    let target = Column::numeric("y", truth.iter().map(|y| y + 0.5 * normal(&mut rng)));
    let model = opticom::fit(&Dataset::new(inputs.clone(), target, None, None).unwrap(), &Options::default()).unwrap();
    // The mean of a label's ten rows is off by 0.16.
    assert_below(rmse(&model.predict(&inputs).unwrap().values, &truth), 0.2);
    let unseen = model.predict(&table(vec!["new".into(); 3], vec![0.25, 0.75, f64::NAN])).unwrap().values;
    assert_below(rmse(&unseen, &[1.0, 3.0, 9.0]), 0.15);
}

#[test]
fn a_lookup_table_of_few_distinct_rows() {
    let price = |x: &[f64]| (37.0 * x[0] + 11.0 * x[1] * x[1]).sin();
    let mut rows = Rows::draw(3000, 2, |_| 0.0, 0.0, 10);
    rows.x.iter_mut().flatten().for_each(|x| *x = (6.0 * *x).floor());
    rows.y = rows.x.iter().map(|x| price(x)).collect();
    assert_below(rows.rmse(&rows.fit()), 0.01);
}

#[test]
fn heavy_rows_outweigh_light_ones() {
    let mut rows = Rows::draw(1000, 2, |x| x[0], 0.05, 11);
    rows.y.iter_mut().step_by(2).for_each(|y| *y += 1.0);
    let weights = Column::numeric("w", (0..1000).map(|row| if row % 2 == 0 { 9.0 } else { 1.0 }));
    let data = Dataset::new(rows.table(), Column::numeric("y", rows.y), Some(weights), None).unwrap();
    assert_below(excess(&opticom::fit(&data, &Options::default()).unwrap(), |x| x[0] + 0.9), 0.04);
}

#[test]
fn outside_the_range_the_edge_is_held_or_the_trend_continued() {
    let rows = Rows::draw(500, 1, |x| 3.0 * x[0], 0.01, 12);
    let held = rows.fit();
    assert_eq!(held.predict_row(&[2.0]), held.predict_row(&[1.0]));
    let continued = rows.fit_with(&Options { extrapolation: Extrapolation::Linear, ..Options::default() });
    assert_below((continued.predict_row(&[2.0]) - 6.0).abs(), 0.15);
}

#[test]
fn any_number_of_rows_gives_a_finite_model() {
    for count in 1..=20 {
        let rows = Rows::draw(count, 3, |x| x[0], 0.1, 13);
        assert!(rows.predicted(&rows.fit()).iter().all(|prediction| (-1.0..2.0).contains(prediction)), "{count} rows");
    }
}

#[test]
fn a_size_limit_is_kept_or_refused() {
    let rows = Rows::draw(3000, 6, friedman, 0.1, 14);
    let limited = |bytes| Options { max_size: Some(bytes), ..Options::default() };
    for (bytes, error) in [(6000, 0.6), (30_000, 0.1)] {
        let model = rows.fit_with(&limited(bytes));
        assert!(opticom::io::encoded_size(&model) <= bytes);
        assert_below(excess(&model, friedman), error);
    }
    std::assert_matches!(opticom::fit(&rows.dataset(), &limited(100)), Err(Error::TooSmall { limit: 100, .. }));
}
