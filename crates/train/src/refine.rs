//! The third stage: passes over all rows, in the table's terms. The last one restores the total.

use opticom_adapt::refine::{Pass, Refiner, Rows, Settings};
use opticom_grid::{GridSum, Points};
use opticom_loss::{Loss, Standardisation};
use opticom_model::{Head, Link, ModelParts};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::draft::{Open, Sent};
use crate::learn::indicated_class;
use crate::rows::{Budget, Chunk, Chunks, InMemory, chunk_rows};
use crate::size::{self, Allowance};
use crate::totals::Totals;
use crate::{Dataset, Error, Model, Monitor, Options, Unwatched};

/// Rows that pass through each grid of the base together, unless they have more coordinates than this.
const BLOCK_ROWS: usize = 2048;
const BLOCK_CELLS: usize = 1 << 18;

/// Everything that one pass needs beside the rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    base: Sent,
    /// One for each head. Without any, the step sums the totals of the base.
    passes: Vec<Pass>,
    open: Open,
    /// The share of each chunk's rows that is summed.
    share: f64,
    /// What progress calls it.
    stage: String,
    chunks_at_once: usize,
}

/// Refines the draft. `sum` gives a step's total over all rows. Returns the model, and its twin that never saw the audit
/// rows. A pass that is stopped is dropped.
pub(crate) fn refine(
    draft: &Model,
    open: &Open,
    options: &Options,
    monitor: &dyn Monitor,
    sum: impl Fn(&Step) -> Result<Option<Vec<f64>>, Error>,
) -> Result<[Model; 2], Error> {
    let (budget, heads) =
        (Budget::new(options, draft.inputs.len()).with_classes(draft.output_count()), draft.heads.len());
    // Further features and finer intervals take the other half of what a size limit leaves.
    let allowance = Allowance::of(options.max_size.map(|limit| limit.saturating_sub(size::bytes(draft)) / 2));
    let mut tuning = options.tuning.search;
    tuning.pass_corners = (tuning.pass_corners as f64 / (heads as f64).powf(1.0 - tuning.class_power)) as usize;
    let settings = |&(loss, units): &(Loss, Standardisation)| Settings {
        effort: options.effort,
        loss: loss.for_more_rows(open.rows as f32 / open.searched_rows as f32),
        unit: units.unit,
        noise: match loss {
            Loss::Squared | Loss::Tweedie { .. } | Loss::Linked(_) => {
                (draft.report.estimated_rmse.unwrap_or(0.0) / units.scale).powi(2)
            }
            Loss::Huber { threshold } => f64::from(threshold).powi(2) / 2.0,
            // A class's deviance is about 1 a row, and a quantile is in units of its residuals.
            _ => 1.0,
        },
        rows: open.rows,
        searched_rows: open.searched_rows,
        related: open.rules.classes.as_ref().is_some_and(|classes| classes.are_related()),
        max_nodes: allowance.0.map(|nodes| nodes / heads),
        sum_bytes: budget.sum_bytes() / heads,
        tuning,
    };
    let refiner = |(head, own): (&Head, _)| Refiner::new(head.grids.clone(), &open.coordinates, settings(own));
    let mut refiners = Vec::from_iter(draft.heads.iter().zip(&open.losses).map(refiner));
    let with_grids = |all: Vec<GridSum>| {
        let head = |(head, grids): (&Head, _)| Head { grids, ..head.clone() };
        ModelParts { heads: draft.heads.iter().zip(all).map(head).collect(), ..ModelParts::clone(draft) }
    };
    let (mut passes, mut stopped) = (0, draft.report.adaptive.as_ref().is_some_and(|report| report.stopped_early));
    let mut take = |mut base: ModelParts, all: Vec<Pass>| {
        let chunks_at_once = budget.chunks_at_once(all.iter().map(Pass::numbers).sum());
        base.spread = None;
        let stage =
            format!("pass {} of {}", passes + 1, settings(&open.losses[0]).passes() + usize::from(open.keeps_total));
        let judges = !all.is_empty() && all.iter().all(Pass::judges);
        let share = if judges { settings(&open.losses[0]).judged_share(&open.coordinates) } else { 1.0 };
        let step =
            Step { base: Sent(Model::new(base)?), passes: all, open: open.clone(), share, stage, chunks_at_once };
        let sums = if stopped || monitor.should_stop() { None } else { sum(&step)? };
        (passes, stopped) = (passes + usize::from(sums.is_some()), sums.is_none());
        Ok::<_, Error>(sums)
    };
    while !refiners.iter().all(Refiner::is_done) {
        let all = Vec::from_iter(refiners.iter().map(Refiner::pass_or_corrections));
        let lengths = Vec::from_iter(all.iter().map(Pass::numbers));
        let Some(sums) = take(with_grids(refiners.iter().map(|own| own.base().clone()).collect()), all)? else { break };
        let mut rest = &sums[..];
        for (refiner, length) in refiners.iter_mut().zip(lengths) {
            refiner.take(rest.split_off(..length).expect("each pass has its sums"));
        }
    }

    let (refined, twins) = refiners.iter().map(|refiner| refiner.finish().into()).unzip();
    let [mut model, mut twin] = [refined, twins].map(|grids| with_grids(grids).compact());
    model.report.mean_prediction = None;
    model.report.heads.clear();
    if open.keeps_total
        && let Some(sums) = take(model.clone(), Vec::new())?
    {
        let sums = std::array::from_fn(|i| sums[i] * Step::total_units(open)[i]);
        twin.output.offset += Totals::new(&model.output, sums).restore(&mut model);
    }
    let note = format!("searched a sample of {} rows, then took {passes} passes over all rows", open.searched_rows);
    model.report.notes.insert(0, note);
    model.report.adaptive.iter_mut().for_each(|report| report.stopped_early = stopped);
    twin.spread = None;
    Ok([Model::new(model)?, Model::new(twin)?])
}

impl Step {
    /// The sums over a [part](crate::stream::Schema::part), on the current thread pool. `first` is the number of rows in
    /// all earlier parts. The sums of all parts are to be added up, entry by entry.
    pub fn sums(&self, part: &Dataset, first: u64) -> Result<Vec<f64>, Error> {
        let sums = self.total(&InMemory::new(part, &self.base.0.inputs, self.base.0.classes(), first)?, &Unwatched);
        sums.map_err(Error::Spill)?.ok_or(Error::Interrupted)
    }

    /// Sums travel in single precision, so the totals are divided by these.
    fn total_units(open: &Open) -> [f64; Totals::NUMBERS] {
        let Standardisation { scale, unit, .. } = open.losses[0].1;
        [1.0, scale, scale, scale / unit]
    }

    /// Chunks are added in their order, so the threads change no bit.
    pub(crate) fn total(&self, chunks: &dyn Chunks, monitor: &dyn Monitor) -> std::io::Result<Option<Vec<f64>>> {
        let base = &self.base.0;
        let mut used = Vec::from_iter(self.passes.iter().flat_map(Pass::coordinates));
        used.extend(base.terms().flat_map(|term| term.grid.shape().axes()).map(|axis| axis.coordinate));
        used.sort_unstable();
        used.dedup();
        let mut total =
            vec![0.0; self.passes.iter().map(Pass::numbers).reduce(|a, b| a + b).unwrap_or(Totals::NUMBERS)];
        for start in (0..chunks.count()).step_by(self.chunks_at_once) {
            if monitor.should_stop() {
                return Ok(None);
            }
            let wave = (start..chunks.count().min(start + self.chunks_at_once)).into_par_iter().with_max_len(1);
            let parts = wave.map(|index| Ok(self.chunk_sums(chunks.get(index)?, &used)));
            for part in parts.collect::<std::io::Result<Vec<_>>>()? {
                total.iter_mut().zip(part).for_each(|(total, sum)| *total += f64::from(sum));
            }
            let done = self.open.rows.min(((start + self.chunks_at_once) * chunk_rows(base.inputs.len())) as u64);
            monitor.rows(done);
            monitor.progress(&self.stage, done, self.open.rows);
        }
        Ok(Some(total))
    }

    /// `used` lists the features that the base or the pass reads.
    fn chunk_sums(&self, chunk: Chunk, used: &[usize]) -> Vec<f32> {
        let (base, Open { rules, losses, mean_weight, .. }, all) = (&self.base.0, &self.open, chunk.rows());
        let rows = (self.share * all as f64).ceil() as usize;
        let width = used.last().map_or(0, |last| last + 1);
        let block_rows = (BLOCK_CELLS / width.max(1)).clamp(1, BLOCK_ROWS);
        let (mut points, mut sums, mut block) =
            (vec![0.0; width * rows], vec![vec![0.0; rows]; base.heads.len()], vec![0.0; width * block_rows]);
        for start in (0..rows).step_by(block_rows) {
            let len = block_rows.min(rows - start);
            for &t in used {
                let (feature, coordinates) = (&base.features[t], &mut block[t * len..][..len]);
                feature.column(&chunk.cells[feature.input() * all + start..][..len], coordinates);
                points[t * rows + start..].iter_mut().zip(&*coordinates).for_each(|(point, &x)| *point = x as f32);
            }
            for (head, sums) in base.heads.iter().zip(&mut sums) {
                head.grids.add_values(Points::new(&block, len), &mut sums[start..start + len]);
            }
        }
        let weight = |row: usize| rules.weight(chunk.target[row], chunk.weight(row)) / mean_weight;
        if self.passes.is_empty() {
            let terms = (0..rows).map(|row| Totals::terms(&base.output, sums[0][row], chunk.target[row], weight(row)));
            return Totals::add(terms)
                .iter()
                .zip(Self::total_units(&self.open))
                .map(|(sum, unit)| (sum / unit) as f32)
                .collect();
        }
        let classes = rules.classes.as_ref().expect("rows beyond a sample have classes");
        let weights = Vec::from_iter((0..rows).map(|row| weight(row) as f32));
        let group = |row: usize| match &rules.lattice {
            Some(lattice) => lattice.cell(|input| chunk.cells[input * all + row]),
            None => chunk.group(row),
        };
        let classes = Vec::from_iter((0..rows).map(|row| classes.of(chunk.first + row as u64, group(row))));
        let standardised = |(position, sums): (usize, Vec<f64>)| {
            let ((loss, units), output) = (losses[position], base.heads[position].output);
            let target = |(&y, &weight): (&f64, &f32)| match loss {
                _ if weight == 0.0 => 0.0,
                _ if loss.is_for_classes() => f32::from(y == indicated_class(position, losses.len())),
                Loss::Quantile { .. } if output.link != Link::Identity => units.target(y.max(f64::MIN_POSITIVE).ln()),
                _ => units.target(y),
            };
            let scores = sums.iter().map(|sum| ((output.offset - units.offset + sum) / units.unit) as f32);
            (chunk.target.iter().zip(&weights).map(target).collect(), scores.collect())
        };
        let heads: Vec<(Vec<f32>, Vec<f32>)> = sums.into_iter().enumerate().map(standardised).collect();
        let (points, weights, classes) = (Points::new(&points, rows), &weights[..], &classes[..]);
        let outputs = heads.iter().map(|(targets, scores)| Rows { points, targets, scores, weights, classes });
        Pass::joint_sums(&self.passes, &Vec::from_iter(outputs))
    }
}
