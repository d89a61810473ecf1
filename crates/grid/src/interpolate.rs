//! d-linear interpolation inside one cell.
//!
//! The two corners along the last line are neighbours in memory, so they are loaded and blended as a pair, and that
//! line is interpolated last. This beats hardware gathers, which load one number at a time.

use crate::{BLOCK, Cells, Shape, ShapeAxis};

pub(crate) type Pair = [f64; 2];

#[inline(always)]
pub(crate) fn blend(low: f64, high: f64, share: f64) -> f64 {
    low + share * (high - low)
}

#[inline(always)]
pub(crate) fn blend_pairs(low: Pair, high: Pair, share: f64) -> Pair {
    [blend(low[0], high[0], share), blend(low[1], high[1], share)]
}

/// Where the `CORNERS = 2^K` pairs of a cell lie, given its K slower lines.
pub(crate) struct PairOffsets<const CORNERS: usize>([usize; CORNERS]);

impl<const CORNERS: usize> PairOffsets<CORNERS> {
    #[inline(always)]
    pub fn new(lines: &[ShapeAxis]) -> Self {
        let step = |corner: usize, line: usize| (corner >> (lines.len() - 1 - line) & 1) * lines[line].stride as usize;
        Self(std::array::from_fn(|corner| (0..lines.len()).map(|line| step(corner, line)).sum()))
    }

    /// The pairs of the cell that starts at `node`.
    #[inline(always)]
    pub fn load(&self, values: &[f64], node: u32) -> [Pair; CORNERS] {
        let cell = &values[node as usize..node as usize + self.0[CORNERS - 1] + 2];
        let mut pairs = [[0.0; 2]; CORNERS];
        for (pair, &offset) in pairs.iter_mut().zip(&self.0) {
            // SAFETY: the last offset is the largest, and `cell` holds two values from there on.
            *pair = unsafe { cell.as_ptr().add(offset).cast::<Pair>().read() };
        }
        pairs
    }
}

/// Blends the `CORNERS = 2^K` pairs of a cell over K lines, the fastest first.
#[inline(always)]
fn blend_cell<const K: usize, const CORNERS: usize>(mut pairs: [Pair; CORNERS], shares: [f64; K]) -> Pair {
    for line in (0..K).rev() {
        for i in 0..1 << line {
            pairs[i] = blend_pairs(pairs[2 * i], pairs[2 * i + 1], shares[line]);
        }
    }
    pairs[0]
}

/// The same for any number of lines.
fn blend_lines(values: &[f64], lines: &[ShapeAxis], shares: &[f64]) -> Pair {
    match lines {
        [] => [values[0], values[1]],
        [line, faster @ ..] => {
            let at = |offset: usize| blend_lines(&values[offset..], faster, &shares[1..]);
            blend_pairs(at(0), at(line.stride as usize), shares[0])
        }
    }
}

/// The value in the cell that starts at `values[0]`.
pub(crate) fn in_cell(values: &[f64], lines: &[ShapeAxis], shares: &[f64]) -> f64 {
    let Some((_, slower)) = lines.split_last() else { return values[0] };
    let [low, high] = blend_lines(values, slower, shares);
    blend(low, high, shares[slower.len()])
}

/// Adds `factor` times the value at each point that `cells` has located in `shape`.
#[inline(always)]
pub(crate) fn add_block(shape: &Shape, values: &[f64], cells: &Cells<f64>, factor: f64, out: &mut [f64]) {
    match shape.lines().len() {
        1 => add_unrolled::<0, 1>(shape, values, cells, factor, out),
        2 => add_unrolled::<1, 2>(shape, values, cells, factor, out),
        3 => add_unrolled::<2, 4>(shape, values, cells, factor, out),
        4 => add_unrolled::<3, 8>(shape, values, cells, factor, out),
        5 => add_unrolled::<4, 16>(shape, values, cells, factor, out),
        _ => {
            let mut shares = [0.0; crate::MAX_AXES];
            for (i, (out, &node)) in out.iter_mut().zip(cells.first_nodes()).enumerate() {
                shares.iter_mut().zip(cells.shares()).for_each(|(share, line)| *share = line[i]);
                *out += factor * in_cell(&values[node as usize..], shape.lines(), &shares);
            }
        }
    }
}

/// For grids of `K + 1` lines.
#[inline(always)]
fn add_unrolled<const K: usize, const CORNERS: usize>(
    shape: &Shape,
    values: &[f64],
    cells: &Cells<f64>,
    factor: f64,
    out: &mut [f64],
) {
    let (lines, shares) = (&shape.lines()[..K], &cells.shares()[..=K]);
    if values.len() == 2 * CORNERS {
        // A grid of one cell needs no look-up, so the loop vectorises across the points.
        let pairs: [Pair; CORNERS] = std::array::from_fn(|corner| [values[2 * corner], values[2 * corner + 1]]);
        for (i, out) in out.iter_mut().enumerate().take(BLOCK) {
            let [low, high] = blend_cell::<K, CORNERS>(pairs, std::array::from_fn(|line| shares[line][i]));
            *out += factor * blend(low, high, shares[K][i]);
        }
        return;
    }
    let (offsets, mut blended) = (PairOffsets::<CORNERS>::new(lines), [[0.0; 2]; BLOCK]);
    for (i, (pair, &node)) in blended.iter_mut().zip(cells.first_nodes()).enumerate() {
        let pairs = offsets.load(values, node);
        *pair = blend_cell::<K, CORNERS>(pairs, std::array::from_fn(|line| shares[line][i]));
    }
    for ((out, [low, high]), &share) in out.iter_mut().zip(&blended).zip(&shares[K]) {
        *out += factor * blend(*low, *high, share);
    }
}
