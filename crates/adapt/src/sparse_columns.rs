//! Sparse columns, stored by column and by row, so that both products gather and neither scatters.

use std::ops::Range;

use opticom_grid::simd::{F32x8, Lanes, keep_iterations_apart, vectorised};
use rayon::prelude::*;

/// The rows or columns of one task.
const TASK_LINES: usize = 2048;

/// Inputs that are zero in most rows. Each gets a straight line, and no finer grid.
///
/// In a [fit](crate::Fit), they are the coordinates after the problem's own, each scaled from its ends to \[0, 1\].
#[derive(Debug, Clone)]
pub struct SparseColumns {
    /// Column 0 is the constant. The entries of each other one have a mean square of 1.
    by_column: Compressed,
    by_row: Compressed,
    /// Those that each was divided by.
    pub(crate) units: Vec<f64>,
    /// The ends of each, after that division.
    pub(crate) ends: Vec<[f64; 2]>,
}

#[derive(Debug, Clone)]
struct Compressed {
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl SparseColumns {
    /// No column yet, for so many rows.
    fn constant(rows: usize) -> Compressed {
        Compressed { starts: vec![0, rows], entries: (0..rows as u32).map(|row| (row, 1.0)).collect() }
    }

    /// Each column has its two ends, between which zero and all its entries lie, and those entries, each after its row.
    /// `None` unless they do, and some entry of each differs from zero.
    pub fn new<E: IntoIterator<Item = (usize, f64)>>(
        rows: usize,
        columns: impl IntoIterator<Item = ([f64; 2], E)>,
    ) -> Option<Self> {
        let (mut by_column, mut units, mut ends) = (Self::constant(rows), Vec::new(), Vec::new());
        for ([low, high], entries) in columns {
            let (entries, reach) = (Vec::from_iter(entries), high.max(-low));
            let unit =
                reach * (entries.iter().map(|own| (own.1 / reach).powi(2)).sum::<f64>() / entries.len() as f64).sqrt();
            let is_inside = |&(row, x): &(usize, f64)| row < rows && (low..=high).contains(&x);
            if !(unit.is_normal() && entries.iter().chain([&(0, 0.0)]).all(is_inside)) {
                return None;
            }
            by_column.entries.extend(entries.into_iter().map(|(row, x)| (row as u32, (x / unit) as f32)));
            by_column.starts.push(by_column.entries.len());
            units.push(unit);
            ends.push([low / unit, high / unit]);
        }
        by_column.entries.shrink_to_fit();
        Some(Self { by_row: by_column.transposed(rows), by_column, units, ends })
    }

    pub(crate) fn rows(&self) -> usize {
        self.by_row.starts.len() - 1
    }

    /// The number of coefficients: one for the constant, and one for each column.
    pub(crate) fn size(&self) -> usize {
        1 + self.units.len()
    }

    /// The entries of the constant, or of the column before that position.
    pub(crate) fn count(&self, position: usize) -> usize {
        self.by_column.span(position).len()
    }

    /// The work of one iteration, in about processor cycles.
    pub(crate) fn cost(&self) -> f64 {
        12.0 * (self.by_row.entries.len() + self.size()) as f64
    }

    /// `B coefficients`.
    pub(crate) fn evaluate(&self, coefficients: &[F32x8], out: &mut [F32x8]) {
        self.by_row.gather(coefficients, out, |x| x);
    }

    /// `Bᵀ rows`.
    pub(crate) fn project(&self, rows: &[F32x8], out: &mut [F32x8]) {
        self.by_column.gather(rows, out, |x| x);
    }

    /// The diagonal of `BᵀHB`.
    pub(crate) fn diagonal(&self, hessians: &[F32x8], out: &mut [F32x8]) {
        self.by_column.gather(hessians, out, |x| x * x);
    }
}

impl Compressed {
    #[inline(always)]
    fn span(&self, line: usize) -> Range<usize> {
        self.starts[line]..self.starts[line + 1]
    }

    fn transposed(&self, lines: usize) -> Self {
        let (mut starts, mut entries) = (vec![0; lines + 1], vec![(0, 0.0); self.entries.len()]);
        self.entries.iter().for_each(|own| starts[own.0 as usize + 1] += 1);
        (0..lines).for_each(|line| starts[line + 1] += starts[line]);
        let mut next = starts.clone();
        for line in 0..self.starts.len() - 1 {
            for &(other, value) in &self.entries[self.span(line)] {
                entries[next[other as usize]] = (line as u32, value);
                next[other as usize] += 1;
            }
        }
        Self { starts, entries }
    }

    /// For each line, the sum of `factor(value) · from[index]` over its entries.
    fn gather(&self, from: &[F32x8], out: &mut [F32x8], factor: impl Fn(f32) -> f32 + Sync) {
        out.par_chunks_mut(TASK_LINES).enumerate().for_each(|(task, out)| {
            vectorised(
                #[inline(always)]
                || {
                    for (out, line) in out.iter_mut().zip(task * TASK_LINES..) {
                        let mut sum = F32x8::ZERO;
                        for &(index, value) in &self.entries[self.span(line)] {
                            sum += from[index as usize].scale(factor(value));
                            keep_iterations_apart();
                        }
                        *out = sum;
                    }
                },
            );
        });
    }
}
