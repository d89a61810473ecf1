//! C in the simplicial basis: a (2d + 1)-point stencil.
//!
//! On a Kuhn simplex each partial derivative is a difference along one edge, so `xᵀC x = Σ w·(difference)²` over the
//! edges along the axes. An edge along axis t has `w = vol/hₜ² · a!·b!/(a + b + 1)!`, where vol is a cell's volume, and
//! a and b count its other coordinates on the low and on the high boundary. All edges of one grid line weigh the same.

use opticom_grid::simd::vectorised;
use opticom_grid::{MAX_AXES, Shape};

/// An axis with a smaller stride has too few lines side by side to fill vectors.
const SHORT_STRIDE: usize = 32;

#[derive(Debug, Clone)]
pub(crate) struct Stencil {
    /// At the first node of any grid line, `a!·b!/(a + b + 1)!` for its edges.
    shares: Vec<f64>,
    long: Vec<Direction>,
    /// For each axis of short stride, the stride and the weight of the edge that leaves each node, or zero.
    short: Vec<(usize, Vec<f64>)>,
}

#[derive(Debug, Clone, Copy)]
struct Direction {
    stride: usize,
    /// The stride times the nodes on a line.
    span: usize,
    /// `vol/hₜ²`.
    scale: f64,
}

impl Stencil {
    pub fn new(shape: &Shape) -> Self {
        let cells: f64 = shape.lines().iter().map(|line| (line.axis.nodes() - 1) as f64).product();
        let directions = shape.lines().iter().map(|line| {
            let (stride, nodes) = (line.stride as usize, line.axis.nodes());
            Direction { stride, span: stride * nodes, scale: ((nodes - 1) as f64).powi(2) / cells }
        });
        let (short, long): (Vec<_>, _) = directions.partition(|direction| direction.stride < SHORT_STRIDE);
        let shares = line_shares(shape);
        let weights = |Direction { stride, span, scale }| {
            let mut weights = vec![0.0; shares.len()];
            for (weights, shares) in weights.chunks_exact_mut(span).zip(shares.chunks_exact(span)) {
                let lines = shares[..stride].iter().cycle();
                weights[..span - stride].iter_mut().zip(lines).for_each(|(weight, share)| *weight = scale * share);
            }
            (stride, weights)
        };
        Self { short: short.into_iter().map(weights).collect(), shares, long }
    }

    /// Shows `visit` the two ends and the weight of every edge.
    pub fn for_each_edge(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for &Direction { stride, span, scale } in &self.long {
            for start in (0..self.shares.len()).step_by(span) {
                let lines = (start..start + span - stride).zip(self.shares[start..start + stride].iter().cycle());
                lines.for_each(|(node, share)| visit(node, node + stride, scale * share));
            }
        }
        for (stride, weights) in &self.short {
            let edges = weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
            edges.for_each(|(node, &weight)| visit(node, node + stride, weight));
        }
    }

    pub fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.shares.len()];
        self.for_each_edge(|a, b, weight| [a, b].into_iter().for_each(|end| diagonal[end] += weight));
        diagonal
    }

    pub fn add_product(&self, factor: f64, x: &[f64], out: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                for &Direction { stride, span, scale } in &self.long {
                    for start in (0..x.len()).step_by(span) {
                        let shares = &self.shares[start..start + stride];
                        for first in (start..start + span - stride).step_by(stride) {
                            let (low, high) = out[first..].split_at_mut(stride);
                            exchange(factor * scale, shares, &x[first..], &x[first + stride..], low, high);
                        }
                    }
                }
                for (stride, weights) in &self.short {
                    add_both_edges(factor, *stride, weights, x, out);
                }
            },
        );
    }
}

/// Adds each edge's flux to one end and takes it from the other.
#[inline(always)]
fn exchange(scale: f64, shares: &[f64], x_low: &[f64], x_high: &[f64], low: &mut [f64], high: &mut [f64]) {
    let len = shares.len();
    let (x_low, x_high, low, high) = (&x_low[..len], &x_high[..len], &mut low[..len], &mut high[..len]);
    for i in 0..len {
        let flux = scale * shares[i] * (x_high[i] - x_low[i]);
        low[i] -= flux;
        high[i] += flux;
    }
}

/// One run over all nodes, each of which gathers the flux of the edges before and after it.
#[inline(always)]
fn add_both_edges(factor: f64, stride: usize, weights: &[f64], x: &[f64], out: &mut [f64]) {
    let last = x.len() - stride;
    for i in 0..stride {
        out[i] += factor * (weights[i] * (x[i] - x[i + stride]));
        out[last + i] += factor * (weights[last + i - stride] * (x[last + i] - x[last + i - stride]));
    }
    let len = last - stride;
    let (before, here, after) = (&x[..len], &x[stride..][..len], &x[2 * stride..][..len]);
    let (entering, leaving, out) = (&weights[..len], &weights[stride..][..len], &mut out[stride..][..len]);
    for i in 0..len {
        out[i] += factor * (entering[i] * (here[i] - before[i]) + leaving[i] * (here[i] - after[i]));
    }
}

/// `a!·b!/(a + b + 1)!`.
pub(super) fn edge_share(a: usize, b: usize) -> f64 {
    (1..=b).fold(1.0 / (a + 1) as f64, |share, k| share * (k as f64 / (a + k + 1) as f64))
}

/// The share of the edges that leave each node along an axis on whose low boundary it lies.
fn line_shares(shape: &Shape) -> Vec<f64> {
    const LOW: usize = MAX_AXES + 1;
    let mut counts = Vec::with_capacity(shape.nodes());
    counts.push(0_u16);
    for line in shape.lines().iter().rev() {
        let (stride, nodes) = (counts.len(), line.axis.nodes());
        (1..nodes).for_each(|_| counts.extend_from_within(..stride));
        counts[..stride].iter_mut().for_each(|count| *count += LOW as u16);
        counts[(nodes - 1) * stride..].iter_mut().for_each(|count| *count += 1);
    }
    let (dimension, mut table) = (shape.lines().len(), [0.0; LOW * LOW]);
    for low in 1..=dimension {
        (0..=dimension - low).for_each(|high| table[low * LOW + high] = edge_share(low - 1, high));
    }
    counts.into_iter().map(|count| table[usize::from(count)]).collect()
}
