//! The constants of an identification.

use serde::{Deserialize, Serialize};

/// Each was chosen by judgement or by trial, and is the same for all records.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The systems that are averaged. Each stops on other stretches.
    pub members: usize,
    /// The most rows times squared parameters of one step of a refinement. Further rows are left to other members.
    pub work: f64,
    /// The most steps of Levenberg–Marquardt at each horizon.
    pub iterations: usize,
    /// The most ridges of one system.
    pub ridges: usize,
    /// The size that the ridges are expected to have, over the one-step error of the linear part.
    pub amplitude: f64,
    /// Combinations of earlier outputs are magnified down to this many times the squared one-step error. Below it they
    /// are noise.
    pub output_floor: f64,
    /// Combinations of inputs are magnified down to this share of their variance. A new record may excite any of them.
    pub input_floor: f64,
    /// The share of its inputs that a record is disturbed by, to see whether systems agree on new ones.
    pub disturbance: f64,
    /// The weight of their squared disagreement there, beside the squared error on held-out stretches.
    pub disagreement: f64,
    /// The same for the pulses under which a system must not diverge.
    pub stress: f64,
    /// What diverging there adds to the logarithm of its squared error.
    pub divergence: f64,
    /// The weight of the rows that were learned from in the choice of when to stop. Held-out ones are too few to decide.
    pub own_rows: f64,
    /// A form with e times the parameters must lower the logarithm of the squared error by this much. Records show
    /// only part of what a system does, and a smaller form carries over better.
    pub parsimony: f64,
    /// On a short record, a form must be better by this much to replace another.
    pub margin: f64,
    /// A form that carries over to new records more surely may be worse by this much.
    pub preference: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            members: 12,
            work: 4e8,
            iterations: 40,
            ridges: 16,
            amplitude: 2.0,
            output_floor: 10.0,
            input_floor: 0.3,
            disturbance: 0.3,
            disagreement: 0.1,
            stress: 2.0,
            divergence: 0.7,
            own_rows: 0.5,
            parsimony: 0.1,
            margin: 0.8,
            preference: 0.5,
        }
    }
}

impl Tuning {
    /// The blocks that a record is cut into. A member holds out one.
    pub(crate) const BLOCKS: usize = 8;
    /// Fewer rows leave too few in a block.
    pub(crate) const FEWEST_ROWS: usize = 64;
    /// The longest free run of a fit. Longer runs are cut.
    pub(crate) const LONGEST_RUN: usize = 1 << 15;
    /// The most rows that one fold holds out.
    pub(crate) const HELD_OUT_ROWS: usize = 8192;
    /// The most parameters, whose normal equations are dense.
    pub const PARAMETERS: usize = 700;
    /// The power of the one-step error in a score, beside that of the free run. A chaotic or a randomly driven system
    /// has no good free run, and must not be replaced by its mean.
    pub(crate) const ONE_STEP: f64 = 0.2;
    /// Squared errors below this, on the unit cube, are all as good as exact.
    pub(crate) const EXACT: f64 = 1e-14;
    /// The factor between horizons.
    pub(crate) const HORIZON_FACTOR: usize = 8;
    /// A member is left out if its squared error is this many times the median.
    pub(crate) const OUTLYING: f64 = 2.0;
}
