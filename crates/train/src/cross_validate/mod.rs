//! The error of a whole fit, search included, on rows that it never saw.

mod assignment;
mod outcome;
mod passes;

use std::borrow::Cow;

pub use self::assignment::Folds;
pub use self::outcome::CrossValidation;
pub use self::passes::{Take, cross_validate_in_passes};
use crate::fit::fit_watched;
use crate::relation::Relation;
use crate::rows::Sample;
use crate::scoring::score;
use crate::{Dataset, Error, Monitor, Options};

/// Fits once a fold and scores each fit on the rows that it left out, with their weights.
/// If `monitor` stops it, the result is [`Error::Interrupted`].
pub fn cross_validate_watched(
    data: &Dataset,
    options: &Options,
    folds: Folds,
    monitor: &dyn Monitor,
) -> Result<CrossValidation, Error> {
    let (result, own) = CrossValidation::start(&Sample::whole(Cow::Borrowed(data)), data.target_count(), options)?;
    let codes = own.missing_targets.as_deref().filter(|_| data.target_count() == 1).unwrap_or_default();
    let kept = Vec::from_iter((0..data.rows()).filter(|&row| !codes.contains(&data.target[row])));
    let data = &*if kept.len() < data.rows() { Cow::Owned(data.select(&kept)) } else { Cow::Borrowed(data) };
    let relation = Relation::of(data, options).0;
    folds.assign(data, options, 0)?;
    result.run(folds, &own, monitor, |[repeat, fold], own, monitor| {
        let assigned = folds.assign(data, options, repeat)?;
        let rows = |is_wanted: &dyn Fn(usize) -> bool| {
            data.select(&Vec::from_iter((0..data.rows()).filter(|&row| is_wanted(assigned[row]))))
        };
        let model = fit_watched(&rows(&|other| folds.learns_from(relation, fold, other)), own, monitor)?;
        let score = score(&model, &rows(&|other| other == fold))?;
        Ok((model, score))
    })
}
