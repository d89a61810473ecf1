use nalgebra::DMatrix;
use opticom_assemble::{Embedding, MixedStiffness, Stiffness};
use opticom_grid::{Basis, Level};

use crate::{BASES, assert_close, basis_functions, dense};

/// All tuples below `ends`, the last entry fastest.
fn tuples(ends: &[usize]) -> Vec<Vec<usize>> {
    ends.iter().fold(vec![vec![]], |tuples, &end| {
        tuples.iter().flat_map(|tuple| (0..end).map(move |i| [&tuple[..], &[i]].concat())).collect()
    })
}

fn cells(level: &Level) -> Vec<usize> {
    level.iter().map(|&level| 1 << level).collect()
}

/// Sums the products of the barycentric coordinates' gradients over every Kuhn simplex.
fn by_simplices(level: &Level) -> DMatrix<f64> {
    let (shape, cells, d) = (level.shape().unwrap(), cells(level), level.len());
    let orders: Vec<_> = tuples(&vec![d; d]).into_iter().filter(|order| (0..d).all(|t| order.contains(&t))).collect();
    let volume = 1.0 / (cells.iter().product::<usize>() * orders.len()) as f64;
    let mut matrix = DMatrix::zeros(shape.nodes(), shape.nodes());
    for (cell, order) in tuples(&cells).iter().flat_map(|cell| orders.iter().map(move |order| (cell, order))) {
        let index = |vertex: usize, t: usize| cell[t] + usize::from(order[..vertex].contains(&t));
        let node = |vertex| (0..d).map(|t| index(vertex, t) * shape.lines()[t].stride as usize).sum::<usize>();
        let affine =
            DMatrix::from_fn(d + 1, d + 1, |v, t| if t < d { index(v, t) as f64 / cells[t] as f64 } else { 1.0 });
        let gradients = affine.try_inverse().unwrap().remove_row(d);
        let local = volume * gradients.tr_mul(&gradients);
        tuples(&[d + 1; 2]).iter().for_each(|pair| matrix[(node(pair[0]), node(pair[1]))] += local[(pair[0], pair[1])]);
    }
    matrix
}

/// Integrates the d-linear basis functions' gradients by two Gauss points an axis, which is exact on each joint cell.
fn by_quadrature(from: &Level, to: &Level) -> DMatrix<f64> {
    let cells = cells(&from.join(to));
    let points = tuples(&Vec::from_iter(cells.iter().map(|cells| 2 * cells)));
    let gradients = |level: &Level| {
        let functions = basis_functions(level, Basis::Multilinear);
        DMatrix::from_fn(points.len() * cells.len(), functions.len(), |row, function| {
            let (point, along) = (&points[row / cells.len()], row % cells.len());
            let gauss = |t: usize| 0.5 + ((point[t] % 2) as f64 - 0.5) / 3_f64.sqrt();
            let x = |t: usize, end: f64| {
                ((point[t] / 2) as f64 + if t == along { end } else { gauss(t) }) / cells[t] as f64
            };
            let at = |end| functions[function].value_at(|t| x(t, end));
            (at(1.0) - at(0.0)) * cells[along] as f64
        })
    };
    gradients(to).tr_mul(&gradients(from)) / points.len() as f64
}

#[test]
fn the_stencils_equal_the_sum_over_elements() {
    let levels = [Level::from([3]), Level::from([1, 5]), Level::from([2, 0, 1]), Level::from([0, 1, 2, 0, 1])];
    let cubes = [Level::from([0, 0, 0]), Level::from([2, 0, 0, 0, 0]), Level::from([1, 2, 0, 0, 0])];
    for (level, basis) in levels.iter().chain(&cubes).flat_map(|level| BASES.map(|basis| (level, basis))) {
        let expected = if basis == Basis::Simplicial { by_simplices(level) } else { by_quadrature(level, level) };
        let mut stiffness = Stiffness::new(level, basis).unwrap();
        let found = dense(expected.ncols(), |x| {
            let mut out = vec![1.0; x.len()];
            stiffness.add_product(0.5, x, &mut out).unwrap();
            out
        });
        assert_close(found.as_slice(), expected.map(|entry| 1.0 + 0.5 * entry).as_slice());
        assert_close(&stiffness.diagonal(), expected.diagonal().as_slice());
        assert!(stiffness.add_product(1.0, &[0.0], &mut [0.0]).is_err());
        #[cfg(feature = "sprs")]
        crate::assert_same(&opticom_assemble::matrices::stiffness(level, basis).unwrap(), &expected);
    }
}

#[test]
fn sweeps_between_two_grids_equal_quadrature() {
    for (from, to) in [([3, 0, 1], [0, 2, 1]), ([0, 0, 0], [1, 2, 1]), ([2, 1, 2], [1, 1, 0])] {
        let (from, to) = (Level::from(from), Level::from(to));
        let (expected, mut sweeps) = (by_quadrature(&from, &to), MixedStiffness::new(&from, &to).unwrap());
        assert_close(dense(expected.ncols(), |x| sweeps.product(x).unwrap().to_vec()).as_slice(), expected.as_slice());
    }
}

#[test]
fn an_embedding_gives_the_values_at_the_finer_nodes() {
    let pairs = [([0, 1, 1, 0], [2, 2, 1, 0]), ([1, 0, 1, 0], [3, 0, 2, 1]), ([1, 0, 0, 1], [1, 0, 0, 1])];
    for (basis, (from, to)) in BASES.into_iter().flat_map(|basis| pairs.map(|pair| (basis, pair))) {
        let (from, to) = (Level::from(from), Level::from(to));
        let (embedding, functions, cells) =
            (Embedding::new(&from, &to, basis).unwrap(), basis_functions(&from, basis), cells(&to));
        let nodes = tuples(&Vec::from_iter(cells.iter().map(|cells| cells + 1)));
        let value =
            |node: usize, function: usize| functions[function].value_at(|t| nodes[node][t] as f64 / cells[t] as f64);
        let found = dense(functions.len(), |x| {
            let mut out = Vec::new();
            embedding.apply(x, &mut out).unwrap();
            out
        });
        assert_close(found.as_slice(), DMatrix::from_fn(nodes.len(), functions.len(), value).as_slice());
    }
}
