//! The rows of a fit, and the basis functions' values there.

use faer::Mat;
use opticom_grid::{MultiIndex, Points, legendre};

use crate::panels::{Panels, filled};

/// One coordinate of the points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    /// Variables of one input, such as the indicators of its labels, share their prior and never multiply each other.
    pub input: usize,
    /// The highest degree. With few distinct values, it should be one less than their number.
    pub degree: u8,
}

impl Variable {
    /// The highest degree that is ever worth having on scattered points.
    pub const MAX_DEGREE: u8 = 30;

    /// The only variable of an input with many values.
    pub fn new(input: usize) -> Self {
        Self { input, degree: Self::MAX_DEGREE }
    }
}

/// Rows that cannot be fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProblemError(&'static str);

/// Checked rows, with a standardised target.
#[derive(Debug, Clone)]
pub struct Problem<'a> {
    pub(crate) variables: &'a [Variable],
    points: Points<'a, f64>,
    /// The square roots of weights whose mean is 1.
    pub(crate) roots: Vec<f64>,
    /// `root · (target − mean) / deviation`.
    pub(crate) target: Vec<f64>,
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
}

impl<'a> Problem<'a> {
    /// The most variables.
    pub const MAX_VARIABLES: usize = 128;

    /// The points lie in the unit cube, and have a coordinate for each variable. The target must vary.
    pub fn new(
        variables: &'a [Variable],
        points: Points<'a, f64>,
        target: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self, ProblemError> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(ProblemError(fault));
        let (rows, count) = (points.len(), variables.len());
        require((1..=Self::MAX_VARIABLES).contains(&count), "there must be 1 to 128 variables")?;
        require(
            variables.iter().all(|own| own.input < count && own.degree > 0),
            "a variable's input or degree is wrong",
        )?;
        let weights = weights.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        require(points.dimension() >= count && target.len() == rows && weights.len() == rows, "the lengths differ")?;
        let inside = |t: usize| points.coordinate(t).iter().all(|u| (0.0..=1.0).contains(u));
        require((0..count).all(inside), "a point lies outside the unit cube")?;
        let total: f64 = weights.iter().sum();
        require(total.is_finite() && weights.iter().all(|&weight| weight > 0.0), "a weight is not positive")?;
        let mean_of =
            |of: &dyn Fn(f64) -> f64| target.iter().zip(&weights).map(|(&y, w)| w / total * of(y)).sum::<f64>();
        let mean = target[0] + mean_of(&|y| y - target[0]);
        let deviation = mean_of(&|y| (y - mean).powi(2)).sqrt();
        require(deviation.is_normal(), "the target must be finite, and vary")?;
        let roots = Vec::from_iter(weights.iter().map(|weight| (weight / total * rows as f64).sqrt()));
        let target = target.iter().zip(&roots).map(|(y, root)| root * (y - mean) / deviation).collect();
        Ok(Self { variables, points, roots, target, mean, deviation })
    }

    pub(crate) fn rows(&self) -> usize {
        self.target.len()
    }

    pub(crate) fn inputs(&self) -> usize {
        self.variables.iter().map(|own| own.input + 1).max().unwrap_or(0)
    }

    /// A column for each index: its orthonormal polynomial at each row, times the row's root.
    pub(crate) fn basis(&self, indices: &[MultiIndex]) -> Panels {
        let mut tops = vec![0; self.variables.len()];
        indices.iter().flatten().for_each(|&(t, degree)| tops[usize::from(t)] = degree.max(tops[usize::from(t)]));
        let tabulate = |(t, &top): (usize, &u8)| {
            let (mut table, mut own) = (Mat::zeros(self.rows(), usize::from(top)), vec![[0.0]; top.into()]);
            for (row, &u) in self.points.coordinate(t).iter().enumerate() {
                legendre([u], &mut own);
                own.iter().enumerate().for_each(|(k, [value])| table[(row, k)] = *value);
            }
            table
        };
        let tables = Vec::from_iter(tops.iter().enumerate().map(tabulate));
        filled(self.rows(), indices.len(), |first, panel| {
            for (column, index) in panel.col_iter_mut().zip(&indices[first..]) {
                let column = column.try_as_col_major_mut().expect("a column is contiguous").as_slice_mut();
                let norm = normaliser(index);
                column.iter_mut().zip(&self.roots).for_each(|(out, root)| *out = norm * root);
                for &(t, degree) in index {
                    let factor = tables[usize::from(t)].col_as_slice(usize::from(degree) - 1);
                    column.iter_mut().zip(factor).for_each(|(out, value)| *out *= value);
                }
            }
        })
    }
}

/// The factor that gives a product of Legendre polynomials a mean square of 1.
pub(crate) fn normaliser(index: &MultiIndex) -> f64 {
    index.iter().map(|&(_, degree)| 2.0 * f64::from(degree) + 1.0).product::<f64>().sqrt()
}
