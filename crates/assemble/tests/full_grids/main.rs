//! The normal equations and the Laplacians against dense matrices that are built another way.

mod normal;
mod stiffness;

use nalgebra::DMatrix;
use opticom_grid::{Basis, Grid, Level};

const BASES: [Basis; 2] = [Basis::Simplicial, Basis::Multilinear];

fn unit(len: usize, index: usize) -> Vec<f64> {
    (0..len).map(|i| f64::from(i == index)).collect()
}

/// Every basis function of a grid, as a grid.
fn basis_functions(level: &Level, basis: Basis) -> Vec<Grid> {
    let shape = level.shape().unwrap();
    (0..shape.nodes()).map(|node| Grid::dense(shape.clone(), basis, unit(shape.nodes(), node)).unwrap()).collect()
}

/// The matrix of a linear map.
fn dense(columns: usize, mut product: impl FnMut(&[f64]) -> Vec<f64>) -> DMatrix<f64> {
    DMatrix::from_columns(&Vec::from_iter((0..columns).map(|column| product(&unit(columns, column)).into())))
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-12 * largest), "{found:?} ≠ {expected:?}");
}

#[cfg(feature = "sprs")]
#[track_caller]
fn assert_same(found: &opticom_assemble::sprs::CsMat<f64>, expected: &DMatrix<f64>) {
    let found = DMatrix::from_fn(found.rows(), found.cols(), |i, j| found.get(i, j).copied().unwrap_or(0.0));
    assert_close(found.as_slice(), expected.as_slice());
}
