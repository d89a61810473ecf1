//! The paper's two methods on a table.

mod folds;
mod scaling;

use opticom_assemble::{BLOCK_ROWS, Block, Source};
use opticom_combine::{Fit, SearchEnd, Settings, Technique};
use opticom_model::{Extrapolation, Feature, FitReport, ModelParts, Output, PaperReport, Rows};
use rayon::prelude::*;

use self::folds::Folds;
use self::scaling::{Target, feature};
use crate::describe::describe;
use crate::spread::{self, HeldOut};
use crate::{Dataset, Error, Method, Monitor, Options};

/// Scales the table to the unit cube, fits it, and returns to the target's units.
pub(crate) fn fit(
    data: &Dataset,
    method: Method,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<ModelParts, Error> {
    let (inputs, target) = rayon::join(|| describe(&data.inputs), || Target::new(data));
    let features = inputs.iter().enumerate().filter_map(|(position, input)| feature(position, input));
    let features = features.collect::<Result<Vec<_>, _>>()?;
    let mut parts = ModelParts {
        target: data.target_name.clone(),
        inputs,
        features: Vec::new(),
        grids: Default::default(),
        output: Output::shifted(target.mean),
        extrapolation: Extrapolation::Hold,
        spread: None,
        lags: Default::default(),
        report: FitReport { target_deviation: target.deviation, ..FitReport::default() },
    };
    if features.is_empty() || target.deviation == 0.0 {
        let constant = if features.is_empty() { "every input" } else { "the target" };
        parts.report.notes.push(format!("{constant} is constant, so the model is the target's mean"));
        return Ok(parts);
    }

    let settings = Settings {
        technique: if method == Method::Classical { Technique::Classical } else { Technique::Optimised },
        basis: options.basis.unwrap_or_default(),
        level: options.level,
        lambda: options.lambda,
        memory: options.memory_budget(),
    };
    settings.check_size(features.len(), data.rows() as u64)?;
    let (folds, rows) = (Folds::new(data, options), Rows::new(&parts.inputs, &data.inputs)?);
    let blocks =
        |fold: &Vec<usize>| fold.par_chunks(BLOCK_ROWS).map(|chunk| block(chunk, &rows, &features, &target)).collect();
    let sources: Vec<Vec<Block>> = folds.rows.iter().map(blocks).collect();
    let sources: Vec<&dyn Source> = sources.iter().map(|source| source as _).collect();
    let fit = opticom_combine::fit(&sources, &settings, monitor)?;

    if let (Some(_), Some(last)) = (fit.search, folds.rows.iter().rfind(|fold| !fold.is_empty())) {
        // These rows chose only the level and λ, so they serve as audit rows.
        let (last, mut predictions) = (spread::thinned(last, 4096), vec![f64::NAN; data.rows()]);
        let sums = fit.without_last_fold.values(block(&last, &rows, &features, &target).points());
        last.iter().zip(sums).for_each(|(&row, sum)| predictions[row] = target.mean + target.scale * sum);
        let held_out = HeldOut { predictions: &predictions, audited: &vec![true; data.rows()] };
        parts.spread = spread::fit(data, &parts.inputs, &held_out, options.effort)?;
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
    Ok(ModelParts { features, grids: target.unscaled(fit.combination.grids), ..parts })
}

/// The given rows on the unit cube.
fn block(chosen: &[usize], rows: &Rows, features: &[Feature], target: &Target) -> Block {
    let mut coordinates = Vec::with_capacity(features.len() * chosen.len());
    for feature in features {
        coordinates.extend(chosen.iter().map(|&row| feature.coordinate(rows.get(row, feature.input()))));
    }
    let each = |value: &dyn Fn(usize) -> f64| chosen.iter().map(|&row| value(row)).collect();
    Block::new(coordinates, each(&|row| target.scaled(row)), Some(each(&|row| target.weight(row))))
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
