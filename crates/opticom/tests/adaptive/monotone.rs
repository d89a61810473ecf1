//! Monotone constraints, as a property of models whose data fight them.

use opticom::{Extrapolation, Objective, Task};

use super::*;

fn constrained(options: Options) -> Options {
    Options { increasing: vec!["x0".into()], decreasing: vec!["X1".into()], ..options }
}

/// The largest step against a constraint, on rows that reach far outside the range and have gaps.
fn violation(model: &Model, seed: u64) -> f64 {
    let (mut rows, mut rng) = (Rows::draw(3000, 4, |_| 0.0, 0.0, seed), rng(seed));
    let mut cell = |x: f64| [x, x, x, 40.0 * x - 20.0, f64::NAN][rng.random_range(0..5)];
    rows.x.iter_mut().flatten().for_each(|x| *x = cell(*x));
    let before = model.outputs(&rows.table()).unwrap().values;
    let against = |(input, step): (usize, f64)| {
        let mut moved = rows.clone();
        moved.x.iter_mut().for_each(|x| x[input] += step);
        let changes = (&before - model.outputs(&moved.table()).unwrap().values) / before.map(|own| 1.0 + own.abs());
        changes
            .columns()
            .into_iter()
            .skip(usize::from(model.classes().is_some()))
            .flatten()
            .copied()
            .fold(0.0, f64::max)
    };
    [(0, 1e-4), (0, 0.05), (0, 3.0), (1, -1e-4), (1, -0.05), (1, -3.0)].into_iter().map(against).fold(0.0, f64::max)
}

#[test]
fn constraints_hold_everywhere_for_every_kind_of_model() {
    let wavy = |x: &[f64]| {
        3.0 + x[0] * (6.0 * x[2]).sin() + 0.3 * (14.0 * x[0]).sin() + x[0] - x[1] * (x[3] - 0.3) - x[0] * x[1]
    };
    for seed in 0..8 {
        let mut rows = Rows::draw(if seed < 4 { 1500 } else { 7000 }, 4, wavy, 0.1, seed);
        rows.x.iter_mut().enumerate().step_by(7).for_each(|(row, x)| x[row % 4] = f64::NAN);
        let (mut options, mut roles) = (constrained(both_ways()[1].clone()), Roles::default());
        match seed % 4 {
            1 => options.loss = Some(Objective::Poisson),
            2 => options.quantiles = vec![0.2, 0.8],
            3 => (roles.task, rows.y) = (Task::Classification, rows.y.iter().map(|&y| f64::from(y > 3.1)).collect()),
            _ => {}
        }
        let model = opticom::fit(&rows.with_roles(Vec::new(), roles).unwrap(), &options).unwrap();
        assert!(model.report.importances[..2].iter().all(|&share| share > 0.02), "{:?}", model.report.importances);
        assert_below(violation(&model, seed), 1e-12);
        assert_below(violation(&model.with_extrapolation(Extrapolation::Linear), seed), 1e-11);
    }
}

#[test]
fn a_true_constraint_costs_little_accuracy_and_the_trend_continues() {
    let truth = |x: &[f64]| 3.0 * x[0] * x[2] + x[0] * (1.0 + (5.0 * x[3]).sin()) - 2.0 * x[1] * x[1] * (1.2 - x[0]);
    let (mut bound, mut free) = (0.0, 0.0);
    // One draw's ratio varies by about 11 %.
    for seed in 1..=16 {
        let rows = Rows::draw(3000, 4, truth, 0.3, seed);
        let model = rows.fit_with(&constrained(Options { extrapolation: Extrapolation::Linear, ..Options::default() }));
        (bound, free) = (bound + excess(&model, truth), free + excess(&rows.fit(), truth));
        let [edge, beyond] = [1.0, 2.0].map(|x0| model.predict_row(&[x0, 0.5, 0.5, 0.5]));
        assert_between(2.0, beyond - edge, 4.5);
    }
    assert_below(bound, 1.15 * free);
}
