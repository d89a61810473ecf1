//! The search and the passes with a second loss, and with several outputs.

use opticom_adapt::refine::{Class, FOLDS, Refiner, Rows, Settings};
use opticom_adapt::{Coordinate, Effort, Fit, Loss, Plan, Problem, Tuning, fit_with_loss};
use opticom_assemble::Unwatched;
use opticom_grid::{GridSum, Points};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

type LogOdds = fn([f64; 3]) -> f64;
const CURVED: LogOdds = |[a, b, _]| 3.0 * (5.0 * a).sin() * b;
const STRAIGHT: LogOdds = |[_, _, c]| 4.0 * c - 3.0;

/// Points coordinate by coordinate, and outcomes of 0 or 1 output by output.
fn draw(rows: usize, outputs: &[LogOdds], seed: u64) -> (Vec<f32>, Vec<f64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let x = Vec::from_iter((0..3 * rows).map(|_| rng.random::<f32>()));
    let chances = outputs.iter().flat_map(|of| (0..rows).map(|row| Loss::Logistic.mean(of(at(&x, row)))));
    let targets = chances.map(|chance| f64::from(rng.random_bool(chance))).collect();
    (x, targets)
}

fn at(x: &[f32], row: usize) -> [f64; 3] {
    [0, 1, 2].map(|t| x[t * x.len() / 3 + row].into())
}

fn search(x: &[f32], target: &[f64]) -> Vec<Fit> {
    let (rows, coordinates) = (x.len() / 3, [0, 1, 2].map(Coordinate::line));
    let problem = Problem {
        coordinates: &coordinates,
        points: Points::new(x, rows),
        target,
        weights: None,
        groups: None,
        sparse: None,
    };
    fit_with_loss(&problem, Loss::Logistic, &Plan::new(Effort::Default, rows, 0), &Unwatched).unwrap()
}

/// The root mean square error of the log-odds.
fn error(offset: f64, grids: &GridSum, truth: LogOdds) -> f64 {
    let (x, _) = draw(2000, &[], 99);
    let square = |row| (offset + grids.value_at(|t| at(&x, row)[t]) - truth(at(&x, row))).powi(2);
    ((0..2000).map(square).sum::<f64>() / 2000.0).sqrt()
}

#[test]
fn one_search_finds_the_log_odds_of_two_outputs() {
    let (x, targets) = draw(8000, &[CURVED, STRAIGHT], 1);
    let fits = search(&x, &targets);
    let errors = [0, 1].map(|output| error(fits[output].offset, &fits[output].grids, [CURVED, STRAIGHT][output]));
    // Both functions have a standard deviation of over 1.1.
    assert!(errors[0] < 0.2 && errors[1] < 0.12, "{errors:?}");
}

#[test]
fn classes_that_a_line_separates_give_finite_scores() {
    let (x, _) = draw(500, &[], 2);
    let fit = search(&x, &Vec::from_iter(x[..500].iter().map(|&a| f64::from(a > 0.5)))).remove(0);
    let [low, high] = [0.3, 0.7].map(|a| fit.offset + fit.grids.value_at(|t| [a, 0.5, 0.5][t]));
    assert!((-100.0..-3.0).contains(&low) && (3.0..100.0).contains(&high), "{low} {high}");
}

#[test]
fn passes_over_more_rows_sharpen_the_log_odds() {
    const ROWS: usize = 100_000;
    let (x, targets) = draw(1500, &[CURVED], 3);
    let Fit { offset, grids, .. } = search(&x, &targets).remove(0);
    let before = error(offset, &grids, CURVED);
    let settings = Settings {
        effort: Effort::Default,
        loss: Loss::Logistic,
        unit: 1.0,
        noise: 0.2,
        rows: ROWS as u64,
        searched_rows: 1500,
        related: false,
        max_nodes: None,
        sum_bytes: 1 << 24,
        tuning: Tuning::default(),
    };
    let mut refiner = Refiner::new(grids, &[0, 1, 2].map(Coordinate::line), settings);
    let (x, targets) = draw(ROWS, &[CURVED], 4);
    let (targets, weights) = (Vec::from_iter(targets.iter().map(|&y| y as f32)), vec![1.0; ROWS]);
    let classes = Vec::from_iter((0..ROWS).map(|row| Class::Fold { fold: row % FOLDS, unit: row as u64 }));
    while let Some(pass) = refiner.pass() {
        let scores = Vec::from_iter((0..ROWS).map(|row| (offset + refiner.base().value_at(|t| at(&x, row)[t])) as f32));
        let rows = Rows {
            points: Points::new(&x, ROWS),
            targets: &targets,
            scores: &scores,
            weights: &weights,
            classes: &classes,
        };
        refiner.take(&Vec::from_iter(pass.sums(&rows).into_iter().map(f64::from)));
    }
    let after = error(offset, &refiner.finish()[0], CURVED);
    assert!(after < 0.3 * before, "{after} {before}");
}
