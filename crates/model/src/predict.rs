//! Prediction for one row and for tables.

use ndarray::Array2;
use opticom_grid::Points;
use rayon::prelude::*;

use crate::{Feature, Folded, Head, Input, InputError, Model, NumericInput, Response, Rows, Table};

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

/// All that a model predicts for a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outputs {
    /// One row for each of the table's, and one column for each target, quantile or class.
    pub values: Array2<f64>,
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
    ///
    /// Of several [outputs](Self::outputs) this is the first target, the quantile nearest to 0.5, or the position of the
    /// likeliest class.
    pub fn predict(&self, table: &Table) -> Result<Predictions, InputError> {
        let (mut values, outside) = self.map_rows(table, 1, Self::predict_block)?;
        values.iter_mut().zip(self.exposures(table)?.unwrap_or_default()).for_each(|(value, own)| *value *= own);
        Ok(Predictions { values, outside })
    }

    /// For every row of a table each target, each quantile, or each class's probability.
    pub fn outputs(&self, table: &Table) -> Result<Outputs, InputError> {
        let mut outputs = self.rates(table)?;
        self.expose(table, [&mut outputs.values])?;
        Ok(outputs)
    }

    /// The same for an exposure of 1.
    pub fn rates(&self, table: &Table) -> Result<Outputs, InputError> {
        let width = self.output_count();
        let (values, outside) = self.map_rows(table, width, Self::output_block)?;
        let values = Array2::from_shape_vec((table.rows(), width), values).expect("each row has its outputs");
        Ok(Outputs { values, outside })
    }

    /// The value of each head on every row: for a classifier, its log-odds.
    pub fn head_values(&self, table: &Table) -> Result<Array2<f64>, InputError> {
        let width = self.heads.len();
        let (values, _) = self.map_rows(table, width, |model, block, out| model.head_block(block, width, out))?;
        Ok(Array2::from_shape_vec((table.rows(), width), values).expect("each row has its heads"))
    }

    /// Fills `width` numbers for each row, block by block. Also counts the rows outside the training range.
    fn map_rows(
        &self,
        table: &Table,
        width: usize,
        fill: impl Fn(&Self, &[f64], &mut [f64]) + Sync,
    ) -> Result<(Vec<f64>, usize), InputError> {
        let folded = Folded::new(self, table)?;
        let (model, table) = folded.as_ref().map_or((self, table), |own| (&own.model, &own.table));
        let rows = Rows::of(model, table)?;
        let (mut values, step) = (vec![0.0; rows.len() * width], rows.block_rows(CHUNK));
        let chunk = |(index, out): (usize, &mut [f64])| {
            let len = out.len() / width;
            let block = rows.block(index * step..index * step + len);
            fill(model, &block, out);
            model.count_outside(&block, len)
        };
        let outside = match rows.len() <= step {
            true => chunk((0, &mut values)),
            false => values.par_chunks_mut(step * width).enumerate().map(chunk).sum(),
        };
        if outside > 0 {
            rows.check_finite(&model.inputs, &table.lines)?;
        }
        Ok((values, outside))
    }

    /// Predicts `out.len()` rows on this thread, for an exposure of 1. `block` holds them column by column, coded as in
    /// [`Rows`].
    pub fn predict_block(&self, block: &[f64], out: &mut [f64]) {
        if self.response == Response::Targets && self.heads.len() == 1 {
            return self.head_block(block, 1, out);
        }
        let mut outputs = vec![0.0; out.len() * self.output_count()];
        self.output_block(block, &mut outputs);
        out.iter_mut()
            .zip(outputs.chunks(self.output_count()))
            .for_each(|(out, own)| *out = self.response.prediction(own));
    }

    /// The same for all outputs, row by row.
    pub fn output_block(&self, block: &[f64], out: &mut [f64]) {
        self.head_block(block, self.output_count(), out);
        out.chunks_mut(self.output_count()).for_each(|row| self.response.join(row));
    }

    /// Puts the heads' values last among each row's `width` numbers.
    fn head_block(&self, block: &[f64], width: usize, out: &mut [f64]) {
        let len = out.len() / width;
        if (len, width) == (1, 1) {
            out[0] = self.predict_row(block);
            return;
        }
        let coordinates = Feature::coordinates(&self.features, block, len);
        let (points, count) = (Points::new(&coordinates, len), self.heads.len());
        let sums = if count == 1 { self.grids.values(points) } else { self.stack().values(points) };
        let continues = self.continues_each_rows_trend();
        for (position, head) in self.heads.iter().enumerate() {
            let outs = out.iter_mut().skip(width - count + position).step_by(width);
            for (row, (out, &sum)) in outs.zip(sums.iter().skip(position).step_by(count)).enumerate() {
                *out = head.output.apply(sum);
                if continues {
                    *out = self.with_trends(head, *out, |input| block[input * len + row]);
                }
            }
        }
    }

    /// Predicts one row, coded as in [`Rows`], for an exposure of 1. A regression of one target takes no lock and no
    /// allocation.
    ///
    /// Panics unless the row has one number for each input.
    pub fn predict_row(&self, row: &[f64]) -> f64 {
        assert_eq!(row.len(), self.inputs.len(), "a row has one number for each input");
        if self.heads.len() > 1 || self.classes().is_some() {
            let mut outputs = vec![0.0; self.output_count()];
            self.output_block(row, &mut outputs);
            return self.response.prediction(&outputs);
        }
        let at_edge = self.output.apply(self.sum_at(self, &|input| row[input]));
        if self.continues_each_rows_trend() { self.with_trends(self, at_edge, |input| row[input]) } else { at_edge }
    }

    /// The sum of a head's grids for one row.
    fn sum_at(&self, head: &Head, row: &impl Fn(usize) -> f64) -> f64 {
        let (mut known, coordinate) =
            ([0.0; STACK_FEATURES], |feature: &Feature| feature.coordinate(row(feature.input())));
        known.iter_mut().zip(&self.features).for_each(|(known, feature)| *known = coordinate(feature));
        head.grids
            .value_at(|feature| known.get(feature).copied().unwrap_or_else(|| coordinate(&self.features[feature])))
    }

    /// Continues a head's value from the edges of the range, which the features hold by themselves.
    fn with_trends(&self, head: &Head, at_edge: f64, row: impl Fn(usize) -> f64) -> f64 {
        let mut prediction = at_edge;
        for (position, input) in self.inputs.iter().enumerate() {
            if let Some((inside, times)) = input.numeric().and_then(|numeric| numeric.overshoot(row(position))) {
                let moved = self.sum_at(head, &|input| if input == position { inside } else { row(input) });
                prediction += times * (at_edge - head.output.apply(moved));
            }
        }
        prediction.max(head.output.floor)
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
