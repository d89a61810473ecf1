//! How much work a fit may do. Work is counted, never timed, so a busy machine gives the same model as an idle one.

use crate::knob;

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

/// At under seven bytes a node, a model's file stays below 8 MiB.
const MAX_NODES: usize = 1_000_000;
/// Searches are averaged only if each has room for this many nodes.
const NODES_PER_SEARCH: usize = 20_000;

const GROUPS_FOR_ONE_SEARCH: usize = 2000;

/// The settings of a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    /// The number of searches whose models are averaged. Each has its own folds.
    pub searches: usize,
    /// The work that each search may spend on narrow grids, in units of about one processor cycle.
    pub narrow_work: f64,
    /// The same for wide grids.
    pub wide_work: f64,
    /// A round of wide grids must remove this share of the squared error, since they make prediction slow.
    pub wide_gain: f64,
    /// The narrow grids solved in each round.
    pub round_size: usize,
    /// The share of each round's best combination that is added to the model.
    pub step: f64,
    /// The most node values that the model may store.
    pub max_nodes: usize,
    /// The seed of the folds and of the search.
    pub seed: u64,
}

impl Plan {
    /// The plan for a table with this many rows. Its work is linear in the rows, and does not depend on the inputs.
    pub fn new(effort: Effort, rows: usize, seed: u64) -> Self {
        let work = knob("w0", 4e8) + knob("w1", 3e4) * rows as f64;
        // One search of a small table is quick, and depends much on its folds.
        let searches = (knob("srows", 6000.0) as usize / rows.max(1)).clamp(1, 8);
        let usual = Self {
            searches,
            narrow_work: work / (searches as f64).sqrt(),
            wide_work: work * knob("wide", 0.6) / searches as f64,
            wide_gain: knob("wgain", 0.005),
            round_size: knob("round", 28.0) as usize,
            step: knob("step", 0.65),
            max_nodes: MAX_NODES,
            seed,
        };
        match effort {
            Effort::Fast => {
                let narrow_work = knob("f0", 2e6) + knob("f1", 7e3) * rows as f64;
                Self {
                    searches: 1,
                    narrow_work,
                    wide_work: 0.0,
                    round_size: knob("fround", 14.0) as usize,
                    step: knob("fstep", 0.9),
                    ..usual
                }
            }
            Effort::Default => usual,
            Effort::Thorough => Self {
                searches: (3 * searches).max(knob("tsearch", 4.0) as usize),
                narrow_work: usual.narrow_work * knob("twork", 2.0),
                wide_work: usual.wide_work * 2.0,
                wide_gain: usual.wide_gain / 4.0,
                step: knob("tstep", 0.5),
                ..usual
            },
        }
    }

    /// The same plan for rows that are related in this many groups. Few groups make a search as unsteady as few rows.
    #[must_use]
    pub fn with_groups(self, groups: usize) -> Self {
        let searches = self.searches.max((GROUPS_FOR_ONE_SEARCH / groups.max(1)).min(knob("gsearch", 4.0) as usize));
        let share = self.searches as f64 / searches as f64;
        let shared =
            Self { searches, narrow_work: self.narrow_work * share.sqrt(), wide_work: self.wide_work * share, ..self };
        if self.wide_work > 0.0 { shared } else { self }
    }

    /// A short search in place of this one, to settle a question before the real one starts.
    #[must_use]
    pub fn pilot(&self, rows: usize) -> Self {
        let fast = Self::new(Effort::Fast, rows, self.seed);
        let narrow_work = fast.narrow_work.min(self.narrow_work * knob("pilot", 0.15));
        Self { narrow_work, max_nodes: self.max_nodes, ..fast }
    }

    /// The same plan for a model of at most this many node values.
    #[must_use]
    pub fn with_max_nodes(self, max_nodes: usize) -> Self {
        Self { max_nodes, searches: (max_nodes / NODES_PER_SEARCH).clamp(1, self.searches), ..self }
    }
}
