//! Makes the errors to expect grow with the distance from the training values of each input.
//!
//! Beyond an input's range, its whole effect could change again over a range's width. Within a gap, the model errs as a
//! line does on a parabola.

use opticom_grid::{Axis, Basis, Grid, NodeValues, Shape, Term};
use opticom_model::{Feature, ModelParts, Rows, Warp};

use crate::size::Allowance;
use crate::thinning::thinned;
use crate::{Dataset, Error};

/// The growth stops this many ranges out.
const REACH: f64 = 64.0;
/// A gap counts from this share of the range on.
const GAP: f64 = 0.125;
/// The error in the middle of a gap, over the effect and the square of the gap's share.
const SAG: f64 = 0.25;
/// The most inputs that get a doubt. A model of limited size has one for so many of its nodes.
const INPUTS: usize = 64;
const NODES: usize = 800;
/// The rows in which gaps are looked for.
const ROWS: usize = 2048;

/// Adds a doubt for each of the most important numeric inputs.
pub(crate) fn add(model: &mut ModelParts, data: &Dataset, allowance: Allowance) -> Result<(), Error> {
    let Some(size) = model.spread.as_ref().map(|own| own.typical_error()).filter(|&size| size > 0.0) else {
        return Ok(());
    };
    let mut ranked = Vec::from_iter(model.report.importances.iter().copied().enumerate());
    ranked.retain(|&(input, share)| share > 0.0 && model.inputs[input].numeric().is_some());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (cells, rows) = (Rows::of(model, &data.inputs)?, Vec::from_iter(thinned(0..data.rows(), data.rows(), ROWS)));
    for (input, share) in ranked.into_iter().take(allowance.0.map_or(INPUTS, |nodes| INPUTS.min(nodes / NODES))) {
        let mut values = cells.column(input, rows.iter().copied());
        values.extend(reach(model, input));
        let Some(warp) = distance(values) else { continue };
        // A line with this share of the variance rises by so much.
        let effect = (12.0 * share).sqrt() * model.report.target_deviation;
        let Some(spread) = model.spread.as_mut().filter(|_| (REACH * effect / size).is_finite()) else { continue };
        let shape = Shape::new([(spread.features.len(), Axis::line(0))]).expect("one line is a shape");
        let grid = Grid::dense(shape, Basis::Multilinear, vec![0.0, 1.0]).expect("it has two nodes");
        spread.doubts.terms.push(Term { coefficient: REACH * effect / size, grid });
        spread.features.push(Feature::Number { input, warp, missing: 0.0 });
    }
    Ok(())
}

/// The ends of an input's range, and of the margins of a series, which has doubts of its own.
fn reach(model: &ModelParts, input: usize) -> Vec<f64> {
    let series = model.terms().filter(|term| matches!(term.grid.values(), NodeValues::Series(_)));
    let features = series.flat_map(|term| term.grid.shape().axes()).map(|axis| &model.features[axis.coordinate]);
    let mut ends = Vec::from_iter(model.inputs[input].numeric().into_iter().flat_map(|own| [own.min, own.max]));
    for feature in features.filter(|feature| feature.input() == input) {
        if let Feature::Number { warp, .. } = feature {
            ends.extend(warp.knots());
        }
    }
    ends
}

/// The error over the effect and over [`REACH`]. `None` if the values span nothing, or too much.
fn distance(mut values: Vec<f64>) -> Option<Warp> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    let (low, high) = (*values.first()?, *values.last()?);
    let mut points = vec![(low - REACH * (high - low), 1.0), (low, 0.0)];
    for pair in values.windows(2).filter(|pair| pair[1] - pair[0] > GAP * (high - low)) {
        let sag = SAG * ((pair[1] - pair[0]) / (high - low)).powi(2) / REACH;
        points.extend([(pair[0], 0.0), (pair[0].midpoint(pair[1]), sag), (pair[1], 0.0)]);
    }
    points.extend([(high, 0.0), (high + REACH * (high - low), 1.0)]);
    points.dedup();
    let (knots, values) = points.into_iter().unzip();
    Warp::new(knots, values).ok()
}
