//! How much work a fit may do. Work is counted, never timed, so a busy machine gives the same model as an idle one.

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
/// Narrow grids may take this many of them. They come first, and would otherwise crowd out the wide ones.
const MAX_NARROW_NODES: usize = 400_000;
/// Searches are averaged only if each has room for this many nodes.
const NODES_PER_SEARCH: usize = 20_000;

/// Small tables get more searches, until they see about this many rows between them.
const ROWS_OF_ALL_SEARCHES: usize = 8000;
/// From this many rows on, a second search changes too little to repay its time.
const ROWS_FOR_ONE_SEARCH: usize = 60_000;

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
    /// Whether coarse grids with large effects give way to smooth ones, for the sake of the gradient.
    pub polish: bool,
    /// The most node values that the model may store.
    pub max_nodes: usize,
    /// The size of each of a search's three large buffers: two of matrices, and one for screening.
    pub buffer_bytes: usize,
    /// The seed of the folds and of the search.
    pub seed: u64,
}

impl Plan {
    /// The plan for a table with this many rows. Its work is linear in the rows, and does not depend on the inputs.
    pub fn new(effort: Effort, rows: usize, seed: u64) -> Self {
        let work = 5e8 + 3e4 * rows as f64;
        let usual = Self {
            searches: 1,
            narrow_work: work,
            wide_work: 0.6 * work,
            wide_gain: 0.006,
            round_size: 28,
            step: 0.65,
            polish: true,
            max_nodes: MAX_NODES,
            buffer_bytes: 48 << 20,
            seed,
        };
        let searches = if rows < ROWS_FOR_ONE_SEARCH { (ROWS_OF_ALL_SEARCHES / rows.max(1)).clamp(2, 8) } else { 1 };
        let shared = usual.shared_by(searches);
        match effort {
            Effort::Fast => {
                let narrow_work = 8e6 + 1e4 * rows as f64;
                Self { narrow_work, wide_work: 0.0, round_size: 12, step: 0.9, polish: false, ..usual }
            }
            Effort::Default => shared,
            Effort::Thorough => Self {
                searches: (2 * searches).max(4),
                narrow_work: 2.5 * shared.narrow_work,
                wide_work: 2.5 * shared.wide_work,
                wide_gain: usual.wide_gain / 4.0,
                step: 0.5,
                ..usual
            },
        }
    }

    /// The most node values in the narrow grids of all searches together.
    pub(crate) fn narrow_nodes(&self) -> usize {
        self.max_nodes.min(MAX_NARROW_NODES)
    }

    /// More searches, each shorter. Their average needs less of each, and varies less with the folds.
    fn shared_by(self, searches: usize) -> Self {
        let share = self.searches as f64 / searches as f64;
        Self { searches, narrow_work: self.narrow_work * share.sqrt(), wide_work: self.wide_work * share, ..self }
    }

    /// The same plan for rows that are related in this many groups. Few groups make a search as unsteady as few rows.
    /// A first look stays one search.
    #[must_use]
    pub fn with_groups(self, groups: usize) -> Self {
        let wanted = (ROWS_OF_ALL_SEARCHES / 4 / groups.max(1)).min(6);
        if self.polish { self.shared_by(self.searches.max(wanted)) } else { self }
    }

    /// A short search in place of this one, to settle a question before the real one starts.
    #[must_use]
    pub fn pilot(&self, rows: usize) -> Self {
        let fast = Self::new(Effort::Fast, rows, self.seed);
        Self {
            narrow_work: fast.narrow_work.min(0.15 * self.narrow_work),
            max_nodes: self.max_nodes,
            buffer_bytes: self.buffer_bytes,
            ..fast
        }
    }

    /// The same plan with buffers that take a small part of `bytes`.
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { buffer_bytes: (self.buffer_bytes as u64).min(bytes / 32) as usize, ..self }
    }

    /// The same plan for a model of at most this many node values.
    #[must_use]
    pub fn with_max_nodes(self, max_nodes: usize) -> Self {
        Self { max_nodes, searches: (max_nodes / NODES_PER_SEARCH).clamp(1, self.searches), ..self }
    }
}
