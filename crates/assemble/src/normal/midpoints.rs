//! `BᵀW B`, summed at the midpoints of pairs of nodes.
//!
//! An entry depends only on the point halfway between its two nodes: every edge of the Kuhn triangulation has a midpoint
//! of its own, and the diagonals of a face share one product of d-linear hats. Midpoints are the nodes of the grid one
//! level finer on every axis. If `p(a)` is the number there of the node with a's indices, the entry `(a, b)` lies at
//! `p(a) + p(b)`, and adding a row searches for nothing.

use std::sync::Arc;

use opticom_grid::simd::vectorised;
use opticom_grid::{BLOCK, Basis, Level, Shape, ShapeAxis};

use super::Weighted;
use super::blocked::{Blocked, SPARE};
use super::symmetric::{Symmetric, SymmetricBuilder};
use crate::basis_values::Located;

/// The number of entries on and above the diagonal that some point could touch.
pub(super) fn coupled_pairs(level: &Level, basis: Basis) -> f64 {
    let product = |per_cell: f64| level.iter().map(|&l| per_cell * f64::from(l).exp2() + 1.0).product::<f64>();
    match basis {
        Basis::Simplicial => product(2.0),
        Basis::Multilinear => (product(3.0) + product(1.0)) / 2.0,
    }
}

#[derive(Debug, Clone)]
pub(super) struct Midpoints {
    layout: Arc<Layout>,
    sums: Vec<f64>,
    /// Work space for the products at one d-linear point.
    products: Vec<f64>,
    /// The midpoints of a cell less its first, leaving out the last axis. Only the d-linear basis fills it.
    offsets: Vec<usize>,
}

#[derive(Debug)]
struct Layout {
    /// `p(a)` for each node. Twice the last is the last midpoint.
    positions: Vec<u32>,
    /// The finer grid's strides, fastest first.
    strides: Vec<usize>,
}

impl Midpoints {
    /// The midpoints must be fewer than 2³¹.
    pub fn new(shape: &Shape) -> Self {
        let (mut positions, mut strides, mut stride) = (vec![0], Vec::new(), 1);
        for line in shape.lines().iter().rev() {
            let nodes = line.axis.nodes() as u32;
            positions = (0..nodes).flat_map(|index| positions.iter().map(move |p| p + index * stride)).collect();
            strides.push(stride as usize);
            stride *= 2 * nodes - 1;
        }
        Self::zeros(Arc::new(Layout { positions, strides }), stride as usize)
    }

    fn zeros(layout: Arc<Layout>, len: usize) -> Self {
        let mut sums = vec![0.0; len + SPARE];
        sums.truncate(len);
        Self { layout, sums, products: Vec::new(), offsets: Vec::new() }
    }

    pub fn empty(&self) -> Self {
        Self::zeros(self.layout.clone(), self.len())
    }

    pub fn len(&self) -> usize {
        self.sums.len()
    }

    pub fn merge(&mut self, other: &Self) {
        super::add_to(&mut self.sums, &other.sums);
    }

    /// Adds the points to the matrix and to `rhs`.
    #[inline(always)]
    pub fn add(&mut self, at: &Located, rows: Weighted, rhs: &mut [f64]) {
        macro_rules! unrolled {
            ($($vertices:literal)*) => { [$(Self::add_simplices::<$vertices>),*] };
        }
        match at.shares {
            Some(shares) if !shares.is_empty() => {
                rows.add_rhs(at, rhs);
                self.add_cells(&at.nodes[0], shares, rows.weights);
            }
            // Twenty axes would have more than 2³¹ midpoints.
            _ => unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20)[at.nodes.len() - 1](self, at, rows, rhs),
        }
    }

    /// `N(N + 3)/2` additions a point for N vertices. Taking a whole point at a time keeps additions to the same number
    /// far apart, which more than halves the time of a loop across the points.
    fn add_simplices<const N: usize>(&mut self, at: &Located, rows: Weighted, rhs: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || self.add_unrolled::<N>(at, rows, rhs),
        );
    }

    #[inline(always)]
    fn add_unrolled<const N: usize>(&mut self, at: &Located, rows: Weighted, rhs: &mut [f64]) {
        let (nodes, values, sums) = (&at.nodes[..N], &at.values[..N], &mut self.sums[..]);
        let (layout, rhs) = (&self.layout.positions[..], &mut rhs[..self.layout.positions.len()]);
        // Fetched one by one among the scattered additions, each would wait for the memory.
        let [mut weights, mut targets] = [[0.0; BLOCK]; 2];
        weights[..rows.weights.len()].copy_from_slice(rows.weights);
        targets[..rows.targets.len()].copy_from_slice(rows.targets);
        for ((i, weight), target) in (0..rows.weights.len()).zip(&weights).zip(&targets) {
            let values: [f64; N] = std::array::from_fn(|vertex| values[vertex][i]);
            let mut positions = [0; N];
            for a in 0..N {
                let node = nodes[a][i] as usize;
                positions[a] = layout[node] as usize;
                rhs[node] += weight * values[a] * target;
            }
            for a in 0..N {
                let weighted = weight * values[a];
                for b in a..N {
                    // SAFETY: both positions come from the layout, and twice its largest is the last of `sums`.
                    *unsafe { sums.get_unchecked_mut(positions[a] + positions[b]) } += weighted * values[b];
                }
            }
        }
    }

    /// `3^d` additions a point: every product of one of `(1 − s)²`, `s(1 − s)` and `s²` from each line.
    #[inline(always)]
    fn add_cells(&mut self, first_nodes: &[u32], shares: &[[f64; BLOCK]], weights: &[f64]) {
        if self.offsets.is_empty() {
            self.offsets = self.layout.strides[1..].iter().fold(vec![0], |offsets, stride| {
                (0..3).flat_map(|step| offsets.iter().map(move |offset| offset + step * stride)).collect()
            });
            self.products = vec![0.0; self.offsets.len()];
        }
        let factors = |s: f64| [(1.0 - s) * (1.0 - s), s * (1.0 - s), s * s];
        let (slower, last) = (&shares[..shares.len() - 1], &shares[shares.len() - 1]);
        for (i, (&node, &weight)) in first_nodes.iter().zip(weights).enumerate() {
            let mut known = 1;
            self.products[0] = weight;
            for line in slower.iter().rev() {
                let [low, middle, high] = factors(line[i]);
                let (lows, rest) = self.products.split_at_mut(known);
                let (middles, highs) = rest.split_at_mut(known);
                for ((product, at_middle), at_high) in lows.iter_mut().zip(middles).zip(highs) {
                    (*product, *at_middle, *at_high) = (*product * low, *product * middle, *product * high);
                }
                known *= 3;
            }
            let (cell, last) = (&mut self.sums[2 * self.layout.positions[node as usize] as usize..], factors(last[i]));
            for (&offset, product) in self.offsets.iter().zip(&self.products) {
                for (sum, factor) in cell[offset..offset + 3].iter_mut().zip(last) {
                    *sum += product * factor;
                }
            }
        }
    }

    /// Whether [`Self::blocked`] applies, and so many entries are not zero that it is the faster form.
    pub fn suits_blocks(&self, shape: &Shape, basis: Basis) -> bool {
        let is_full = || 4 * self.sums.iter().filter(|&&sum| sum != 0.0).count() > self.len();
        basis == Basis::Simplicial && shape.ends_in_cube() && is_full()
    }

    pub fn blocked(self, shape: &Shape) -> Blocked {
        let (positions, lines, mut nodes) =
            (&self.layout.positions, &shape.lines()[..shape.lines().len() - 3], Vec::new());
        let of_cube = |node: u32| {
            neighbours(lines, Basis::Simplicial, node, &mut nodes);
            nodes.iter().map(|&other| [other / 8, positions[node as usize] + positions[other as usize]]).collect()
        };
        Blocked::new(self.sums, positions, (0..shape.nodes() as u32).step_by(8).map(of_cube).collect())
    }

    /// The matrix of the entries that are not zero.
    pub fn sparse(self, shape: &Shape, basis: Basis) -> Symmetric {
        let positions = &self.layout.positions;
        let (mut matrix, mut nodes) = (SymmetricBuilder::new(shape.nodes(), self.len()), Vec::new());
        for node in 0..shape.nodes() as u32 {
            neighbours(shape.lines(), basis, node, &mut nodes);
            let row = &self.sums[positions[node as usize] as usize..];
            let entry = |other: u32| row[positions[other as usize] as usize];
            let later = &nodes[nodes.partition_point(|&other| other <= node)..];
            matrix.push_row(entry(node), later.iter().map(|&other| (other, entry(other))));
        }
        matrix.finish()
    }
}

/// Replaces `out` with the nodes that share a cell with this one, or a simplex and do not come before it. They rise.
fn neighbours(lines: &[ShapeAxis], basis: Basis, node: u32, out: &mut Vec<u32>) {
    out.clear();
    out.push(node);
    for line in lines.iter().rev() {
        let (index, level) = ((node / line.stride) as usize % line.axis.nodes(), out.len());
        if index + 1 < line.axis.nodes() {
            out.extend_from_within(..);
            out[level..].iter_mut().for_each(|neighbour| *neighbour += line.stride);
        }
        if basis == Basis::Multilinear && index > 0 {
            out.extend_from_within(..level);
            out.rotate_right(level);
            out[..level].iter_mut().for_each(|neighbour| *neighbour -= line.stride);
        }
    }
}
