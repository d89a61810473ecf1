//! How well grids run on stretches that they have not seen, by quick fits.

use std::ops::Range;

use opticom_dynamics::Errors;

use super::record::Steps;
use crate::limits::OnlyStop;
use crate::{Dataset, Effort, Error, Model, Monitor, Options, Tuning};

/// Fits grids to all targets.
pub(crate) type Grids<'a> = &'a (dyn Fn(&Dataset, &Options, &dyn Monitor) -> Result<Model, Error> + Sync);

pub(super) struct Pilots {
    /// The fit without the last quarter.
    pub last: Model,
    pub errors: Errors,
}

impl Pilots {
    /// A short record holds out each quarter in turn.
    pub fn new(steps: &Steps, options: &Options, monitor: &dyn Monitor, grids: Grids) -> Result<Self, Error> {
        let quick = Options { effort: Effort::Fast, max_size: None, ..options.clone() };
        let of_quarter = |quarter: usize| {
            let fold = steps.record.fold(quarter, 4);
            let mut rows = Vec::from_iter(fold.training.iter().flat_map(Range::clone).take(Tuning::JUDGED_STEPS));
            rows.sort_unstable();
            let model = grids(&steps.data.select(&rows), &quick, &OnlyStop(monitor))?;
            Ok::<_, Error>((steps.errors(&model, &fold.held_out)?, model))
        };
        let (errors, last) = of_quarter(3)?;
        let others = (0..3).take_while(|_| 4 * steps.record.rows() < Tuning::JUDGED_STEPS && !monitor.should_stop());
        let all =
            others.map(|quarter| Ok(of_quarter(quarter)?.0)).chain([Ok(errors)]).collect::<Result<Vec<_>, Error>>()?;
        Ok(Self { errors: Errors::mean(&all), last })
    }

    /// Their errors, lowered by as much as a full fit expects to be better one step ahead.
    pub fn expected_of(&self, model: &Model) -> Errors {
        let mut errors = self.errors.clone();
        let estimates = |model: &Model| {
            Vec::from_iter((0..errors.free_run.len()).map(|target| model.report.of_head(target).estimated_rmse))
        };
        for (target, pair) in estimates(model).into_iter().zip(estimates(&self.last)).enumerate() {
            let ratio = pair.0.zip(pair.1).map_or(1.0, |(full, quick)| (full / quick).powi(2).min(1.0));
            errors.free_run[target] *= ratio;
            errors.one_step[target] *= ratio;
        }
        errors
    }
}
