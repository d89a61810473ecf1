//! The third stage: passes over all rows, in the table's terms. The last one restores the total.

use opticom_adapt::refine::{Pass, Refiner, Rows, Settings};
use opticom_grid::{GridSum, Points};
use opticom_model::ModelParts;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::draft::{Open, Sent};
use crate::finish::compact;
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
    /// Without one, the step sums the totals of the base.
    pass: Option<Pass>,
    open: Open,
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
    let budget = Budget::new(options, draft.inputs.len());
    // Further features and finer intervals take the other half of what a size limit leaves.
    let allowance = Allowance::of(options.max_size.map(|limit| limit.saturating_sub(size::bytes(draft)) / 2));
    let settings = Settings {
        effort: options.effort,
        loss: open.loss,
        unit: open.units.unit,
        noise: (draft.report.estimated_rmse.unwrap_or(0.0) / open.units.scale).powi(2),
        rows: open.rows,
        searched_rows: open.searched_rows,
        related: open.rules.classes.as_ref().is_some_and(|classes| classes.are_related()),
        max_nodes: allowance.0,
        sum_bytes: budget.sum_bytes(),
        tuning: options.tuning.search,
    };
    let mut refiner = Refiner::new(draft.grids.clone(), &open.coordinates, settings);
    let with_grids = |grids: GridSum| ModelParts { grids, ..ModelParts::clone(draft) };
    let (mut passes, mut stopped) = (0, draft.report.adaptive.as_ref().is_some_and(|report| report.stopped_early));
    let mut take = |base: ModelParts, pass: Option<Pass>| {
        let chunks_at_once = budget.chunks_at_once(pass.as_ref().map_or(0, Pass::numbers));
        let base = Sent(Model::new(ModelParts { spread: None, ..base })?);
        let stage = format!("pass {} of {}", passes + 1, settings.passes() + 1);
        let step = Step { base, pass, open: open.clone(), stage, chunks_at_once };
        let sums = if stopped || monitor.should_stop() { None } else { sum(&step)? };
        (passes, stopped) = (passes + usize::from(sums.is_some()), sums.is_none());
        Ok::<_, Error>(sums)
    };
    while let Some(pass) = refiner.pass()
        && let Some(sums) = take(with_grids(refiner.base().clone()), Some(pass))?
    {
        refiner.take(&sums);
    }

    let [mut model, mut twin] = refiner.finish().map(|grids| compact(with_grids(grids)));
    model.report.mean_prediction = None;
    if let Some(sums) = take(model.clone(), None)? {
        let sums = std::array::from_fn(|i| sums[i] * Step::total_units(open)[i]);
        twin.output.offset += Totals::new(&model.output, sums).restore(&mut model);
    }
    let note = format!("searched a sample of {} rows, then took {passes} passes over all rows", open.searched_rows);
    model.report.notes.insert(0, note);
    model.report.adaptive.iter_mut().for_each(|report| report.stopped_early = stopped);
    Ok([Model::new(model)?, Model::new(ModelParts { spread: None, ..twin })?])
}

impl Step {
    /// The sums over a [part](crate::stream::Schema::part), on the current thread pool. `first` is the number of rows in
    /// all earlier parts. The sums of all parts are to be added up, entry by entry.
    pub fn sums(&self, part: &Dataset, first: u64) -> Result<Vec<f64>, Error> {
        let sums = self.total(&InMemory::new(part, &self.base.0.inputs, first)?, &Unwatched);
        sums.map_err(Error::Spill)?.ok_or(Error::Interrupted)
    }

    /// Sums travel in single precision, so the totals are divided by these.
    fn total_units(open: &Open) -> [f64; Totals::NUMBERS] {
        [1.0, open.units.scale, open.units.scale, open.units.scale / open.units.unit]
    }

    /// Chunks are added in their order, so the threads change no bit.
    pub(crate) fn total(&self, chunks: &dyn Chunks, monitor: &dyn Monitor) -> std::io::Result<Option<Vec<f64>>> {
        let base = &self.base.0;
        let mut used = self.pass.as_ref().map(Pass::coordinates).unwrap_or_default();
        used.extend(base.grids.terms.iter().flat_map(|term| term.grid.shape().axes()).map(|axis| axis.coordinate));
        used.sort_unstable();
        used.dedup();
        let mut total = vec![0.0; self.pass.as_ref().map_or(Totals::NUMBERS, Pass::numbers)];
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
        let (base, Open { rules, units, mean_weight, .. }, rows) = (&self.base.0, &self.open, chunk.rows());
        let width = used.last().map_or(0, |last| last + 1);
        let block_rows = (BLOCK_CELLS / width.max(1)).clamp(1, BLOCK_ROWS);
        let (mut points, mut sums, mut block) =
            (vec![0.0; width * rows], vec![0.0; rows], vec![0.0; width * block_rows]);
        for (start, sums) in (0..).step_by(block_rows).zip(sums.chunks_mut(block_rows)) {
            let len = sums.len();
            for &t in used {
                let (feature, coordinates) = (&base.features[t], &mut block[t * len..][..len]);
                feature.column(&chunk.cells[feature.input() * rows + start..][..len], coordinates);
                points[t * rows + start..].iter_mut().zip(&*coordinates).for_each(|(point, &x)| *point = x as f32);
            }
            base.grids.add_values(Points::new(&block, len), sums);
        }
        let weight = |row: usize| rules.weight(chunk.target[row], chunk.weight(row)) / mean_weight;
        let Some(pass) = &self.pass else {
            let terms = (0..rows).map(|row| Totals::terms(&base.output, sums[row], chunk.target[row], weight(row)));
            return Totals::add(terms)
                .iter()
                .zip(Self::total_units(&self.open))
                .map(|(sum, unit)| (sum / unit) as f32)
                .collect();
        };
        let classes = rules.classes.as_ref().expect("rows beyond a sample have classes");
        let weights = Vec::from_iter((0..rows).map(|row| weight(row) as f32));
        let target = |row: usize| if weights[row] > 0.0 { units.target(chunk.target[row]) } else { 0.0 };
        let group = |row: usize| match &rules.lattice {
            Some(lattice) => lattice.cell(|input| chunk.cells[input * rows + row]),
            None => chunk.group(row),
        };
        pass.sums(&Rows {
            points: Points::new(&points, rows),
            targets: &Vec::from_iter((0..rows).map(target)),
            scores: &Vec::from_iter(
                sums.iter().map(|sum| ((base.output.offset - units.offset + sum) / units.unit) as f32),
            ),
            weights: &weights,
            classes: &Vec::from_iter((0..rows).map(|row| classes.of(chunk.first + row as u64, group(row)))),
        })
    }
}
