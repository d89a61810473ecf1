//! Ordinary tables on which a learner can be badly wrong, under default settings.

use nalgebra::{DMatrix, DVector};
use opticom::{Column, Dataset, Options, fit};
use rand::RngExt;

use crate::{Rows, assert_below, assert_between, both_ways, excess, friedman, has_note, mean, normal, rmse, rng};

/// The least test error of ridge regression at any λ, which no honest choice of λ can beat.
fn best_ridge(training: &Rows, test: &Rows) -> f64 {
    let design =
        |rows: &Rows| DMatrix::from_fn(rows.y.len(), rows.x[0].len() + 1, |i, j| *rows.x[i].get(j).unwrap_or(&100.0));
    let (x, new) = (design(training), design(test));
    let (gram, rhs) = (x.tr_mul(&x), x.tr_mul(&DVector::from_column_slice(&training.y)));
    let error = |power: i32| {
        let system = &gram + DMatrix::identity(x.ncols(), x.ncols()) * 3_f64.powi(power);
        rmse((&new * system.cholesky().unwrap().solve(&rhs)).as_slice(), &test.y)
    };
    (-9..4).map(error).fold(f64::INFINITY, f64::min)
}

#[test]
fn many_small_effects_are_fitted_as_well_as_by_ridge_regression() {
    let slopes = Rows::draw(120, 1, |_| 0.0, 1.0, 1).y;
    let sum = |x: &[f64]| x.iter().zip(&slopes).map(|(x, slope)| x * slope).sum::<f64>();
    let dense = |rows, seed| Rows::draw(rows, 120, sum, 0.3, seed);
    let one_hot = |rows, seed| {
        let mut rows = Rows::draw(rows, 1, |x| slopes[(120.0 * x[0]) as usize], 0.2, seed);
        rows.x.iter_mut().for_each(|x| *x = (0..120).map(|label| f64::from(label == (120.0 * x[0]) as u8)).collect());
        rows
    };
    // Eight overlapping bands, of which the target is the fourth's height.
    let spectra = |rows, seed| {
        let (mut rows, mut rng) = (Rows::draw(rows, 8, |x| x[3], 0.02, seed), rng(seed + 100));
        let band = |channel: u8, band: usize| (-(f64::from(channel) / 10.0 - band as f64).powi(2) / 3.0).exp();
        let light = |x: &[f64], channel| x.iter().enumerate().map(|(i, height)| height * band(channel, i)).sum::<f64>();
        rows.x
            .iter_mut()
            .for_each(|x| *x = (0..70).map(|channel| light(x, channel) + 1e-3 * normal(&mut rng)).collect());
        rows
    };
    let kinds: [&dyn Fn(usize, u64) -> Rows; 4] = [&dense, &dense, &one_hot, &spectra];
    for (draw, rows) in kinds.into_iter().zip([250, 1500, 900, 140]) {
        let (training, test) = (draw(rows, 2), draw(1000, 3));
        assert_below(test.rmse(&training.fit()), 1.1 * best_ridge(&training, &test));
    }
    // Least squares is off by 0.3 · √(121 / 16,000) = 0.026, and on the sample alone by twice that.
    assert_below(excess(&dense(16_000, 4).fit_with(&both_ways()[1]), sum), 0.04);
}

#[test]
fn tiny_exact_designs_are_followed() {
    let plane = |x: &[f64]| 7.0 + 2.0 * x[0] - 3.0 * x[1] + x[2];
    let corners = Vec::from_iter((0..8).map(|run| Vec::from_iter((0..3).map(|bit| f64::from(run >> bit & 1)))));
    assert_below(excess(&Rows { y: corners.iter().map(|x| plane(x)).collect(), x: corners }.fit(), plane), 0.02);

    let wave = |x: &[f64]| (6.0 * x[0]).sin();
    let points = Vec::from_iter((0..10).map(|i| vec![f64::from(i) / 9.0]));
    assert_below(excess(&Rows { y: points.iter().map(|x| wave(x)).collect(), x: points }.fit(), wave), 0.08);
}

#[test]
fn an_optimum_between_the_samples_is_a_peak() {
    let hill = |x: &[f64]| 90.0 - 40.0 * ((x[0] - 0.5).powi(2) + (x[1] - 0.5).powi(2));
    let mut rows = Rows::draw(120, 2, hill, 0.0, 5);
    rows.x.retain(|x| hill(x) < 88.0);
    rows.y.retain(|&y| y < 88.0);
    assert_between(89.5, rows.fit().predict_row(&[0.5, 0.5]), 90.5);
}

#[test]
fn a_block_of_identical_rows_or_one_heavy_row_spoils_nothing() {
    let rows = Rows::draw(12_000, 8, friedman, 4.0, 6);
    let mut with_block = rows.clone();
    with_block.x.extend(vec![vec![-9.0; 8]; 500]);
    with_block.y.extend((0..500).map(|row| f64::from(row % 2 * 30)));
    let weights = Column::numeric("w", (0..12_000).map(|row| if row == 77 { 1e7 } else { 1.0 }));
    let with_weight = Dataset::new(rows.table(), Column::numeric("y", rows.y.clone()), Some(weights), None).unwrap();
    for options in both_ways() {
        let clean = excess(&rows.fit_with(&options), friedman);
        assert_below(excess(&with_block.fit_with(&options), friedman), 2.0 * clean);
        assert_below(excess(&fit(&with_weight, &options).unwrap(), friedman), 1.5 * clean);
    }
}

#[test]
fn large_claims_are_kept_the_total_holds_and_no_premium_is_zero() {
    let (mut rows, mut rng) = (Rows::draw(16_000, 3, |x| 0.002 + 0.2 * x[0] * x[0], 0.0, 7), rng(8));
    for y in &mut rows.y {
        *y = if rng.random_bool(*y) { 900.0 * (1.8 * normal(&mut rng)).exp() } else { 0.0 };
    }
    for options in both_ways() {
        let model = rows.fit_with(&options);
        let premiums = rows.predicted(&model);
        assert_eq!(model.report.rows, 16_000);
        assert_between(0.99, mean(&premiums) / mean(&rows.y), 1.01);
        assert!(premiums.iter().all(|&premium| premium > 0.0));
    }
}

#[test]
fn skewed_targets_with_uneven_noise_keep_their_total() {
    for count in [250, 12_000] {
        let (mut rows, mut rng) = (Rows::draw(count, 3, |x| 4.0 * x[0] * x[1], 0.0, 9), rng(10));
        rows.y.iter_mut().zip(&rows.x).for_each(|(y, x)| *y = (*y + 1.8 * x[2] * normal(&mut rng)).exp());
        for options in both_ways() {
            assert_between(0.99, mean(&rows.predicted(&rows.fit_with(&options))) / mean(&rows.y), 1.01);
        }
    }
}

#[test]
fn a_frequent_code_is_missing_and_any_other_far_value_is_kept() {
    let truth = |x: &[f64]| 20.0 + friedman(x);
    let with = |value: f64, step: usize| {
        let mut rows = Rows::draw(10_000, 5, truth, 1.0, 11);
        rows.y.iter_mut().step_by(step).for_each(|y| *y = value);
        rows
    };
    for options in both_ways() {
        for code in [-200.0, 9999.0] {
            let model = with(code, 5).fit_with(&options);
            assert_eq!((&model.report.missing_targets[..], model.report.rows), (&[code][..], 8000));
            assert_below(excess(&model, truth), 0.2);
        }
        let model = with(8765.0, 5000).fit_with(&options);
        assert!(model.report.rows == 10_000 && has_note(&model, "8765 on line 1"));
        let declared = Options { missing_targets: Some(vec![8765.0]), ..options };
        assert_eq!(with(8765.0, 5000).fit_with(&declared).report.rows, 9998);
    }
}

#[test]
fn near_copies_of_an_input_share_its_slope() {
    for seed in 0..4 {
        let (mut rows, mut rng) = (Rows::draw(250, 2, |x| 6.0 * x[0] + x[1], 0.5, seed), rng(seed + 50));
        rows.x.iter_mut().for_each(|x| x.extend([(); 5].map(|()| x[0] + 2e-3 * normal(&mut rng))));
        let slopes = rows.fit().gradient(&rows.table()).unwrap();
        assert_between(6.0, slopes.iter().map(|slope| slope.abs()).sum::<f64>() / 250.0, 9.0);
    }
}
