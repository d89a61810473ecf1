//! A model's errors on checked rows.

use ndarray::{Axis, aview1};
use opticom_table::Targets;

use crate::{DataError, Dataset, Error, Model, Score, Table};

/// A table's checked targets and weights, as a model's outputs are compared with them.
#[derive(Debug, Clone)]
pub struct Truths {
    /// One list for each target. Classes are given by their positions.
    pub(crate) values: Vec<Vec<f64>>,
    pub(crate) weights: Option<Vec<f64>>,
}

impl Truths {
    /// `targets` and `weights` name columns of the table.
    pub fn new(model: &Model, table: &Table, targets: &[&str], weights: Option<&str>) -> Result<Self, DataError> {
        let column = |name| table.column(name).map_err(DataError::from);
        let (weights, mut truths) = (weights.map(column).transpose()?, Self { values: Vec::new(), weights: None });
        for target in targets.iter().copied().map(column) {
            let target = target?;
            let own = match model.classes().and_then(|_| model.truth(target)) {
                Some(positions) => Targets::with_values(table, positions, weights)?,
                None => Targets::new(table, target, weights)?,
            };
            truths.values.push(own.values);
            truths.weights = own.weights;
        }
        Ok(truths)
    }

    /// The model's errors on the table that they came from.
    pub fn score(self, model: &Model, table: &Table) -> Result<Score, Error> {
        Ok(Score::of(model, &model.outputs(table)?.values, self.values, self.weights.as_deref()))
    }
}

/// Scores the targets as they were observed, but for those that the model takes as codes.
pub(crate) fn score(model: &Model, data: &Dataset) -> Result<Score, Error> {
    let (mut outputs, mut observed) = (model.rates(&data.inputs)?.values, data.observed().into_parts());
    data.exposure.iter().for_each(|own| outputs *= &aview1(&own.values).insert_axis(Axis(1)));
    if let Some((known, own)) = model.classes().zip(data.classes.as_ref()) {
        let positions = known.positions(&own.labels);
        observed.target.iter_mut().for_each(|class| *class = positions[*class as usize]);
    }
    let further = observed.further_targets.into_iter().map(|own| own.values);
    Ok(Score::of(model, &outputs, [observed.target].into_iter().chain(further).collect(), observed.weights.as_deref()))
}
