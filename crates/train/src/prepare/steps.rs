//! The features that rise from 0 to 1 where the target jumps.

use opticom_adapt::rules::Rise;
use opticom_model::{Feature, Input, InvalidModel, NumericInput, Rows, Warp};

/// The step on the input that `main` shows. A blank that has no node of its own there counts as the median here too, and an
/// unseen label as the share of the one that steps.
pub(super) fn feature(rise: Rise, main: &Feature, inputs: &[Input], cells: &Rows) -> Result<Feature, InvalidModel> {
    match (rise, main) {
        (Rise::Between { rows, missing_above }, &Feature::Number { input, missing, .. }) => {
            let warp = Warp::linear(cells.get(rows[0], input), cells.get(rows[1], input))?;
            let median = inputs[input].numeric().filter(|_| !missing.is_nan()).map(NumericInput::median);
            Ok(Feature::Number { input, missing: median.map_or(missing_above.into(), |own| warp.apply(own)), warp })
        }
        (Rise::At(label), &Feature::Label { input, ref coordinates, missing, .. }) => {
            let is_it = |code: f64| f64::from(code == f64::from(label));
            let share = inputs[input].categorical().and_then(|own| own.shares.get(label as usize));
            let (coordinates, unseen) =
                (coordinates.iter().copied().map(is_it).collect(), share.copied().unwrap_or(0.0));
            Ok(Feature::Label { input, coordinates, missing: is_it(missing), unseen })
        }
        _ => Err(InvalidModel("a step does not match its input")),
    }
}
