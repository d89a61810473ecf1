//! `B` and `Bᵀ` of a multilinear grid on a few lines, for several right-hand sides at once.

use opticom_grid::simd::{Lanes, vectorised};
use opticom_grid::{Cells, Points, Shape};

/// Calls `$kernel::<_, N>` with the number of corners as a constant, which unrolls its inner loop.
macro_rules! with_corners {
    ($shape:expr, $kernel:ident($($argument:expr),*)) => {
        vectorised(
            #[inline(always)]
            || match $shape.lines().len() {
                0 => $kernel::<_, 1>($($argument),*),
                1 => $kernel::<_, 2>($($argument),*),
                2 => $kernel::<_, 4>($($argument),*),
                3 => $kernel::<_, 8>($($argument),*),
                4 => $kernel::<_, 16>($($argument),*),
                5 => $kernel::<_, 32>($($argument),*),
                lines => panic!("{lines} lines, where at most {MAX_LINES} are supported"),
            },
        )
    };
}

/// The most lines that a shape may have in [`scatter`], [`gather`] and [`CellGram`](crate::CellGram).
pub const MAX_LINES: usize = 5;

/// `nodes += Bᵀ rows`, in `2^k` steps a row.
pub fn scatter<L: Lanes>(shape: &Shape, points: Points<L::Real>, rows: &[L], nodes: &mut [L]) {
    with_corners!(shape, scatter_unrolled(shape, points, rows, nodes));
}

/// Hands `B nodes` to `take`, block by block, with the number of each block's first row.
pub fn gather<L: Lanes>(shape: &Shape, points: Points<L::Real>, nodes: &[L], mut take: impl FnMut(usize, &[L])) {
    with_corners!(shape, gather_unrolled(shape, points, nodes, &mut take));
}

#[inline(always)]
fn offsets<const CORNERS: usize>(shape: &Shape) -> [usize; CORNERS] {
    let offsets = shape.corner_offsets();
    std::array::from_fn(|corner| offsets[corner] as usize)
}

#[inline(always)]
fn scatter_unrolled<L: Lanes, const CORNERS: usize>(
    shape: &Shape,
    points: Points<L::Real>,
    rows: &[L],
    nodes: &mut [L],
) {
    let (offsets, mut cells) = (offsets::<CORNERS>(shape), Cells::default());
    for block in points.blocks() {
        cells.locate(shape, points.slice(block.clone()));
        let (first_nodes, weights) = cells.corner_weights();
        let weights = &weights[..CORNERS];
        for (i, (&first, &row)) in first_nodes.iter().zip(&rows[block]).enumerate() {
            let cell = &mut nodes[first as usize..=first as usize + offsets[CORNERS - 1]];
            for corner in 0..CORNERS {
                // SAFETY: the offsets rise, and `cell` reaches to the last of them.
                *unsafe { cell.get_unchecked_mut(offsets[corner]) } += row.scale(weights[corner][i]);
            }
        }
    }
}

#[inline(always)]
fn gather_unrolled<L: Lanes, const CORNERS: usize>(
    shape: &Shape,
    points: Points<L::Real>,
    nodes: &[L],
    take: &mut impl FnMut(usize, &[L]),
) {
    let (offsets, mut cells) = (offsets::<CORNERS>(shape), Cells::default());
    let mut values = [L::ZERO; opticom_grid::BLOCK];
    for block in points.blocks() {
        cells.locate(shape, points.slice(block.clone()));
        let (first_nodes, weights) = cells.corner_weights();
        let weights = &weights[..CORNERS];
        for (i, (&first, value)) in first_nodes.iter().zip(&mut values).enumerate() {
            let cell = &nodes[first as usize..=first as usize + offsets[CORNERS - 1]];
            let mut sum = cell[0].scale(weights[0][i]);
            for corner in 1..CORNERS {
                // SAFETY: the offsets rise, and `cell` reaches to the last of them.
                sum += unsafe { cell.get_unchecked(offsets[corner]) }.scale(weights[corner][i]);
            }
            *value = sum;
        }
        take(block.start, &values[..block.len()]);
    }
}
