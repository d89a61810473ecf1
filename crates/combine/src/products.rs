//! The data's part of the opticom system: the products of the partial solutions over the rows.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, s};
use opticom_assemble::{Block, RowSum};
use opticom_grid::GridSum;
use opticom_grid::simd::vectorised;

/// Rows whose values on all grids are held at once.
pub(crate) const CHUNK_ROWS: usize = 1024;
/// The lower triangle is covered by matrix products of this many grids.
const PANEL: usize = 48;

/// `Σ w·fᵢ·fⱼ` over the rows, for `j ≤ i`. The target counts as one more function, after the grids.
pub(crate) struct ValueProducts<'a> {
    grids: &'a GridSum,
    sums: Array2<f64>,
    weight: f64,
}

impl<'a> ValueProducts<'a> {
    pub fn new(grids: &'a GridSum) -> Self {
        Self { grids, sums: Array2::zeros([grids.terms.len() + 1; 2]), weight: 0.0 }
    }

    /// `(1/M) Σ w·fᵢ·fⱼ`, for `j ≤ i`.
    pub fn mean(&self, i: usize, j: usize) -> f64 {
        self.sums[[i, j]] / self.weight
    }

    /// `(1/M) Σ w·y·fᵢ`.
    pub fn mean_with_target(&self, i: usize) -> f64 {
        self.mean(self.grids.terms.len(), i)
    }
}

impl RowSum for ValueProducts<'_> {
    fn empty(&self) -> Self {
        Self::new(self.grids)
    }

    fn add(&mut self, block: &Block) {
        let (functions, mut values) = (self.sums.nrows(), Vec::new());
        for start in (0..block.targets().len()).step_by(CHUNK_ROWS) {
            let rows = start..block.targets().len().min(start + CHUNK_ROWS);
            let (len, points) = (rows.len(), block.points().slice(rows.clone()));
            values.clear();
            values.resize((functions - 1) * len, 0.0);
            for (term, values) in self.grids.terms.iter().zip(values.chunks_exact_mut(len)) {
                term.grid.add_values(points, 1.0, values);
            }
            values.extend(&block.targets()[rows.clone()]);
            let weights = &block.weights()[rows];
            if weights.iter().any(|&weight| weight != 1.0) {
                let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
                vectorised(
                    #[inline(always)]
                    || {
                        for values in values.chunks_exact_mut(len) {
                            values.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
                        }
                    },
                );
            }
            let values = ArrayView2::from_shape((functions, len), &values).expect("one value a function and row");
            for first in (0..functions).step_by(PANEL) {
                let end = functions.min(first + PANEL);
                let (panel, earlier) = (values.slice(s![first..end, ..]), values.slice(s![..end, ..]));
                general_mat_mul(1.0, &panel, &earlier.t(), 1.0, &mut self.sums.slice_mut(s![first..end, ..end]));
            }
            self.weight += weights.iter().sum::<f64>();
        }
    }

    fn merge(&mut self, other: Self) {
        self.sums += &other.sums;
        self.weight += other.weight;
    }
}
