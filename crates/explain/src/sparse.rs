//! What is said of the rare inputs of a sparse table, which have only a straight line.

use opticom_model::{Column, Input, Model, NumericInput, Sparse, Table, Values};

use crate::effects::{Effect, Positions};
use crate::part::Part;

/// The most important inputs, which are explained in full however rare they are.
const LEADING: usize = 64;

pub(crate) fn leading(model: &Model) -> Vec<usize> {
    let mut ranked = Vec::from_iter(model.report.importances.iter().zip(0..model.inputs.len()));
    ranked.sort_by(|a, b| b.0.total_cmp(a.0));
    ranked.into_iter().take(LEADING).map(|own| own.1).collect()
}

/// One row in which the inputs with a single quantile are sparse and have that value. The others are missing.
pub(crate) fn typical_row(model: &Model) -> Table<'static> {
    let column = |input: &Input| {
        let values = match input.numeric().map(|own| &own.quantiles[..]) {
            Some(&[usual]) => Values::Sparse(Sparse::new(1, &[], &[]).expect("it has no entry").with_fill(usual)),
            _ => vec![f64::NAN].into(),
        };
        Column { name: input.name.clone(), values }
    };
    Table::new(model.inputs.iter().map(column).collect()).expect("each column has one row")
}

/// How an input that shares no grid moves a prediction of the size `mean`.
pub(crate) fn effect(part: &Part, input: usize, mean: f64) -> Effect {
    let (model, at) = (part.model, Positions::of_curve(&part.model.inputs[input]));
    let sum = |x: f64| {
        let terms = part.player(input).into_iter().flat_map(|own| &own.terms).map(|&term| part.terms[term]);
        terms.map(|term| term.coefficient * term.grid.value_at(|own| model.features[own].coordinate(x))).sum::<f64>()
    };
    let usual = sum(model.inputs[input].numeric().map_or(0.0, NumericInput::median));
    let start = model.output.link.score(mean) - model.output.offset;
    let change = |x: f64| model.output.apply(start + sum(x) - usual) - model.output.apply(start);
    let values = at.x.iter().map(|&x| change(x)).collect();
    Effect { at, values, margins: Vec::new(), missing: change(f64::NAN), error: 0.0 }
}
