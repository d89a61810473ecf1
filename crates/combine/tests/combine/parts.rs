//! The parts of a fit, and what each entry point refuses.

use nalgebra::{DMatrix, DVector};
use opticom_assemble::{Block, Source, Unwatched, matrices};
use opticom_combine::*;
use opticom_grid::{Basis, Grid, GridSum, IndexSet, Level, Term};

use crate::{BASES, fitted, fixed, sample, wave};

const LIMITS: Limits = Limits { tolerance: 1e-12, iterations: 2000 };

#[test]
fn one_grid_has_the_dense_solution() {
    let (rows, level) = (sample(400, 1, 0.1, |[a, b, c, d, e]| a * e - b * c + d), Level::from([0, 0, 1, 0, 2]));
    let dense = |matrix: opticom_assemble::sprs::CsMat<f64>| {
        DMatrix::from_fn(matrix.rows(), matrix.cols(), |i, j| matrix.get(i, j).copied().unwrap_or(0.0))
    };
    for basis in BASES {
        let b = dense(matrices::design(&rows, &level, basis).unwrap());
        let system = b.tr_mul(&b) + 1e-3 * 400.0 * dense(matrices::stiffness(&level, basis).unwrap());
        let exact = system.lu().solve(&b.tr_mul(&DVector::from_column_slice(rows[0].targets()))).unwrap();
        let solve =
            |limits| solve_grid(&rows, &level, 1e-3, limits, &Settings { basis, ..Settings::default() }).unwrap();
        let (found, short) = (solve(LIMITS), solve(Limits { iterations: 2, ..LIMITS }).outcome);
        assert!((0..).zip(&exact).all(|(node, exact)| (found.grid.node_value(node) - exact).abs() < 1e-8));
        assert_eq!((found.outcome.stop, short.stop, short.iterations), (Stop::Converged, Stop::IterationLimit, 2));
    }
}

#[test]
fn the_parts_give_the_whole_fit() {
    let (rows, settings) = (sample(300, 2, 0.1, wave), fixed(Technique::Optimised, Basis::Simplicial, 2, 1e-4));
    let solve = |(level, _): &(Level, f64)| solve_grid(&rows, level, 1e-4, LIMITS, &settings).unwrap().grid;
    let parts = combine_grids(&rows, IndexSet::regular(3, 2).scheme().iter().map(solve), 1e-4).unwrap();
    let [ours, whole] = [&parts.grids, &fitted(&rows, settings).grids].map(|grids| grids.values(rows[0].points()));
    assert!(ours.iter().zip(whole).all(|(ours, whole)| (ours - whole).abs() < 1e-6));
}

#[test]
fn dependent_solutions_lower_the_rank() {
    let best = combine_projections(&[2.0, 2.0], |f, g| f * g).unwrap();
    assert!(best.rank == 1 && best.values.iter().all(|c| (c - 0.5).abs() < 1e-12), "{best:?}");
    let best = optimal_coefficients(&[[2.0, 0.0], [0.0, 4.0]], Some(&[1.0, 1.0])).unwrap();
    assert_eq!(best.values, [0.5, 0.25]);
}

#[test]
fn what_is_no_gram_matrix_is_refused() {
    let wrong: [&[&[f64]]; 4] = [&[&[1.0, 0.0], &[0.0]], &[&[f64::NAN]], &[&[1.0, 0.5], &[0.0, 1.0]], &[&[-1.0]]];
    assert!(wrong.iter().all(|gram| matches!(optimal_coefficients(gram, None), Err(CombineError::Gram(_)))));
    assert!(optimal_coefficients(&[[1.0]], Some(&[1.0, 2.0])).is_err());
}

#[test]
fn every_entry_refuses_wrong_rows() {
    let with = |point: &[f64], target| Block::from_rows([(&[0.5, 0.5][..], 1.0), (point, target)]);
    let cases = [
        (with(&[0.5, f64::NAN], 1.0), "row 1: coordinate 1 is NaN"),
        (with(&[-0.1, 0.5], 1.0), "row 1: coordinate 0 is -0.1"),
        (with(&[0.5, 0.5], f64::INFINITY), "must be finite"),
        (with(&[0.5], 1.0), "a point has 1 coordinates, where 2 are expected"),
        (vec![Block::new(vec![0.5; 2], vec![1.0], Some(vec![-1.0]))], "row 0: the weight"),
        (vec![Block::new(vec![0.5; 4], vec![1.0; 2], Some(vec![1.0]))], "one point, target and weight"),
        (Vec::new(), "a fit needs rows"),
    ];
    let (settings, level) = (fixed(Technique::Classical, Basis::Simplicial, 1, 1e-3), Level::from([1, 0]));
    let grid = Grid::interpolating(&level, Basis::Simplicial, |x| x[0]).unwrap();
    let sum = GridSum { terms: vec![Term { coefficient: 1.0, grid: grid.clone() }] };
    let errors = |rows: &dyn Source| {
        [
            fit_index_set(rows, &IndexSet::regular(2, 1), 1e-3, &settings, &Unwatched).err(),
            solve_grid(rows, &level, 1e-3, LIMITS, &settings).err(),
            combine_grids(rows, [grid.clone()], 1e-3).err(),
            Functional::new(rows, &sum).err(),
        ]
    };
    for (rows, message) in cases {
        for error in errors(&rows).into_iter().chain([fit(&[&rows], &settings, &Unwatched).err()]) {
            assert!(error.as_ref().is_some_and(|error| error.to_string().contains(message)), "{message}: {error:?}");
        }
    }
    assert!(errors(&Block::from_rows([([0.5], 1.0)])).iter().all(Option::is_some));
}
