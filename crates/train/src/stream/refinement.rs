//! The passes over all rows, in the table's terms.

use opticom_adapt::refine::{Pass, Refiner, Residual, Rows, Settings};
use opticom_grid::{GridSum, Points};
use opticom_model::{Extrapolation, Link, ModelParts};
use opticom_store::encoded_size;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, chunk_rows};
use super::chunks::{Chunk, Chunks, InMemory};
use super::search::{Draft, RowRules};
use super::wire::stored_model;
use crate::adaptive::{self, sampled};
use crate::{Dataset, Error, Model, Monitor, Options, Unwatched};

/// The node values that a refinement may add to a model without a size limit, beside one for each label.
const ADDED_NODES: usize = 200_000;
/// Rows that pass through each grid of the base together.
const BLOCK_ROWS: usize = 2048;
/// A target counts as no further from its prediction than `e` to this power times.
const LOG_REACH: f64 = 10.0;

/// Decides what each pass sums. It needs no row.
pub struct Refinement {
    draft: Draft,
    refiner: Refiner,
    budget: Budget,
    most_passes: usize,
    passes: usize,
    stopped: bool,
}

/// Everything that one pass needs beside the rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    #[serde(with = "stored_model")]
    base: Model,
    pass: Pass,
    rules: RowRules,
    chunks_at_once: usize,
}

/// The result of the passes, before its error is measured.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refined {
    #[serde(with = "stored_model")]
    pub(super) model: Model,
    /// The same, but not trained on the audit rows.
    #[serde(with = "stored_model")]
    pub(super) unaudited: Model,
    #[serde(with = "stored_model")]
    pub(super) draft: Model,
    pub(super) rules: RowRules,
}

impl Refinement {
    /// Starts from the model of the sample.
    pub fn new(draft: Draft, options: &Options) -> Self {
        let (model, budget) = (&draft.model, Budget::new(options, draft.model.inputs.len()));
        let labels: usize = model.inputs.iter().filter_map(|input| Some(input.categorical()?.labels.len())).sum();
        let room = |limit: u64| {
            let parts = adaptive::compact(ModelParts::clone(model));
            // Further features and finer intervals need room too.
            sampled::nodes_in(limit.saturating_sub(encoded_size(&parts) + sampled::report_bytes(&parts)) / 2)
        };
        let first = Residual::Difference { centre: draft.centre as f32 };
        let settings = Settings {
            effort: options.effort,
            rows: draft.rows,
            searched_rows: draft.searched_rows,
            unit: draft.rules.unit,
            related: draft.rules.dealer.is_related(),
            // A difference of logarithms cannot overshoot where the sample's model is far off.
            residuals: [first, if model.output.link == Link::Identity { first } else { Residual::Ratio }],
            max_nodes: options.max_size.map_or(usize::MAX, room).min(ADDED_NODES + labels),
            sum_bytes: budget.sum_bytes(),
        };
        let refiner = Refiner::new(model.grids.clone(), &draft.coordinates, settings);
        let stopped = model.report.adaptive.as_ref().is_some_and(|report| report.stopped_early);
        Self { draft, refiner, budget, most_passes: settings.passes(), passes: 0, stopped }
    }

    /// The next pass, if there is one.
    pub fn step(&self) -> Result<Option<Step>, Error> {
        let Some(pass) = self.refiner.pass().filter(|_| !self.stopped) else { return Ok(None) };
        let base = Model::new(ModelParts { spread: None, ..self.with_grids(self.refiner.base().clone()) })?;
        let chunks_at_once = self.budget.chunks_at_once(pass.numbers());
        Ok(Some(Step { base, pass, rules: self.draft.rules.clone(), chunks_at_once }))
    }

    /// Takes the total of the step's sums over all rows. Panics unless they are as many as it gives.
    pub fn take(&mut self, sums: &[f64]) {
        self.refiner.take(sums);
        self.passes += 1;
    }

    /// Ends the passes early.
    pub fn stop(&mut self) {
        self.stopped = true;
    }

    /// The model after the passes so far.
    pub fn finish(&self) -> Result<Refined, Error> {
        let [mut model, unaudited] = self.refiner.finish().map(|grids| adaptive::compact(self.with_grids(grids)));
        let (searched, passes) = (self.draft.searched_rows, self.passes);
        model
            .report
            .notes
            .push(format!("searched a sample of {searched} rows, then took {passes} passes over all rows"));
        model.report.adaptive.iter_mut().for_each(|report| report.stopped_early = self.stopped);
        let unaudited = Model::new(ModelParts { extrapolation: Extrapolation::Hold, spread: None, ..unaudited })?;
        Ok(Refined {
            model: Model::new(model)?,
            unaudited,
            draft: self.draft.model.clone(),
            rules: self.draft.rules.clone(),
        })
    }

    fn with_grids(&self, grids: GridSum) -> ModelParts {
        ModelParts { grids, ..ModelParts::clone(&self.draft.model) }
    }

    /// Takes every pass on this machine's threads. A pass that the monitor stops is dropped.
    pub(super) fn run(mut self, chunks: &dyn Chunks, monitor: &dyn Monitor) -> Result<Refined, Error> {
        while let Some(step) = self.step()? {
            let stage = format!("pass {} of {}", self.passes + 1, self.most_passes);
            match step.total(chunks, &stage, self.draft.rows, monitor).map_err(Error::Spill)? {
                Some(sums) => self.take(&sums),
                None => self.stop(),
            }
        }
        self.finish()
    }
}

impl Step {
    /// The sums over a [part](super::Schema::part), on the current thread pool. `first` is the number of rows in all
    /// earlier parts. The sums of all parts are to be added up, entry by entry.
    pub fn sums(&self, part: &Dataset, first: u64) -> Result<Vec<f64>, Error> {
        let sums = self.total(&InMemory::new(part, &self.base.inputs, first)?, "", 0, &Unwatched);
        sums.map_err(Error::Spill)?.ok_or(Error::Interrupted)
    }

    /// Chunks are added in their order, so the threads change no bit.
    fn total(
        &self,
        chunks: &dyn Chunks,
        stage: &str,
        rows: u64,
        monitor: &dyn Monitor,
    ) -> std::io::Result<Option<Vec<f64>>> {
        let mut used = self.pass.coordinates();
        used.extend(self.base.grids.terms.iter().flat_map(|term| term.grid.shape().axes()).map(|axis| axis.coordinate));
        used.sort_unstable();
        used.dedup();
        let mut total = vec![0.0; self.pass.numbers()];
        for start in (0..chunks.count()).step_by(self.chunks_at_once) {
            if monitor.should_stop() {
                return Ok(None);
            }
            let wave = (start..chunks.count().min(start + self.chunks_at_once)).into_par_iter().with_max_len(1);
            let parts = wave.map(|index| Ok(self.chunk_sums(chunks.get(index)?, &used)));
            for part in parts.collect::<std::io::Result<Vec<_>>>()? {
                total.iter_mut().zip(part).for_each(|(total, sum)| *total += f64::from(sum));
            }
            let done = rows.min(((start + self.chunks_at_once) * chunk_rows(self.base.inputs.len())) as u64);
            monitor.rows(done);
            monitor.progress(stage, done, rows);
        }
        Ok(Some(total))
    }

    /// `used` lists the features that the base or the pass reads.
    fn chunk_sums(&self, chunk: Chunk, used: &[usize]) -> Vec<f32> {
        let (Self { base, rules, .. }, rows) = (self, chunk.rows());
        let width = used.last().map_or(0, |last| last + 1);
        let (mut points, mut sums, mut block) =
            (vec![0.0; width * rows], vec![0.0; rows], vec![0.0; width * BLOCK_ROWS]);
        for (start, sums) in (0..).step_by(BLOCK_ROWS).zip(sums.chunks_mut(BLOCK_ROWS)) {
            let len = sums.len();
            for &t in used {
                let (feature, coordinates) = (&base.features[t], &mut block[t * len..][..len]);
                feature.column(&chunk.cells[feature.input() * rows + start..][..len], coordinates);
                points[t * rows + start..].iter_mut().zip(&*coordinates).for_each(|(point, &x)| *point = x as f32);
            }
            base.grids.add_values(Points::new(&block, len), sums);
        }
        let residual = |(&y, sum): (&f64, &f64)| match base.output.link {
            _ if !rules.is_tame(y) => 0.0,
            Link::Identity => ((y - base.output.offset - sum) / rules.unit) as f32,
            Link::Log { shift } => {
                ((y + shift).max(0.0).ln() - base.output.offset - sum).clamp(-LOG_REACH, LOG_REACH) as f32
            }
        };
        let weight =
            |row: usize| if rules.is_tame(chunk.target[row]) { chunk.weight(row) / rules.mean_weight } else { 0.0 };
        self.pass.sums(&Rows {
            points: Points::new(&points, rows),
            residuals: &Vec::from_iter(chunk.target.iter().zip(&sums).map(residual)),
            weights: &Vec::from_iter((0..rows).map(|row| weight(row) as f32)),
            classes: &Vec::from_iter(
                (0..rows).map(|row| rules.dealer.class(chunk.first + row as u64, chunk.group(row))),
            ),
        })
    }
}
