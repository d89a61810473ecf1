//! A model's errors on checked rows.

use ndarray::{Axis, aview1};

use crate::{Dataset, Error, Model, Score};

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
