//! The solvers against closed forms and dense solves.

use nalgebra::{DMatrix, DVector};
use opticom_grid::simd::{F32x8, Lanes};
use opticom_solve::{ConjugateGradients, Jacobi, Limits, Outcome, Stop, truncated_solve};

const TIGHT: Limits = Limits { tolerance: 1e-12, iterations: 200 };

/// Numbers in (−1, 1) without a pattern that a solver could use.
fn scattered(i: usize) -> f64 {
    ((i * i + 1) as f64).sin()
}

/// `tridiag(−1, diagonal, −1)` in each lane.
fn solve_chain<L: Lanes>(diagonal: L, rhs: &[L], x: &mut [L], limits: Limits) -> (Outcome, usize) {
    let mut products = 0;
    let mut matrix = |x: &[L], out: &mut [L]| {
        products += 1;
        let at = |i: usize| x.get(i).copied().unwrap_or(L::ZERO);
        (0..x.len()).for_each(|i| out[i] = diagonal * x[i] - at(i.wrapping_sub(1)) - at(i + 1));
    };
    let mut jacobi = Jacobi::new(vec![diagonal; rhs.len()]);
    (ConjugateGradients::default().solve(&mut matrix, &mut jacobi, rhs, x, limits), products)
}

#[test]
fn a_loaded_string_hangs_in_a_parabola() {
    let mut x = [0.0; 20];
    let (outcome, products) = solve_chain(2.0, &[2.0; 20], &mut x, TIGHT);
    // A symmetric load excites half of the twenty eigenvectors.
    assert_eq!((outcome.stop, outcome.iterations, products), (Stop::Converged, 10, 10));
    assert!((1..=20).all(|i| (x[i - 1] - (i * (21 - i)) as f64).abs() < 1e-9));
    let (again, products) = solve_chain(2.0, &[2.0; 20], &mut x, Limits { tolerance: 1e-9, ..TIGHT });
    assert_eq!((again.stop, again.iterations, products), (Stop::Converged, 0, 1));
}

#[test]
fn a_badly_scaled_system_matches_cholesky() {
    let factor = DMatrix::from_fn(60, 30, |i, j| scattered(i * 30 + j) * 3_f64.powi(j as i32 - 15));
    let (dense, rhs) = (factor.tr_mul(&factor), factor.tr_mul(&DVector::from_fn(60, |i, _| scattered(i))));
    let mut matrix = |x: &[f64], out: &mut [f64]| out.copy_from_slice((&dense * DVector::from(x.to_vec())).as_slice());
    let (mut x, mut jacobi) = (vec![0.0; 30], Jacobi::new(dense.diagonal().iter().copied()));
    let outcome = ConjugateGradients::default().solve(&mut matrix, &mut jacobi, rhs.as_slice(), &mut x, TIGHT);
    assert!(outcome.stop == Stop::Converged && outcome.iterations < 45, "{outcome:?}");
    let exact = dense.clone().cholesky().unwrap().solve(&rhs);
    assert!(x.iter().zip(&exact).all(|(x, exact)| (x / exact - 1.0).abs() < 1e-8));
}

#[test]
fn each_lane_gets_the_bits_that_it_would_get_alone() {
    let limits = Limits { tolerance: 1e-5, iterations: 100 };
    let diagonal = F32x8([2.0, 2.1, 2.5, 3.0, 10.0, 1e6, 2.0, 4.0]);
    let rhs: Vec<_> =
        (0..40).map(|i| F32x8::from_fn(|lane| f32::from(lane != 6) * scattered(i + lane) as f32)).collect();
    let mut x = vec![F32x8::splat(0.5); 40];
    assert_eq!(solve_chain(diagonal, &rhs, &mut x, limits).0.stop, Stop::Converged);
    let lane_of = |values: &[F32x8], lane| values.iter().map(|value| value.lane(lane)).collect::<Vec<_>>();
    for lane in 0..8 {
        let mut alone = [0.5; 40];
        solve_chain(diagonal.lane(lane), &lane_of(&rhs, lane), &mut alone, limits);
        assert_eq!(lane_of(&x, lane), alone);
    }
    assert_eq!(lane_of(&x, 6), [0.0; 40]);
}

#[test]
fn a_failed_solve_says_why() {
    let (short, _) = solve_chain(2.0, &[2.0; 20], &mut [0.0; 20], Limits { iterations: 3, ..TIGHT });
    assert!(short.stop == Stop::IterationLimit && short.iterations == 3 && short.residual > 0.1, "{short:?}");
    assert_eq!(solve_chain(0.5, &[2.0; 20], &mut [0.0; 20], TIGHT).0.stop, Stop::Breakdown);
    assert_eq!(solve_chain(2.0, &[f64::NAN; 20], &mut [0.0; 20], TIGHT).0.stop, Stop::Breakdown);
}

#[test]
fn only_trustworthy_eigenvalues_are_kept() {
    let vectors = DMatrix::from_fn(6, 6, |i, j| scattered(i * 6 + j)).qr().q();
    for (values, rank) in [([4.0, 2.0, 1.0, 1e-3, 1e-6, 1e-15], 5), ([4.0, 2.0, 1.0, 1e-3, 0.0, -2e-3], 3)] {
        let matrix = &vectors * DMatrix::from_diagonal(&DVector::from(values.to_vec())) * vectors.transpose();
        let rhs = &matrix * vectors.column_sum();
        let solved = truncated_solve(|_, _| 0.0, |i, j| matrix[(i, j)], rhs.as_slice()).unwrap();
        assert_eq!(solved.rank, rank);
        assert!((DVector::from(solved.solution) - vectors.columns(0, rank).column_sum()).norm() < 1e-8);
    }
    assert_eq!(truncated_solve(|_, _| 0.0, |_, _| 0.0, &[0.0; 3]).unwrap().solution, [0.0; 3]);
    assert_eq!(truncated_solve(|_, _| 0.0, |_, _| f64::NAN, &[1.0; 3]), None);
}

#[test]
fn a_direction_that_the_inexact_part_nearly_cancels_is_dropped() {
    let inexact = |i: usize, j: usize| if i == j { [1.0, -0.2, -0.999][i] } else { 0.0 };
    let solved = truncated_solve(|i, j| f64::from(i == j), inexact, &[1.0; 3]).unwrap();
    assert_eq!((solved.solution, solved.rank), (vec![0.5, 1.25, 0.0], 2));
}

#[test]
fn vectors_of_the_wrong_size_are_reported() {
    let (mut identity, limits) =
        (|x: &[f64], out: &mut [f64]| out.copy_from_slice(x), Limits { tolerance: 1e-9, iterations: 9 });
    for (diagonal, unknowns) in [(2, 3), (3, 2)] {
        let (mut jacobi, mut x) = (Jacobi::new(vec![1.0; diagonal]), vec![0.0; unknowns]);
        let outcome = ConjugateGradients::default().solve(&mut identity, &mut jacobi, &[1.0; 2], &mut x, limits);
        assert_eq!(outcome.stop, Stop::WrongSize);
    }
}
