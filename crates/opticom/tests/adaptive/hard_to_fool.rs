//! Data that tempt a search to overfit, under default settings.

use opticom::model::Link;
use opticom::{Column, Dataset, Model, Options};
use rand::RngExt;

use crate::{Rows, assert_below, excess, friedman, normal, rmse, rng};

fn wild_lines(model: &Model) -> &[u64] {
    &model.report.adaptive.as_ref().unwrap().wild_lines
}

#[test]
fn pure_noise_gives_nearly_the_mean() {
    for (count, draws, limit) in [(20, 12, 0.2), (200, 6, 0.08), (20_000, 1, 0.02)] {
        let wobble = |seed| {
            let rows = Rows::draw(count, 10, |_| 0.0, 1.0, seed);
            excess(&rows.fit(), |_| rows.y.iter().sum::<f64>() / count as f64)
        };
        assert_below((0..draws).map(wobble).sum::<f64>() / draws as f64, limit);
    }
}

#[test]
fn a_linear_truth_needs_few_rows() {
    let truth = |x: &[f64]| 3.0 * x[0] - 2.0 * x[1] + x[2] + x[3] + 0.5 * x[4];
    // Least squares in the true model is off by 0.3 · √(6 / 50) = 0.10.
    let errors = (0..4).map(|seed| excess(&Rows::draw(50, 5, truth, 0.3, seed).fit(), truth));
    assert_below(errors.sum::<f64>() / 4.0, 0.17);
}

#[test]
fn a_lognormal_target_gets_a_log_scale_and_still_its_mean() {
    let logarithm = |x: &[f64]| 3.0 * x[0] + (6.0 * x[1]).sin();
    let mut rows = Rows::draw(5000, 4, logarithm, 0.7, 20);
    rows.y.iter_mut().for_each(|y| *y = y.exp());
    let (model, test) = (rows.fit(), Rows::draw(4000, 4, |x| (logarithm(x) + 0.245).exp(), 0.0, 21));
    std::assert_matches!(model.output.link, Link::Log { .. });
    assert!(wild_lines(&model).is_empty());
    // The median lies 22 % below the mean.
    assert_below((test.predicted(&model).iter().sum::<f64>() / test.y.iter().sum::<f64>() - 1.0).abs(), 0.05);
    assert_below(test.rmse(&model), 1.2);
}

#[test]
fn a_target_that_is_never_negative_is_never_predicted_so() {
    let mut rows = Rows::draw(1000, 3, |x| 2.0 * x[0] + x[1] - 1.0, 0.2, 22);
    rows.y.iter_mut().for_each(|y| *y = y.max(0.0));
    assert!(Rows::draw(5000, 3, |_| 0.0, 0.0, 23).predicted(&rows.fit()).iter().all(|&prediction| prediction >= 0.0));
}

#[test]
fn coded_targets_are_left_out_and_named() {
    let mut rows = Rows::draw(2000, 6, friedman, 1.0, 24);
    (rows.y[6], rows.y[700], rows.y[1500]) = (9999.0, -999.0, 9999.0);
    let model = rows.fit();
    assert_eq!(wild_lines(&model), [7, 701, 1501]);
    assert_below(excess(&model, friedman), 0.3);
}

#[test]
fn heavy_tails_and_rare_but_predictable_targets_are_kept() {
    for seed in 0..8 {
        let mut rows = Rows::draw(500, 2, |_| 0.0, 2.0, seed);
        rows.y.iter_mut().for_each(|y| *y = y.exp());
        assert!(wild_lines(&rows.fit()).is_empty());
    }
    let resonance = |x: &[f64]| if x[0] > 0.98 { 500.0 } else { x[1] };
    let model = Rows::draw(2000, 2, resonance, 0.0, 25).fit();
    assert!(wild_lines(&model).is_empty());
    assert_below((model.predict_row(&[0.995, 0.5]) - 500.0).abs(), 25.0);
}

#[test]
fn repeated_rows_change_nothing() {
    let once = Rows::draw(300, 6, friedman, 2.0, 26);
    let thrice = Rows { x: [&once.x[..]; 3].concat(), y: once.y.repeat(3) };
    let (a, b) = (once.fit(), thrice.fit());
    assert_below(rmse(&once.predicted(&a), &once.predicted(&b)), 1e-9);
    assert_below((a.report.estimated_rmse.unwrap() - b.report.estimated_rmse.unwrap()).abs(), 1e-9);
}

/// Runs of 25 rows share a random effect, and nearly share two inputs that therefore identify them.
#[test]
fn related_rows_stay_in_one_fold() {
    let truth = |x: &[f64]| 3.0 * x[0];
    let errors = [27, 29, 31, 33].map(|seed| {
        let (mut rows, mut rng) = (Rows::draw(2000, 3, truth, 0.2, seed), rng(seed + 1));
        for (x, y) in rows.x.chunks_mut(25).zip(rows.y.chunks_mut(25)) {
            let (place, effect): ([f64; 2], _) = (rng.random(), normal(&mut rng));
            x.iter_mut().for_each(|x| (x[1], x[2]) = (place[0] + 1e-3 * x[1], place[1] + 1e-3 * x[2]));
            y.iter_mut().for_each(|y| *y += effect);
        }
        let groups = Column::numeric("run", (0..2000).map(|row| f64::from(row / 25)));
        let grouped = Dataset::new(rows.table(), Column::numeric("y", rows.y.clone()), None, Some(groups)).unwrap();
        let ordered = rows.fit_with(&Options { ordered: true, ..Options::default() });
        let related = [opticom::fit(&grouped, &Options::default()).unwrap(), ordered];
        assert!(related.iter().all(|model| model.report.estimated_rmse.unwrap() > 0.8));
        assert!(excess(&rows.fit_with(&Options { independent: true, ..Options::default() }), truth) > 0.5);
        related.map(|model| excess(&model, truth))
    });
    [0, 1].into_iter().for_each(|way| assert_below(crate::mean(&errors.map(|both| both[way])), 0.35));
}

#[test]
fn the_estimated_error_is_the_error_on_new_rows() {
    for (count, noise) in [(2000, 0.3), (2000, 3.0), (10_000, 1.0)] {
        let model = Rows::draw(count, 8, friedman, noise, 29).fit();
        let ratio = model.report.estimated_rmse.unwrap() / Rows::draw(10_000, 8, friedman, noise, 30).rmse(&model);
        assert!((0.93..1.1).contains(&ratio), "{ratio} at {count} rows");
    }
}

#[test]
fn a_target_of_few_values_shows_no_detail_that_is_not_there() {
    let mut rows = Rows::draw(12_000, 3, |_| 0.0, 1.0, 1);
    rows.y.iter_mut().for_each(|y| *y = f64::from(*y > 0.0));
    let model = rows.fit();
    assert_below(excess(&model, |_| 0.5), 0.015);
    crate::assert_between(0.498, model.report.estimated_rmse.unwrap(), 0.505);
}
