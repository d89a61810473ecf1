//! Whether a model can afford to hold its inputs at the edges of their ranges.
//!
//! With many inputs, most new rows pass some edge. Holding each input by itself also tears collinear ones apart, whose
//! large slopes then no longer cancel. So the linear views of a wide table reach a little further, and are cut back
//! unless that would do harm. Every held-out row lies inside the ranges, so the harm has to be simulated.

use std::collections::BTreeSet;

use opticom_model::{Model, Rows};

use crate::{Dataset, Error, Score, Tuning};

/// Whether holding the outermost rows of each input at the next row's value adds a tenth to the held-out squared error.
pub(crate) fn holding_harms(model: &Model, data: &Dataset, held_out: &[f64]) -> Result<bool, Error> {
    let axes = model.terms().flat_map(|term| term.grid.shape().axes());
    let mut inputs: BTreeSet<usize> = axes.map(|axis| model.features[axis.coordinate].input()).collect();
    inputs.retain(|&input| model.inputs[input].numeric().is_some());
    let (rows, mut held) = (Rows::of(model, &data.inputs)?, vec![Vec::new(); data.rows()]);
    for input in inputs {
        let mut cells =
            Vec::from_iter(rows.column(input, 0..data.rows()).iter().copied().zip(0..).filter(|cell| !cell.0.is_nan()));
        for sign in [1.0, -1.0].into_iter().take(if cells.len() > Tuning::OUTERMOST { 2 } else { 0 }) {
            let order = |a: &(f64, usize), b: &(f64, usize)| (sign * a.0).total_cmp(&(sign * b.0));
            let (outer, edge, _) = cells.select_nth_unstable_by(Tuning::OUTERMOST, order);
            outer.iter().filter(|cell| cell.0 != edge.0).for_each(|&(_, row)| held[row].push((input, edge.0)));
        }
    }
    let with_holding = |(row, cells): (usize, &Vec<(usize, f64)>)| {
        if cells.is_empty() {
            return held_out[row];
        }
        let mut x = rows.block(row..row + 1);
        let before = model.predict_row(&x);
        cells.iter().for_each(|&(input, value)| x[input] = value);
        held_out[row] + model.predict_row(&x) - before
    };
    let error = |predictions: &[f64]| Score::new(predictions, &data.target, data.weights()).mse();
    Ok(error(&Vec::from_iter(held.iter().enumerate().map(with_holding))) > 1.1 * error(held_out))
}
