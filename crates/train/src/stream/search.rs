//! The two steps that need the sample: the search before the passes, and measuring the error after them.

use opticom_adapt::Coordinate;
use opticom_model::{Input, Link, ModelParts, Output};
use opticom_store::encoded_size;
use serde::{Deserialize, Serialize};

use super::dealer::{Dealer, in_order};
use super::pool::Row;
use super::refinement::Refined;
use super::survey::Survey;
use super::wire::stored_model;
use crate::adaptive::{self, sampled};
use crate::{Dataset, Error, Method, Model, Monitor, Options, fit};

/// With fewer audit rows, the search's own estimate of the error is the better one.
const FEWEST_AUDIT_ROWS: usize = 200;

/// What a search gives.
pub enum Searched {
    /// The sample held every row, so this is the model.
    Whole(Model),
    /// A model to refine.
    Sample(Draft),
}

/// The model of a sample, with what its refinement must know.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    /// It has a feature for each coordinate, used or not.
    #[serde(with = "stored_model")]
    pub(super) model: Model,
    pub(super) coordinates: Vec<Coordinate>,
    pub(super) rules: RowRules,
    pub(super) rows: u64,
    pub(super) searched_rows: usize,
    /// On a log scale, the mean of the logarithms' residuals.
    pub(super) centre: f64,
}

/// How a pass treats each row.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct RowRules {
    pub dealer: Dealer,
    /// Targets outside are wild.
    pub fence: [f64; 2],
    pub mean_weight: f64,
    /// The unit of the residuals.
    pub unit: f64,
}

impl RowRules {
    pub fn is_tame(&self, target: f64) -> bool {
        (self.fence[0]..=self.fence[1]).contains(&target)
    }
}

impl Survey {
    /// Runs the adaptive search on the sample. The paper's methods need [`Data`](super::Data) or a whole table.
    pub fn search(&self, options: &Options, monitor: &dyn Monitor) -> Result<Searched, Error> {
        if options.checked_method()? != Method::Adaptive {
            return Err(Error::NotInParts("the paper's methods run on one machine only"));
        }
        let sample = self.sample.rows();
        if sample.len() as u64 == self.rows {
            let data = self.dataset(&in_order(sample), &self.inputs()?)?;
            return Ok(Searched::Whole(fit::fit_watched(&data, options, monitor)?));
        }
        fit::within_limits(options, monitor, |monitor| self.draft(options, monitor).map(Searched::Sample))
    }

    pub(super) fn draft(&self, options: &Options, monitor: &dyn Monitor) -> Result<Draft, Error> {
        let (inputs, sample) = (self.inputs()?, self.sample.rows());
        let dealer = Dealer::new(self, &sample, options.ordered);
        let [_, mut searched] = dealer.split(&sample);
        let extremes = self.extremes.iter().flat_map(|pool| pool.rows());
        let suspects = in_order(sample.iter().copied().chain(extremes).collect());
        let fence = self.fence(&suspects, &inputs, options, monitor)?;
        let mean_weight = sample.iter().map(|row| row.weight / sample.len() as f64).sum();
        let mut rules = RowRules { dealer, fence, mean_weight, unit: 1.0 };
        searched.retain(|row| rules.is_tame(row.target));

        let data = self.dataset(&searched, &inputs)?;
        let (mut parts, coordinates) = sampled::search(&data, &inputs, options, monitor)?;
        let (tame, wild): (Vec<&Row>, Vec<&Row>) = suspects.iter().partition(|row| rules.is_tame(row.target));
        if let Some(report) = &mut parts.report.adaptive {
            report.wild_lines = wild.iter().map(|row| row.line).collect();
        }
        if self.extremes.iter().any(|pool| pool.rows().iter().all(|row| !rules.is_tame(row.target))) {
            parts.report.notes.push("more targets are wild than are listed; all of them were left out".into());
        }
        let [low, high] = range(&tame);
        parts.output = widened(parts.output, range(&searched), [low, high]);
        let model = Model::new(parts)?;
        let centre = match model.output.link {
            Link::Identity => {
                rules.unit = model.report.estimated_rmse.unwrap_or(0.0).max(1e-7 * (high - low)).max(1e-300);
                0.0
            }
            Link::Log { shift } => mean_log_ratio(&data, &model.predict(&data.inputs)?.values, shift),
        };
        Ok(Draft { model, coordinates, rules, rows: self.rows, searched_rows: searched.len(), centre })
    }

    /// Halfway between the tame targets and the nearest wild ones.
    fn fence(
        &self,
        rows: &[&Row],
        inputs: &[Input],
        options: &Options,
        monitor: &dyn Monitor,
    ) -> Result<[f64; 2], Error> {
        let wild = sampled::wild_rows(&self.dataset(rows, inputs)?, options, monitor)?;
        let tame = (0..rows.len()).filter(|row| wild.binary_search(row).is_err());
        let [low, high] = range(&Vec::from_iter(tame.map(|row| rows[row])));
        let wild = || wild.iter().map(|&row| rows[row].target);
        let below = wild().filter(|&y| y < low).fold(f64::NEG_INFINITY, f64::max);
        let above = wild().filter(|&y| y > high).fold(f64::INFINITY, f64::min);
        Ok([below.midpoint(low), above.midpoint(high)])
    }

    /// The model, with its error, its intervals and its importances.
    pub fn finish(&self, refined: Refined, options: &Options) -> Result<Model, Error> {
        fit::with_threads(options.threads, || {
            self.completed(self.measured(refined, options)?, Method::Adaptive, options)
        })?
    }

    /// Adds what is the same for every method.
    pub(super) fn completed(&self, parts: ModelParts, method: Method, options: &Options) -> Result<Model, Error> {
        let sample = self.dataset(&self.sample.rows(), &parts.inputs)?;
        let mut parts = fit::finish(parts, &sample, method, options)?.into_parts();
        parts.report.rows = self.rows;
        Ok(Model::new(parts)?)
    }

    /// Measures the twin that never saw the audit rows, which stands for the model.
    pub(super) fn measured(&self, refined: Refined, options: &Options) -> Result<ModelParts, Error> {
        let Refined { model, unaudited, draft, rules } = refined;
        let [mut audit, _] = rules.dealer.split(&self.sample.rows());
        audit.retain(|row| rules.is_tame(row.target));
        let mut parts = model.into_parts();
        if audit.len() >= FEWEST_AUDIT_ROWS {
            let audit = self.dataset(&audit, &parts.inputs)?;
            sampled::measure(&mut parts, &audit, &unaudited.predict(&audit.inputs)?.values, options)?;
        }
        if options.max_size.is_some_and(|limit| encoded_size(&parts) + sampled::report_bytes(&parts) > limit) {
            parts = adaptive::compact(draft.into_parts());
            parts.report.notes.push("the size limit left no room to refine the model of a sample on all rows".into());
        }
        Ok(parts)
    }
}

fn range(rows: &[&Row]) -> [f64; 2] {
    rows.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], row| [low.min(row.target), high.max(row.target)])
}

/// Moves bounds that came from the range of the sample's targets to the range of all targets.
fn widened(output: Output, [_, sample_high]: [f64; 2], [low, high]: [f64; 2]) -> Output {
    let ceiling = if output.ceiling > sample_high { output.ceiling.max(2.0 * high) } else { high };
    Output { floor: output.floor.min(low), ceiling, ..output }
}

fn mean_log_ratio(data: &Dataset, predictions: &[f64], shift: f64) -> f64 {
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let log_ratio = |row: usize| ((data.target[row] + shift) / (predictions[row] + shift)).ln();
    let rows = || (0..data.rows()).filter(|&row| log_ratio(row).is_finite());
    rows().map(|row| weight(row) * log_ratio(row)).sum::<f64>() / rows().map(weight).sum::<f64>()
}
