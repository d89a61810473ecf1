//! Evaluation against closed forms, and the batch kernels against the single-point ones.

use opticom_grid::{Axis, Basis, Grid, GridError, NodeTable, Points, Shape};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn interpolant(levels: &[u8], basis: Basis, f: impl Fn(&[f64]) -> f64) -> Grid {
    let shape = Shape::full(levels).unwrap();
    let position = |node: usize| -> Vec<f64> {
        let along = |a: &opticom_grid::ShapeAxis| (node / a.stride as usize % a.axis.nodes()) as f64;
        shape.axes().iter().map(|a| along(a) / (a.axis.nodes() - 1) as f64).collect()
    };
    let values = (0..shape.nodes()).map(|node| f(&position(node))).collect();
    Grid::dense(shape, basis, values).unwrap()
}

fn levels_and_points() -> impl Strategy<Value = (Vec<u8>, Vec<f64>)> {
    (1..8_usize, 1..200_usize).prop_flat_map(|(d, n)| {
        let coordinate = prop_oneof![8 => 0.0..1.0, 1 => Just(0.5), 1 => Just(1.0)];
        (prop::collection::vec(0..2_u8, d), prop::collection::vec(coordinate, d * n))
    })
}

fn check(grid: &Grid, data: &[f64], truth: impl Fn(&[f64]) -> f64) {
    let d = grid.shape().axes().len();
    let points = Points::new(data, data.len() / d);
    let mut batch = vec![0.0; points.len()];
    grid.add_values(points, 1.0, &mut batch);
    for (i, &value) in batch.iter().enumerate() {
        let x: Vec<f64> = (0..d).map(|t| points.coordinate(t)[i]).collect();
        assert!((value - truth(&x)).abs() < 1e-12, "{value} at {x:?}");
        assert_eq!(value, grid.value_at(|t| x[t]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn multilinear_grids_reproduce_products((levels, data) in levels_and_points()) {
        let f = |x: &[f64]| x.iter().enumerate().map(|(t, x)| 1.0 + x / (t + 1) as f64).product();
        check(&interpolant(&levels, Basis::Multilinear, f), &data, f);
    }

    /// On an isotropic grid, the smallest and the largest coordinate are linear on each Kuhn simplex.
    #[test]
    fn simplicial_grids_reproduce_order_statistics((levels, data) in levels_and_points()) {
        let f = |x: &[f64]| {
            let mut sorted = x.to_vec();
            sorted.sort_by(f64::total_cmp);
            x[0] + sorted.iter().enumerate().map(|(rank, x)| (rank * rank) as f64 * x).sum::<f64>()
        };
        check(&interpolant(&vec![levels[0]; levels.len()], Basis::Simplicial, f), &data, f);
    }

    #[test]
    fn gradients_are_the_slopes_of_the_values((levels, data) in levels_and_points()) {
        let points = Points::new(&data, data.len() / levels.len());
        for basis in [Basis::Simplicial, Basis::Multilinear] {
            let grid = interpolant(&levels, basis, |x| x.iter().fold(0.0, |sum, x| (sum + 3.0 * x).sin()));
            let (mut values, mut gradients) = (vec![0.0; points.len()], vec![0.0; data.len()]);
            grid.add_gradients(points, 2.0, &mut values, &mut gradients);
            for (place, slope) in gradients.iter().enumerate() {
                let (line, i) = (place / points.len(), place % points.len());
                let at = |step: f64| 2.0 * grid.value_at(|t| points.coordinate(t)[i] + if t == line { step } else { 0.0 });
                prop_assert!((values[i] - at(0.0)).abs() < 1e-12);
                let is_kink = [0.5, 1.0].contains(&data[place]);
                prop_assert!(is_kink || (slope - (at(1e-8) - at(-1e-8)) / 2e-8).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn a_node_table_is_a_map(nodes in prop::collection::btree_set(0..5000_u32, 0..2000)) {
        let entries: Vec<_> = nodes.iter().map(|&node| (node, node as f32 + 1.0)).collect();
        let table = NodeTable::new(&entries).unwrap();
        prop_assert_eq!(table.entries(), entries);
        for node in 0..5000 {
            prop_assert_eq!(table.get(node), if nodes.contains(&node) { node as f32 + 1.0 } else { 0.0 });
        }
    }
}

#[test]
fn missing_values_unknown_labels_and_edges_have_their_nodes() {
    let shape = Shape::new([(0, Axis::Labels { count: 2 }), (1, Axis::Line { level: 0, missing: true })]).unwrap();
    for basis in [Basis::Simplicial, Basis::Multilinear] {
        let grid = Grid::dense(shape.clone(), basis, (0..9).map(f64::from).collect()).unwrap();
        let at = |label: f64, x: f64| grid.value_at(|t| [label, x][t]);
        assert_eq!([at(0.0, 0.25), at(1.0, f64::NAN), at(f64::NAN, 0.0)], [0.25, 5.0, 6.0]);
        assert_eq!([at(1.0, -3.0), at(1.0, f64::INFINITY), at(7.0, 1.0)], [3.0, 4.0, 7.0]);
    }
}

#[test]
fn impossible_grids_are_refused() {
    assert_eq!(Shape::full(&[0; 32]), Err(GridError::TooLarge));
    assert_eq!(Shape::full(&[200]), Err(GridError::TooLarge));
    assert_eq!(Shape::new([(0, Axis::line(1)), (1, Axis::Labels { count: 2 })]), Err(GridError::LabelAxis));
    assert_eq!(Grid::sparse(Shape::full(&[0]).unwrap(), &[(2, 1.0)]), Err(GridError::StoredNodes));
    assert_eq!(NodeTable::new(&[(1, 1.0), (1, 2.0)]), Err(GridError::StoredNodes));
}
