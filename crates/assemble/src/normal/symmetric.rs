//! A sparse symmetric matrix that stores each pair of entries once.

use opticom_grid::simd::vectorised;
use sprs::CsMatI;

#[derive(Debug, Clone)]
pub(super) struct Symmetric {
    diagonal: Vec<f64>,
    /// The entries above the diagonal, by rows.
    upper: CsMatI<f64, u32, usize>,
    /// The rows that have any. With few data, most have none.
    filled: Vec<u32>,
}

impl Symmetric {
    pub fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    pub fn entries(&self) -> usize {
        self.diagonal.len() + self.upper.nnz()
    }

    /// Overwrites `out` with the product. Each stored entry is loaded once, for its row and its column.
    pub fn product(&self, x: &[f64], out: &mut [f64]) {
        assert!(x.len() == self.upper.cols() && out.len() == x.len(), "one number a column");
        vectorised(
            #[inline(always)]
            || out.iter_mut().zip(x).zip(&self.diagonal).for_each(|((out, x), diagonal)| *out = diagonal * x),
        );
        let (columns, values) = (self.upper.indices(), self.upper.data());
        for row in self.filled.iter().map(|&row| row as usize) {
            let (own, entries) = (x[row], self.upper.indptr().outer_inds_sz(row));
            let mut term = |column: u32, value: f64| {
                // SAFETY: sprs has checked that every column is below `cols()`, the length of both slices.
                let (x, out) = unsafe { (x.get_unchecked(column as usize), out.get_unchecked_mut(column as usize)) };
                *out += value * own;
                value * x
            };
            let (column_pairs, column_rest) = columns[entries.clone()].as_chunks::<2>();
            let (value_pairs, value_rest) = values[entries].as_chunks::<2>();
            let (mut even, mut odd) = (0.0, 0.0);
            for (columns, values) in column_pairs.iter().zip(value_pairs) {
                even += term(columns[0], values[0]);
                odd += term(columns[1], values[1]);
            }
            if let ([column], [value]) = (column_rest, value_rest) {
                even += term(*column, *value);
            }
            out[row] += even + odd;
        }
    }
}

/// Takes a [`Symmetric`] matrix row by row.
pub(super) struct SymmetricBuilder {
    diagonal: Vec<f64>,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl SymmetricBuilder {
    /// With room for so many `entries`.
    pub fn new(size: usize, entries: usize) -> Self {
        let (columns, values) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        Self { diagonal: Vec::with_capacity(size), starts: vec![0], columns, values }
    }

    /// Adds the next row, given its entries right of the diagonal by rising column. Zeros are dropped.
    pub fn push_row(&mut self, diagonal: f64, entries: impl ExactSizeIterator<Item = (u32, f64)>) {
        let mut len = self.entries();
        self.columns.resize(len + entries.len(), 0);
        self.values.resize(len + entries.len(), 0.0);
        // Zeros are overwritten rather than skipped, because no branch predicts them.
        for entry in entries {
            (self.columns[len], self.values[len]) = entry;
            len += usize::from(entry.1 != 0.0);
        }
        self.columns.truncate(len);
        self.values.truncate(len);
        self.diagonal.push(diagonal);
        self.starts.push(len);
    }

    /// The entries above the diagonal so far.
    pub fn entries(&self) -> usize {
        self.values.len()
    }

    pub fn finish(mut self) -> Symmetric {
        let size = self.diagonal.len();
        self.columns.shrink_to_fit();
        self.values.shrink_to_fit();
        let filled = (0..size).filter(|&row| self.starts[row] < self.starts[row + 1]).map(|row| row as u32).collect();
        let upper = CsMatI::new((size, size), self.starts, self.columns, self.values);
        Symmetric { diagonal: self.diagonal, upper, filled }
    }
}
