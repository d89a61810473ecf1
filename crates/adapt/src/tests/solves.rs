use nalgebra::DMatrix;
use opticom_assemble::{CellGram, Unwatched, scatter};
use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Axis, Points};
use opticom_solve::Limits;

use super::{assert_close, column, uniform};
use crate::lanes::{FINAL, Split};
use crate::penalty::Penalty;
use crate::polynomial::{self, Monomials, Variable};
use crate::problem::shape;
use crate::search::{Progress, Search};
use crate::state::State;
use crate::{Coordinate, Effort, Loss, Plan, Problem, Tuning};

const ROWS: usize = 300;
const EXACT: Limits = Limits { tolerance: 1e-6, iterations: 500 };

/// Calls `test` with the start of a search on two inputs, with uneven weights.
fn with_state(test: impl Fn(&Search)) {
    let (x, noise) = (uniform(2 * ROWS, 1), uniform(ROWS, 2));
    let targets = Vec::from_iter((0..ROWS).map(|row| (4.0 * x[row]).sin() * x[ROWS + row] + 0.2 * noise[row]));
    let target = Vec::from_iter(targets.iter().map(|&y| f64::from(y)));
    let (weights, coordinates) =
        (Vec::from_iter((0..ROWS).map(|row| (1 + row % 3) as f64)), [0, 1].map(Coordinate::line));
    let points = Points::new(&x, ROWS);
    let problem = Problem {
        coordinates: &coordinates,
        points,
        target: &target,
        weights: Some(&weights),
        groups: None,
        sparse: None,
    };
    let plan = Plan::new(Effort::Default, ROWS, 0);
    let state = State::new(problem, &[Loss::Squared], Split::new(&problem, &plan, 0), &targets, &plan.tuning);
    test(&Search::new(state, &plan, 0, plan.max_nodes, &Progress::new(&plan, &Unwatched)));
}

/// Solves `(BᵀWB + penalty) α = BᵀW (y − constant)` on the rows that a lane trains on.
fn dense_solve(state: &State, lane: usize, design: &DMatrix<f64>, penalty: &DMatrix<f64>) -> DMatrix<f64> {
    let (split, output) = (&state.split, &state.outputs[0]);
    let trains = |row: usize| lane == FINAL || ![lane, FINAL].contains(&split.class(row));
    let weight = |row: usize| if trains(row) { f64::from(split.weights[row]) } else { 0.0 };
    let weighted = DMatrix::from_fn(ROWS, design.ncols(), |row, j| weight(row) * design[(row, j)]);
    let residuals = column(output.target.iter().map(|y| f64::from(y - output.start.0[lane])));
    (weighted.tr_mul(design) + penalty).lu().solve(&weighted.tr_mul(&residuals)).unwrap()
}

/// The differences along a line of so many nodes, by a stencil.
fn differences(nodes: usize, stencil: &[f64]) -> DMatrix<f64> {
    DMatrix::from_fn(nodes + 1 - stencil.len(), nodes, |row, node| *stencil.get(node.wrapping_sub(row)).unwrap_or(&0.0))
}

/// Compares a penalty's solve on the grid of levels 2 and 3 with a dense one, in a fold's lane and in the final one.
fn check_grid(penalty: Penalty, lambda: f64, matrix: &DMatrix<f64>) {
    with_state(|Search { state, .. }| {
        let (shape, points) = (shape([(0, Axis::line(2)), (1, Axis::line(3))]), state.problem.points);
        let hat = |x: f32, cells: f64, node: usize| (1.0 - (f64::from(x) * cells - node as f64).abs()).max(0.0);
        let product = |row: usize, node| {
            hat(points.coordinate(0)[row], 4.0, node / 9) * hat(points.coordinate(1)[row], 8.0, node % 9)
        };
        let (mut gram, mut rhs) = (CellGram::new(&shape), vec![F32x8::ZERO; 45]);
        gram.add_rows(&shape, points, |row| state.hessian(row));
        scatter(&shape, points, &state.outputs[0].descent, &mut rhs);
        let nodes = penalty.solve(&shape, &gram, &rhs, lambda, state.hessians.mass, EXACT);
        for lane in [2, FINAL] {
            let wanted = dense_solve(state, lane, &DMatrix::from_fn(ROWS, 45, product), &(matrix * lambda));
            assert_close(&column(nodes.iter().map(|node| node.0[lane].into())), &wanted, 2e-3);
        }
    });
}

#[test]
fn the_gradient_penalty_is_a_lumped_laplacian() {
    let stiffness = |cells: usize| {
        let slopes = differences(cells + 1, &[-1.0, 1.0]) * cells as f64;
        slopes.tr_mul(&slopes)
    };
    let identity = |size: usize| DMatrix::identity(size, size);
    let laplacian = stiffness(4).kronecker(&identity(9)) + identity(5).kronecker(&stiffness(8)) + identity(45) * 1e-3;
    check_grid(Penalty::Gradient, 0.5, &(laplacian / 32.0));
}

#[test]
fn the_curvature_penalty_is_a_product_of_sobolev_norms() {
    let norm = |cells: usize| {
        let (nodes, h) = (cells + 1, 1.0 / cells as f64);
        let mass = DMatrix::from_fn(nodes, nodes, |i, j| f64::from(i == j) * if i % cells == 0 { h / 2.0 } else { h });
        let stencils: [&[f64]; 3] = [&[1.0, -1.0], &[1.0, -2.0, 1.0], &[1.0, -3.0, 3.0, -1.0]];
        stencils.iter().zip(Tuning::DERIVATIVE_WEIGHTS).fold(mass, |sum, (stencil, weight)| {
            let derivatives = differences(nodes, stencil) / h.powi(stencil.len() as i32 - 1);
            sum + derivatives.tr_mul(&derivatives) * (weight * h)
        })
    };
    check_grid(Penalty::Curvature, 0.01, &norm(4).kronecker(&norm(8)));
}

#[test]
fn both_solvers_of_a_polynomial_give_ridge_regression() {
    with_state(|Search { state, .. }| {
        let points = state.problem.points;
        let variables = Vec::from_iter((0..2).flat_map(|t| Variable::of(t, Axis::line(0), points)));
        let z = |t: usize, row: usize| variables[t].at(points.coordinate(t)[row]);
        let design = DMatrix::from_fn(ROWS, 4, |row, j| [1.0, z(0, row), z(1, row), z(0, row) * z(1, row)][j]);
        let mean_square = |j: usize| {
            (0..ROWS).map(|row| f64::from(state.split.weights[row]) * design[(row, j)].powi(2)).sum::<f64>()
                / ROWS as f64
        };

        let quadratic = Monomials { variables: variables.clone(), pairs: vec![[0, 1]], products: Vec::new() };
        let factor = polynomial::direct::Triangle::gram(&quadratic, state).factorised(4, 30.0);
        let found = factor.solve(&polynomial::direct::project(&quadratic, state, &state.outputs[0].descent));
        let values = polynomial::direct::evaluate(&quadratic, state, &found);
        let mut iterated = vec![F32x8::ZERO; 3];
        polynomial::iterative::solve(&variables, state, &state.outputs[0].descent, 30.0, EXACT, &mut iterated);
        for lane in [2, FINAL] {
            let ridge =
                DMatrix::from_fn(4, 4, |i, j| if i == j && i > 0 { 30.0 * mean_square(i).max(1.0) } else { 0.0 });
            let wanted = dense_solve(state, lane, &design, &ridge);
            assert_close(&column(found.iter().map(|lanes| lanes[lane])), &wanted, 1e-5);
            assert_close(&column(values.iter().map(|value| value.0[lane].into())), &(&design * wanted), 1e-5);

            let ridge = DMatrix::from_fn(3, 3, |i, j| if i == j && i > 0 { 30.0 } else { 0.0 });
            let wanted = dense_solve(state, lane, &design.columns(0, 3).into(), &ridge);
            assert_close(&column(iterated.iter().map(|lanes| lanes.0[lane].into())), &wanted, 1e-4);
        }
    });
}

#[test]
fn a_huge_gradient_penalty_leaves_a_small_constant_in_every_lane() {
    with_state(|Search { state, .. }| {
        for (level, power) in (5..10).flat_map(|level| (8..17).map(move |power| (level, power))) {
            let (shape, points) = (shape([(0, Axis::line(level))]), state.problem.points);
            let (mut gram, mut rhs) = (CellGram::new(&shape), vec![F32x8::ZERO; shape.nodes()]);
            gram.add_rows(&shape, points, |row| state.hessian(row));
            scatter(&shape, points, &Vec::from_iter((0..ROWS).map(|row| state.hessian(row))), &mut rhs);
            // Every residual is 1, and the penalty can only shrink that.
            let nodes = Penalty::Gradient.solve(&shape, &gram, &rhs, 3_f64.powi(power), state.hessians.mass, EXACT);
            let values = Vec::from_iter(nodes.iter().flat_map(|node| node.0));
            assert!(values.iter().all(|value| (0.0..1.1).contains(value)), "level {level}, λ = 3^{power}");
        }
    });
}
