//! Derivatives of the prediction by the inputs, in the user's units.

use ndarray::Array2;
use opticom_grid::Points;

use crate::{Extrapolation, Feature, InputError, Model, Rows, Table};

impl Model {
    /// The gradient of each row's prediction, on the current thread pool: one column for each input.
    ///
    /// A categorical input and a missing value have zero. At a kink the derivative is that of one side.
    pub fn gradient(&self, table: &Table) -> Result<Array2<f64>, InputError> {
        let rows = Rows::of(self, table)?;
        Ok(rows.map_blocks(self.inputs.len(), |block, len| self.gradient_block(block, len)))
    }

    /// The gradients of `len` rows on this thread. Both `block` and the result run column by column.
    pub fn gradient_block(&self, block: &[f64], len: usize) -> Vec<f64> {
        let (held, mut gradients) = self.held_gradients(block, len);
        if self.extrapolation == Extrapolation::Linear {
            self.add_trends(block, &held, &mut gradients);
        }
        gradients
    }

    /// The predictions and gradients that hold the edge value: the chain rule, from the output back to the inputs.
    fn held_gradients(&self, block: &[f64], len: usize) -> (Vec<f64>, Vec<f64>) {
        let coordinates = Feature::coordinates(&self.features, block, len);
        let (mut sums, mut by_feature) = (vec![0.0; len], vec![0.0; coordinates.len()]);
        self.grids.add_gradients(Points::new(&coordinates, len), &mut sums, &mut by_feature);
        let by_sum: Vec<f64> = sums.iter().map(|&sum| self.output.secant(sum, sum)).collect();
        let (mut gradients, mut slopes) = (vec![0.0; block.len()], vec![0.0; len]);
        for (feature, by_feature) in self.features.iter().zip(by_feature.chunks(len.max(1))) {
            let Feature::Number { input, warp, .. } = feature else { continue };
            warp.slopes_at(&block[input * len..][..len], &mut slopes);
            let factors = slopes.iter().zip(by_feature).zip(&by_sum);
            for (gradient, ((slope, by_feature), by_sum)) in gradients[input * len..].iter_mut().zip(factors) {
                *gradient += by_sum * by_feature * slope;
            }
        }
        (sums.into_iter().map(|sum| self.output.apply(sum)).collect(), gradients)
    }

    /// Differentiates `Σᵢ tᵢ(xᵢ)·(P(x) − P(x with xᵢ moved inside))`, which linear extrapolation adds to the held P.
    fn add_trends(&self, block: &[f64], held: &[f64], gradients: &mut [f64]) {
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
            let (moved, moved_gradients) = self.held_gradients(&moved, outside.len());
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
        for row in (0..len).filter(|&row| predictions[row] < self.output.floor) {
            (0..width).for_each(|input| gradients[input * len + row] = 0.0);
        }
    }
}
