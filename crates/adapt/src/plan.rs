//! How much work a fit may do. Work is counted, never timed, so a busy machine gives the same model as an idle one.

use crate::{Problem, Tuning};

/// How long the search runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// A first look, on narrow grids only.
    Fast,
    /// The usual trade between time and accuracy.
    #[default]
    Default,
    /// Several longer searches with smaller steps, averaged.
    Thorough,
}

/// The settings of a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    /// The number of searches whose models are averaged. Each has its own folds.
    pub searches: usize,
    /// If they end early, the work that they leave goes into further ones, up to this many in all. So a table that more
    /// grids cannot help gets a steadier average instead.
    pub most_searches: usize,
    /// The work that each search may spend on narrow grids, in units of about one processor cycle.
    pub narrow_work: f64,
    /// The same for wide grids.
    pub wide_work: f64,
    /// The most node values that the model may store.
    pub max_nodes: usize,
    /// The size of each of a search's three large buffers: two of matrices, and one for screening.
    pub buffer_bytes: usize,
    /// The seed of the folds and of the search.
    pub seed: u64,
    /// Whether squared error may become [`Loss::Linked`](crate::Loss::Linked). Such a plan has one search.
    pub learns_link: bool,
    /// The constants, as the effort has adjusted them.
    pub tuning: Tuning,
}

impl Plan {
    /// The plan for a table with this many rows. Its work is linear in the rows.
    pub fn new(effort: Effort, rows: usize, seed: u64) -> Self {
        Self::with_tuning(effort, rows, rows, seed, Tuning::default())
    }

    /// The same with other constants, for rows that form so many independent `units`. Few groups make a search as
    /// unsteady as few rows.
    pub fn with_tuning(effort: Effort, rows: usize, units: usize, seed: u64, tuning: Tuning) -> Self {
        let work = tuning.base_work + tuning.row_work * rows as f64;
        let most_searches = if rows < Tuning::ROWS_FOR_ONE_SEARCH && tuning.averaged_rows > 0 { 8 } else { 1 };
        let by_groups = (tuning.averaged_rows / units.max(1)).min(6);
        let searches = (tuning.averaged_rows / rows.max(1)).max(by_groups).clamp(1, 8);
        // An average needs less of each search.
        let (narrow_work, wide_work) = (work / (searches as f64).sqrt(), tuning.wide_work * work / searches as f64);
        let usual = Self {
            searches,
            most_searches,
            narrow_work,
            wide_work,
            max_nodes: Tuning::NODES[0],
            buffer_bytes: 48 << 20,
            seed,
            learns_link: false,
            tuning,
        };
        match effort {
            Effort::Fast => {
                // Half of a short search, but as much of it for polynomials, which decide collinear tables.
                let short = usual.short(rows);
                let tuning = Tuning { polynomial_work: 2.0 * tuning.polynomial_work, ..short.tuning };
                Self { narrow_work: 0.5 * short.narrow_work, tuning, ..short }
            }
            Effort::Default => usual,
            Effort::Thorough => Self {
                searches: (2 * searches).max(4),
                narrow_work: 3.0 * narrow_work,
                wide_work: 3.0 * wide_work,
                max_nodes: 2 * usual.max_nodes,
                tuning: Tuning {
                    wide_gain: tuning.wide_gain / 4.0,
                    least_gain: tuning.least_gain / 10.0,
                    step: 0.75 * tuning.step,
                    ..tuning
                },
                ..usual
            },
        }
    }

    /// The plan for so many inputs. Few of them have fewer grids to try.
    #[must_use]
    pub fn for_inputs(self, inputs: usize) -> Self {
        let share = (inputs.max(3) as f64 / self.tuning.ample_inputs).min(1.0);
        Self { narrow_work: share * self.narrow_work, wide_work: share * self.wide_work, ..self }
    }

    /// The plan for so many classes. Each of many is decided by a part of the rows, so the work grows far more slowly.
    #[must_use]
    pub fn for_classes(self, classes: usize) -> Self {
        let factor = if classes > 2 { (classes as f64 - 1.0).powf(self.tuning.class_power) } else { 1.0 };
        // A row says less than a number would, so steps are shorter and more searches are averaged. Its Hessian is at most a quarter.
        let Tuning { step, wide_gain, wide_shrinkage, lambda_margin, class_work, .. } = self.tuning;
        Self {
            searches: (2 * self.searches).min(self.most_searches).max(self.searches),
            narrow_work: factor * class_work * self.narrow_work,
            wide_work: factor * class_work.powi(2) * self.wide_work,
            max_nodes: (factor * self.max_nodes as f64) as usize,
            tuning: Tuning {
                step: 0.85 * step,
                wide_gain: wide_gain / 2.0,
                wide_shrinkage: wide_shrinkage / 2.4,
                lambda_margin: lambda_margin / 4.0,
                ..self.tuning
            },
            ..self
        }
    }

    /// One short search with bold steps, on narrow grids.
    #[must_use]
    pub fn short(&self, rows: usize) -> Self {
        let tuning = Tuning { round_size: 10, step: 0.9, smoothing_significance: f64::INFINITY, ..self.tuning };
        Self { searches: 1, most_searches: 1, narrow_work: 8e6 + 1e4 * rows as f64, wide_work: 0.0, tuning, ..*self }
    }

    /// A short search in place of this one, to settle a question before the real one starts.
    #[must_use]
    pub fn pilot(&self, rows: usize) -> Self {
        let short = self.short(rows);
        Self { narrow_work: (0.1 * self.narrow_work).clamp(0.15 * short.narrow_work, short.narrow_work), ..short }
    }

    /// The searches in all, once the first have taken so much work and so many nodes between them.
    pub(crate) fn affordable_searches(&self, work: f64, nodes: usize) -> usize {
        let searches = self.searches as f64;
        let times = (self.tuning.repeated_work * searches * (self.narrow_work + self.wide_work) / work)
            .min(self.max_nodes as f64 / nodes as f64);
        ((times * searches) as usize).min(self.most_searches)
    }

    /// As many as take no more than eight buffers for their inputs, on any number of threads. A search holds about 10 KiB
    /// for each: its contrasts, its candidates and its terms of the linear model.
    pub(crate) fn searches_at_once(&self, problem: &Problem) -> usize {
        (8 * self.buffer_bytes / (problem.inputs().max(1) * (10 << 10))).max(1)
    }

    /// The same plan with buffers that take a small part of `bytes`.
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { buffer_bytes: (self.buffer_bytes as u64).min(bytes / 32) as usize, ..self }
    }
}
