//! Whether a model can afford to hold its inputs at the edges of their ranges.
//!
//! With many inputs, most new rows pass some edge. Holding each input by itself also tears collinear ones apart, whose
//! large slopes then no longer cancel. So the linear views of a wide table reach a little further, and are cut back
//! unless that would do harm. Every held-out row lies inside the ranges, so the harm has to be simulated.

use std::collections::BTreeSet;

use opticom_model::{Model, Rows};

use crate::{Dataset, Error, Tuning};

/// Whether holding the outermost rows of each input at the next row's value adds a tenth to the held-out squared error.
pub(crate) fn holding_harms(model: &Model, data: &Dataset, held_out: &[f64]) -> Result<bool, Error> {
    let axes = model.terms().flat_map(|term| term.grid.shape().axes());
    let mut inputs: BTreeSet<usize> = axes.map(|axis| model.features[axis.coordinate].input()).collect();
    inputs.retain(|&input| model.inputs[input].numeric().is_some());
    let (rows, mut held) = (Rows::of(model, &data.inputs)?, vec![Vec::new(); data.rows()]);
    // The errors of rows with a blank would hide the harm to the others, unless those are few.
    let is_whole = |&row: &usize| inputs.iter().all(|&input| !rows.get(row, input).is_nan());
    let whole = Vec::from_iter((0..data.rows()).filter(is_whole));
    let judged = if 2 * whole.len() < data.rows() { (0..data.rows()).collect() } else { whole };
    for &input in &inputs {
        let mut cells =
            Vec::from_iter(rows.column(input, 0..data.rows()).iter().copied().zip(0..).filter(|cell| !cell.0.is_nan()));
        for sign in [1.0, -1.0].into_iter().take(if cells.len() > Tuning::OUTERMOST { 2 } else { 0 }) {
            let order = |a: &(f64, usize), b: &(f64, usize)| (sign * a.0).total_cmp(&(sign * b.0));
            let (outer, edge, _) = cells.select_nth_unstable_by(Tuning::OUTERMOST, order);
            outer.iter().filter(|cell| cell.0 != edge.0).for_each(|&(_, row)| held[row].push((input, edge.0)));
        }
    }
    let with_holding = |row: usize| {
        if held[row].is_empty() {
            return held_out[row];
        }
        let mut x = rows.block(row..row + 1);
        let before = model.predict_row(&x);
        held[row].iter().for_each(|&(input, value)| x[input] = value);
        held_out[row] + model.predict_row(&x) - before
    };
    let error = |prediction: &dyn Fn(usize) -> f64| {
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        judged.iter().map(|&row| weight(row) * (prediction(row) - data.target[row]).powi(2)).sum::<f64>()
    };
    Ok(error(&with_holding) > 1.1 * error(&|row| held_out[row]))
}
