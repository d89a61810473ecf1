//! ANOVA components against their closed forms.

use opticom_grid::anova::{Factor, components, uniform_components};
use opticom_grid::{Axis, Basis, Grid, Shape};

fn value(component: &(Shape, Vec<f64>), point: [f64; 3]) -> f64 {
    Grid::dense(component.0.clone(), Basis::Multilinear, component.1.clone()).unwrap().value_at(|t| point[t])
}

#[test]
fn a_product_of_uniform_axes_splits_into_its_closed_form() {
    // xy = (x − ½)(y − ½) + ½(y − ½) + ½(x − ½) + ¼
    let shape = Shape::full(&[0, 1]).unwrap();
    let expected = [
        (shape.clone(), vec![0.25, 0.0, -0.25, -0.25, 0.0, 0.25]),
        (Shape::new([(1, Axis::line(1))]).unwrap(), vec![-0.25, 0.0, 0.25]),
        (Shape::new([(0, Axis::line(0))]).unwrap(), vec![-0.25, 0.25]),
        (Shape::new([]).unwrap(), vec![0.25]),
    ];
    assert_eq!(uniform_components(&shape, &[0.0, 0.0, 0.0, 0.0, 0.5, 1.0]), expected);
}

#[test]
fn two_axes_of_one_factor_stay_together() {
    // With E[xz] = 0.4 and E[y] = 0.7, xyz = (xz − 0.4)(y − 0.7) + 0.4(y − 0.7) + 0.7(xz − 0.4) + 0.28.
    let factors = [
        Factor { axes: vec![0, 2], weights: vec![0.1, 0.2, 0.3, 0.4] },
        Factor { axes: vec![1], weights: vec![0.1, 0.4, 0.5] },
    ];
    let values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 1.0];
    let found = components(&Shape::full(&[0, 1, 0]).unwrap(), &values, &factors);
    for [x, y, z] in [[0.2, 0.9, 0.6], [1.0, 0.3, 0.5]] {
        let expected = [(x * z - 0.4) * (y - 0.7), 0.4 * (y - 0.7), 0.7 * (x * z - 0.4), 0.28];
        assert_eq!(found.len(), expected.len());
        for (component, expected) in found.iter().zip(expected) {
            assert!((value(component, [x, y, z]) - expected).abs() < 1e-15, "{component:?}");
        }
    }
}
