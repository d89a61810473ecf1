//! Prediction intervals and error bars.

use std::cell::LazyCell;

use ndarray::Array2;
use opticom_grid::Points;

use crate::imputation::{self, DRAWS, Imputer};
use crate::{Feature, Folded, InputError, Model, Response, Rows, Spread, Table};

/// The errors that are added to the imputed predictions of one row: eight for each.
const ERRORS: usize = 8 * DRAWS;
/// Error j goes with the draw `j · LATTICE mod DRAWS`. Their ratio is near the golden one, so the pairs spread evenly.
const LATTICE: usize = 79;

/// Why there is no interval.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum IntervalError {
    /// The table lacks the model's inputs.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The coverage is not a probability.
    #[error("the coverage of an interval must lie between 0 and 1, such as 0.9, and not be {0}")]
    Coverage(f64),
    /// The fit kept no rows aside.
    #[error("this model has no intervals, since its fit held out no rows; fit it without giving both level and lambda")]
    Uncalibrated,
    /// Classes have no order.
    #[error("a classifier has no intervals or error bars; its probabilities say how sure it is")]
    Classifier,
    /// Too few rows were kept aside to see errors that rare.
    #[error("the fit had too few rows for a coverage of {wanted}; they support at most {most}")]
    TooFewRows {
        /// The coverage that was asked for.
        wanted: f64,
        /// The highest possible one.
        most: f64,
    },
}

impl Spread {
    /// The quantiles that leave equal tails outside `coverage`.
    fn ends(&self, coverage: f64) -> Result<[f64; 2], IntervalError> {
        let levels = self.quantiles.knots();
        let most = 1.0 - 2.0 * levels[0].max(1.0 - levels[levels.len() - 1]);
        if coverage > most + 1e-12 {
            return Err(IntervalError::TooFewRows { wanted: coverage, most: (1e4 * most).floor().max(0.0) / 1e4 });
        }
        Ok([1.0 - coverage, 1.0 + coverage].map(|twice| self.quantiles.apply(twice / 2.0)))
    }

    /// [`ERRORS`] equally likely values of q, rising.
    fn errors(&self) -> Vec<f64> {
        (0..ERRORS).map(|i| self.quantiles.apply((i as f64 + 0.5) / ERRORS as f64)).collect()
    }

    /// [`ERRORS`] equally likely values of `prediction + error`, over the imputed copies of a row.
    fn mixture(&self, predictions: &[f64], coordinates: &[f64], errors: &[f64]) -> Vec<f64> {
        let sizes = self.sizes(Points::new(coordinates, DRAWS));
        let target = |(j, &error): (usize, &f64)| {
            let draw = j * LATTICE % DRAWS;
            predictions[draw] + error * sizes[usize::from(error >= 0.0)][draw]
        };
        errors.iter().enumerate().map(target).collect()
    }

    /// The nearest value to `end` that a target can take.
    fn possible(&self, end: f64, inwards: fn(f64) -> f64) -> f64 {
        (if self.whole { inwards(end) + 0.0 } else { end }).clamp(self.range[0], self.range[1])
    }
}

impl Model {
    /// Two columns: the ends of an interval that holds a new row's target with probability `coverage`, on average
    /// over rows like the training rows. It always holds the prediction. Several targets have two columns each.
    ///
    /// A row with [unknown cells](Model::unknown_cells) gets a wider one, which also holds the target with that
    /// probability if those cells are distributed as in training. Such a row costs up to 128 predictions.
    pub fn interval(&self, table: &Table, coverage: f64) -> Result<Array2<f64>, IntervalError> {
        if !(0.0 < coverage && coverage < 1.0) {
            return Err(IntervalError::Coverage(coverage));
        }
        let tail = ((1.0 - coverage) / 2.0 * ERRORS as f64) as usize;
        self.map_errors(table, |spread| {
            let [below, above] = spread.ends(coverage)?;
            Ok(move |spread: &Spread, prediction: f64, [down, up]: [f64; 2], mixture: Option<Vec<f64>>| {
                let mut ends = [prediction + below * down, prediction + above * up];
                if let Some(mut targets) = mixture {
                    let [low, high] =
                        [tail, ERRORS - 1 - tail].map(|rank| *targets.select_nth_unstable_by(rank, f64::total_cmp).1);
                    ends = [ends[0].min(low), ends[1].max(high)];
                }
                [
                    spread.possible(ends[0], f64::ceil).min(prediction),
                    spread.possible(ends[1], f64::floor).max(prediction),
                ]
            })
        })
    }

    /// One column for each target: the standard deviation of the error to expect on each row. It grows away from the
    /// training rows, and with unknown cells, as the [interval](Self::interval) does.
    pub fn deviations(&self, table: &Table) -> Result<Array2<f64>, IntervalError> {
        self.map_errors(table, |spread| {
            let [below, above] = spread.squares().map(f64::sqrt);
            Ok(move |_: &Spread, prediction: f64, [down, up]: [f64; 2], mixture: Option<Vec<f64>>| {
                let square: f64 = mixture.iter().flatten().map(|y| (y - prediction).powi(2) / ERRORS as f64).sum();
                [(below * down).hypot(above * up).max(square.sqrt())]
            })
        })
    }

    /// Three columns for each target: the prediction, and the factors on the negative and on the other values of its
    /// [spread's](Spread) q.
    pub fn error_sizes(&self, table: &Table) -> Result<Array2<f64>, IntervalError> {
        self.map_errors(table, |_| Ok(|_: &Spread, prediction, [down, up]: [f64; 2], _| [prediction, down, up]))
    }

    /// N columns for each target. `summary` makes them of a row's prediction, the sizes of its errors below and above it,
    /// and the mixture over its unknown cells if it has any.
    fn map_errors<const N: usize, F: Fn(&Spread, f64, [f64; 2], Option<Vec<f64>>) -> [f64; N] + Sync>(
        &self,
        table: &Table,
        summary: impl Fn(&Spread) -> Result<F, IntervalError>,
    ) -> Result<Array2<f64>, IntervalError> {
        let (exposures, folded) = (self.exposures(table)?.unwrap_or_default(), Folded::new(self, table)?);
        let (model, table) = folded.as_ref().map_or((self, table), |own| (&own.model, &own.table));
        let models = match model.response {
            Response::Classes(_) => return Err(IntervalError::Classifier),
            Response::Quantiles(_) => std::slice::from_ref(model),
            Response::Targets => model.regressions(),
        };
        let of_model = |model: &Self| {
            let spread = model.spread.as_ref().ok_or(IntervalError::Uncalibrated)?;
            let of_row = summary(spread)?;
            model.own_errors(spread, table, &exposures, |prediction, sizes, mixture| {
                of_row(spread, prediction, sizes, mixture)
            })
        };
        let all = models.iter().map(of_model).collect::<Result<Vec<_>, _>>()?;
        Ok(Array2::from_shape_fn((table.rows(), N * all.len()), |(row, column)| all[column / N][(row, column % N)]))
    }

    /// The same around [`Model::predict_block`], times the exposures if there are any.
    fn own_errors<const N: usize>(
        &self,
        spread: &Spread,
        table: &Table,
        exposures: &[f64],
        summary: impl Fn(f64, [f64; 2], Option<Vec<f64>>) -> [f64; N] + Sync,
    ) -> Result<Array2<f64>, IntervalError> {
        let imputer = self.report.widens_intervals.then(|| Imputer::new(self));
        Ok(Rows::of(self, table)?.map_numbered_blocks(N, |block, rows| {
            let (len, exposure) = (rows.len(), |row: usize| exposures.get(rows.start + row).copied().unwrap_or(1.0));
            let (mut rates, mut results) = (vec![0.0; len], vec![0.0; N * len]);
            self.predict_block(block, &mut rates);
            let predictions = Vec::from_iter(rates.iter().enumerate().map(|(row, rate)| rate * exposure(row)));
            let coordinates = Feature::coordinates(&spread.features, &[block, &predictions].concat(), len);
            let [down, up] = spread.sizes(Points::new(&coordinates, len));
            let mut write = |row: usize, mixture| {
                let own = summary(predictions[row], [down[row], up[row]], mixture);
                (0..N).for_each(|column| results[column * len + row] = own[column]);
            };
            (0..len).for_each(|row| write(row, None));
            let (errors, mut scratch) = (LazyCell::new(|| spread.errors()), Vec::new());
            for (imputer, (row, unknown)) in
                imputer.iter().flat_map(|own| std::iter::repeat(own).zip(own.rows(block, len)))
            {
                let cells: Vec<f64> = block[row..].iter().step_by(len).copied().collect();
                let mut imputed = imputer.predictions(&cells, rates[row], &unknown, &mut scratch);
                imputed.iter_mut().for_each(|rate| *rate *= exposure(row));
                let coordinates = imputation::coordinates(&spread.features, &cells, &unknown, &imputed);
                write(row, Some(spread.mixture(&imputed, &coordinates, &errors)));
            }
            results
        }))
    }
}
