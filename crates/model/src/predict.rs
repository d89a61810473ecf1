//! Prediction for one row and for tables.

use opticom_grid::Points;
use rayon::prelude::*;

use crate::{Extrapolation, Feature, Input, InputError, Model, NumericInput, Rows, Table};

/// Rows that pass through each grid together: enough to repay loading the grid, few enough to stay in cache.
const CHUNK: usize = 2048;
/// The coordinates that one row keeps on the stack. Further ones are computed whenever a grid asks.
const STACK_FEATURES: usize = 256;
/// The share of an input's range over which the trend at its edge is measured.
const TREND_SPAN: f64 = 0.1;

/// The predictions for a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Predictions {
    /// One value a row, in the table's order.
    pub values: Vec<f64>,
    /// The number of rows with an input outside its training range.
    pub outside: usize,
}

impl NumericInput {
    /// The distance from either edge over which linear extrapolation measures the trend.
    pub fn trend_span(&self) -> f64 {
        TREND_SPAN * (self.max - self.min)
    }

    /// For a finite `x` outside the range: a point inside, and how many times its distance from the edge `x` lies out.
    pub(crate) fn overshoot(&self, x: f64) -> Option<(f64, f64)> {
        let (edge, span) = (x.clamp(self.min, self.max), self.trend_span());
        (x.is_finite() && x != edge && span > 0.0).then(|| (edge - span.copysign(x - edge), (x - edge).abs() / span))
    }
}

impl Model {
    /// Predicts every row of a table, on the current thread pool. Columns are matched by name.
    pub fn predict(&self, table: &Table) -> Result<Predictions, InputError> {
        let rows = Rows::of(self, table)?;
        let mut values = vec![0.0; rows.len()];
        let chunk = |(index, out): (usize, &mut [f64])| {
            let block = rows.block(index * CHUNK..index * CHUNK + out.len());
            self.predict_block(&block, out);
            self.count_outside(&block, out.len())
        };
        let outside = match rows.len() {
            0..=CHUNK => chunk((0, &mut values)),
            _ => values.par_chunks_mut(CHUNK).enumerate().map(chunk).sum(),
        };
        if outside > 0 {
            rows.check_finite(&self.inputs, &table.lines)?;
        }
        Ok(Predictions { values, outside })
    }

    /// Predicts `out.len()` rows on this thread. `block` holds them column by column, coded as in [`Rows`].
    pub fn predict_block(&self, block: &[f64], out: &mut [f64]) {
        let len = out.len();
        if len == 1 {
            out[0] = self.predict_row(block);
            return;
        }
        out.fill(0.0);
        self.grids.add_values(Points::new(&Feature::coordinates(&self.features, block, len), len), out);
        for (row, out) in out.iter_mut().enumerate() {
            *out = self.finish(*out, |input| block[input * len + row]);
        }
    }

    /// Predicts one row, coded as in [`Rows`], without a lock or an allocation.
    ///
    /// Panics unless the row has one number for each input.
    pub fn predict_row(&self, row: &[f64]) -> f64 {
        assert_eq!(row.len(), self.inputs.len(), "a row has one number for each input");
        self.finish(self.sum_at(&|input| row[input]), |input| row[input])
    }

    /// The sum of the grids for one row.
    fn sum_at(&self, row: &impl Fn(usize) -> f64) -> f64 {
        let (mut known, coordinate) =
            ([0.0; STACK_FEATURES], |feature: &Feature| feature.coordinate(row(feature.input())));
        known.iter_mut().zip(&self.features).for_each(|(known, feature)| *known = coordinate(feature));
        self.grids
            .value_at(|feature| known.get(feature).copied().unwrap_or_else(|| coordinate(&self.features[feature])))
    }

    /// The prediction, given the sum of the grids. The features hold the edge value by themselves.
    #[inline]
    fn finish(&self, sum: f64, row: impl Fn(usize) -> f64) -> f64 {
        let at_edge = self.output.apply(sum);
        if self.extrapolation == Extrapolation::Hold {
            return at_edge;
        }
        let mut prediction = at_edge;
        for (position, input) in self.inputs.iter().enumerate() {
            if let Some((inside, times)) = input.numeric().and_then(|numeric| numeric.overshoot(row(position))) {
                let moved = self.sum_at(&|input| if input == position { inside } else { row(input) });
                prediction += times * (at_edge - self.output.apply(moved));
            }
        }
        prediction.max(self.output.floor)
    }

    fn count_outside(&self, block: &[f64], len: usize) -> usize {
        let mut outside = vec![false; len];
        for (input, column) in self.inputs.iter().zip(block.chunks_exact(len.max(1))) {
            if let Some(&NumericInput { min, max, .. }) = Input::numeric(input) {
                outside.iter_mut().zip(column).for_each(|(outside, &x)| *outside |= (x < min) | (x > max));
            }
        }
        outside.into_iter().filter(|&outside| outside).count()
    }
}
