//! Functions that jump or saturate.

use opticom::model::Link;
use opticom::{Column, Options, Roles};

use crate::*;

fn rule(x: &[f64]) -> f64 {
    f64::from(x[0] > 0.33 && x[2] < 0.71 && x[3] > 0.48)
}

fn saturated(x: &[f64]) -> f64 {
    (4.0 * ((3.0 * x[0]).sin() + x[1] * x[2] - x[3] + x[4] - 0.9)).tanh()
}

/// Even the best guess errs on about one row for each threshold, which is an RMSE of `√(3 / 3 rows)`.
#[test]
fn a_rule_is_found_about_as_well_as_its_rows_allow() {
    for (rows, options) in [3000, 9000].into_iter().zip(both_ways()) {
        let model = Rows::draw(rows, 6, rule, 0.05, 1).fit_with(&options);
        assert_below(Rows::draw(40_000, 6, rule, 0.0, 2).rmse(&model), 2.5 / 3000_f64.sqrt());
    }
}

#[test]
fn the_estimate_counts_the_doubt_about_a_threshold() {
    let model = Rows::draw(2000, 6, rule, 0.0, 3).fit();
    assert_between(0.3, model.report.estimated_rmse.unwrap() / Rows::draw(40_000, 6, rule, 0.0, 4).rmse(&model), 3.0);
}

#[test]
fn a_jump_on_a_slope_keeps_the_slope() {
    let truth = |x: &[f64]| friedman(x) + 6.0 * f64::from(x[5] > 0.6);
    let model = Rows::draw(4000, 6, truth, 0.3, 5).fit();
    let at = |x: f64| model.predict_row(&[0.5, 0.5, 0.5, 0.5, 0.5, x]);
    assert_between(5.3, at(0.602) - at(0.598), 6.2);
    assert_below(excess(&model, truth), 0.2);
}

#[test]
fn a_rule_may_name_a_label_and_a_blank() {
    let mut rows = Rows::draw(3000, 3, |_| 0.0, 0.02, 6);
    let label = |row: usize| ["a", "b", "c"][row % 3];
    for (row, (x, y)) in rows.x.iter_mut().zip(&mut rows.y).enumerate() {
        x[0] = if row % 10 == 0 { f64::NAN } else { x[0] };
        *y += f64::from(label(row) == "b" && (x[0] > 0.4 || x[0].is_nan()) && x[1] < 0.7);
    }
    let data = rows.with_roles(vec![Column::categorical("kind", (0..3000).map(label))], Roles::default());
    let model = opticom::fit(&data.unwrap(), &Options::default()).unwrap();
    let code = |name: &str| model.inputs[3].categorical().unwrap().labels.iter().position(|own| own == name).unwrap();
    for (x, kind, expected) in [(0.41, "b", 1.0), (0.39, "b", 0.0), (f64::NAN, "b", 1.0), (0.41, "c", 0.0)] {
        assert_below((model.predict_row(&[x, 0.69, 0.5, code(kind) as f64]) - expected).abs(), 0.05);
    }
}

#[test]
fn a_steep_smooth_function_gets_no_step() {
    let truth = |x: &[f64]| (12.0 * (x[0] - 0.5)).tanh() + (9.0 * x[1]).sin() * x[2];
    let model = Rows::draw(5000, 4, truth, 0.1, 7).fit();
    let slopes = model.gradient(&Rows::draw(20_000, 4, truth, 0.0, 8).table()).unwrap();
    assert_below(slopes.iter().fold(0.0, |steepest, slope| slope.abs().max(steepest)), 20.0);
}

#[test]
fn a_saturated_sum_gets_a_link() {
    let rows = Rows::draw(6000, 6, saturated, 0.05, 9);
    for mut options in both_ways() {
        let model = rows.fit_with(&options);
        std::assert_matches!(model.output.link, Link::Learned(_));
        assert_below((mean(&rows.predicted(&model)) - mean(&rows.y)).abs(), 1e-4);
        options.tuning.search.link_gain = f64::INFINITY;
        assert_below(excess(&model, saturated), 0.5 * excess(&rows.fit_with(&options), saturated));
    }
}

#[test]
fn a_sum_that_does_not_saturate_gets_none() {
    assert_eq!(Rows::draw(6000, 6, friedman, 1.0, 10).fit().output.link, Link::Identity);
}

#[test]
fn near_copies_of_a_strong_input_hide_no_weak_interactions() {
    let weak = |x: &[f64]| (1..7).map(|t| (x[t] - 0.5) * (x[t + 1] - 0.5)).sum::<f64>();
    let with_copies = |rows, noise, seed| {
        let mut rows = Rows::draw(rows, 40, |x| 6.0 * x[0] + weak(x), noise, seed);
        rows.x.iter_mut().for_each(|x| (8..40).for_each(|t| x[t] = x[0] + 0.01 * x[t]));
        rows
    };
    // The interactions have a deviation of 0.2.
    assert_below(with_copies(2000, 0.0, 12).rmse(&with_copies(5000, 0.7, 11).fit()), 0.11);
}
