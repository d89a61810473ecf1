//! The lane kernels of narrow grids against a design matrix built from single-point evaluation.

use nalgebra::{DMatrix, DVector};
use opticom_assemble::{CellGram, gather, scatter};
use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Axis, Basis, Grid, Points, Shape};

const ROWS: usize = 700;

/// Evenly spread numbers in [0, 1).
fn spread(count: usize, stream: usize) -> impl Iterator<Item = f64> {
    let step = [2.0_f64, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0][stream].sqrt();
    (1..=count).map(move |i| (i as f64 * step).fract())
}

fn shapes() -> Vec<Shape> {
    let (labels, gaps) = (Axis::Labels { count: 3 }, Axis::Line { level: 1, missing: true });
    let mixed = [vec![labels], vec![labels, Axis::line(2)], vec![labels, gaps, gaps], vec![Axis::line(4); 2]];
    let lines = (1..=5).map(|count| (0..count).map(|t| Axis::line(t % 2)).collect());
    mixed.into_iter().chain(lines).map(|axes| Shape::new(axes.into_iter().enumerate()).unwrap()).collect()
}

/// Points with labels and gaps where the shape has them, and B at those points.
fn design(shape: &Shape) -> (Vec<f32>, DMatrix<f64>) {
    let coordinate = |axis: Axis, u: f64| match axis {
        Axis::Labels { count } => (u * f64::from(count)).floor() as f32,
        Axis::Line { missing: true, .. } if u < 0.1 => f32::NAN,
        Axis::Line { .. } => u as f32,
    };
    let columns = shape.axes().iter().map(|entry| spread(ROWS, entry.coordinate).map(|u| coordinate(entry.axis, u)));
    let points: Vec<f32> = columns.flatten().collect();
    let hat = |node| Vec::from_iter((0..shape.nodes()).map(|other| f64::from(other == node)));
    let hats: Vec<_> =
        (0..shape.nodes()).map(|node| Grid::dense(shape.clone(), Basis::Multilinear, hat(node)).unwrap()).collect();
    let design =
        DMatrix::from_fn(ROWS, shape.nodes(), |row, node| hats[node].value_at(|t| points[t * ROWS + row].into()));
    (points, design)
}

fn lanes(count: usize) -> Vec<F32x8> {
    spread(count, 7).map(|u| F32x8::from_fn(|lane| (u * (lane + 1) as f64).sin() as f32)).collect()
}

fn lane(values: &[F32x8], lane: usize) -> DVector<f64> {
    DVector::from_iterator(values.len(), values.iter().map(|value| value.0[lane].into()))
}

#[track_caller]
fn assert_lanes(found: &[F32x8], expected: impl Fn(usize) -> DVector<f64>) {
    for index in 0..8 {
        let expected = expected(index);
        assert!((lane(found, index) - &expected).amax() < 2e-5 * expected.amax(), "lane {index}");
    }
}

#[test]
fn gather_is_the_design_matrix_and_scatter_its_transpose() {
    for shape in shapes() {
        let ((points, design), nodes, rows) = (design(&shape), lanes(shape.nodes()), lanes(ROWS));
        let (mut gathered, mut scattered) = (Vec::new(), vec![F32x8::ZERO; shape.nodes()]);
        gather(&shape, Points::new(&points, ROWS), &nodes, |_, values| gathered.extend(values));
        scatter(&shape, Points::new(&points, ROWS), &rows, &mut scattered);
        assert_lanes(&gathered, |index| &design * lane(&nodes, index));
        assert_lanes(&scattered, |index| design.tr_mul(&lane(&rows, index)));
    }
}

#[test]
fn the_stencil_is_the_weighted_gram_matrix_however_it_is_summed() {
    let classes: Vec<u8> = spread(ROWS, 5).map(|u| (3.0 * u) as u8).collect();
    let (weights, by_class) = (Vec::from_iter(spread(ROWS, 6).map(|u| u as f32)), lanes(3));
    let weight = |row: usize| by_class[usize::from(classes[row])].scale(weights[row]);
    for shape in shapes() {
        let ((points, design), x) = (design(&shape), lanes(shape.nodes()));
        let points = Points::new(&points, ROWS);
        let [mut classed, mut merged, mut rest] = [(); 3].map(|()| CellGram::new(&shape));
        classed.add_classed_rows(&shape, points, (&classes, &weights), &by_class);
        merged.add_rows(&shape, points.slice(0..300), weight);
        rest.add_rows(&shape, points.slice(300..ROWS), |row| weight(300 + row));
        merged.merge(&rest);
        let row_weights: Vec<F32x8> = (0..ROWS).map(weight).collect();
        for gram in [classed, merged] {
            let mut image = vec![F32x8::ZERO; x.len()];
            gram.apply(&x, &mut image, &mut Vec::new());
            assert_lanes(&image, |i| design.tr_mul(&(&design * lane(&x, i)).component_mul(&lane(&row_weights, i))));
        }
    }
}

#[test]
#[should_panic(expected = "too large for a stencil")]
fn a_stencil_whose_offsets_would_wrap_is_refused() {
    // The nodes have 32-bit numbers, but the 2³ entries of each do not.
    CellGram::<opticom_grid::simd::F32x8>::new(&Shape::full(&[0, 15, 14]).unwrap());
}
