use std::sync::atomic::{AtomicU32, Ordering};

use opticom_assemble::{Block, Monitor, Unwatched};
use opticom_combine::{CombineError, Fit, SearchEnd, Settings, fit, mean_squared_error};

use crate::{sample, wave};

fn searched<const D: usize>(rows: usize, settings: Settings, monitor: &dyn Monitor, truth: fn([f64; D]) -> f64) -> Fit {
    let [a, b, c] = [1, 2, 3].map(|seed| sample(rows / 3, seed, 0.1, truth));
    fit(&[&a, &b, &c], &settings, monitor).unwrap()
}

#[test]
fn the_choice_is_near_the_best_and_its_error_is_as_estimated() {
    let (chosen, unseen) = (searched(3000, Settings::default(), &Unwatched, wave), sample(5000, 9, 0.1, wave));
    let error = |fit: &Fit| mean_squared_error(&unseen, &fit.grids).unwrap();
    let given = |level, lambda| Settings { level: Some(level), lambda: Some(lambda), ..Settings::default() };
    let others = (0..5).flat_map(|level| [1e-6, 1e-4, 1e-2].map(|lambda| given(level, lambda)));
    let best = others.map(|settings| error(&searched(3000, settings, &Unwatched, wave))).fold(f64::MAX, f64::min);
    assert!(error(&chosen) < 1.05 * best, "{} against {best}", error(&chosen));
    let search = chosen.search.unwrap();
    assert_eq!(search.end, SearchEnd::Settled);
    assert!((search.held_out_mse / error(&chosen) - 1.0).abs() < 0.2, "{search:?}");
}

#[test]
fn levels_that_gain_nothing_do_not_hide_a_fine_wave() {
    let fit = searched(3000, Settings::default(), &Unwatched, |[x]| (8.0 * std::f64::consts::PI * x).cos());
    assert!(fit.level >= 5 && fit.search.unwrap().held_out_mse < 0.012, "{:?}", fit.search);
}

#[test]
fn noise_is_smoothed_away() {
    let fit = searched(300, Settings::default(), &Unwatched, |[_, _]| 0.0);
    assert!(mean_squared_error(&sample(1000, 9, 0.0, |[_, _]| 0.0), &fit.grids).unwrap() < 1e-3);
}

#[test]
fn one_extreme_row_does_not_move_lambda() {
    let lambda = |extreme: f64| {
        let [a, b, mut c] = [1, 2, 3].map(|seed| sample(60, seed, 0.1, |[x, y, z]| wave([x * x, y, z])));
        c.extend(Block::from_rows([([1.0, 1.0, 1.0], extreme)]));
        fit(&[&a, &b, &c], &Settings { level: Some(1), ..Settings::default() }, &Unwatched).unwrap().lambda
    };
    let usual = lambda(wave([1.0; 3]));
    assert!([-8.0, 3.0].into_iter().all(|extreme| (lambda(extreme) / usual).log10().abs() < 1.01), "{usual}");
}

#[test]
fn what_is_given_is_kept() {
    assert_eq!(searched(3000, Settings { max_level: 1, ..Settings::default() }, &Unwatched, wave).level, 1);
    assert_eq!(searched(300, Settings { level: Some(1), ..Settings::default() }, &Unwatched, wave).level, 1);
    assert_eq!(searched(300, Settings { lambda: Some(0.02), ..Settings::default() }, &Unwatched, wave).lambda, 0.02);
    let one_fold = fit(&[&sample(300, 1, 0.1, wave)], &Settings::default(), &Unwatched);
    std::assert_matches!(one_fold, Err(CombineError::TooFewRows));
}

#[test]
fn a_stopped_search_returns_its_best_so_far() {
    /// Stops once level 2 has begun.
    struct Impatient(AtomicU32);
    impl Monitor for Impatient {
        fn progress(&self, stage: &str, done: u64, total: u64) {
            assert!(done <= total);
            self.0.fetch_add(stage.starts_with("level 2").into(), Ordering::Relaxed);
        }

        fn should_stop(&self) -> bool {
            self.0.load(Ordering::Relaxed) > 0
        }
    }
    for (start, level) in [(0, 1), (1, 0)] {
        let fit = searched(3000, Settings::default(), &Impatient(start.into()), wave);
        assert_eq!((fit.level, fit.search.unwrap().end), (level, SearchEnd::Stopped));
    }
}

#[test]
fn the_search_stops_before_a_level_that_would_not_fit() {
    let settings =
        Settings { memory: 150_000, technique: opticom_combine::Technique::Classical, ..Settings::default() };
    let fit = searched(30_000, settings, &Unwatched, |[x, y]| (20.0 * x).sin() * (20.0 * y).sin());
    assert!(matches!(fit.search.unwrap().end, SearchEnd::Memory(level) if level > fit.level), "{:?}", fit.search);
}
