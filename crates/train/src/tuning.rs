//! Every number that was chosen by judgement or by trial. They are the same for all data.

use serde::{Deserialize, Serialize};

/// The constants of the adaptive method, each with its reason. `cargo xtask ablate` measures what they are worth.
///
/// No fit needs other values than the defaults, and the fields may change in any release.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tuning {
    /// Those of the search and the passes.
    pub search: opticom_adapt::Tuning,
    /// Those of the identification of a dynamic system.
    pub dynamics: opticom_dynamics::Tuning,
    /// The share of its effort's work that a search may do.
    pub work: f64,

    /// How far an input's main view lies from linear towards its ranks. Ranks fill every cell, but hide a tail.
    pub rank_share: f64,
    /// A magnified view is about the main one to this power: near enough to roots, logarithms and ratios.
    pub magnifying_power: f64,
    /// Wider tables get no magnified views, which would double their memory.
    pub magnified_inputs: usize,
    /// The linear view is constant from this many times the width of the central 90 % outside it, so that a gross
    /// error in an input cannot steer a polynomial.
    pub fence: f64,

    /// Whether dates offer their hour, weekday and day of the year.
    pub cycles: bool,
    /// Whether inputs get a step where the target jumps.
    pub steps: bool,
    /// The most rows of a pilot search.
    pub pilot_rows: usize,
    /// A learned link, or steps, must remove this share of a pilot's squared error, beyond what chance could.
    pub pilot_lead: f64,
    /// What a step gains by chance, in rows' noise, since it was placed with the rows that judge it.
    pub step_luck: f64,

    /// The most columns of a sparse table that get grids, each of which takes as much as a dense one.
    pub frequent_columns: usize,
    /// The share of the rows in which such a column must have an entry. Two rarer ones would hardly ever meet.
    pub frequent_share: f64,

    /// The most rows that a series is fitted to, in double precision and with dense algebra.
    pub series_rows: usize,
    /// A series with this many times less squared error than a pilot search needs no grids beside it.
    pub series_lead: f64,
    /// The evidence that a series needs beside the grids, or the grids beside a better series.
    pub series_significance: f64,

    /// The work on the quantiles of the residuals, as a share of that on their centre. Spread is simpler than location.
    pub quantile_work: f64,
    /// A log link is tried above this skewness: that of a log-normal target which varies by a quarter. Over less, an
    /// exponential is nearly a line.
    pub log_skewness: f64,
    /// A log link wins unless a short search has this many times the squared error with it. It starts more slowly.
    pub log_preference: f64,
    /// With a log link, the variance is taken as the mean to this power: between counts (1) and amounts (2).
    pub variance_power: f32,

    /// Fewer heavy rows than this cannot judge each other, so their weights are truncated.
    pub heavy_rows: usize,
    /// A setting with more rows than this is no set of replicates, but a value that new rows will have too.
    pub replicates: usize,
    /// Replicates are looked for if this share of the rows has one. Fewer hardly flatter the estimate.
    pub replicated_share: f64,
    /// Ordered rows are cut into this many runs, so that each fold has several stretches of the table.
    pub runs: usize,
    /// The last quarter of a table in time order is predicted in this many stretches, each from the rows before it.
    pub origins: usize,

    /// Up to this many numeric inputs are always held at the edges of their ranges, as few new rows pass one.
    pub held_inputs: usize,
    /// The share of squared errors that is measured on all held-out rows, since audit rows are too few for a tail.
    pub tail: f64,
    /// The share of a search's work that goes into the size of the errors, for the intervals.
    pub interval_work: f64,
    /// The most rows that a search sees. Beyond them, passes gain more for their time.
    pub sample_rows: usize,
    /// Fewer lags are preferred unless their error is this many times the lowest.
    pub lag_tolerance: f64,
    /// With lags, grids get a full fit unless a quick one trails the ridges by this much in the logarithm of its squared
    /// error.
    pub grid_reach: f64,
    /// They must then lead by this much, since they do not extrapolate.
    pub ridge_preference: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            search: opticom_adapt::Tuning::default(),
            dynamics: opticom_dynamics::Tuning::default(),
            work: 1.0,
            frequent_columns: 64,
            frequent_share: 0.005,
            rank_share: 0.55,
            magnifying_power: 0.4,
            magnified_inputs: 64,
            fence: 4.0,
            cycles: true,
            steps: true,
            pilot_rows: 4096,
            step_luck: 8.0,
            pilot_lead: 0.05,
            series_rows: 8192,
            series_lead: 9.0,
            series_significance: 2.0,
            quantile_work: 0.6,
            log_skewness: 0.75,
            log_preference: 1.05,
            variance_power: 1.5,
            heavy_rows: 16,
            replicates: 32,
            replicated_share: 0.2,
            runs: 64,
            origins: 4,
            held_inputs: 10,
            tail: 0.03,
            interval_work: 0.04,
            sample_rows: 150_000,
            lag_tolerance: 1.02,
            grid_reach: 2.5,
            ridge_preference: 0.2,
        }
    }
}

/// The constants that tell one kind of data from another, or bound a risk. No ablation varies them.
impl Tuning {
    /// The entries that a sparse column needs for more than a line.
    pub(crate) const FEWEST_ENTRIES: usize = 32;
    /// A sparse column's range is at most this many times its largest entry, so that other units do not widen it.
    pub(crate) const SHARED_REACH: f64 = 16.0;
    /// The line of a sparse column takes the room of about this many nodes.
    pub(crate) const NODES_PER_LINE: usize = 6;
    /// The shares of the work among which the user's validation rows choose. The short ones add a seventh to it.
    pub(crate) const VALIDATED_WORK: [f64; 3] = [1.0 / 64.0, 1.0 / 8.0, 1.0];
    /// The standard errors by which those rows must prefer a shorter search. One wild row alone reaches 1.
    pub(crate) const VALIDATION_SIGNIFICANCE: f64 = 2.0;
    /// Lags with a smaller importance go at once, and a quarter of the others in each round.
    pub(crate) const NEGLIGIBLE_LAG: f64 = 1e-4;
    /// Quick fits are noisy, so lags are dropped until the error is this many times the lowest.
    pub(crate) const HOPELESS_LAGS: f64 = 10.0;
    /// The rows on which models with lags are compared, and the most that their quick fit sees.
    pub(crate) const JUDGED_STEPS: usize = 25_000;
    /// A code's gap is measured against the span of the outer tenth of the other targets, or of this many distinct ones
    /// if they reach further.
    pub(crate) const OUTER_VALUES: usize = 10;
    /// A kept target gets a note if it lies this many times the width of the central 80 % outside it.
    pub(crate) const FAR_TARGET: f64 = 20.0;
    /// No other setting lies within this many times the radius of a setting's replicates,
    pub(crate) const REPLICATE_GAP: f32 = 3.0;
    /// and that radius is at most this share of the inputs' widths.
    pub(crate) const REPLICATE_RADIUS: f32 = 0.05;
    /// With fewer distinct dates, a column that never falls may do so by chance, or may only name a few batches.
    pub(crate) const FEWEST_DATES: usize = 10;
    /// Fewer missing values cannot train a node of their own.
    pub(crate) const FEWEST_MISSING: f64 = 4.5;
    /// The share of an input's range by which a linear view with margins passes it on either side.
    pub(crate) const MARGIN: f64 = 0.5;
    /// The greatest slope of a magnified view. Noise in its first cells would otherwise become spikes in the gradient.
    pub(crate) const STEEPEST_VIEW: f64 = 10.0;
    /// Targets pile up at a bound if it has one row in this many, and more rows than the next value.
    pub(crate) const PILE: u64 = 200;
    /// A log link stops at this many times the highest target. Where inputs combine as in no training row, the exponential
    /// could otherwise run away.
    pub(crate) const RUNAWAY: f64 = 4.0;
    /// A log link stops at this share of the mean target, so that no prediction is zero.
    pub(crate) const LEAST_RATE: f64 = 1e-9;
    /// The factors on log-odds that calibration may choose. Classes that are separable would ask for any.
    pub(crate) const TEMPERATURES: [f64; 2] = [0.5, 1.5];
    /// A cycle is offered if the dates span this many of its periods. Within one, the date itself says as much.
    pub(crate) const PERIODS: f64 = 1.1;
    /// The rows at each end of an input that stand for new rows beyond it. One alone may lie next to another by chance.
    pub(crate) const OUTERMOST: usize = 3;
    /// Fewer rows cannot tell one size of error from another, nor that targets are always whole.
    pub(crate) const INTERVAL_ROWS: usize = 60;
    /// The most levels of a factor of a design. With more, the error between them is small.
    pub(crate) const DESIGN_LEVELS: usize = 16;
    /// The rows that tell where a target jumps, once those of a pilot have shown that it does.
    pub(crate) const STEP_ROWS: usize = 32_768;
    /// The share of a pilot's squared error that a blend with any other model removes. Steps must promise more.
    pub(crate) const BLEND_GAIN: f64 = 0.04;
    /// With more rows than this, a series only gains where the grids leave less than this share of the variance.
    pub(crate) const SERIES_REACH: (usize, f64) = (2048, 0.05);
    /// The rows on which a series must show promise.
    pub(crate) const SCREENED_ROWS: usize = 512;
    /// Its terms there, those with which its padding is chosen, and the most that it may have.
    pub(crate) const SERIES_TERMS: [usize; 3] = [160, 320, 1280];
    /// Terms double while that raises the logarithm of the evidence by the first of these for each row. More than the
    /// second is promise enough,
    pub(crate) const SERIES_GAINS: [f64; 2] = [0.02, 0.15];
    /// if no more than this share of the target's variance is left.
    pub(crate) const SERIES_NOISE: f64 = 0.005;
    /// The share of an input's range that a padded series leaves empty at either end.
    pub(crate) const SERIES_PADDING: f64 = 0.12;
    /// A model with this many times less squared error than another needs no further evidence, which a few large errors
    /// of the other could deny it.
    pub(crate) const CLEAR_LEAD: f64 = 1.5;
    /// A series passes the range of n random values by this many n-ths of it. One new value in 200 n goes further.
    pub(crate) const SERIES_MARGIN: f64 = 6.0;
    /// A series passes through this many levels of an input with the lowest degree that can. Through more, that
    /// polynomial would swing between them, so the prior chooses among all.
    pub(crate) const EXACT_LEVELS: usize = 5;
    /// The share of a series is chosen on the rows without blanks, unless that multiplies the squared error of all by this.
    pub(crate) const BLANK_TOLERANCE: f64 = 1.2;
    /// The draws of a series' error. They measure its size to within a sixth.
    pub(crate) const DRAWS: usize = 20;
    /// From this many nodes on, what a model keeps beside them is a small part of its file.
    pub(crate) const AMPLE_NODES: usize = 20_000;
}
