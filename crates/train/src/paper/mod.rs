//! The paper's two methods on a table.

mod folds;
mod scaling;
mod streamed;

use std::borrow::Cow;

use opticom_assemble::{BLOCK_ROWS, Source};
use opticom_combine::{Fit, SearchEnd, Settings, Technique};
use opticom_model::{ModelParts, Output, PaperReport, Rows};
use rayon::prelude::*;

use self::folds::Folds;
use self::scaling::{Target, block, feature};
use self::streamed::Streamed;
use crate::calibrate::{self, HeldOut};
use crate::finish::finish;
use crate::prepare::Classes;
use crate::relation::Relation;
use crate::rows::{Chunks, Sample};
use crate::size::Allowance;
use crate::thinning::thinned;
use crate::{Dataset, Error, Method, Model, Monitor, Options, OptionsError};

/// Fits a table in memory.
pub(crate) fn fit(data: &Dataset, method: Method, options: &Options, monitor: &dyn Monitor) -> Result<Model, Error> {
    fit_sample(&Sample::whole(Cow::Borrowed(data)), None, method, options, monitor)
}

/// Fits the rows of `chunks`, unless the sample is the whole table.
pub(crate) fn fit_sample(
    sample: &Sample,
    chunks: Option<&dyn Chunks>,
    method: Method,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Model, Error> {
    match (&sample.data.classes, &sample.data.exposure) {
        (Some(_), _) => return Err(OptionsError::OnlySquares("classes need").into()),
        (_, Some(_)) => return Err(OptionsError::OnlySquares("an exposure needs").into()),
        _ if sample.data.inputs.has_sparse_columns() => {
            return Err(OptionsError::Loss("the paper's methods cannot fit so many sparse columns").into());
        }
        _ => {}
    }
    let all = chunks.zip(sample.population.as_ref()).map(|(chunks, population)| Streamed {
        chunks,
        population,
        classes: Classes::new(population, Relation::of(&sample.data, options).0, false, options),
    });
    finish(fit_rows(sample, all.as_ref(), method, options, monitor)?, &sample.data, sample.rows(), options)
}

/// Scales the rows to the unit cube, fits them, and returns to the target's units.
fn fit_rows(
    sample: &Sample,
    all: Option<&Streamed>,
    method: Method,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<ModelParts, Error> {
    let (data, inputs) = (&*sample.data, sample.describe(&sample.data));
    let target = Target::new(data);
    let features = inputs.iter().enumerate().filter_map(|(position, input)| feature(position, input));
    let features = features.collect::<Result<Vec<_>, _>>()?;
    let output = Output::shifted(target.mean);
    let mut parts = ModelParts::regression(data.target_name.clone(), inputs, Vec::new(), Default::default(), output);
    (parts.extrapolation, parts.report.target_deviation) = (options.extrapolation, target.deviation);
    if features.is_empty() || target.deviation == 0.0 {
        let constant = if features.is_empty() { "every input" } else { "the target" };
        parts.report.notes.push(format!("{constant} is constant, so the model is the target's mean"));
        return Ok(parts);
    }

    let settings = Settings {
        technique: if method == Method::Classical { Technique::Classical } else { Technique::Optimised },
        basis: options.basis.unwrap_or_default(),
        level: options.level,
        max_level: options.max_level.unwrap_or(u8::MAX),
        lambda: options.lambda,
        // The sample and the rows on their way take the other half.
        memory: options.memory_budget() / if all.is_some() { 2 } else { 1 },
    };
    settings.check_size(features.len(), sample.rows())?;
    let (rows, count) = (Rows::new(&parts.inputs, &data.inputs)?, Folds::count(sample.rows(), options));
    let block =
        |chosen: &[usize]| block(chosen, &features, |row, input| rows.get(row, input), |row| target.scaled(row));
    let folds =
        all.map_or_else(|| Folds::new(data, options), |all| Folds { rows: all.sample_folds(count), note: None });
    let in_memory = |fold: &Vec<usize>| Box::new(fold.par_chunks(BLOCK_ROWS).map(block).collect::<Vec<_>>()) as _;
    let sources: Vec<Box<dyn Source>> = match all {
        Some(all) => all.folds(count, &features, &target).map_err(Error::Spill)?,
        None => folds.rows.iter().map(in_memory).collect(),
    };
    let fit = opticom_combine::fit(&Vec::from_iter(sources.iter().map(|source| &**source)), &settings, monitor)?;
    drop(sources);

    if fit.search.is_some() {
        // These rows chose only the level and λ, so they serve as audit rows.
        let mut predictions = vec![f64::NAN; data.rows()];
        for (fold, grids) in folds.rows.iter().rev().filter(|fold| !fold.is_empty()).zip(&fit.without_fold) {
            let rows = Vec::from_iter(thinned(fold, fold.len(), 4096).copied());
            let sums = grids.values(block(&rows).points());
            rows.iter().zip(sums).for_each(|(&row, sum)| predictions[row] = target.mean + target.scale * sum);
        }
        let held_out = HeldOut {
            predictions: &predictions,
            audited: &vec![true; data.rows()],
            unseen: Default::default(),
            doubts: None,
        };
        parts.spread = calibrate::spread(&parts, data, &held_out, &sample.extremes, Allowance(None), options)?;
    }
    parts.report.notes = folds.note.map(String::from).into_iter().chain(notes(&fit)).collect();
    parts.report.estimated_rmse = fit.search.map(|search| target.scale * search.held_out_mse.sqrt());
    parts.report.paper = Some(PaperReport {
        level: fit.level,
        lambda: fit.lambda,
        rank: fit.rank,
        iterations: fit.convergence.iterations,
        unconverged_grids: fit.convergence.unconverged,
    });
    parts.report.estimated_loss = parts.report.estimated_rmse.map(|rmse| rmse * rmse);
    // A constant is not penalised, so each solution has the mean of the centred target. That spares a pass over all grids.
    parts.report.mean_prediction = (all.is_none() && fit.convergence.unconverged == 0).then_some(target.mean);
    parts.grids = target.unscaled(fit.combination.grids);
    Ok(ModelParts { features, ..parts })
}

fn notes(fit: &Fit) -> impl Iterator<Item = String> {
    let search = fit.search.and_then(|search| match search.end {
        SearchEnd::Settled => None,
        SearchEnd::Budget(level) => Some(format!(
            "the search ended at its work budget, before level {level}; give the level to fit a higher one"
        )),
        SearchEnd::Memory(level) => {
            Some(format!("the search ended before level {level}, which would not fit in memory"))
        }
        SearchEnd::Stopped => Some("the search was stopped early; this is its best level and lambda so far".into()),
    });
    let (short, grids, residual) = (fit.convergence.unconverged, fit.grids.terms.len(), fit.convergence.residual);
    let convergence = (short > 0).then(|| {
        format!(
            "conjugate gradients did not converge on {short} of {grids} grids (relative residual up to {residual:.0e}); \
             a less extreme lambda is easier to solve"
        )
    });
    search.into_iter().chain(convergence)
}
