//! A linear combination of grids: `f = Σ cᵢ fᵢ` (Garcke 2006, eq. 9).

use std::collections::BTreeSet;

use crate::{Grid, GridError, NodeValues, Points, Ridge};

/// A grid and its coefficient.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// The factor `cᵢ`.
    pub coefficient: f64,
    /// The partial solution `fᵢ`.
    pub grid: Grid,
}

/// A sum of grids. Classical, optimised and adaptive combinations differ only in their terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GridSum {
    /// The terms, summed in this order.
    pub terms: Vec<Term>,
}

impl GridSum {
    /// The value at the point whose coordinates `point` gives. Allocates nothing.
    pub fn value_at(&self, point: impl Fn(usize) -> f64) -> f64 {
        self.terms.iter().fold(0.0, |sum, term| sum + term.coefficient * term.grid.value_at(&point))
    }

    /// Adds the value at each point to `out`. Each grid sees all points in turn, so a few thousand points at a time
    /// keep both the grid and the points in cache.
    pub fn add_values(&self, points: Points<f64>, out: &mut [f64]) {
        for term in &self.terms {
            term.grid.add_values(points, term.coefficient, out);
        }
    }

    /// The value at each point, such as each of an `ndarray` matrix's `rows()`. It checks that they lie on the axes.
    ///
    /// ```
    /// use opticom_grid::{Basis, Grid, GridError, GridSum, Term};
    ///
    /// let grid = Grid::interpolating(&[1, 1], Basis::Simplicial, |x| x[0] + x[1])?;
    /// let sum = GridSum { terms: vec![Term { coefficient: 2.0, grid }] };
    /// assert_eq!(sum.evaluate(&[[0.25, 0.5], [1.0, 0.0]])?, [1.5, 2.0]);
    /// assert_eq!(sum.evaluate(&[[0.25, 0.5], [1.5, 0.0]]), Err(GridError::Point(1)));
    /// # Ok::<(), GridError>(())
    /// ```
    pub fn evaluate<'a, P: IntoIterator<Item = &'a f64>>(
        &self,
        points: impl IntoIterator<Item = P>,
    ) -> Result<Vec<f64>, GridError> {
        const CHUNK: usize = 2048;
        let axes = self.terms.iter().flat_map(|term| term.grid.shape().axes());
        let axes = BTreeSet::from_iter(axes.map(|entry| (entry.coordinate, entry.axis)));
        let dimension = axes.last().map_or(0, |&(last, _)| last.saturating_add(1));
        let (mut points, mut values, mut point) = (points.into_iter().peekable(), Vec::new(), Vec::new());
        while points.peek().is_some() {
            let (first, mut rows) = (values.len(), Vec::new());
            for given in points.by_ref().take(CHUNK) {
                point.clear();
                point.extend(given.into_iter().take(dimension).copied());
                if !axes.iter().all(|&(t, axis)| point.get(t).is_some_and(|&x| axis.contains(x))) {
                    return Err(GridError::Point(values.len()));
                }
                rows.extend_from_slice(&point);
                values.push(0.0);
            }
            let columns = Vec::from_iter((0..dimension).flat_map(|t| rows[t..].iter().step_by(dimension).copied()));
            self.add_values(Points::new(&columns, values.len() - first), &mut values[first..]);
        }
        Ok(values)
    }

    /// The value at each point, by the kernel [`Grid::add_values`].
    pub fn values(&self, points: Points<f64>) -> Vec<f64> {
        let mut values = vec![0.0; points.len()];
        self.add_values(points, &mut values);
        values
    }

    /// Numbers the coordinates that some grid reads from 0, in their old order. Returns their old numbers.
    pub fn drop_unused_coordinates(&mut self) -> Vec<usize> {
        let axes = self.terms.iter().flat_map(|term| term.grid.shape().axes());
        let used = Vec::from_iter(axes.map(|entry| entry.coordinate).collect::<BTreeSet<_>>());
        self.terms.iter_mut().for_each(|term| term.grid.renumber(|old| used.partition_point(|&other| other < old)));
        used
    }

    /// Whether every number is finite, and the grids read no more than so many coordinates.
    pub fn is_valid(&self, coordinates: usize) -> bool {
        self.terms.iter().all(|Term { coefficient, grid }| {
            let finite = match grid.values() {
                NodeValues::Dense(values) => values.iter().all(|value| value.is_finite()),
                NodeValues::Sparse(table) => table.values().all(f32::is_finite),
                NodeValues::Series(series) => series.terms().iter().all(|term| term.1.is_finite()),
                NodeValues::Ridge(Ridge { offset, weights, profile }) => {
                    weights.iter().chain(profile).chain([offset]).all(|number| number.is_finite())
                }
            };
            finite && coefficient.is_finite() && grid.shape().axes().iter().all(|axis| axis.coordinate < coordinates)
        })
    }

    /// The number of node values that all grids store.
    pub fn stored_nodes(&self) -> usize {
        self.terms.iter().map(|term| term.grid.stored_nodes()).sum()
    }
}
