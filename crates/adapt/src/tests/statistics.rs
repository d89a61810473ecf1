use nalgebra::DMatrix;

use super::{assert_close, column, uniform};
use crate::combination::Products;
use crate::evidence::{Evidence, Groups, HeldOut};
use crate::lambda::{self, Walk};
use crate::{Tuning, folds};

fn centred(count: usize, seed: u64) -> Vec<f32> {
    uniform(count, seed).iter().map(|x| x - 0.5).collect()
}

fn evidence_of(values: &[f32], residuals: &[f32], groups: Groups) -> Evidence {
    Evidence::of_rows(&[HeldOut { values, residuals, rows: None }], values.len(), groups)
}

#[test]
fn the_combination_is_least_squares_on_the_columns_that_help() {
    let columns = [1, 2, 3].map(|seed| centred(200, seed));
    let noise = centred(200, 4);
    let residual = Vec::from_iter((0..200).map(|i| columns[0][i] + 0.5 * columns[1][i] - columns[2][i] + noise[i]));
    let products = Products::new(&columns.each_ref().map(Vec::as_slice), &residual);
    let r = column(residual.iter().map(|&r| r.into()));
    for (least, used) in [(f64::NEG_INFINITY, 3), (0.0, 2)] {
        let design = DMatrix::from_fn(200, used, |i, j| f64::from(columns[j][i]));
        let gram = design.tr_mul(&design);
        let wanted = (&gram + DMatrix::from_diagonal(&gram.diagonal()) * 0.1).lu().solve(&design.tr_mul(&r)).unwrap();
        let found = products.coefficients(0.1, least);
        assert_close(&column(found.iter().copied()), &wanted.clone().resize(3, 1, 0.0), 1e-3);
        let gain = r.norm_squared() - (&r - design * wanted).norm_squared();
        assert!((products.gain(&found) / gain - 1.0).abs() < 1e-3);
    }
}

#[test]
fn the_significance_is_that_of_the_slopes_with_one_row_left_out() {
    let (v, noise) = (centred(2000, 5), centred(2000, 6));
    let r = Vec::from_iter(v.iter().zip(&noise).map(|(v, noise)| 0.1 * v + 4.0 * v * noise));
    let slope = |without: usize| {
        let sum = |other: &[f32]| (0..2000).filter(|&i| i != without).map(|i| f64::from(v[i] * other[i])).sum::<f64>();
        sum(&r) / sum(&v)
    };
    let (all, evidence) = (slope(usize::MAX), evidence_of(&v, &r, None));
    let t = all / (0..2000).map(|row| (slope(row) - all).powi(2)).sum::<f64>().sqrt();
    assert!((evidence.slope / all - 1.0).abs() < 1e-4 && (evidence.significance() / t - 1.0).abs() < 0.01);
}

/// A normal deviate exceeds 2 in 2.3 % of draws. Copies of a row are no further evidence if they form a group.
#[test]
fn noise_passes_the_test_as_seldom_as_it_should() {
    let share = |units: usize, copies: usize, grouped: bool| {
        let groups = Vec::from_iter((0..units as u32).cycle().take(units * copies));
        let passes = |&seed: &u64| {
            let [v, r] = [2 * seed, 2 * seed + 1].map(|seed| centred(units, seed).repeat(copies));
            evidence_of(&v, &r, grouped.then_some((&groups, units))).significance() > 2.0
        };
        (0..2000).filter(passes).count() as f64 / 2000.0
    };
    assert!((0.012..0.035).contains(&share(500, 1, false)));
    assert!(share(8, 1, false) < 0.035 && share(8, 50, true) < 0.035 && share(8, 50, false) > 0.2);
}

#[test]
fn the_walk_ends_at_the_best_lambda_from_either_side() {
    let evidence = |&lambda: &f64| Evidence::new(100.0 - (lambda / 36.0).ln().abs(), 100.0, 1.0, 100.0);
    for start in [1.0 / 216.0, 36.0, 7776.0] {
        let walk = Walk::full(&Tuning::default(), 1);
        assert!((lambda::search((start, start), walk, |lambda| lambda, evidence, |_| 0.0).0 - 36.0).abs() < 1e-9);
        // A margin holds back a weaker penalty, and never a stronger one.
        assert!(
            (lambda::search((start, start), walk, |lambda| lambda, evidence, |_| 1e3).0 - start.max(36.0)).abs() < 1e-9
        );
    }
}

#[test]
fn every_block_of_units_fills_every_fold_once() {
    for (units, count) in [(70, 7), (75, 7), (3, 7), (11, 2)] {
        let assigned = Vec::from_iter((0..units).map(|position| folds::fold(position, units, count, 9)));
        for block in assigned.chunks(count) {
            assert!((0..block.len()).all(|fold| block.contains(&fold)), "{block:?}");
        }
    }
}
