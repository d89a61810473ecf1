//! Derivatives of grids along their lines.
//!
//! A grid has kinks between its cells and simplices. There the derivative is that of one neighbour: the cell above,
//! and the simplex that takes lines of equal share in their order. Outside \[0, 1\] and at NaN it is zero.

use crate::interpolate::{Pair, PairOffsets, blend, blend_pairs};
use crate::simd::vectorised;
use crate::{BLOCK, Basis, Cells, Grid, GridSum, MAX_AXES, NodeValues, Points, Shape, ShapeAxis};

/// Each point's value, then its derivative by the share of each line.
type Jets = [[f64; BLOCK]];

impl Grid {
    /// Adds `factor` times each point's value to `values`, and `factor` times its gradient to `gradients`, which runs
    /// coordinate by coordinate like `points`.
    pub fn add_gradients(&self, points: Points<f64>, factor: f64, values: &mut [f64], gradients: &mut [f64]) {
        assert_eq!(points.len(), values.len(), "one value a point");
        let shape = self.shape();
        match self.values() {
            NodeValues::Series(series) => {
                series.add_values(shape.axes(), points, factor, values);
                return series.add_gradients(shape.axes(), points, factor, gradients);
            }
            NodeValues::Ridge(ridge) => return ridge.add(shape.axes(), points, factor, [values, gradients]),
            NodeValues::Dense(_) | NodeValues::Sparse(_) => {}
        }
        let (mut cells, mut jets) = (Cells::default(), vec![[0.0; BLOCK]; shape.lines().len() + 1]);
        let mut pairs = vec![[[0.0; 2]; BLOCK]; if self.basis() == Basis::Multilinear { jets.len() - 1 } else { 0 }];
        vectorised(
            #[inline(always)]
            || {
                for block in points.blocks() {
                    cells.locate(shape, points.slice(block.clone()));
                    match (self.basis(), self.values()) {
                        (Basis::Multilinear, NodeValues::Dense(dense)) => {
                            in_cells(shape, dense, &cells, &mut pairs, &mut jets);
                        }
                        (_, NodeValues::Dense(dense)) => {
                            in_simplices(
                                shape,
                                &cells,
                                &mut jets,
                                #[inline(always)]
                                |nodes, out| {
                                    out.iter_mut()
                                        .zip(nodes)
                                        .take(block.len())
                                        .for_each(|(out, &node)| *out = dense[node as usize]);
                                },
                            );
                        }
                        (_, NodeValues::Sparse(table)) => {
                            in_simplices(
                                shape,
                                &cells,
                                &mut jets,
                                #[inline(always)]
                                |nodes, out| {
                                    out.iter_mut()
                                        .zip(table.get_block(nodes))
                                        .for_each(|(out, value)| *out = value.into());
                                },
                            );
                        }
                        (_, NodeValues::Series(_) | NodeValues::Ridge(_)) => unreachable!("they have no cells"),
                    }
                    values[block.clone()].iter_mut().zip(&jets[0]).for_each(|(out, value)| *out += factor * value);
                    for (line, slopes) in shape.lines().iter().zip(&jets[1..]) {
                        let scale = factor * f64::from(1_u32 << line.axis.level().unwrap_or(0));
                        let out = &mut gradients[line.coordinate * points.len()..][block.clone()];
                        let coordinates = &points.coordinate(line.coordinate)[block.clone()];
                        for ((out, slope), x) in out.iter_mut().zip(slopes).zip(coordinates) {
                            *out += if (0.0..=1.0).contains(x) { scale * slope } else { 0.0 };
                        }
                    }
                }
            },
        );
    }
}

impl GridSum {
    /// Adds each point's value and gradient; see [`Grid::add_gradients`].
    pub fn add_gradients(&self, points: Points<f64>, values: &mut [f64], gradients: &mut [f64]) {
        for term in &self.terms {
            term.grid.add_gradients(points, term.coefficient, values, gradients);
        }
    }
}

/// The d-linear basis, in twice the blends of a value.
#[inline(always)]
fn in_cells(shape: &Shape, values: &[f64], cells: &Cells<f64>, pairs: &mut [[Pair; BLOCK]], jets: &mut Jets) {
    match shape.lines().len() {
        1 => in_unrolled::<0, 1>(shape, values, cells, pairs, jets),
        2 => in_unrolled::<1, 2>(shape, values, cells, pairs, jets),
        3 => in_unrolled::<2, 4>(shape, values, cells, pairs, jets),
        4 => in_unrolled::<3, 8>(shape, values, cells, pairs, jets),
        5 => in_unrolled::<4, 16>(shape, values, cells, pairs, jets),
        lines => {
            for (i, &node) in cells.first_nodes().iter().enumerate() {
                let (mut shares, mut slopes) = ([0.0; MAX_AXES], [0.0; MAX_AXES]);
                shares.iter_mut().zip(cells.shares()).for_each(|(share, line)| *share = line[i]);
                jets[0][i] = in_cell(&values[node as usize..], shape.lines(), &shares, 1.0, &mut slopes[..lines]);
                jets[1..].iter_mut().zip(slopes).for_each(|(jet, slope)| jet[i] = slope);
            }
        }
    }
}

/// The value in the cell that starts at `values[0]`. Adds `weight` times its derivatives to `slopes`.
fn in_cell(values: &[f64], lines: &[ShapeAxis], shares: &[f64], weight: f64, slopes: &mut [f64]) -> f64 {
    let (Some((line, faster)), [slope, slopes @ ..]) = (lines.split_first(), slopes) else { return values[0] };
    let mut side = |offset: usize, part: f64| match faster {
        [] => values[offset],
        _ => in_cell(&values[offset..], faster, &shares[1..], weight * part, slopes),
    };
    let (low, high) = (side(0, 1.0 - shares[0]), side(line.stride as usize, shares[0]));
    *slope += weight * (high - low);
    blend(low, high, shares[0])
}

/// For grids of `K + 1` lines. The last line's two corners travel as a pair, as in [`crate::interpolate`].
#[inline(always)]
fn in_unrolled<const K: usize, const CORNERS: usize>(
    shape: &Shape,
    values: &[f64],
    cells: &Cells<f64>,
    pairs: &mut [[Pair; BLOCK]],
    jets: &mut Jets,
) {
    let (lines, shares, pairs, jets) =
        (&shape.lines()[..K], &cells.shares()[..=K], &mut pairs[..=K], &mut jets[..K + 2]);
    let shares_of = |i: usize| std::array::from_fn::<_, K, _>(|line| shares[line][i]);
    if values.len() == 2 * CORNERS {
        // A grid of one cell needs no look-up, so the loop vectorises across the points.
        let cell: [Pair; CORNERS] = std::array::from_fn(|corner| [values[2 * corner], values[2 * corner + 1]]);
        for i in 0..BLOCK {
            let jet = fold(&cell, shares_of(i));
            jets[K + 1][i] = jet[0][1] - jet[0][0];
            for part in 0..=K {
                jets[part][i] = blend(jet[part][0], jet[part][1], shares[K][i]);
            }
        }
        return;
    }
    let offsets = PairOffsets::<CORNERS>::new(lines);
    for (i, &node) in (0..BLOCK).zip(cells.first_nodes()) {
        let jet = fold(&offsets.load(values, node), shares_of(i));
        for part in 0..=K {
            pairs[part][i] = jet[part];
        }
    }
    for (jet, pairs) in jets.iter_mut().zip(&*pairs) {
        for i in 0..BLOCK {
            jet[i] = blend(pairs[i][0], pairs[i][1], shares[K][i]);
        }
    }
    jets[K + 1].iter_mut().zip(&pairs[0]).for_each(|(slope, [low, high])| *slope = high - low);
}

/// The blend of a cell's pairs over K ≤ 4 lines, then its derivative along each of them.
#[inline(always)]
fn fold<const K: usize>(cell: &[Pair], shares: [f64; K]) -> [Pair; 5] {
    // Each level joins two halves along one line. Nested calls unroll fully, which nested loops do not.
    macro_rules! level {
        ($faster:ident, $depth:literal) => {
            std::convert::identity(
                #[inline(always)]
                |face: usize| {
                    let (line, mut low, high): (_, [Pair; 5], [Pair; 5]) =
                        (K.saturating_sub($depth), $faster(2 * face), $faster(2 * face + 1));
                    low[line + 1] = [high[0][0] - low[0][0], high[0][1] - low[0][1]];
                    for part in 0..5 {
                        if part == 0 || (line + 1 < part && part <= K) {
                            low[part] = blend_pairs(low[part], high[part], shares[line]);
                        }
                    }
                    low
                },
            )
        };
    }
    let corner = |corner: usize| [cell[corner]; 5];
    let edge = level!(corner, 1);
    let square = level!(edge, 2);
    let cube = level!(square, 3);
    let tesseract = level!(cube, 4);
    match K {
        0 => corner(0),
        1 => edge(0),
        2 => square(0),
        3 => cube(0),
        _ => tesseract(0),
    }
}

/// The simplicial basis. A line's derivative is the difference across the simplex's one edge along it, so each line
/// needs its rank among the shares: k²/2 comparisons a point, and no sort.
#[inline(always)]
fn in_simplices(
    shape: &Shape,
    cells: &Cells<f64>,
    jets: &mut Jets,
    look_up: impl Fn(&[u32; BLOCK], &mut [f64; BLOCK]),
) {
    let (lines, shares) = (shape.lines(), cells.shares());
    // For each line: its rank in the high half, and the way from the first node to its edge's end in the low half.
    let mut edges: Vec<_> = lines.iter().map(|line| [u64::from(line.stride); BLOCK]).collect();
    let step = |line: usize| 1 << 32 | u64::from(lines[line].stride);
    for late in 1..lines.len() {
        let (earlier, rest) = edges.split_at_mut(late);
        for (early, early_edges) in earlier.iter_mut().enumerate() {
            let (early_step, late_step, late_edges) = (step(early), step(late), &mut rest[0]);
            for i in 0..BLOCK {
                let overtakes = shares[late][i] > shares[early][i];
                early_edges[i] += if overtakes { late_step } else { 0 };
                late_edges[i] += if overtakes { 0 } else { early_step };
            }
        }
    }
    let (first, slopes) = jets.split_at_mut(1);
    let (len, mut vertices) = (cells.first_nodes().len().min(BLOCK), vec![[0.0; BLOCK]; lines.len() + 1]);
    let (mut nodes, mut ends) = ([0; BLOCK], [0; BLOCK]);
    nodes[..len].copy_from_slice(cells.first_nodes());
    look_up(&nodes, &mut vertices[0]);
    for (slopes, edges) in slopes.iter_mut().zip(&edges) {
        for i in 0..BLOCK {
            ends[i] = nodes[i] + edges[i] as u32;
        }
        look_up(&ends, slopes);
        for i in 0..len {
            vertices[(edges[i] >> 32) as usize + 1][i] = slopes[i];
        }
    }
    first[0] = vertices[0];
    for ((slopes, edges), shares) in slopes.iter_mut().zip(&edges).zip(shares) {
        for i in 0..len {
            slopes[i] -= vertices[(edges[i] >> 32) as usize][i];
            first[0][i] += shares[i] * slopes[i];
        }
    }
}
