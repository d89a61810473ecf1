//! The stencil, PCG and opticom on a PDE: `−Δu = f` on the unit square, with `u = sin πx · sin πy` and a zero boundary.
//!
//! `cargo run --release -p opticom-combine --example poisson`

use std::error::Error;
use std::f64::consts::PI;

use opticom_assemble::Stiffness;
use opticom_combine::{GradientProduct, gradient_products, optimal_coefficients};
use opticom_grid::{Basis, Grid, GridSum, IndexSet, Level, Term};
use opticom_solve::{ConjugateGradients, Jacobi, Limits, Stop};

fn exact(x: &[f64]) -> f64 {
    (PI * x[0]).sin() * (PI * x[1]).sin()
}

/// The Galerkin solution in the d-linear basis.
fn solve(level: &Level) -> Result<Grid, Box<dyn Error>> {
    let at_nodes = |function: &dyn Fn(&[f64]) -> f64| {
        let grid = Grid::interpolating(level, Basis::Multilinear, function)?;
        Ok::<_, Box<dyn Error>>(Vec::from_iter((0..grid.stored_nodes() as u32).map(|node| grid.node_value(node))))
    };
    // A hat of width h takes `sin πx · 2(1 − cos πh)/(π²h)` of that sine, and f is `2π²u`.
    let widths = level.iter().map(|&level| 0.5_f64.powi(level.into()));
    let load: f64 = widths.map(|h| 2.0 * (1.0 - (PI * h).cos()) / (PI * PI * h)).product();
    let rhs = at_nodes(&|x| 2.0 * PI * PI * load * exact(x))?;

    // The stencil has natural boundaries. A zero on the preconditioner's diagonal holds a node at its start instead.
    let inside = at_nodes(&|x| f64::from(x.iter().all(|&x| 0.0 < x && x < 1.0)))?;
    let mut stiffness = Stiffness::new(level, Basis::Multilinear)?;
    let mut jacobi = Jacobi::new(stiffness.diagonal().iter().zip(inside).map(|(entry, inside)| entry * inside));
    let mut laplacian = |x: &[f64], out: &mut [f64]| {
        out.fill(0.0);
        stiffness.add_product(1.0, x, out).expect("one number a node");
    };
    let (mut u, limits) = (vec![0.0; rhs.len()], Limits { tolerance: 1e-10, iterations: 1000 });
    let outcome = ConjugateGradients::default().solve(&mut laplacian, &mut jacobi, &rhs, &mut u, limits);
    assert_eq!(outcome.stop, Stop::Converged);
    Ok(Grid::dense(level.shape()?, Basis::Multilinear, u)?)
}

fn largest_error(grids: &GridSum) -> Result<f64, Box<dyn Error>> {
    let points = Vec::from_iter((0..100 * 100).map(|i| [f64::from(i / 100) / 99.0, f64::from(i % 100) / 99.0]));
    Ok(grids.evaluate(&points)?.iter().zip(&points).map(|(u, x)| (u - exact(x)).abs()).fold(0.0, f64::max))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("level  full grid: nodes, error  opticom: nodes, error");
    let mut before = [f64::INFINITY; 2];
    for n in 3..=7 {
        let full = GridSum { terms: vec![Term { coefficient: 1.0, grid: solve(&Level::from([n, n]))? }] };

        // Galerkin solutions are projections in the energy norm, so its Gram matrix is all that opticom needs.
        let mut sparse = GridSum::default();
        for (level, coefficient) in IndexSet::regular(2, n + 1).scheme() {
            sparse.terms.push(Term { coefficient, grid: solve(&level)? });
        }
        let best = optimal_coefficients(&gradient_products(&sparse, GradientProduct::StructuralZeros)?, None)?;
        sparse.terms.iter_mut().zip(best.values).for_each(|(term, coefficient)| term.coefficient = coefficient);

        let errors = [largest_error(&full)?, largest_error(&sparse)?];
        let nodes = [full.stored_nodes(), sparse.stored_nodes()];
        println!("{n:5}  {:14} {:8.1e}  {:12} {:8.1e}", nodes[0], errors[0], nodes[1], errors[1]);
        assert!(errors[0] < before[0] / 3.5 && errors[1] < before[1] / 2.5, "both are nearly of second order");
        before = errors;
    }
    Ok(())
}
