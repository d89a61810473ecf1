use nalgebra::{DMatrix, DVector};
use opticom_assemble::{Block, NormalEquations, NormalSums, RowSum, Source, accumulate};
use opticom_grid::{Basis, Level};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{BASES, assert_close, basis_functions, dense};

/// Weighted rows in `[0, extent]^d`, some of them on nodes and faces.
fn blocks(dimension: usize, sizes: &[usize], extent: f64) -> Vec<Block> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut draw = |count: usize| Vec::from_iter((0..count).map(|_| rng.random::<f64>()));
    let block = |&rows: &usize| {
        let snap = |(i, x): (usize, f64)| extent * if i % 7 == 0 { (4.0 * x).round() / 4.0 } else { x };
        Block::new(draw(dimension * rows).into_iter().enumerate().map(snap).collect(), draw(rows), Some(draw(rows)))
    };
    sizes.iter().map(block).collect()
}

fn assembled(rows: &dyn Source, level: &Level, basis: Basis) -> NormalEquations {
    let mut sums = [NormalSums::new(level, basis, rows.rows()).unwrap()];
    accumulate(rows, &mut sums, |_| {}).unwrap();
    let [sums] = sums;
    sums.finish()
}

fn matrix(normal: &NormalEquations) -> DMatrix<f64> {
    dense(normal.rhs().len(), |x| {
        let mut out = vec![f64::NAN; x.len()];
        normal.product(x, &mut out).unwrap();
        out
    })
}

#[test]
fn every_storage_gives_the_dense_normal_equations() {
    // Many rows are summed by entries. Of few rows B is kept, or multiplied out if they crowd into one cell.
    let cases: [(&[usize], f64); 3] = [(&[300, 129, 1], 1.0), (&[5, 2], 1.0), (&[30, 20], 0.2)];
    let levels: [&[u8]; 6] = [&[3], &[1, 2], &[2, 0, 1], &[1, 0, 1, 2], &[0, 0, 0], &[1, 0, 0, 0, 0]];
    for level in levels.map(|level| Level::from_iter(level.iter().copied())) {
        for (basis, (sizes, extent)) in BASES.into_iter().flat_map(|basis| cases.map(|case| (basis, case))) {
            let (rows, functions) = (blocks(level.len(), sizes, extent), basis_functions(&level, basis));
            let (mut gram, mut rhs) =
                (DMatrix::zeros(functions.len(), functions.len()), DVector::zeros(functions.len()));
            for (block, i) in rows.iter().flat_map(|block| (0..block.targets().len()).map(move |i| (block, i))) {
                let values = functions.iter().map(|function| function.value_at(|t| block.points().coordinate(t)[i]));
                let values = DVector::from_iterator(functions.len(), values);
                gram += block.weights()[i] * &values * values.transpose();
                rhs += block.weights()[i] * block.targets()[i] * values;
            }
            let normal = assembled(&rows, &level, basis);
            assert_close(matrix(&normal).as_slice(), gram.as_slice());
            #[cfg(feature = "sprs")]
            crate::assert_same(&opticom_assemble::matrices::gram(&rows, &level, basis).unwrap(), &gram);
            assert_close(&normal.diagonal(), gram.diagonal().as_slice());
            assert_close(normal.rhs(), rhs.as_slice());
            assert_close(&[normal.weight()], &[gram.sum()]);
            assert!(normal.entries() as f64 <= NormalSums::entries(&level, basis, rows.rows()) + rhs.len() as f64);
        }
    }
}

#[test]
fn sums_of_separate_rows_merge() {
    for (basis, sizes) in BASES.into_iter().flat_map(|basis| [(basis, [200, 300]), (basis, [2, 3])]) {
        let (level, rows) = (Level::from([2, 1, 1]), blocks(3, &sizes, 1.0));
        let mut first = NormalSums::new(&level, basis, rows.rows()).unwrap();
        let mut second = first.empty();
        first.add(&rows[0]);
        second.add(&rows[1]);
        first.merge(second);
        let (merged, whole) = (first.finish(), assembled(&rows, &level, basis));
        assert_close(matrix(&merged).as_slice(), matrix(&whole).as_slice());
        assert_close(merged.rhs(), whole.rhs());
    }
}

#[test]
fn neither_threads_nor_batches_change_a_bit() {
    let (level, rows) = (Level::from([2, 1]), blocks(2, &[100; 30], 1.0));
    let parts: Vec<Vec<Block>> = rows.chunks(7).map(<[Block]>::to_vec).collect();
    let batched: Vec<&dyn Source> = parts.iter().map(|part| part as _).collect();
    let on = |threads, rows: &dyn Source| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let normal = pool.install(|| assembled(rows, &level, Basis::Simplicial));
        (matrix(&normal), normal.rhs().to_vec())
    };
    assert_eq!(on(1, &rows), on(3, &batched));
}

#[cfg(all(feature = "ndarray", feature = "sprs"))]
#[test]
fn b_interpolates_the_rows_of_an_array_in_their_order() {
    use opticom_assemble::ndarray::Array2;
    let coordinate = |(t, row): (usize, usize)| (row as f64 * [0.618, 0.414][t]).fract();
    let (columns, level) = (Array2::from_shape_fn((2, 20_000), coordinate), Level::from([2, 1]));
    let rows = Block::from_arrays(columns.t(), columns.row(0), Some(columns.row(1).mapv(f64::exp).view())).unwrap();
    for basis in BASES {
        let grid = opticom_grid::Grid::interpolating(&level, basis, |x| x[0] - 3.0 * x[1]).unwrap();
        let b = opticom_assemble::matrices::design(&rows, &level, basis).unwrap();
        let values = b.outer_iterator().map(|row| row.iter().map(|(node, b)| b * grid.node_value(node as u32)).sum());
        let expected = (&columns.row(0) - 3.0 * &columns.row(1)).to_vec();
        assert_close(&Vec::from_iter(values), &expected);
        let sum = opticom_grid::GridSum { terms: vec![opticom_grid::Term { coefficient: 1.0, grid }] };
        assert_close(&sum.evaluate(columns.t().rows()).unwrap(), &expected);
    }
}
