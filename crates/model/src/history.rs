//! Fills the gaps in a row's lags from its other lags.
//!
//! A model of a linear part and ridges weighs small differences between neighbouring lags heavily. A median in place of
//! one of them would be a violent jump.

use std::collections::BTreeMap;

use opticom_grid::NodeValues;

use crate::ModelParts;

impl ModelParts {
    /// For each numeric column with several lags, the positions of its inputs from the oldest to the newest. Empty for
    /// a model of grids, which has its own way with missing values.
    pub fn histories(&self) -> Vec<Vec<usize>> {
        if !self.terms().any(|term| matches!(term.grid.values(), NodeValues::Ridge(_))) {
            return Vec::new();
        }
        let (origin, mut columns) = (self.lags.origins(), BTreeMap::<String, Vec<_>>::new());
        for (position, input) in self.inputs.iter().enumerate().filter(|(_, input)| input.numeric().is_some()) {
            let (column, steps) = origin(&input.name);
            columns.entry(column).or_default().push((std::cmp::Reverse(steps), position));
        }
        let ordered = |mut own: Vec<(_, usize)>| {
            own.sort_unstable();
            own.into_iter().map(|lag| lag.1).collect()
        };
        columns.into_values().filter(|own| own.len() > 1).map(ordered).collect()
    }
}

/// A missing cell of a history takes the last known value before it, or else the first one after it.
pub(crate) fn fill(history: &[usize], row: &mut [f64]) {
    let mut known = history.iter().map(|&input| row[input]).find(|cell| !cell.is_nan()).unwrap_or(f64::NAN);
    for &input in history {
        known = if row[input].is_nan() { known } else { row[input] };
        row[input] = known;
    }
}
