//! A linear combination of grids: `f = Σ cᵢ fᵢ` (Garcke 2006, eq. 9).

use crate::{Grid, NodeValues, Points};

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

    /// The value at each point.
    pub fn values(&self, points: Points<f64>) -> Vec<f64> {
        let mut values = vec![0.0; points.len()];
        self.add_values(points, &mut values);
        values
    }

    /// Numbers the coordinates that some grid reads from 0, in their old order. Returns their old numbers.
    pub fn drop_unused_coordinates(&mut self) -> Vec<usize> {
        let axes = self.terms.iter().flat_map(|term| term.grid.shape().axes());
        let used = Vec::from_iter(axes.map(|entry| entry.coordinate).collect::<std::collections::BTreeSet<_>>());
        self.terms.iter_mut().for_each(|term| term.grid.renumber(|old| used.partition_point(|&other| other < old)));
        used
    }

    /// Whether every number is finite, and the grids read no more than so many coordinates.
    pub fn is_valid(&self, coordinates: usize) -> bool {
        self.terms.iter().all(|Term { coefficient, grid }| {
            let finite = match grid.values() {
                NodeValues::Dense(values) => values.iter().all(|value| value.is_finite()),
                NodeValues::Sparse(table) => table.values().all(f32::is_finite),
            };
            finite && coefficient.is_finite() && grid.shape().axes().iter().all(|axis| axis.coordinate < coordinates)
        })
    }

    /// The number of node values that all grids store.
    pub fn stored_nodes(&self) -> usize {
        self.terms.iter().map(|term| term.grid.stored_nodes()).sum()
    }
}
