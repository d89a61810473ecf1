//! Every number of the search that was chosen by judgement or by trial. They are the same for all data.

use opticom_solve::Limits;
use serde::{Deserialize, Serialize};

/// The constants of the search and the passes, each with its reason. `cargo xtask ablate` measures what they are worth.
///
/// Work is in about processor cycles, and λ counts in rows. The fields may change in any release.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The standard errors by which a trial's held-out slope must exceed zero.
    pub significance: f64,
    /// The same for fine or magnified grids. They are many, and one that passes by chance spoils the gradient.
    pub steep_significance: f64,
    /// The same for the whole model on its audit rows. It is one test, so it needs less.
    pub audit_significance: f64,
    /// The audit rows, or groups, that measure an error to about 1 %. More are better spent in the folds.
    pub audit_units: usize,
    /// Below this many rows few tests are made and fewer could pass, so all thresholds shrink with √rows. Below twice as
    /// many, solves cost nothing, and every grid gets a full search for λ.
    pub few_rows: usize,

    /// The share of a round's best combination that is added, as in boosting. It nears 1 as a round explains all.
    pub step: f64,
    /// The λ of a grid that has no parent.
    pub first_lambda: f64,
    /// The ratio of neighbouring λ in a search. The held-out error is flat enough near its minimum for this.
    pub lambda_factor: f64,
    /// The share of the error that a polynomial must remove with a weaker penalty, beyond what chance could.
    /// Collinear slopes cancel without it.
    pub lambda_margin: f64,

    /// The share of the error that a learned link must remove when it first bends.
    pub link_gain: f64,

    /// The work of the narrow grids of any table: a fraction of a second.
    pub base_work: f64,
    /// Their further work for each row.
    pub row_work: f64,
    /// Tables with fewer inputs get less work in proportion.
    pub ample_inputs: f64,
    /// The work of a screening, as a share of theirs.
    pub screen_work: f64,
    /// The share that a polynomial may count for, and that a quadratic one may take.
    pub polynomial_work: f64,
    /// The share that wide grids get on top.
    pub wide_work: f64,
    /// A search ends once its last rounds have removed less than this share of the error, and the passes after a
    /// round with a quarter of it. Each round gains a fraction of the one before, so what is left is far below any estimate's error.
    pub least_gain: f64,
    /// Searches with other folds are averaged until they see this many rows between them: small tables vary the most.
    pub averaged_rows: usize,
    /// Searches that end early are followed by others, until this share of the planned work is spent.
    pub repeated_work: f64,

    /// The factor on the work of a classifier, whose Newton steps take more rounds. Wide grids get its square.
    pub class_work: f64,
    /// That work grows with the number of classes less one to this power.
    pub class_power: f64,
    /// A row whose loss has a smaller slope and curvature than this for a class is only sampled for that class. That adds
    /// at most this share to the variance of a trial.
    pub active_share: f64,

    /// The narrow grids of a round. The better half of them is combined.
    pub round_size: usize,
    /// Grids are tried in the order of `expected gain / cost` to this power. At 1, cheap ones would crowd out the rest.
    pub cost_power: f64,
    /// They are combined in the order of `gain / nodes` to this power, since small grids vary less.
    pub size_power: f64,
    /// A grid needs this share of the round's best gain for each cycle that it adds to a prediction.
    pub prediction_charge: f64,
    /// The share of a round that goes by recent gains. Early gains make a search broad, and recent ones make it deep.
    pub recent_share: f64,
    /// A trial that gains less than expected scales the expectations of its term's coarser grids by the ratio to this
    /// power.
    pub sibling_power: f64,
    /// The share of a grid's gain to expect from a richer neighbour.
    pub richer_share: f64,
    /// The same for any other neighbour, and the factor for one that has had its trial.
    pub other_share: f64,
    /// Expectations are scattered by this share, so that averaged searches differ.
    pub jitter: f64,
    /// An input with less than this share of its variance to itself is tried less often, in proportion.
    pub novel_share: f64,
    /// The inputs that are drawn to join each accepted grid.
    pub additions: usize,
    /// From this significance on, a grid gives way to a smooth one that gains as much: its steps would show in a gradient.
    pub smoothing_significance: f64,

    /// A round of wide grids must remove this share of the error, since they make prediction slow.
    pub wide_gain: f64,
    /// A node of a wide grid is dropped unless it adds this share of one row's noise to the squared predictions.
    pub wide_pruning: f64,
    /// μ of a wide grid: a node with one row of its own takes about half of that row's residual.
    pub wide_shrinkage: f64,

    /// The most times that the penalties of sparse columns are learned from their slopes.
    pub reweightings: usize,

    /// In the passes, an interaction that gains less than this share of the best term's gain makes room for another.
    pub closing_share: f64,
    /// A term gets a grid if its expected gain is this many times the noise.
    pub worthy_gain: f64,
    /// The corners that a pass may visit for each row, which bounds its time.
    pub pass_corners: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            significance: 2.0,
            steep_significance: 3.0,
            audit_significance: 1.3,
            audit_units: 4000,
            few_rows: 32,
            step: 0.65,
            first_lambda: 8.0,
            lambda_factor: 6.0,
            lambda_margin: 0.01,
            ample_inputs: 8.0,
            link_gain: 0.02,
            base_work: 3e8,
            row_work: 2.2e4,
            screen_work: 0.04,
            polynomial_work: 0.2,
            wide_work: 0.6,
            least_gain: 1e-3,
            averaged_rows: 2000,
            repeated_work: 0.6,
            class_work: 1.4,
            class_power: 0.45,
            active_share: 0.1,
            round_size: 28,
            cost_power: 0.75,
            size_power: 0.45,
            prediction_charge: 0.03,
            recent_share: 0.334,
            sibling_power: 0.5,
            richer_share: 0.8,
            other_share: 0.25,
            jitter: 0.7,
            novel_share: 0.05,
            additions: 12,
            smoothing_significance: 10.0,
            wide_gain: 0.008,
            wide_pruning: 0.02,
            wide_shrinkage: 0.3,
            reweightings: 6,
            closing_share: 0.05,
            worthy_gain: 40.0,
            pass_corners: 240,
        }
    }
}

/// The constants that bound a cost or a risk. No ablation varies them.
impl Tuning {
    /// The largest multiple of a trial, of either sign. A larger one would undo its penalty on the word of a few rows.
    pub(crate) const LARGEST_COEFFICIENT: f64 = 1.5;
    /// A grid's solve need not be exact: what it leaves stays in the residual, for a later round.
    pub(crate) const GRID_SOLVE: Limits = Limits { tolerance: 0.04, iterations: 20 };
    /// A linear model's must be closer, as small effects lie in the directions that converge last.
    pub(crate) const LINEAR_SOLVE: Limits = Limits { tolerance: 1e-3, iterations: 40 };
    /// That of sparse columns need not be, as each round goes on towards the same least.
    pub(crate) const SPARSE_SOLVE: Limits = Limits { tolerance: 0.03, iterations: 30 };
    /// Their most rounds with one set of penalties.
    pub(crate) const SPARSE_ROUNDS: usize = 12;
    /// The share of the error that such a round must remove for another to follow.
    pub(crate) const SPARSE_GAIN: f64 = 0.005;
    /// The share that grids must remove for the sparse columns to be fitted again.
    pub(crate) const SPARSE_REFIT: f64 = 0.02;
    /// The share that dropping their least lines may add.
    pub(crate) const NEGLIGIBLE_LINES: f64 = 2e-4;
    /// The weights of the squared first, second and third derivative in the curvature penalty, on the unit interval.
    pub(crate) const DERIVATIVE_WEIGHTS: [f64; 3] = [0.05, 2e-3, 2e-4];
    /// A full step could leave the folds no error, and so end the search, while the final lane, whose penalty weighs
    /// less against its rows, has overshot.
    pub(crate) const LONGEST_STEP: f64 = 0.97;
    /// The rounds for which grids wait for cycles or steps, unless a quarter of the work is spent. Those have then taken
    /// nearly all that they can.
    pub(crate) const WAITING_ROUNDS: usize = 3;
    /// A search ends after this many rounds in a row that gain under four rows' noise, or their part of `least_gain`.
    pub(crate) const IDLE_ROUNDS: usize = 5;
    /// The findings that a screening keeps for each order. Among collinear inputs, nearly every product stands out.
    pub(crate) const FINDINGS: usize = 2000;
    /// The most labels of an input that enter the linear model. More are left to a grid, whose solve is diagonal.
    pub(crate) const LINEAR_LABELS: usize = 32;
    /// The lines that are solved together with the rules, so that no step stands in for a slope.
    pub(crate) const LINES_BESIDE_RULES: usize = 12;
    /// The ridge on the coefficients of the passes. They may be negative, so nearly equal trials could cancel.
    pub(crate) const PASS_RIDGE: f64 = 0.005;
    /// The most inputs of a wide grid. With more, hardly two rows share a node.
    pub(crate) const WIDE_INPUTS: usize = 13;
    /// The node values that a search may store, and that the passes may add. A node takes under seven bytes of a file.
    pub(crate) const NODES: [usize; 2] = [1_000_000, 200_000];
    /// From this many rows on, a second search changes too little to repay its time.
    pub(crate) const ROWS_FOR_ONE_SEARCH: usize = 60_000;
    /// The λ that a grid hands on. Single precision cannot solve with less, and more leaves nothing to judge.
    pub(crate) const GRID_LAMBDAS: [f64; 2] = [1e-4, 1e5];
    /// A class samples about this many rows at least, and every row with this chance at least.
    pub(crate) const FEWEST_ACTIVE: (f32, f32) = (400.0, 0.02);
    /// A polynomial is factorised again once the Hessians have shrunk to this share, as they do where classes separate.
    pub(crate) const STALE_MASS: f32 = 0.7;
    /// The trials of a round of wide grids. The better half is combined.
    pub(crate) const WIDE_ROUND: usize = 10;
    /// The wide stage ends unless one of this many first trials of a round passes.
    pub(crate) const WIDE_PROBES: usize = 4;
    /// The rows that are enough to combine the trials of a pass.
    pub(crate) const JUDGED_ROWS: f64 = 400_000.0;
    /// The levels by which the passes may refine a term, and so the level of a pair that the sample did not show.
    pub(crate) const FURTHER_LEVELS: u8 = 3;
    /// In the passes, the most important inputs get a fine grid before any term does, and are tried in pairs.
    pub(crate) const LEADING_INPUTS: usize = 8;
    /// With fewer searched rows than this for each input, the noise in the slopes is over 1 % of the squared error.
    pub(crate) const ROWS_PER_SLOPE: usize = 100;
    /// A whole term is far larger than its error, so it needs more digits than a correction.
    pub(crate) const TERM_SOLVE: Limits = Limits { tolerance: 2e-5, iterations: 60 };
}
