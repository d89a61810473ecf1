//! Derivatives of the prediction by the inputs, in the user's units.

use ndarray::Array2;
use opticom_grid::Points;

use crate::{Feature, Head, InputError, Model, Rows, Table};

impl Model {
    /// The gradient of each row's prediction, on the current thread pool: one column for each input.
    ///
    /// A categorical input and a missing value have zero. At a kink the derivative is that of one side. A classifier's is
    /// that of the log-odds of its second class, or of its first if it has more than two.
    pub fn gradient(&self, table: &Table) -> Result<Array2<f64>, InputError> {
        Ok(self.gradients(table)?.swap_remove(self.response.lead()))
    }

    /// The same for each target, quantile or class's log-odds.
    pub fn gradients(&self, table: &Table) -> Result<Vec<Array2<f64>>, InputError> {
        let rows = Rows::of(self, table)?;
        rows.check_dense_size(self.heads.len())?;
        let of_head =
            |head| rows.map_blocks(self.inputs.len(), |block, len| self.head_gradient_block(head, block, len));
        self.arrange(table, self.heads.iter().map(of_head).collect())
    }

    /// The first head's gradients on `len` rows, on this thread. Both `block` and the result run column by column.
    pub fn gradient_block(&self, block: &[f64], len: usize) -> Vec<f64> {
        self.head_gradient_block(self, block, len)
    }

    fn head_gradient_block(&self, head: &Head, block: &[f64], len: usize) -> Vec<f64> {
        let (held, mut gradients) = self.held_gradients(head, block, len);
        if self.continues_each_rows_trend() {
            self.add_trends(head, block, &held, &mut gradients);
        }
        gradients
    }

    /// The predictions and gradients that hold the edge value: the chain rule, from the output back to the inputs.
    fn held_gradients(&self, head: &Head, block: &[f64], len: usize) -> (Vec<f64>, Vec<f64>) {
        let coordinates = Feature::coordinates(&self.features, block, len);
        let (mut sums, mut by_feature) = (vec![0.0; len], vec![0.0; coordinates.len()]);
        head.grids.add_gradients(Points::new(&coordinates, len), &mut sums, &mut by_feature);
        let by_sum: Vec<f64> = sums.iter().map(|&sum| head.output.secant(sum, sum)).collect();
        let (mut gradients, mut slopes) = (vec![0.0; block.len()], vec![0.0; len]);
        for (feature, by_feature) in self.features.iter().zip(by_feature.chunks(len.max(1))) {
            let (input, column) = (feature.input(), &block[feature.input() * len..][..len]);
            match feature {
                Feature::Number { warp, .. } => warp.slopes_at(column, &mut slopes),
                Feature::Cycle { cycle, .. } => {
                    slopes
                        .iter_mut()
                        .zip(column)
                        .for_each(|(slope, x)| *slope = if x.is_nan() { 0.0 } else { cycle.slope() });
                }
                Feature::Label { .. } => continue,
            }
            let factors = slopes.iter().zip(by_feature).zip(&by_sum);
            for (gradient, ((slope, by_feature), by_sum)) in gradients[input * len..].iter_mut().zip(factors) {
                *gradient += by_sum * by_feature * slope;
            }
        }
        (sums.into_iter().map(|sum| head.output.apply(sum)).collect(), gradients)
    }

    /// Differentiates `Σᵢ tᵢ(xᵢ)·(P(x) − P(x with xᵢ moved inside))`, which linear extrapolation adds to the held P.
    fn add_trends(&self, head: &Head, block: &[f64], held: &[f64], gradients: &mut [f64]) {
        let (len, width) = (held.len(), self.inputs.len());
        let (held_gradients, mut predictions) = (gradients.to_vec(), held.to_vec());
        for (position, input) in self.inputs.iter().enumerate() {
            let Some(numeric) = input.numeric() else { continue };
            let column = &block[position * len..][..len];
            let outside: Vec<_> = (0..len).filter_map(|row| Some((row, numeric.overshoot(column[row])?))).collect();
            if outside.is_empty() {
                continue;
            }
            let cell = |input, (row, (inside, _))| if input == position { inside } else { block[input * len + row] };
            let moved: Vec<f64> = (0..width).flat_map(|input| outside.iter().map(move |&o| cell(input, o))).collect();
            let (moved, moved_gradients) = self.held_gradients(head, &moved, outside.len());
            for (i, &(row, (_, times))) in outside.iter().enumerate() {
                let trend = times * (held[row] - moved[i]);
                predictions[row] += trend;
                for input in 0..width {
                    gradients[input * len + row] += if input == position {
                        trend / (column[row] - column[row].clamp(numeric.min, numeric.max))
                    } else {
                        times * (held_gradients[input * len + row] - moved_gradients[input * outside.len() + i])
                    };
                }
            }
        }
        for row in (0..len).filter(|&row| predictions[row] < head.output.floor) {
            (0..width).for_each(|input| gradients[input * len + row] = 0.0);
        }
    }
}
