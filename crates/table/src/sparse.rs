//! Numeric columns that leave most of their cells out.

use std::ops::Range;
use std::sync::Arc;

/// A table with no more sparse columns than this is learned from as if they were dense.
pub const MOST_DENSE_COLUMNS: usize = 128;

/// The cells of a numeric column that differ from one value, which is 0 unless another is set. A copy shares them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sparse {
    len: usize,
    fill: f64,
    rows: Arc<[u32]>,
    values: Arc<[f64]>,
}

impl Sparse {
    /// A column of `len` cells. `None` unless the rows rise, lie below `len`, and each has a value.
    pub fn new(len: usize, rows: &[u32], values: &[f64]) -> Option<Self> {
        let is_inside = rows.last().is_none_or(|&last| (last as usize) < len);
        let is_valid = is_inside && rows.len() == values.len() && rows.is_sorted_by(|a, b| a < b);
        match rows {
            [] => is_valid.then(|| Self { len, ..Self::default() }),
            _ => is_valid.then(|| Self { len, fill: 0.0, rows: rows.into(), values: values.into() }),
        }
    }

    /// The same entries among cells of another value, such as NaN.
    #[must_use]
    pub fn with_fill(self, fill: f64) -> Self {
        Self { fill, ..self }
    }

    /// The value of the cells that are left out.
    pub fn fill(&self) -> f64 {
        self.fill
    }

    /// The number of all cells.
    pub fn rows(&self) -> usize {
        self.len
    }

    /// The stored cells, each after its row.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        self.entries_at(0..self.rows.len())
    }

    fn entries_at(&self, positions: Range<usize>) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        self.rows[positions.clone()].iter().zip(&self.values[positions]).map(|(&row, &value)| (row as usize, value))
    }

    /// One cell, by a binary search.
    pub fn get(&self, row: usize) -> f64 {
        self.rows.binary_search_by_key(&row, |&own| own as usize).map_or(self.fill, |at| self.values[at])
    }

    /// Appends the cells of some rows to `out`.
    pub fn append_to(&self, rows: Range<usize>, out: &mut Vec<f64>) {
        let [first, end] = [rows.start, rows.end].map(|row| self.rows.partition_point(|&own| (own as usize) < row));
        let start = out.len();
        out.resize(start + rows.len(), self.fill);
        self.entries_at(first..end).for_each(|(row, value)| out[start + row - rows.start] = value);
    }

    /// All cells.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut cells = Vec::new();
        self.append_to(0..self.len, &mut cells);
        cells
    }

    /// The first row whose cell passes a test.
    pub fn position(&self, test: impl Fn(f64) -> bool) -> Option<usize> {
        let left_out = || self.entries().zip(0..).find(|(own, at)| own.0 != *at).map_or(self.rows.len(), |own| own.1);
        let left_out = (self.rows.len() < self.len && test(self.fill)).then(left_out);
        self.entries().find(|own| test(own.1)).map(|own| own.0).into_iter().chain(left_out).min()
    }

    /// The chosen rows, in time that is about linear in the entries.
    pub(crate) fn select(&self, selection: &Selection) -> Self {
        let moved = |(row, value): (usize, f64)| selection.places(row).iter().map(move |&place| (place, value));
        let mut entries = Vec::from_iter(self.entries().flat_map(moved));
        entries.sort_unstable_by_key(|own| own.0);
        let (rows, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Self::new(selection.places.len(), &rows, &values).expect("each place has one row").with_fill(self.fill)
    }
}

/// Where each row of a table goes when some are chosen, in any order and any number of times.
pub(crate) struct Selection {
    /// For each row, where its places start.
    starts: Vec<u32>,
    places: Vec<u32>,
}

impl Selection {
    pub fn new(chosen: &[usize], rows: usize) -> Self {
        let (mut places, mut starts) = (Vec::from_iter(0..chosen.len() as u32), vec![0; rows + 1]);
        places.sort_by_key(|&place| chosen[place as usize]);
        chosen.iter().for_each(|&row| starts[row + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        Self { starts, places }
    }

    fn places(&self, row: usize) -> &[u32] {
        &self.places[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_its_dense_cells() {
        let (own, dense) = (Sparse::new(6, &[0, 1, 4], &[2.0, 3.0, 5.0]).unwrap(), [2.0, 3.0, 0.0, 0.0, 5.0, 0.0]);
        assert_eq!(own.to_vec(), dense);
        assert!((0..6).all(|row| own.get(row) == dense[row]));
        assert_eq!([0.0, 5.0, 7.0].map(|x| own.position(|cell| cell == x)), [Some(2), Some(4), None]);
        let chosen = [4, 2, 0, 4];
        assert_eq!(own.select(&Selection::new(&chosen, 6)).to_vec(), chosen.map(|row| dense[row]));
        assert_eq!((Sparse::new(6, &[1, 1], &[1.0; 2]), Sparse::new(6, &[6], &[1.0])), (None, None));
    }
}
