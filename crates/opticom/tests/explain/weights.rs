use opticom::explain::{explain, explain_weighted};
use opticom::model::InputError;
use rand::RngExt;

use crate::models::*;

/// `y = x0 + 3·x1·x2`, where x2 is 1 on half of the rows and else 0. Those rows weigh a hundredth of the others.
fn weighted_rows() -> (Vec<Vec<f64>>, Vec<f64>) {
    let rng = &mut rng(5);
    let row = |i: i32| {
        let ([a, b], light) = ([(); 2].map(|()| rng.random_range(-1.0..1.0)), f64::from(i % 2));
        (vec![a, b, light, a + 3.0 * b * light + 0.02 * noise(rng)], 1.0 - 0.99 * light)
    };
    (0..3000).map(row).unzip()
}

#[test]
fn importances_and_indices_follow_the_weights() {
    let (rows, weights) = weighted_rows();
    let (model, table) = (weighted_fit(&rows, &weights, &fast()), table(&rows));
    // x0 has the variance ⅓, and the product 3 times the share of the light rows.
    let [plain, weighted] = [0.5, 1.0 / 101.0].map(|light: f64| 1.0 / (1.0 + 9.0 * light));
    let stored = &explain(&model, None, 0).unwrap().inputs[0];
    assert!((stored.importance - weighted).abs() < 0.05, "{}", stored.importance);
    assert!((stored.sobol_first - weighted).abs() < 0.03, "{}", stored.sobol_first);
    for (weights, expected) in [(Some(&weights[..]), weighted), (None, plain)] {
        let found = explain_weighted(&model, Some(&table), weights, 0).unwrap().inputs[0].importance;
        assert!((found - expected).abs() < 0.04, "{found} for {expected}");
    }
}

#[test]
fn the_errors_follow_the_weights() {
    let (mut rows, _) = weighted_rows();
    let model = fit(&rows, &fast());
    rows.truncate(4);
    for (row, error) in rows.iter_mut().zip([1.0, -2.0, 50.0, f64::NAN]) {
        row[3] = model.predict_row(&row[..3]) + error;
    }
    let explained = |weights: &[f64]| explain_weighted(&model, Some(&table(&rows)), Some(weights), 0);
    let quality = explained(&[3.0, 1.0, 0.0, f64::NAN]).unwrap().quality.unwrap();
    assert_eq!(quality.rows, 2);
    assert!((quality.rmse - 1.75_f64.sqrt()).abs() < 1e-12 && (quality.mae - 1.25).abs() < 1e-12, "{quality:?}");
    assert_eq!(explained(&[2.0; 4]), explain(&model, Some(&table(&rows)), 0));
    for wrong in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(explained(&[1.0, wrong, 1.0, 1.0]), Err(InputError::Weight { line: 2 }));
    }
    assert_eq!(explained(&[0.0; 4]), Err(InputError::NoWeight));
    assert_eq!(explained(&[1.0]), Err(InputError::WeightCount { found: 1, rows: 4 }));
}
