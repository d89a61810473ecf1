//! The errors that held-out rows cannot show, because new rows will differ from all of them: those after the end of a
//! table in time order, and those between the levels of a factorial design.

use opticom_grid::NodeValues;
use opticom_model::Rows;

use crate::draft::Unseen;
use crate::prepare::Prepared;
use crate::relation::Relation;
use crate::scoring::score;
use crate::thinning::thinned;
use crate::{Dataset, DatasetParts, Effort, Error, Model, Options, Tuning};

/// The most rows of a forward fit.
const FORWARD_ROWS: usize = 20_000;
/// The rows at which a design's curvature is measured.
const DESIGN_ROWS: usize = 256;
/// Across two cells a line misses a parabola by e at the middle. Across one it misses by `0.18 e` in the root mean
/// square, and it misses a kink by `0.29 e`.
const ONE_CELL: f64 = 0.25;

/// The levels on either side from which a series is interpolated.
const NEIGHBOURS: usize = 3;

/// Fits other rows with other settings.
pub(crate) type Refit<'a> = &'a dyn Fn(&Dataset, &Options) -> Result<Model, Error>;

/// What the passing of time adds: the error of quick fits on the stretches that follow their rows, less
/// the error that they expected from stretches in between. A stretch that cannot be fitted does not count.
pub(crate) fn drift(prepared: &Prepared, options: &Options, refit: Refit) -> Unseen {
    let (Relation::Forward { newest_first }, data) = (prepared.relation, &prepared.data) else {
        return Unseen::default();
    };
    let mut rows = Vec::from_iter(thinned(0..data.rows(), data.rows(), FORWARD_ROWS));
    if newest_first {
        rows.reverse();
    }
    let quick = Options {
        effort: Effort::Fast,
        ordered: true,
        independent: true,
        forward: false,
        max_size: None,
        missing_targets: Some(Vec::new()),
        ..options.clone()
    };
    let length = (rows.len() / (4 * options.tuning.origins.max(1))).max(1);
    let excess = |origin: usize| {
        let (earlier, later) = rows.split_at(rows.len().checked_sub(origin * length)?);
        let earlier = Dataset::from_checked(DatasetParts { groups: None, ..data.select(earlier).into_parts() });
        let (model, later) = (refit(&earlier, &quick).ok()?, data.select(&later[..length]));
        let (score, report) = (score(&model, &later).ok()?, &model.report);
        let variance = report.estimated_rmse.map_or(0.0, |rmse| score.mse() - rmse * rmse);
        Some([variance, score.loss().unwrap_or(score.mse()) - report.estimated_loss?])
    };
    let excesses: Vec<[f64; 2]> = (1..=options.tuning.origins).filter_map(excess).collect();
    let [variance, loss] =
        [0, 1].map(|i| (excesses.iter().map(|own| own[i]).sum::<f64>() / excesses.len() as f64).max(0.0));
    Unseen { variance, loss }
}

/// The variance of the error of interpolating between the levels of a design, or 0 if the rows are none. Each inner
/// level is interpolated from its neighbours as the model would, and compared with the model there: by a line, or by a
/// polynomial if the model has a series.
pub(crate) fn between_levels(model: &Model, data: &Dataset, options: &Options) -> Result<f64, Error> {
    let numbers =
        data.inputs.columns().iter().enumerate().filter_map(|(input, own)| Some((input, own.values.numbers()?)));
    let factors = numbers.map(|(input, numbers)| Some((input, balanced_levels(numbers.iter().copied())?)));
    let Some(factors) = factors.collect::<Option<Vec<_>>>().filter(|_| !options.independent) else { return Ok(0.0) };
    let (rows, chosen) =
        (Rows::of(model, &data.inputs)?, Vec::from_iter(thinned(0..data.rows(), data.rows(), DESIGN_ROWS)));
    let reach =
        if model.terms().any(|term| matches!(term.grid.values(), NodeValues::Series(_))) { NEIGHBOURS } else { 1 };
    let mean_square = |(input, levels): &(usize, Vec<f64>), reach: usize| {
        let square = |(&row, middle): (&usize, usize)| {
            let (mut x, count) = (rows.block(row..row + 1), levels.len().min(2 * reach + 1));
            let first = middle.saturating_sub(reach).min(levels.len() - count);
            let (at, around) = (levels[middle], || levels[first..first + count].iter().copied());
            // Lagrange's weights, and −1 for the level itself.
            let term = |level: f64| {
                let others = around().filter(|&other| other != level && other != at);
                x[*input] = level;
                model.predict_row(&x)
                    * if level == at { -1.0 } else { others.map(|other| (at - other) / (level - other)).product() }
            };
            around().map(term).sum::<f64>().powi(2)
        };
        chosen.iter().zip((1..levels.len().saturating_sub(1)).cycle()).map(square).sum::<f64>() / chosen.len() as f64
    };
    // The model has one level more than this test, which gains as much as each earlier one did.
    let of_factor = |factor: &(usize, Vec<f64>)| {
        let (own, orders) = (mean_square(factor, reach), factor.1.len().min(2 * reach + 1).saturating_sub(3));
        if orders == 0 { own } else { own * (own / mean_square(factor, 1)).powf(1.0 / orders as f64).min(1.0) }
    };
    Ok(ONE_CELL * ONE_CELL * factors.iter().map(of_factor).sum::<f64>())
}

/// The sorted values of a column that has few, each of them repeatedly, and none twice as often as another.
fn balanced_levels(numbers: impl Iterator<Item = f64>) -> Option<Vec<f64>> {
    let mut levels: Vec<(f64, usize)> = Vec::new();
    for number in numbers.filter(|number| !number.is_nan()) {
        match levels.binary_search_by(|level| level.0.total_cmp(&number)) {
            Ok(position) => levels[position].1 += 1,
            Err(_) if levels.len() == Tuning::DESIGN_LEVELS => return None,
            Err(position) => levels.insert(position, (number, 1)),
        }
    }
    let counts = || levels.iter().map(|level| level.1);
    let is_balanced = counts().min().zip(counts().max()).is_none_or(|(least, most)| least > 1 && most < 2 * least);
    is_balanced.then(|| levels.iter().map(|level| level.0).collect())
}
