//! Turns an identified system into a calibrated model.

use std::borrow::Cow;

use ndarray::Array2;
use opticom_dynamics::{Identified, Record};
use opticom_model::{AdaptiveReport, Extrapolation, ModelParts, Output};

use super::record::Steps;
use crate::calibrate::{self, natural};
use crate::draft::Unseen;
use crate::finish::finish;
use crate::rows::Sample;
use crate::size::Allowance;
use crate::{Effort, Error, FitReport, Model, Options, Score};

/// The constants, as the effort and the size limit have adjusted them.
pub(super) fn tuning(steps: &Steps, options: &Options) -> opticom_dynamics::Tuning {
    let mut own = options.tuning.dynamics;
    match options.effort {
        Effort::Fast => (own.members, own.iterations, own.work) = (own.members / 2, own.iterations / 4, own.work / 4.0),
        Effort::Default => {}
        Effort::Thorough => {
            (own.members, own.iterations, own.work) = (2 * own.members, 2 * own.iterations, 2.0 * own.work)
        }
    }
    if let Some(limit) = options.max_size {
        // Half of the file is left to all else. A ridge has an axis and a weight for each regressor, and its profile.
        let ridges = limit as usize / 2 / (steps.scales.len() * (12 * steps.features.len() + 80));
        own.ridges = own.ridges.min(ridges.saturating_sub(1));
        own.members = own.members.min(ridges / own.ridges.max(1)).max(1);
    }
    own
}

/// The natural bounds of each target, on the scale of the record.
pub(super) fn bounds(steps: &Steps) -> Vec<[f64; 2]> {
    let of_target = |(target, [low, width]): (usize, &[f64; 2])| {
        let sample = Sample::whole(Cow::Owned(steps.data.for_target(target)));
        natural(&sample.extremes, sample.rows()).map(|bound| (bound - low) / width)
    };
    steps.scales.iter().enumerate().map(of_target).collect()
}

pub(super) fn model(
    steps: &Steps,
    system: &Identified,
    stopped_early: bool,
    options: &Options,
) -> Result<Model, Error> {
    let (count, allowance) = (steps.scales.len(), Allowance::of(options.max_size));
    let of_target = |(target, &[low, width]): (usize, &[f64; 2])| {
        let sample = Sample::whole(Cow::Owned(steps.data.for_target(target)));
        let (data, [floor, ceiling]) = (&*sample.data, natural(&sample.extremes, sample.rows()));
        let (floor, ceiling) =
            (floor.max(low - Record::REACH * width), ceiling.min(low + (1.0 + Record::REACH) * width));
        let (output, mut grids) = (Output { floor, ceiling, ..Output::shifted(low) }, system.functions[target].clone());
        grids.terms.iter_mut().for_each(|term| term.coefficient *= width);
        let name = data.target_name.clone();
        let mut parts =
            ModelParts::regression(name, steps.inputs.clone(), steps.features.clone(), grids, output).compact();
        let (codes, wild_lines) = (&steps.codes[target], allowance.some(steps.codes[target].lines()));
        parts.report = FitReport {
            missing_targets: codes.values(),
            notes: steps.notes.iter().cloned().chain(codes.notes()).collect(),
            target_deviation: Score::new(&data.target, &data.target, data.weights()).target_deviation(),
            adaptive: Some(AdaptiveReport { stopped_early, wild_lines, ..AdaptiveReport::default() }),
            ..FitReport::default()
        };
        let held_out = Array2::from_shape_fn((data.rows(), 1), |(row, _)| {
            output.apply(width * system.held_out[row * count + target])
        });
        let held_out = (held_out, &vec![true; data.rows()][..], Unseen::default(), None);
        calibrate::measure(&mut parts, data, held_out, &sample.extremes, allowance, options)?;
        allowance.thin(&mut parts.inputs);
        finish(parts, data, sample.rows(), options)
    };
    let mut models = steps.scales.iter().enumerate().map(of_target).collect::<Result<Vec<_>, Error>>()?;
    let model = if count == 1 { models.swap_remove(0) } else { Model::join(models)? };
    let has_rule = options.always_hold || options.extrapolation == Extrapolation::Linear;
    Ok(if has_rule { model.with_extrapolation(options.extrapolation) } else { model })
}
