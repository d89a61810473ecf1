//! Finds the cell or Kuhn simplex of each point in a block, and the basis functions' values there.
//!
//! Every loop runs across the points. The methods are inlined so that they take the instruction set of their caller:
//! call them inside [`vectorised`](crate::simd::vectorised).

use aligned_vec::AVec;

use crate::simd::Real;
use crate::{Axis, BLOCK, Points, Shape};

/// Work space starts on a cache line, so that no vector straddles two.
const LINE_BYTES: usize = 64;

/// The cells of a block of points. Reuse one value for many blocks and grids: it holds the work space.
#[derive(Debug, Clone)]
pub struct Cells<R> {
    len: usize,
    first_nodes: [u32; BLOCK],
    shares: AVec<[R; BLOCK]>,
    weights: AVec<[R; BLOCK]>,
}

impl<R> Default for Cells<R> {
    fn default() -> Self {
        Self { len: 0, first_nodes: [0; BLOCK], shares: AVec::new(LINE_BYTES), weights: AVec::new(LINE_BYTES) }
    }
}

impl<R: Real> Cells<R> {
    /// Locates at most [`BLOCK`] points in O(axes) each. Every corner of every cell is a node of `shape`.
    #[inline(always)]
    pub fn locate(&mut self, shape: &Shape, points: Points<R>) {
        self.len = points.len();
        self.shares.resize(shape.lines().len(), [R::ZERO; BLOCK]);
        let first_nodes = &mut self.first_nodes[..points.len()];
        first_nodes.fill(0);
        // Each loop names its kind of axis, which keeps the match out of the loop.
        for entry in shape.labels() {
            let Axis::Labels { count } = entry.axis else { continue };
            for (node, &x) in first_nodes.iter_mut().zip(points.coordinate(entry.coordinate)) {
                *node += Axis::Labels { count }.place(x).0 * entry.stride;
            }
        }
        for (entry, shares) in shape.lines().iter().zip(self.shares.iter_mut()) {
            let Axis::Line { level, missing } = entry.axis else { continue };
            if (level, missing) == (0, false) {
                // Most lines of the paper's grids are one cell, so the share is the coordinate, clamped as `place` does.
                for (share, &x) in shares.iter_mut().zip(points.coordinate(entry.coordinate)) {
                    let below = if x < R::ONE { x } else { R::ONE };
                    *share = if below > R::ZERO { below } else { R::ZERO };
                }
                continue;
            }
            for ((node, share), &x) in first_nodes.iter_mut().zip(shares).zip(points.coordinate(entry.coordinate)) {
                let (cell, part) = Axis::Line { level, missing }.place(x);
                *node += cell * entry.stride;
                *share = part;
            }
        }
    }

    /// The lowest corner of each point's cell.
    #[inline(always)]
    pub fn first_nodes(&self) -> &[u32] {
        &self.first_nodes[..self.len]
    }

    /// For each line, each point's position inside its cell, in \[0, 1\].
    #[inline(always)]
    pub fn shares(&self) -> &[[R; BLOCK]] {
        &self.shares
    }

    /// The first nodes, and the d-linear basis functions (eq. 6) in the order of [`Shape::corner_offsets`].
    #[inline(always)]
    pub fn corner_weights(&mut self) -> (&[u32], &[[R; BLOCK]]) {
        let corners = 1 << self.shares.len();
        if self.weights.len() < corners {
            self.weights.resize(corners, [R::ZERO; BLOCK]);
        }
        self.weights[0] = [R::ONE; BLOCK];
        for (line, shares) in self.shares.iter().rev().enumerate() {
            let (lower, upper) = self.weights.split_at_mut(1 << line);
            for (lower, upper) in lower.iter_mut().zip(upper) {
                for i in 0..BLOCK {
                    upper[i] = lower[i] * shares[i];
                    lower[i] -= upper[i];
                }
            }
        }
        (&self.first_nodes[..self.len], &self.weights[..corners])
    }
}

/// The Freudenthal–Kuhn simplices of a block of points.
///
/// From its cell's first corner, a point's simplex steps along the k lines in the order of falling shares. The weights
/// of its k + 1 vertices are the gaps between the sorted shares.
#[derive(Debug, Clone)]
pub struct Simplices<R> {
    cells: Cells<R>,
    nodes: AVec<[u32; BLOCK]>,
}

impl<R> Default for Simplices<R> {
    fn default() -> Self {
        Self { cells: Cells::default(), nodes: AVec::new(LINE_BYTES) }
    }
}

impl<R: Real> Simplices<R> {
    /// Locates at most [`BLOCK`] points, in O(k log² k) each and without a branch on the data.
    #[inline(always)]
    pub fn locate(&mut self, shape: &Shape, points: Points<R>) {
        self.cells.locate(shape, points);
        let lines = shape.lines().len();
        let (nodes, shares) = (&mut self.nodes, &mut self.cells.shares);
        nodes.clear();
        nodes.push(self.cells.first_nodes);
        for line in shape.lines() {
            nodes.push([line.stride; BLOCK]);
        }
        sorting_network(
            lines,
            #[inline(always)]
            |a, b| {
                let ((early, late), (early_steps, late_steps)) = (shares.split_at_mut(b), nodes.split_at_mut(b + 1));
                put_larger_first((&mut early[a], &mut early_steps[a + 1]), (&mut late[0], &mut late_steps[0]));
            },
        );
        shares.push([R::ZERO; BLOCK]);
        let mut above = [R::ONE; BLOCK];
        for share in shares.iter_mut() {
            for i in 0..BLOCK {
                (share[i], above[i]) = (above[i] - share[i], share[i]);
            }
        }
        for vertex in 1..=lines {
            let (earlier, steps) = nodes.split_at_mut(vertex);
            for (step, node) in steps[0].iter_mut().zip(&earlier[vertex - 1]) {
                // Entries past the block's end hold anything, and may wrap.
                *step = step.wrapping_add(*node);
            }
        }
    }

    /// For each vertex, its node for each point. Entries past the last point mean nothing.
    #[inline(always)]
    pub fn nodes(&self) -> &[[u32; BLOCK]] {
        &self.nodes
    }

    /// For each vertex, its basis function at each point.
    #[inline(always)]
    pub fn weights(&self) -> &[[R; BLOCK]] {
        &self.cells.shares
    }
}

type SharesAndSteps<'a, R> = (&'a mut [R; BLOCK], &'a mut [u32; BLOCK]);

#[inline(always)]
fn put_larger_first<R: Real>((a, a_step): SharesAndSteps<R>, (b, b_step): SharesAndSteps<R>) {
    for i in 0..BLOCK {
        let (x, y, swap) = (a[i], b[i], a[i] < b[i]);
        let difference = (a_step[i] ^ b_step[i]) & u32::from(swap).wrapping_neg();
        // Without the zero this becomes a masked store, which takes some processors longer than all the rest.
        a[i] = if swap { y } else { x } + R::ZERO;
        b[i] = if swap { x } else { y };
        a_step[i] ^= difference;
        b_step[i] ^= difference;
    }
}

/// Calls `compare(a, b)`, with `a < b`, for each comparator of Batcher's merge exchange (Knuth, algorithm 5.2.2M).
#[inline(always)]
fn sorting_network(len: usize, mut compare: impl FnMut(usize, usize)) {
    let half = len.next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (half, 0, bit);
        loop {
            for a in 0..len - distance {
                if a & bit == wanted {
                    compare(a, a + distance);
                }
            }
            if span == bit {
                break;
            }
            (distance, span, wanted) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
}
