//! How much work a fit may do. Work is counted, never timed, so a plan gives the same model on every machine.

use crate::knob;

/// How long the search runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// A first look.
    Fast,
    /// The usual trade.
    #[default]
    Default,
    /// Several longer searches, averaged.
    Thorough,
}

/// The settings of a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    /// The number of searches whose models are averaged. Each has its own folds.
    pub searches: usize,
    /// The work that each search may spend on narrow grids, in units of about one processor cycle.
    pub narrow_work: f64,
    /// The same for wide grids.
    pub wide_work: f64,
    /// The grids solved in each round.
    pub round_size: usize,
    /// The share of each round's best combination that is added to the model.
    pub step: f64,
    /// The most node values that the model may store.
    pub max_nodes: usize,
    /// The seed of the folds and of the search.
    pub seed: u64,
}

impl Plan {
    /// The plan for a table of this size.
    pub fn new(effort: Effort, rows: usize, seed: u64) -> Self {
        let work = knob("work", 1.0) * (6e8 + 5e4 * rows as f64);
        let searches = knob("searches", (4000 / rows.max(1)).clamp(1, 8) as f64) as usize;
        let (searches, work, round_size, step) = match effort {
            Effort::Fast => (1, work * knob("fwork", 0.1), knob("fround", 12.0) as usize, knob("fstep", 0.9)),
            Effort::Default => (searches, work, knob("round", 32.0) as usize, knob("step", 0.6)),
            Effort::Thorough => (searches.max(4), 2.0 * work, 32, 0.5),
        };
        let wide_work = work * knob("wide", 0.5);
        Self { searches, narrow_work: work, wide_work, round_size, step, max_nodes: 1_000_000, seed }
    }
}
