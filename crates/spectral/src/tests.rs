//! The posterior against the textbook formulas of a Gaussian process.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, ColRef, Mat};
use opticom_grid::Points;

use crate::index_set::likeliest;
use crate::posterior::{Design, Posterior};
use crate::prior::Prior;
use crate::{Fit, Problem, Variable};

#[test]
fn both_forms_agree_with_a_dense_process() {
    const ROWS: usize = 24;
    let spread = |step: f64| (0..ROWS).map(move |i| (i as f64 * step).fract());
    let x = Vec::from_iter(spread(0.754_877_7).chain(spread(0.569_840_3)));
    let target = Vec::from_iter((0..ROWS).map(|i| (4.0 * x[i]).sin() + x[ROWS + i] * x[i]));
    let (variables, weights) = ([0, 1].map(Variable::new), Vec::from_iter(spread(0.3).map(|own| 0.5 + own)));
    let problem = Problem::new(&variables, Points::new(&x, ROWS), &target, Some(&weights)).unwrap();
    let groups = Vec::from_iter((0..ROWS as u32).map(|row| row % 10));
    for size in [8, 60] {
        let prior = Prior::new(&variables, 2);
        let indices = likeliest(&prior, &variables, &[], size, -100.0, &|_| false);
        let deviations = Col::from_fn(indices.len(), |j| (prior.log_variance(&indices[j]) / 2.0).exp());
        let design = Design::new(problem.basis(&indices));
        let posterior = Posterior::new(&design, &problem.target, deviations.clone(), 0.01).unwrap();
        let fit = Fit::new(&problem, &indices, (&design, &posterior), (Some(&groups), 0.0), 4000, 1).unwrap();

        let scaled = design.basis.view() * deviations.as_diagonal();
        let kernel = &scaled * scaled.transpose();
        let noisy = &kernel + Mat::<f64>::identity(ROWS, ROWS) * 0.01;
        let (y, inverse) = (ColRef::from_slice(&problem.target), noisy.partial_piv_lu().inverse());
        assert!((2.0 * posterior.cost - noisy.determinant().ln() - y.transpose() * &inverse * y).abs() < 1e-9);
        for row in 0..ROWS {
            let in_units = |value: f64| problem.mean + problem.deviation * value / problem.roots[row];
            let point = |t: usize| x[t * ROWS + row];
            assert!((fit.series.value_at(point) - in_units(kernel.row(row) * &inverse * y)).abs() < 1e-10);

            let others = Vec::from_iter((0..ROWS).filter(|&other| groups[other] != groups[row]));
            let without = Mat::from_fn(others.len(), others.len(), |i, j| noisy[(others[i], others[j])]);
            let across = Col::from_fn(others.len(), |i| kernel[(row, others[i])]);
            let pulls = without.partial_piv_lu().inverse() * &across;
            let held_out: f64 = others.iter().zip(pulls.iter()).map(|(&other, pull)| pull * y[other]).sum();
            assert!((fit.held_out[row] - in_units(held_out)).abs() < 1e-8);
            let relative = |variance: f64| variance / 0.01 / problem.roots[row].powi(2);
            let variance = relative(kernel[(row, row)] - across.transpose() * &pulls);
            assert!((fit.inflation[row].powi(2) / (1.0 + variance) - 1.0).abs() < 1e-6);

            let drawn = fit.draws.iter().map(|draw| draw.value_at(point).powi(2) / 4000.0).sum::<f64>();
            let variance = relative(kernel[(row, row)] - kernel.row(row) * &inverse * kernel.col(row));
            assert!((drawn / variance - 1.0).abs() < 0.1, "{drawn} for {variance}");
        }
    }
}

#[test]
fn the_index_set_keeps_its_limits() {
    let variables =
        [Variable { input: 0, degree: 1 }, Variable { input: 0, degree: 1 }, Variable { input: 1, degree: 2 }];
    let mut indices = likeliest(&Prior::new(&variables, 2), &variables, &[], 100, -100.0, &|_| false);
    indices.sort();
    let with = |first: Option<(u16, u8)>| {
        [None, Some((2, 1)), Some((2, 2))].map(|last| Vec::from_iter(first.into_iter().chain(last)))
    };
    let mut expected = [None, Some((0, 1)), Some((1, 1))].map(with).concat();
    expected.sort();
    assert_eq!(indices, expected);
}

#[test]
fn wrong_rows_are_refused() {
    let variables = [Variable::new(0)];
    let accepts = |x: &[f64], y: &[f64], weights| Problem::new(&variables, Points::new(x, 2), y, weights).is_ok();
    assert!(accepts(&[0.0, 1.0], &[1.0, 2.0], None));
    assert!(!accepts(&[0.0, 1.5], &[1.0, 2.0], None) && !accepts(&[0.0, f64::NAN], &[1.0, 2.0], None));
    assert!(!accepts(&[0.0, 1.0], &[1.0, 1.0], None) && !accepts(&[0.0, 1.0], &[1.0], None));
    assert!(!accepts(&[0.0, 1.0], &[1.0, 2.0], Some(&[1.0, 0.0])));
}
