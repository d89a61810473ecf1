use nalgebra::{DMatrix, DVector};
use opticom_assemble::{Block, Stiffness, Unwatched};
use opticom_combine::Technique::{Classical, Optimised};
use opticom_combine::{Functional, GradientProduct, Settings, fit_index_set, gradient_products, mean_squared_error};
use opticom_grid::{Basis, Grid, GridSum, IndexSet, Level, Term};

use crate::{BASES, fitted, fixed, sample, wave};

fn node_values(grid: &Grid) -> DVector<f64> {
    DVector::from_fn(grid.shape().nodes(), |node, _| grid.node_value(node as u32))
}

/// A function's values at the nodes of a grid.
fn interpolant(level: &Level, basis: Basis, function: impl Fn(&dyn Fn(usize) -> f64) -> f64) -> Grid {
    let shape = level.shape().unwrap();
    let coordinate = |node: usize, t: usize| {
        let (stride, nodes) = (shape.lines()[t].stride as usize, shape.lines()[t].axis.nodes());
        (node / stride % nodes) as f64 / (nodes - 1) as f64
    };
    let values = (0..shape.nodes()).map(|node| function(&|t| coordinate(node, t))).collect();
    Grid::dense(shape, basis, values).unwrap()
}

fn stiffness_times(level: &Level, basis: Basis, x: &[f64]) -> DVector<f64> {
    let mut out = vec![0.0; x.len()];
    Stiffness::new(level, basis).unwrap().add_product(1.0, x, &mut out).unwrap();
    out.into()
}

fn values_on(block: &Block, grid: &Grid) -> DVector<f64> {
    DVector::from_fn(block.targets().len(), |i, _| grid.value_at(|t| block.points().coordinate(t)[i]))
}

/// The centres of `side^D` equal cells. On such rows the projections commute, as they do in the continuum.
fn lattice<const D: usize>(side: u32, truth: impl Fn([f64; D]) -> f64) -> Vec<Block> {
    let point = |i: u32| std::array::from_fn(|t| (f64::from(i / side.pow(t as u32) % side) + 0.5) / f64::from(side));
    Block::from_rows((0..side.pow(D as u32)).map(|i| (point(i), truth(point(i)))))
}

#[test]
fn each_partial_solution_equals_a_dense_solve() {
    let (rows, lambda) = (sample(40, 1, 0.1, wave), 1e-3);
    for basis in BASES {
        for Term { grid, .. } in &fitted(&rows, fixed(Classical, basis, 3, lambda)).grids.terms {
            let (level, nodes) = (Level::of(grid.shape()).unwrap(), grid.shape().nodes());
            let units: Vec<Vec<f64>> = (0..nodes).map(|i| (0..nodes).map(|j| f64::from(i == j)).collect()).collect();
            let hat = |unit: &Vec<f64>| Grid::dense(grid.shape().clone(), basis, unit.clone()).unwrap();
            let b = DMatrix::from_columns(&Vec::from_iter(units.iter().map(|unit| values_on(&rows[0], &hat(unit)))));
            let c =
                DMatrix::from_columns(&Vec::from_iter(units.iter().map(|unit| stiffness_times(&level, basis, unit))));
            let rhs = b.tr_mul(&DVector::from_column_slice(rows[0].targets()));
            let exact = (b.tr_mul(&b) + lambda * 40.0 * c).cholesky().unwrap().solve(&rhs);
            assert!((node_values(grid) - exact).amax() < 1e-6);
        }
    }
}

#[test]
fn gradient_products_equal_the_literal_joint_grid() {
    for basis in BASES {
        let scheme = IndexSet::regular(4, 3).scheme();
        let term = |(index, (level, _)): (usize, &(Level, f64))| {
            let rough =
                |x: &dyn Fn(usize) -> f64| (0..4).map(|t| ((index + t) as f64 * x(t)).exp2()).sum::<f64>().sin();
            Term { coefficient: 1.0, grid: interpolant(level, basis, rough) }
        };
        let grids = GridSum { terms: scheme.iter().enumerate().map(term).collect() };
        let found = [GradientProduct::JointGrid, GradientProduct::StructuralZeros]
            .map(|product| gradient_products(&grids, product).unwrap());
        for (i, j) in (0..scheme.len()).flat_map(|i| (0..scheme.len()).map(move |j| (i, j))) {
            let joint = scheme[i].0.join(&scheme[j].0);
            let [f, g] = [i, j].map(|k| node_values(&interpolant(&joint, basis, |x| grids.terms[k].grid.value_at(x))));
            let expected = stiffness_times(&joint, basis, f.as_slice()).dot(&g);
            assert!(found.iter().all(|found| (found[i][j] - expected).abs() < 1e-11), "{basis:?} {i} {j}");
        }
    }
}

#[test]
fn the_coefficients_solve_the_papers_system() {
    let (rows, lambda) = (sample(300, 2, 0.1, wave), 1e-4);
    for basis in BASES {
        let fit = fitted(&rows, fixed(Optimised, basis, 2, lambda));
        assert_eq!(fit.rank, Some(10));
        let values = Vec::from_iter(fit.grids.terms.iter().map(|term| values_on(&rows[0], &term.grid)));
        let gradients = gradient_products(&fit.grids, GradientProduct::JointGrid).unwrap();
        let system = DMatrix::from_fn(10, 10, |i, j| values[i].dot(&values[j]) / 300.0 + lambda * gradients[i][j]);
        let exact = system.clone().lu().solve(&system.diagonal()).unwrap();
        assert!(fit.grids.terms.iter().zip(&exact).all(|(term, exact)| (term.coefficient - exact).abs() < 1e-4));
    }
}

#[test]
fn opticoms_functional_is_never_above_the_classical_one() {
    for (seed, (level, lambda)) in (0..).zip((0..5).flat_map(|level| [1e-6, 1e-4, 1e-1].map(|l| (level, l)))) {
        let rows = sample(200, seed, 0.2, wave);
        let [classical, optimised] = [Classical, Optimised].map(|technique| {
            let fit = fitted(&rows, fixed(technique, Basis::Multilinear, level, lambda));
            Functional::new(&rows, &fit.grids).unwrap().value(lambda)
        });
        assert!(optimised <= classical * (1.0 + 1e-9), "level {level}, λ {lambda}: {optimised} > {classical}");
    }
}

#[test]
fn the_error_falls_with_the_square_of_the_mesh_size() {
    let truth = |[x, y]: [f64; 2]| (2.0 * x).sin() + (y - 0.3).powi(2) + x * y - 1.0;
    let (rows, unseen) = (lattice(256, truth), sample(5000, 4, 0.0, truth));
    let error = |level| {
        let fit = fitted(&rows, fixed(Optimised, Basis::Multilinear, level, 1e-10));
        mean_squared_error(&unseen, &fit.grids).unwrap().sqrt()
    };
    let order = (error(2) / error(5)).log2() / 3.0;
    assert!((1.9..2.1).contains(&order), "order {order}");
}

#[test]
fn only_the_classical_technique_diverges_on_figure_3() {
    let rows = sample(5000, 5, 0.0, |[x, y]| (-x * x).exp() + (-y * y).exp() - 1.49);
    let error = |technique, level| {
        mean_squared_error(&rows, &fitted(&rows, fixed(technique, Basis::Multilinear, level, 1e-6)).grids).unwrap()
    };
    assert!(error(Classical, 8) > 5.0 * error(Classical, 3));
    assert!(error(Optimised, 8) < 0.05 * error(Optimised, 3));
}

#[test]
fn an_index_set_fits_exactly_what_its_space_holds() {
    let truth = |[x, y, z]: [f64; 3]| (x - 0.375).abs() + (y - 0.5).abs() * z - 0.4;
    let (rows, set) = (lattice(16, truth), IndexSet::below([[3, 0, 0].into(), [0, 1, 0].into()]).unwrap());
    let settings = Settings { basis: Basis::Multilinear, ..Settings::default() };
    let error = |set: &IndexSet| {
        mean_squared_error(&rows, &fit_index_set(&rows, set, 1e-10, &settings, &Unwatched).unwrap().grids).unwrap()
    };
    assert!(error(&set) < 1e-14 && error(&IndexSet::regular(3, 2)) > 1e-4);
}

#[test]
fn a_singular_system_reports_its_rank() {
    let rows = sample(500, 7, 0.0, |[x, y, z]| x + 2.0 * y - 3.0 * z);
    for basis in BASES {
        // Every grid finds the same plane.
        let fit = fitted(&rows, fixed(Optimised, basis, 2, 1e-14));
        assert_eq!(fit.rank, Some(1));
        assert!(mean_squared_error(&rows, &fit.grids).unwrap() < 1e-12);
    }
}
