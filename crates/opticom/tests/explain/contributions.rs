use opticom::explain::{Contributor, explain};
use opticom::{Model, with_threads};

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
