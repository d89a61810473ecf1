//! Series and ridges against closed forms.

use opticom_grid::{Grid, GridError, Points, Ridge};

/// Checks the values and the gradients of 70 points, which pass the cube, and that one point gives the same bits.
fn assert_is(grid: &Grid, function: impl Fn(f64, f64) -> f64) {
    let spread = |step: f64| (0..70).map(move |i| 1.4 * (f64::from(i) * step).fract() - 0.2);
    let x = Vec::from_iter(spread(0.754_877_7).chain(spread(0.569_840_3)));
    let (mut values, mut again, mut gradients) = ([0.0; 70], [0.0; 70], [0.0; 140]);
    grid.add_values(Points::new(&x, 70), 1.0, &mut values);
    grid.add_gradients(Points::new(&x, 70), 2.0, &mut again, &mut gradients);
    for (i, (&a, &b)) in x.iter().zip(&x[70..]).enumerate() {
        assert!((values[i] - function(a, b)).abs() < 1e-13, "{a}, {b}");
        assert_eq!([values[i], again[i] / 2.0], [grid.value_at(|t| [a, b][t]); 2]);
        let slopes = [function(a + 1e-6, b) - function(a - 1e-6, b), function(a, b + 1e-6) - function(a, b - 1e-6)];
        assert!((0..2).all(|t| (gradients[70 * t + i] - 1e6 * slopes[t]).abs() < 1e-6), "{a}, {b}");
    }
}

#[test]
fn a_series_is_its_polynomial() {
    // The axes read the coordinates in reverse, and one term's parent is not among the terms.
    let grid = Grid::series(&[1, 0], [(vec![(0, 3), (1, 2)], 2.0), (vec![], -1.0), (vec![(1, 1)], 0.5)]).unwrap();
    assert_is(&grid, |a, b| {
        let (x, y) = (2.0 * a - 1.0, 2.0 * b - 1.0);
        (5.0 * y.powi(3) - 3.0 * y) * (3.0 * x * x - 1.0) / 2.0 - 1.0 + 0.5 * x
    });
    // A missing coordinate averages over its line.
    assert_eq!(grid.value_at(|t| [1.0, f64::NAN][t]), -0.5);
}

#[test]
fn a_ridge_is_its_cubic_and_then_a_line() {
    // The B-spline coefficients of t³ are j³ − j.
    let profile = (-1..=3).map(|j| f64::from(j * j * j - j)).collect();
    let grid = Grid::ridge(&[0, 1], Ridge { offset: 0.5, weights: vec![2.0, -1.0], profile }).unwrap();
    assert_is(&grid, |a, b| {
        let t = 0.5 + 2.0 * a - b;
        t.clamp(0.0, 2.0).powi(3) + 12.0 * (t - 2.0).max(0.0)
    });
    assert_is(&Grid::ridge(&[1], Ridge::affine(-3.0, vec![9.0])).unwrap(), |_, b| 9.0 * b - 3.0);
}

#[test]
fn wrong_terms_are_refused() {
    for index in [vec![(2, 1)], vec![(0, 0)], vec![(1, 1), (0, 1)], vec![(0, 1), (0, 2)]] {
        assert_eq!(Grid::series(&[0, 1], [(index, 1.0)]), Err(GridError::Series));
    }
    assert_eq!(Grid::series(&[0, 1, 2], [(vec![(0, 200), (1, 200), (2, 200)], 1.0)]), Err(GridError::Series));
    assert_eq!(Grid::ridge(&[0, 1], Ridge::affine(0.0, vec![1.0])), Err(GridError::Ridge));
}
