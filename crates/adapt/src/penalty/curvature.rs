//! Eq. 8 with a penalty on curvature, solved in the basis that makes the penalty diagonal.
//!
//! Along a line, the modes V solve `K v = μ M v`, with K the curvature form and M the mass matrix. A product of modes is
//! penalised by `λ ∏ₜ (1 + μₜ)`, which bounds mixed derivatives, as sparse grids assume. For evenly spread rows `VᵀBᵀBV`
//! is nearly a multiple of the identity, so CG needs few steps at any level. High modes would vanish and are left out.

use std::sync::OnceLock;

use nalgebra::DMatrix;
use opticom_assemble::CellGram;
use opticom_grid::simd::{F32x8, Lanes, vectorised};
use opticom_grid::{Axis, Shape};
use opticom_solve::{ConjugateGradients, Jacobi, Limits};

use crate::Tuning;

pub(crate) const MAX_LEVEL: u8 = 6;
/// A mode is left out once its penalty is this many times the rows' weight.
const NEGLIGIBLE: f32 = 20.0;

/// The modes of one line, smoothest first.
struct Modes {
    /// Mode by mode, the value at each node.
    values: Vec<f32>,
    /// `1 + μ` for each mode.
    penalties: Vec<f32>,
}

impl Modes {
    fn of(axis: Axis) -> &'static Self {
        static CACHE: [[OnceLock<Modes>; 2]; MAX_LEVEL as usize + 1] = [const { [const { OnceLock::new() }; 2] }; _];
        let Axis::Line { level, missing } = axis else { unreachable!("smooth candidates have only lines") };
        CACHE[usize::from(level)][usize::from(missing)].get_or_init(|| Self::new(1 << level, missing))
    }

    fn new(cells: usize, missing: bool) -> Self {
        let (nodes, h) = (cells + 1, 1.0 / cells as f64);
        let root_mass = |i: usize| (if i == 0 || i == cells { h / 2.0 } else { h }).sqrt();
        let form = |stencil: &[f64]| {
            let entry =
                |row: usize, node: usize| stencil.get(node.wrapping_sub(row)).map_or(0.0, |c| c / root_mass(node));
            let differences = DMatrix::from_fn((nodes + 1).saturating_sub(stencil.len()), nodes, entry);
            differences.tr_mul(&differences) * h.powi(3 - 2 * stencil.len() as i32)
        };
        let form = form(&[1.0, -1.0]) * Tuning::DERIVATIVE_WEIGHTS[0]
            + form(&[1.0, -2.0, 1.0]) * Tuning::DERIVATIVE_WEIGHTS[1]
            + form(&[1.0, -3.0, 3.0, -1.0]) * Tuning::DERIVATIVE_WEIGHTS[2];
        let eigen = form.symmetric_eigen();
        let mut order = Vec::from_iter(0..nodes);
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        let (mut values, mut penalties) = (Vec::new(), Vec::new());
        for (rank, &mode) in order.iter().enumerate() {
            values.extend((0..nodes).map(|i| (eigen.eigenvectors[(i, mode)] / root_mass(i)) as f32));
            penalties.push(1.0 + eigen.eigenvalues[mode] as f32);
            if missing {
                // The constant covers the missing node too, and one more mode lets that node differ.
                values.push(if rank == 0 { values[0] } else { 0.0 });
                if rank == 0 {
                    values.extend((0..=nodes).map(|i| if i == nodes { 3.0 } else { 0.0 }));
                    penalties.push(2.0);
                }
            }
        }
        Self { values, penalties }
    }
}

/// The product of the lines' modes.
struct Basis {
    /// For each line: its nodes, the modes that are kept, and their values.
    lines: Vec<(usize, usize, &'static [f32])>,
    scratch: [Vec<F32x8>; 2],
}

impl Basis {
    /// Applies V (to the nodes) or Vᵀ (to the modes). Each step transforms the fastest line and makes it the slowest.
    fn transform(&mut self, x: &[F32x8], to_nodes: bool) -> &[F32x8] {
        /// Sums that share each load, and hide each other's latency.
        const RUN: usize = 4;
        let [from, to] = &mut self.scratch;
        x.clone_into(from);
        for &(nodes, modes, values) in self.lines.iter().rev() {
            let (sources, targets) = if to_nodes { (modes, nodes) } else { (nodes, modes) };
            let entry =
                |source, target| values[if to_nodes { source * nodes + target } else { target * nodes + source }];
            let others = from.len() / sources;
            to.resize(others * targets.next_multiple_of(RUN), F32x8::ZERO);
            for (run, to) in to.chunks_exact_mut(RUN * others).enumerate() {
                let of_source = |source| std::array::from_fn(|i| entry(source, (RUN * run + i).min(targets - 1)));
                let factors: Vec<[f32; RUN]> = (0..sources).map(of_source).collect();
                vectorised(
                    #[inline(always)]
                    || {
                        for (other, from) in from.chunks_exact(sources).enumerate() {
                            let mut sums = [F32x8::ZERO; RUN];
                            for (from, factors) in from.iter().zip(&factors) {
                                sums.iter_mut().zip(factors).for_each(|(sum, &factor)| *sum += from.scale(factor));
                            }
                            (0..RUN).for_each(|i| to[i * others + other] = sums[i]);
                        }
                    },
                );
            }
            to.truncate(others * targets);
            std::mem::swap(from, to);
        }
        from
    }
}

/// Returns the nodes. `mass` is each lane's total weight.
pub(crate) fn solve(
    shape: &Shape,
    gram: &CellGram<F32x8>,
    rhs: &[F32x8],
    lambda: f64,
    mass: F32x8,
    limits: Limits,
) -> Vec<F32x8> {
    let negligible = NEGLIGIBLE * mass.0[0] / lambda as f32;
    let (mut lines, mut penalties) = (Vec::new(), vec![lambda as f32]);
    for line in shape.lines() {
        let modes = Modes::of(line.axis);
        let kept = &modes.penalties[..modes.penalties.partition_point(|&penalty| penalty < negligible).max(2)];
        lines.push((line.axis.nodes(), kept.len(), &modes.values[..]));
        penalties = penalties.iter().flat_map(|slower| kept.iter().map(move |penalty| slower * penalty)).collect();
    }
    let mut basis = Basis { lines, scratch: Default::default() };
    let rhs = basis.transform(rhs, false).to_vec();
    let (mut modes, mut image, mut padded) =
        (vec![F32x8::ZERO; rhs.len()], vec![F32x8::ZERO; shape.nodes()], Vec::new());
    let mut system = |x: &[F32x8], out: &mut [F32x8]| {
        gram.apply(basis.transform(x, true), &mut image, &mut padded);
        for (((out, &data), x), &penalty) in out.iter_mut().zip(basis.transform(&image, false)).zip(x).zip(&penalties) {
            *out = data + x.scale(penalty);
        }
    };
    let mut jacobi = Jacobi::new(penalties.iter().map(|&penalty| mass + F32x8::splat(penalty)));
    ConjugateGradients::default().solve(&mut system, &mut jacobi, &rhs, &mut modes, limits);
    basis.transform(&modes, true).to_vec()
}
