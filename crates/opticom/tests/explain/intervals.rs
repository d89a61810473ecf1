use opticom::io::{decode_model, encode_model};
use opticom::{IntervalError, Model, Options};
use rand::RngExt;

use crate::models::*;

/// The mean follows x0, and the noise follows x1, which the mean ignores.
fn rows(count: usize, seed: u64, error: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    let rng = &mut rng(seed);
    let mut row = || {
        let [a, b] = [(); 2].map(|()| rng.random::<f64>());
        vec![a, b, (4.0 * a).sin() + (0.05 + 0.3 * b) * error(noise(rng))]
    };
    (0..count).map(|_| row()).collect()
}

/// The shares of the rows below and above their intervals, and the mean width.
fn misses(model: &Model, rows: &[Vec<f64>], coverage: f64) -> [f64; 3] {
    let ends = model.interval(&table(rows), coverage).unwrap();
    let mean = |of: &dyn Fn(f64, f64, f64) -> f64| {
        rows.iter().zip(ends.rows()).map(|(row, ends)| of(ends[0], row[2], ends[1])).sum::<f64>() / rows.len() as f64
    };
    [mean(&|low, y, _| f64::from(y < low)), mean(&|_, y, high| f64::from(y > high)), mean(&|low, _, high| high - low)]
}

#[test]
fn intervals_cover_and_follow_the_noise() {
    let (train, test) = (rows(12_000, 1, |z| z), rows(20_000, 2, |z| z));
    for options in [fast(), Options { level: Some(3), ..fast() }] {
        let model = fit(&train, &options);
        for coverage in [0.5, 0.9] {
            let [below, above, _] = misses(&model, &test, coverage);
            assert!((below + above - (1.0 - coverage)).abs() < 0.03, "{below} + {above}");
        }
        for (quarter, true_deviation) in [(0.0..0.25, 0.0875), (0.75..1.0, 0.3125)] {
            let part: Vec<_> = test.iter().filter(|row| quarter.contains(&row[1])).cloned().collect();
            let [below, above, width] = misses(&model, &part, 0.9);
            assert!((below + above - 0.1).abs() < 0.04, "{below} + {above}");
            assert!((width / (3.29 * true_deviation) - 1.0).abs() < 0.15, "{width}");
        }
        assert_eq!(
            decode_model(&encode_model(&model)).unwrap().spread.as_ref().unwrap().scales,
            model.spread.as_ref().unwrap().scales
        );
    }
}

#[test]
fn skewed_noise_leaves_equal_tails() {
    let skewed = |z: f64| (0.7 * z).exp();
    let [below, above, _] = misses(&fit(&rows(12_000, 3, skewed), &fast()), &rows(20_000, 4, skewed), 0.8);
    assert!((below - 0.1).abs() < 0.025 && (above - 0.1).abs() < 0.025, "{below}, {above}");
}

#[test]
fn small_tables_cover_on_average() {
    let test = rows(2000, 0, |z| z);
    let missed = |seed| misses(&fit(&rows(300, seed, |z| z), &fast()), &test, 0.8)[..2].iter().sum::<f64>();
    let mean = (1..=20).map(missed).sum::<f64>() / 20.0;
    assert!((0.14..0.24).contains(&mean), "{mean}");
}

#[test]
fn impossible_intervals_are_refused() {
    let rows = rows(100, 5, |z| z);
    let interval = |options, coverage| fit(&rows, &options).interval(&table(&rows), coverage).unwrap_err();
    assert_eq!(interval(fast(), 90.0), IntervalError::Coverage(90.0));
    std::assert_matches!(interval(fast(), 0.999), IntervalError::TooFewRows { most, .. } if most < 0.99);
    assert_eq!(interval(Options { level: Some(1), lambda: Some(1e-3), ..fast() }, 0.9), IntervalError::Uncalibrated);
}
