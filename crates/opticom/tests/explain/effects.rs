use std::f64::consts::PI;

use opticom::explain::{explain, importances};
use opticom::grid::{Axis, Basis, Grid, GridSum, Shape, Term};
use opticom::model::{Feature, ModelParts, Warp};
use opticom::{Method, Model, Options, with_threads};
use rand::RngExt;

use crate::models::*;

#[test]
fn indices_and_effects_match_enumeration() {
    let model = variants().remove(2);
    let (atoms, explanation) = (atoms(&model), explain(&model, None, 0).unwrap());
    let given = |row: &[f64], held: usize| mean_over(&atoms, row, held, &|x| model.predict_row(x));
    let mean = given(&[0.0; 5], 0);
    // The variance of the mean given a set of inputs.
    let closed = |held: usize| mean_over(&atoms, &[0.0; 5], !held, &|row| (given(row, held) - mean).powi(2));
    let (all, variance) = (31, closed(31));
    assert!((explanation.mean - mean).abs() < 0.02 && (explanation.deviation / variance.sqrt() - 1.0).abs() < 0.02);
    for (i, input) in explanation.inputs.iter().enumerate() {
        let (first, total) = (closed(1 << i) / variance, 1.0 - closed(all ^ 1 << i) / variance);
        assert!(input.sobol_error < 0.01);
        assert!((input.sobol_first - first).abs() < 4.0 * input.sobol_error + 1e-12, "{input:?} for {first}");
        assert!((input.sobol_total - total).abs() < 4.0 * input.sobol_error + 1e-12, "{input:?} for {total}");
        let effect = &input.effect;
        for (&x, value) in effect.at.x.iter().zip(&effect.values).chain([(&f64::NAN, &effect.missing)]) {
            assert!((value - (given(&[x; 5], 1 << i) - mean)).abs() < 6.0 * effect.error + 1e-12, "input {i} at {x}");
        }
    }
    assert_eq!(explanation.inputs[3].effect.at.labels, Some(LABELS.map(String::from).into()));
    assert_eq!(explanation.interactions.len(), 6);
    for pair in &explanation.interactions {
        let [i, j] = pair.inputs.each_ref().map(|name| NAMES.iter().position(|known| known == name).unwrap());
        let (a, b) = (1 << i, 1 << j);
        let second = (closed(a | b) - closed(a) - closed(b)) / variance;
        let strength = 1.0 - (closed(all ^ a) + closed(all ^ b) - closed(all ^ a ^ b)) / variance;
        assert!((pair.sobol_second - second).abs() < 4.0 * pair.error, "{pair:?} for {second}");
        assert!((pair.strength - strength).abs() < 4.0 * pair.error, "{pair:?} for {strength}");
        let (surface, mut row) = (pair.surface.as_ref().unwrap(), [0.0; 5]);
        (row[i], row[j]) = (surface.at[0].x[2], surface.at[1].x[0]);
        assert!((surface.values[2][0] - (given(&row, a | b) - mean)).abs() < 6.0 * surface.error);
    }
    assert_eq!(with_threads(Some(3), || explain(&model, None, 0)).unwrap().unwrap(), explanation);
}

#[test]
fn the_ishigami_indices_come_out_of_a_fit() {
    let rng = &mut rng(4);
    let mut row = || {
        let [a, b, c] = [(); 3].map(|()| rng.random_range(-PI..PI));
        vec![a, b, c, a.sin() * (1.0 + 0.1 * c.powi(4)) + 7.0 * b.sin().powi(2) + noise(rng)]
    };
    let rows: Vec<_> = (0..20_000).map(|_| row()).collect();
    let explanation = explain(&fit(&rows, &Options::default()), None, 0).unwrap();
    let (first, second, joint) = ((1.0 + PI.powi(4) / 50.0).powi(2) / 2.0, 49.0 / 8.0, PI.powi(8) * 0.08 / 225.0);
    let variance = first + second + joint;
    for (input, [own, total]) in explanation.inputs.iter().zip([[first, first + joint], [second; 2], [0.0, joint]]) {
        assert!((input.sobol_first - own / variance).abs() < 0.02, "{}: {}", input.name, input.sobol_first);
        assert!((input.sobol_total - total / variance).abs() < 0.02, "{}: {}", input.name, input.sobol_total);
    }
    assert_eq!(explanation.interactions[0].inputs, ["x0", "x2"]);
    assert!((explanation.interactions[0].strength - joint / variance).abs() < 0.02);
}

/// A model of the given grids, whose inputs are distributed as in `rows`.
fn on_unit_cube(rows: &[Vec<f64>], terms: Vec<Term>) -> Model {
    let inputs = fit(rows, &fast()).into_parts().inputs;
    let feature = |input| Feature::Number { input, warp: Warp::linear(0.0, 1.0).unwrap(), missing: 0.5 };
    let features = (0..inputs.len()).map(feature).collect();
    Model::new(with_grids(ModelParts { inputs, features, ..awkward(true) }, GridSum { terms })).unwrap()
}

#[test]
fn inputs_that_cancel_share_only_what_is_left() {
    // 5·x0 − 4·x1 + x2 on rows where x1 copies x0, which is x0 + x2.
    let rng = &mut rng(5);
    let mut row = || [rng.random::<f64>(); 2].into_iter().chain([rng.random(), rng.random()]).collect();
    let rows: Vec<Vec<f64>> = (0..4000).map(|_| row()).collect();
    let line = |(feature, coefficient): (usize, f64)| {
        let grid = Grid::dense(Shape::new([(feature, Axis::line(0))]).unwrap(), Basis::Multilinear, vec![0.0, 1.0]);
        Term { coefficient, grid: grid.unwrap() }
    };
    let model = on_unit_cube(&rows, [5.0, -4.0, 1.0].into_iter().enumerate().map(line).collect());
    let inputs = explain(&model, Some(&table(&rows)), 0).unwrap().inputs;
    assert!((inputs[2].sobol_first - 1.0 / 42.0).abs() < 0.005);
    assert!((inputs[2].importance - 0.5).abs() < 0.04, "{}", inputs[2].importance);
    assert!(inputs[0].importance > inputs[1].importance && inputs[1].importance > 0.1);
    let local = inputs[1].local_effect.as_ref().unwrap();
    assert!(inputs[1].effect.at.x.iter().zip(&local.values).all(|(x, value)| (value + 4.0 * (x - 0.5)).abs() < 0.1));
    assert!((importances(&model, &table(&rows), 0).unwrap()[2] - 0.5).abs() < 0.12);
}

#[test]
fn local_effects_follow_the_rows() {
    // The model is x0·x1. Where x1 copies x0, its slope along x0 is x0, although its mean slope is ½.
    let rows: Vec<_> = (0..2000).map(|i| vec![f64::from(i) / 1999.0; 3]).collect();
    let product = Grid::dense(Shape::full(&[0, 0]).unwrap(), Basis::Multilinear, vec![0.0, 0.0, 0.0, 1.0]).unwrap();
    let model = on_unit_cube(&rows, vec![Term { coefficient: 1.0, grid: product }]);
    let input = explain(&model, Some(&table(&rows)), 0).unwrap().inputs.remove(0);
    for ((x, value), local) in input.effect.at.x.iter().zip(input.effect.values).zip(input.local_effect.unwrap().values)
    {
        assert!((value - (x - 0.5) / 2.0).abs() < 0.01 && (local - (x * x / 2.0 - 1.0 / 6.0)).abs() < 0.01, "{x}");
    }
}

#[test]
fn every_method_stores_importances() {
    let rng = &mut rng(6);
    let mut row = || {
        let [a, b, c] = [(); 3].map(|()| rng.random::<f64>());
        vec![a, b, c, 2.0 * a - c]
    };
    let rows: Vec<_> = (0..500).map(|_| row()).collect();
    for method in [Method::Adaptive, Method::Opticom, Method::Classical] {
        let level = (method != Method::Adaptive).then_some(1);
        let found = fit(&rows, &Options { method: Some(method), level, ..fast() }).report.importances.clone();
        assert!(found.iter().zip([0.8, 0.0, 0.2]).all(|(found, share)| (found - share).abs() < 0.07), "{found:?}");
        assert!((found.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    }
}
