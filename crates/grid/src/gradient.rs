//! Derivatives of grids along their lines.
//!
//! A grid has kinks between its cells and simplices. There the derivative is that of one neighbour: the cell above,
//! and the simplex that takes lines of equal share in their order. Outside \[0, 1\] and at NaN it is zero.

use crate::simd::vectorised;
use crate::{BLOCK, Basis, Cells, Grid, GridSum, NodeValues, Points, Shape};

/// Points whose cells are copied side by side. Few enough that 2^k corners of each stay in cache.
const LANES: usize = 16;

/// Each point's value, then its derivative by the share of each line.
type Jets = [[f64; BLOCK]];

impl Grid {
    /// Adds `factor` times each point's value to `values`, and `factor` times its gradient to `gradients`, which runs
    /// coordinate by coordinate like `points`.
    pub fn add_gradients(&self, points: Points<f64>, factor: f64, values: &mut [f64], gradients: &mut [f64]) {
        assert_eq!(points.len(), values.len(), "one value a point");
        let shape = self.shape();
        let (mut cells, mut jets) = (Cells::default(), vec![[0.0; BLOCK]; shape.lines().len() + 1]);
        let offsets = if self.basis() == Basis::Multilinear { shape.corner_offsets() } else { Vec::new() };
        let mut corners = vec![[0.0; LANES]; offsets.len()];
        vectorised(
            #[inline(always)]
            || {
                for block in points.blocks() {
                    cells.locate(shape, points.slice(block.clone()));
                    match (self.basis(), self.values()) {
                        (Basis::Multilinear, NodeValues::Dense(dense)) => {
                            in_cells(dense, &offsets, &cells, &mut corners, &mut jets);
                        }
                        (_, NodeValues::Dense(dense)) => in_simplices(shape, &cells, &mut jets, |n| dense[n as usize]),
                        (_, NodeValues::Sparse(table)) => {
                            in_simplices(shape, &cells, &mut jets, |n| table.get(n).into())
                        }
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

/// The d-linear basis, in 2·2^k blends a point: halving the cell along a line leaves the differences along it, which
/// the remaining lines then blend.
#[inline(always)]
fn in_cells(values: &[f64], offsets: &[u32], cells: &Cells<f64>, corners: &mut [[f64; LANES]], jets: &mut Jets) {
    for (group, nodes) in cells.first_nodes().chunks(LANES).enumerate() {
        let nodes: [u32; LANES] = std::array::from_fn(|i| nodes.get(i).copied().unwrap_or(0));
        for (corner, &offset) in corners.iter_mut().zip(offsets) {
            let values = &values[offset as usize..];
            // The bound never bites, but it lets the loop run without a check.
            let last = values.len().checked_sub(1).expect("every corner is a node");
            *corner = nodes.map(|node| values[last.min(node as usize)]);
        }
        let shares = |line: usize| &cells.shares()[line].as_chunks::<LANES>().0[group];
        let mut cell = &mut *corners;
        for line in 0..cells.shares().len() {
            let mut differences;
            (cell, differences) = halve(cell, shares(line));
            for faster in line + 1..cells.shares().len() {
                differences = halve(differences, shares(faster)).0;
            }
            jets[line + 1].as_chunks_mut().0[group] = differences[0];
        }
        jets[0].as_chunks_mut().0[group] = cell[0];
    }
}

type Corners<'a> = &'a mut [[f64; LANES]];

/// Turns the corners into their blends along the slowest line, and their differences along it.
#[inline(always)]
fn halve<'a>(corners: Corners<'a>, shares: &[f64; LANES]) -> (Corners<'a>, Corners<'a>) {
    let (lower, upper) = corners.split_at_mut(corners.len() / 2);
    for (low, high) in lower.iter_mut().zip(upper.iter_mut()) {
        let difference: [f64; LANES] = std::array::from_fn(|i| high[i] - low[i]);
        *low = std::array::from_fn(|i| low[i] + shares[i] * difference[i]);
        *high = difference;
    }
    (lower, upper)
}

/// The simplicial basis. A line's derivative is the difference across the simplex's one edge along it, so each line
/// needs its rank among the shares: k²/2 comparisons a point, and no sort.
#[inline(always)]
fn in_simplices(shape: &Shape, cells: &Cells<f64>, jets: &mut Jets, value: impl Fn(u32) -> f64) {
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
    let (nodes, mut vertices) = (cells.first_nodes(), vec![[0.0; BLOCK]; lines.len() + 1]);
    vertices[0].iter_mut().zip(nodes).for_each(|(vertex, &node)| *vertex = value(node));
    for (slopes, edges) in slopes.iter_mut().zip(&edges) {
        for (i, ((slope, &edge), &node)) in slopes.iter_mut().zip(edges).zip(nodes).enumerate() {
            *slope = value(node + edge as u32);
            vertices[(edge >> 32) as usize + 1][i] = *slope;
        }
    }
    first[0] = vertices[0];
    for ((slopes, edges), shares) in slopes.iter_mut().zip(&edges).zip(shares) {
        for i in 0..nodes.len().min(BLOCK) {
            slopes[i] -= vertices[(edges[i] >> 32) as usize][i];
            first[0][i] += shares[i] * slopes[i];
        }
    }
}
