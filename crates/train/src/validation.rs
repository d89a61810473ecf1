//! A fit with the user's own validation rows, which say where the search stops and how large the errors are.
//!
//! Work is counted, so a search with a share of it is one that was stopped early. The rows choose among three of them.
//! So few choices hardly flatter the estimate, as stopping at the best of hundreds of rounds would.

use opticom_model::{HeadReport, Response};
use opticom_store::encoded_size;

use crate::calibrate::error_quantiles;
use crate::limits::within_limits;
use crate::scoring::Truths;
use crate::size::Allowance;
use crate::{DataError, Error, Method, Model, Monitor, Options, Table, Tuning};

/// Checked rows with known targets, which no fit learns from.
#[derive(Debug, Clone)]
pub struct Validation<'a> {
    table: Table<'a>,
    truths: Truths,
}

impl<'a> Validation<'a> {
    /// The table has the model's inputs, its targets, its exposure, and the column of `weights` if one is named.
    pub fn new(model: &Model, table: Table<'a>, weights: Option<&str>) -> Result<Self, Error> {
        model.exposure.iter().try_for_each(|name| table.column(name).map(drop)).map_err(DataError::from)?;
        let mut truths = Truths::new(model, &table, &model.targets(), weights)?;
        for (values, own) in truths.values.iter_mut().zip(of_targets(model)) {
            let is_dropped = |row: usize| truths.weights.as_ref().is_some_and(|weights| weights[row] == 0.0);
            for (row, y) in values.iter_mut().enumerate() {
                *y = if is_dropped(row) || own.report.missing_targets.contains(y) { f64::NAN } else { *y };
            }
        }
        let rows = Self { table, truths };
        for ((losses, values), name) in rows.losses(model)?.iter().zip(&rows.truths.values).zip(model.targets()) {
            if values.iter().all(|y| y.is_nan()) {
                return Err(DataError::NoRows(name.into()).into());
            }
            if let Some(row) = losses.iter().position(|loss| !loss.is_finite()) {
                let (line, fault) = (rows.table.lines.line(row), "the model's loss cannot score this value");
                return Err(DataError::Value { line, name: name.into(), fault }.into());
            }
        }
        Ok(rows)
    }

    fn weight(&self, row: usize) -> f64 {
        self.truths.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// For each target, the weighted loss of each row, or 0 where it has no value.
    fn losses(&self, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
        let (outputs, is_one) = (model.outputs(&self.table)?.values, self.truths.values.len() == 1);
        let of_target = |(target, (values, own)): (usize, (&Vec<f64>, &Model))| {
            let loss = |(row, &y): (usize, &f64)| {
                let outputs = if is_one { outputs.row(row).to_vec() } else { vec![outputs[(row, target)]] };
                if y.is_nan() { 0.0 } else { self.weight(row) * own.loss(&outputs, y) }
            };
            values.iter().enumerate().map(loss).collect()
        };
        Ok(self.truths.values.iter().zip(of_targets(model)).enumerate().map(of_target).collect())
    }

    /// The model with its estimates and its intervals from these rows.
    fn measure(&self, model: Model, work: f64, options: &Options) -> Result<Model, Error> {
        let score = self.truths.clone().score(&model, &self.table)?;
        let sizes = model.spread.as_ref().map(|_| model.error_sizes(&self.table)).transpose()?;
        let mut parts = model.into_parts();
        for (target, values) in self.truths.values.iter().enumerate() {
            let Some((sizes, spread)) = sizes.as_ref().zip(parts.heads[target].spread.as_mut()) else { continue };
            let relative = |row: usize| {
                let error = values[row] - sizes[(row, 3 * target)];
                (error / sizes[(row, 3 * target + if error < 0.0 { 1 } else { 2 })], self.weight(row))
            };
            let errors = (0..values.len()).filter(|&row| !values[row].is_nan()).map(relative);
            spread.quantiles = error_quantiles(errors.collect(), Allowance::of(options.max_size))?;
        }
        let is_regression = !matches!(parts.response, Response::Classes(_));
        let estimates = |target: usize| {
            let own = score.targets().get(target).unwrap_or(&score);
            (is_regression.then(|| own.rmse()), Some(own.loss().unwrap_or(own.mse())))
        };
        let report = &mut parts.report;
        (report.estimated_rmse, report.estimated_loss) = estimates(0);
        for (head, HeadReport { estimated_rmse, estimated_loss, .. }) in report.heads.iter_mut().enumerate() {
            (*estimated_rmse, *estimated_loss) = estimates(head);
        }
        report.adaptive.iter_mut().for_each(|own| own.audit_rows = score.rows());
        let stop =
            if work < 1.0 { format!(", which stop the search at 1/{} of its work", 1.0 / work) } else { "".into() };
        report.notes.push(format!("the estimate is measured on {} validation rows{stop}", score.rows()));
        Ok(Model::new(parts)?)
    }
}

/// The model of each target.
fn of_targets(model: &Model) -> &[Model] {
    if model.targets().len() > 1 { model.regressions() } else { std::slice::from_ref(model) }
}

/// Whether the first losses exceed the second by more than chance. Each target counts relative to its own total.
fn is_worse(own: &[Vec<f64>], other: &[Vec<f64>]) -> bool {
    let totals = own.iter().zip(other).map(|(a, b)| a.iter().chain(b).sum::<f64>().max(f64::MIN_POSITIVE));
    let totals = Vec::from_iter(totals);
    let excess = |row: usize| (0..own.len()).map(|t| (own[t][row] - other[t][row]) / totals[t]).sum::<f64>();
    let (sum, squares) = (0..own[0].len()).map(excess).fold((0.0, 0.0), |(sum, squares), d| (sum + d, squares + d * d));
    sum > Tuning::VALIDATION_SIGNIFICANCE * f64::sqrt(squares)
}

/// Calls `fit` with longer and longer searches, and keeps the longest that the validation rows do not show to be worse.
/// The rows then give the model's estimates and intervals. The paper's methods are only measured.
///
/// `rows` gets the first model, so that it can read them as that model reads new rows.
pub fn fit_validated<'a, E: From<Error> + Send>(
    options: &Options,
    monitor: &dyn Monitor,
    fit: impl Fn(&Options, &dyn Monitor) -> Result<Model, E> + Sync,
    rows: impl FnOnce(&Model) -> Result<Validation<'a>, E> + Send,
) -> Result<Model, E> {
    let method = options.checked_method().map_err(Error::from)?;
    let shares = if method == Method::Adaptive { &Tuning::VALIDATED_WORK[..] } else { &[1.0] };
    let run = |monitor: &dyn Monitor| {
        let with = |work: f64, max_size: Option<u64>| {
            let tuning = Tuning { work: work * options.tuning.work, ..options.tuning };
            fit(&Options { threads: None, time_limit: None, max_size, tuning, ..options.clone() }, monitor)
        };
        let (mut work, mut model) = (shares[0], with(shares[0], options.max_size)?);
        let rows = rows(&model)?;
        let mut losses = rows.losses(&model)?;
        for &share in shares[1..].iter().take_while(|_| !monitor.should_stop()) {
            let longer = with(share, options.max_size)?;
            let own = rows.losses(&longer)?;
            if !is_worse(&own, &losses) {
                (work, model, losses) = (share, longer, own);
            }
        }
        // The note and the new quantiles need room too.
        loop {
            let (size, measured) = (encoded_size(&model), rows.measure(model, work, options)?);
            let needed = encoded_size(&measured);
            let Some(limit) = options.max_size.filter(|&limit| needed > limit) else { return Ok(measured) };
            model = with(work, Some(size.saturating_sub(needed - limit)))?;
        }
    };
    within_limits(options, monitor, |monitor| Ok(run(monitor)))?
}

#[cfg(test)]
mod tests {
    use super::is_worse;

    #[test]
    fn only_a_steady_excess_counts() {
        let (level, mut spike) = (vec![1.0; 100], vec![1.0; 100]);
        spike[0] = 1e6;
        assert!(is_worse(&[vec![1.01; 100]], std::slice::from_ref(&level)));
        assert!(!is_worse(&[vec![0.99; 100]], std::slice::from_ref(&level)));
        assert!(!is_worse(&[spike], std::slice::from_ref(&level)), "one row is no evidence");
        // A tenth more on a target in large units does not outweigh half as much on another.
        assert!(!is_worse(&[vec![1100.0; 100], vec![0.5; 100]], &[vec![1000.0; 100], level]));
    }
}
