use opticom::explain::{Contributor, explain};
use opticom::model::Link;
use opticom::{Basis, Model, Options, with_threads};
use rand::RngExt;

use crate::models::*;

/// The definition: each input's gain, averaged over all sets of the inputs that are known before it.
fn shapley(model: &Model, row: &[f64]) -> Vec<f64> {
    let (atoms, count) = (atoms(model), row.len());
    let worth: Vec<f64> = (0..1 << count).map(|held| mean_over(&atoms, row, held, &|x| model.predict_row(x))).collect();
    let orders = |n: usize| (1..=n).product::<usize>() as f64;
    let gain = |input: usize, held: usize| {
        let before = held.count_ones() as usize;
        orders(before) * orders(count - 1 - before) / orders(count) * (worth[held | 1 << input] - worth[held])
    };
    (0..count).map(|i| (0..1 << count).filter(|held| held >> i & 1 == 0).map(|held| gain(i, held)).sum()).collect()
}

/// The root mean square distance from the definition.
fn error(model: &Model) -> f64 {
    let rows = awkward_rows(40);
    let found = Contributor::new(model, 0).contributions(&awkward_table(&rows)).unwrap();
    let expected = rows.iter().flat_map(|row| shapley(model, row));
    (found.iter().zip(expected).map(|(found, expected)| (found - expected).powi(2)).sum::<f64>() / 160.0).sqrt()
}

#[test]
fn narrow_grids_get_exact_shapley_values() {
    let model = Model::new(awkward(true)).unwrap();
    assert!(Contributor::new(&model, 0).is_exact());
    assert!(error(&model) < 1e-13);
}

#[test]
fn so_does_a_series_with_blanks_and_labels() {
    let mut parts = awkward(false);
    parts.grids.terms.retain(|term| matches!(term.grid.values(), opticom::grid::NodeValues::Series(_)));
    assert_eq!(parts.grids.terms.len(), 1);
    assert!(error(&Model::new(parts).unwrap()) < 1e-13);
}

#[test]
fn sampled_values_are_as_close_as_they_claim() {
    let model = Model::new(awkward(false)).unwrap();
    let (error, explanation) = (error(&model), explain(&model, None, 0).unwrap());
    assert!(error < 0.06 * explanation.deviation, "{error} of {}", explanation.deviation);
    assert!((0.4..2.5).contains(&(error / explanation.contribution_error)), "{error}");
}

#[test]
fn contributions_sum_to_the_prediction_and_an_unused_input_gets_none() {
    let rows = awkward_rows(1100);
    for model in variants() {
        let contributor = Contributor::new(&model, 0);
        let found = contributor.contributions(&awkward_table(&rows)).unwrap();
        for (row, shares) in rows.iter().zip(found.rows()) {
            assert!((contributor.baseline() + shares.sum() - model.predict_row(row)).abs() < 1e-11, "{row:?}");
            assert_eq!(shares[UNUSED], 0.0);
        }
        let alone = with_threads(Some(1), || contributor.contributions(&awkward_table(&rows[1050..1051])));
        assert_eq!(alone.unwrap().unwrap().row(0), found.row(1050));
    }
}

/// Checks the baseline against the weighted mean prediction, and returns each input's weighted mean contribution.
fn mean_contributions(rows: &[Vec<f64>], weights: &[f64], options: &Options) -> (Model, Vec<f64>) {
    let (model, table) = (weighted_fit(rows, weights, options), table(rows));
    let mean =
        |values: &[f64]| values.iter().zip(weights).map(|(v, w)| v * w).sum::<f64>() / weights.iter().sum::<f64>();
    let (contributor, predictions) = (Contributor::new(&model, 0), model.predict(&table).unwrap().values);
    assert!((contributor.baseline() / mean(&predictions) - 1.0).abs() < 1e-10, "{}", contributor.baseline());
    let found = contributor.contributions(&table).unwrap();
    for (shares, prediction) in found.rows().into_iter().zip(predictions) {
        assert!((contributor.baseline() + shares.sum() - prediction).abs() < 1e-10 * (1.0 + prediction.abs()));
    }
    let means = found.columns().into_iter().map(|column| mean(&column.to_vec())).collect();
    (model, means)
}

#[test]
fn the_baseline_is_the_weighted_mean_prediction_on_a_log_scale() {
    let rng = &mut rng(3);
    let mut row = || {
        let [a, b] = [(); 2].map(|()| rng.random_range(-2.0..2.0));
        vec![a, b, 7.0, (a + 0.8 * b + 0.2 * noise(rng)).exp()]
    };
    let rows: Vec<_> = (0..2000).map(|_| row()).collect();
    let weights: Vec<f64> = rows.iter().map(|row| if row[0] > 0.0 { 3.0 } else { 1.0 }).collect();
    let (model, means) = mean_contributions(&rows, &weights, &fast());
    std::assert_matches!(model.output.link, Link::Log { .. });
    assert_eq!(means[2], 0.0);
}

#[test]
fn the_papers_baseline_is_the_weighted_mean_prediction_to_the_tolerance_of_its_solves() {
    let rng = &mut rng(5);
    let mut row = || {
        let [a, b] = [(); 2].map(|()| rng.random_range(0.0..1.0));
        vec![a, b, 5.0 * a * b + noise(rng)]
    };
    let rows: Vec<_> = (0..500).map(|_| row()).collect();
    let weights = Vec::from_iter(rows.iter().map(|row| 0.1 + row[0]));
    let model = weighted_fit(&rows, &weights, &Options { level: Some(3), lambda: Some(1e-3), ..fast() });
    let predictions = model.predict(&table(&rows)).unwrap().values;
    let mean = predictions.iter().zip(&weights).map(|(own, w)| own * w).sum::<f64>() / weights.iter().sum::<f64>();
    assert!((Contributor::new(&model, 0).baseline() - mean).abs() < 1e-7);
}

#[test]
fn correlated_inputs_bear_the_mean_of_their_own_interaction() {
    // E[ab] is 1 on these rows and 0 for independent inputs. The additive input has no part in that gap.
    let rng = &mut rng(4);
    let mut row = || {
        let [common, a, b, c] = [(); 4].map(|()| noise(rng));
        let [a, b] = [a, b].map(|own| common + 0.6 * own);
        vec![a, b, c, 5.0 + a * b + 2.0 * c]
    };
    let rows: Vec<_> = (0..3000).map(|_| row()).collect();
    for options in [fast(), Options { level: Some(2), basis: Some(Basis::Multilinear), ..fast() }] {
        let (_, means) = mean_contributions(&rows, &[1.0; 3000], &options);
        assert!(means.iter().all(|mean| mean.abs() < 0.1), "{means:?}");
    }
}

#[test]
fn any_stored_mean_leaves_the_sums_exact_and_an_unused_input_at_zero() {
    let rows = awkward_rows(200);
    for model in variants() {
        let mut parts = model.into_parts();
        parts.report.mean_prediction = Some(1.25);
        let model = Model::new(parts).unwrap();
        let contributor = Contributor::new(&model, 0);
        assert!((contributor.baseline() - 1.25).abs() < 1e-14);
        for (row, shares) in rows.iter().zip(contributor.contributions(&awkward_table(&rows)).unwrap().rows()) {
            assert!((1.25 + shares.sum() - model.predict_row(row)).abs() < 1e-11, "{row:?}");
            assert_eq!(shares[UNUSED], 0.0);
        }
    }
}
