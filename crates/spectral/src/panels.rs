//! Dense products and solves, in panels of columns for the threads. The panels follow from the size alone, so the number of
//! threads changes no bit.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::ReborrowMut;
use faer::{Accum, MatMut, MatRef, Par};

/// The most columns of a panel. Each packs the other factor again, which narrower ones would not repay.
pub(crate) const WIDTH: usize = 192;

/// A matrix in zeroed memory, whose pages the system maps on whichever thread first writes them. faer's own would be zeroed by one.
pub(crate) struct Panels {
    entries: Vec<f64>,
    shape: (usize, usize),
}

impl Panels {
    pub fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.entries, self.shape.0, self.shape.1)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.entries, self.shape.0, self.shape.1)
    }
}

/// A matrix that starts as zeros. `fill` gets each panel with the position of its first column.
pub(crate) fn filled(rows: usize, columns: usize, fill: impl Fn(usize, MatMut<f64>) + Sync) -> Panels {
    fn split(first: usize, part: MatMut<f64>, fill: &(dyn Fn(usize, MatMut<f64>) + Sync)) {
        if part.ncols() <= WIDTH {
            return fill(first, part);
        }
        let half = (part.ncols() / 2).next_multiple_of(8);
        let (left, right) = part.split_at_col_mut(half);
        rayon::join(|| split(first, left, fill), || split(first + half, right, fill));
    }
    let mut matrix = Panels { entries: vec![0.0; rows * columns], shape: (rows, columns) };
    split(0, matrix.view_mut(), &fill);
    matrix
}

/// The lower half of `AAᵀ`.
pub(crate) fn outer(a: MatRef<f64>) -> Panels {
    filled(a.nrows(), a.nrows(), |first, panel| {
        let width = panel.ncols();
        let (top, below) = panel.get_mut(first.., ..).split_at_row_mut(width);
        let (own, later) = a.get(first.., ..).split_at_row(width);
        let right = own.transpose();
        triangular::matmul(top, TriangularLower, Accum::Replace, own, Rectangular, right, Rectangular, 1.0, Par::Seq);
        matmul(below, Accum::Replace, later, right, 1.0, Par::Seq);
    })
}

/// `L⁻¹R`, for the R of so many columns with these entries.
pub(crate) fn solved(lower: MatRef<f64>, columns: usize, right: impl Fn(usize, usize) -> f64 + Sync) -> Panels {
    filled(lower.nrows(), columns, |first, mut panel| {
        for (column, j) in panel.rb_mut().col_iter_mut().zip(first..) {
            column.iter_mut().enumerate().for_each(|(i, out)| *out = right(i, j));
        }
        solve_lower_triangular_in_place(lower, panel, Par::Seq);
    })
}

/// `L⁻¹`, which is lower triangular too.
pub(crate) fn inverse(lower: MatRef<f64>) -> Panels {
    filled(lower.nrows(), lower.nrows(), |first, panel| {
        let mut panel = panel.get_mut(first.., ..);
        panel.rb_mut().diagonal_mut().fill(1.0);
        solve_lower_triangular_in_place(lower.get(first.., first..), panel, Par::Seq);
    })
}

#[cfg(test)]
mod tests {
    use faer::{Mat, Side};

    use super::*;

    #[test]
    fn panels_agree_with_whole_products() {
        let size = 2 * WIDTH + 21;
        let a = Mat::from_fn(size, size + 9, |i, j| ((i * i + 7 * j * j + i * j) as f64).sin());
        let (product, whole) = (outer(a.as_ref()), &a * a.transpose());
        assert!((0..size).all(|i| (0..=i).all(|j| (product.view()[(i, j)] - whole[(i, j)]).abs() < 1e-10)));
        let identity = Mat::<f64>::identity(size, size);
        let factor = (whole + &identity).llt(Side::Lower).unwrap();
        assert!((factor.L() * inverse(factor.L()).view() - identity).norm_max() < 1e-10);
        assert!((factor.L() * solved(factor.L(), a.ncols(), |i, j| a[(i, j)]).view() - &a).norm_max() < 1e-10);
    }
}
