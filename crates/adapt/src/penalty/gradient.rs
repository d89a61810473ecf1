//! The paper's eq. 8 in every lane, `(BᵀWB + λC) α = BᵀWr`, with a lumped Laplacian for C.
//!
//! An edge along a line of level l weighs `4^l · volume`, where `volume` is that of one cell. Nodes for labels and for
//! missing values have no neighbours, and are drawn towards zero instead.

use opticom_assemble::CellGram;
use opticom_grid::simd::{F32x8, Lanes, vectorised};
use opticom_grid::{Axis, Shape};
use opticom_solve::{ConjugateGradients, Limits};

/// Returns the nodes.
pub(crate) fn solve(shape: &Shape, gram: &CellGram<F32x8>, rhs: &[F32x8], lambda: f64, limits: Limits) -> Vec<F32x8> {
    let mut system = gram.clone();
    add_penalty(shape, system.by_node(), lambda);
    let lines = LineSolver::new(shape, system.by_node());
    let (mut nodes, mut padded) = (vec![F32x8::ZERO; rhs.len()], Vec::new());
    ConjugateGradients::default().solve(
        &mut |x: &[F32x8], out: &mut [F32x8]| system.apply(x, out, &mut padded),
        &mut |x: &[F32x8], out: &mut [F32x8]| lines.apply(x, out),
        rhs,
        &mut nodes,
        limits,
    );
    nodes
}

fn add_penalty(shape: &Shape, entries: &mut [F32x8], lambda: f64) {
    let lines = shape.lines().len();
    let unit = lambda / shape.axes().iter().map(|entry| (entry.axis.nodes() - 1) as f64).product::<f64>();
    let mut diagonal = vec![(1e-3 * unit) as f32; shape.nodes()];
    for (position, entry) in shape.axes().iter().rev().enumerate() {
        let (stride, nodes) = (entry.stride as usize, entry.axis.nodes());
        let (cells, edge, loose) = match entry.axis {
            Axis::Labels { count } => (None, 0.0, (unit * f64::from(count)) as f32),
            Axis::Line { level, .. } => (Some(1 << level), (unit * 4_f64.powi(level.into())) as f32, 4.0 * unit as f32),
        };
        for (run, diagonal) in diagonal.chunks_mut(stride).enumerate() {
            let (own, linked) = match (run % nodes, cells) {
                (index, Some(cells)) if index < cells => (if index == 0 { edge } else { 2.0 * edge }, true),
                (index, Some(cells)) if index == cells => (edge, false),
                _ => (loose, false),
            };
            diagonal.iter_mut().for_each(|diagonal| *diagonal += own);
            if linked {
                (run * stride..(run + 1) * stride)
                    .for_each(|node| entries[(node << lines) + (1 << position)] -= F32x8::splat(edge));
            }
        }
    }
    for (node, diagonal) in diagonal.into_iter().enumerate() {
        // Single precision leaves `BᵀB` indefinite by about this share of its diagonal. Under a large λ, rounding the
        // edges would also lose all that fixes the constant, so the penalty's diagonal is rounded up.
        let diagonal = diagonal * (1.0 + 2.0 * f32::EPSILON);
        entries[node << lines] = entries[node << lines].scale(1.0 + 1e-5) + F32x8::splat(diagonal);
    }
}

/// The preconditioner: exact solves along the last line, which is the finest, by `LDLᵀ`.
struct LineSolver {
    /// For each node, the multiplier that eliminates the node before it, and the reciprocal pivot.
    factors: Vec<(F32x8, F32x8)>,
}

impl LineSolver {
    fn new(shape: &Shape, entries: &[F32x8]) -> Self {
        let mut factors = Vec::with_capacity(shape.nodes());
        vectorised(
            #[inline(always)]
            || {
                let (mut edge, mut inverse) = (F32x8::ZERO, F32x8::ZERO);
                for node in entries.chunks_exact(1 << shape.lines().len()) {
                    let multiplier = edge * inverse;
                    inverse = F32x8::splat(1.0).over_positive(node[0] - multiplier * edge);
                    factors.push((multiplier, inverse));
                    edge = node.get(1).copied().unwrap_or(F32x8::ZERO);
                }
            },
        );
        Self { factors }
    }

    fn apply(&self, x: &[F32x8], out: &mut [F32x8]) {
        vectorised(
            #[inline(always)]
            || {
                let mut carried = F32x8::ZERO;
                for ((out, &x), &(multiplier, _)) in out.iter_mut().zip(x).zip(&self.factors) {
                    carried = x - multiplier * carried;
                    *out = carried;
                }
                carried = F32x8::ZERO;
                for (out, &(multiplier, inverse)) in out.iter_mut().zip(&self.factors).rev() {
                    *out = *out * inverse - carried;
                    carried = multiplier * *out;
                }
            },
        );
    }
}
