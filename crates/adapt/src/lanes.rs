//! Eight models in eight SIMD lanes, and the rows that each may see.
//!
//! Rows fall into seven folds and an audit class. Lane k < 7 trains on the folds other than k, and its values on fold k
//! steer the search. The last lane trains on every row, steers nothing, and becomes the model. Audit rows reach only
//! that lane, so the other lanes' error on them is untouched by any choice of the search.

use opticom_grid::simd::{F32x8, Lanes};

use crate::evidence::Groups;
use crate::folds::{self, key};
use crate::{Plan, Problem};

pub(crate) const FOLDS: usize = 7;
/// The class of audit rows, and the lane that trains on all rows.
pub(crate) const FINAL: usize = FOLDS;
/// Fewer groups than this cannot fill an audit class and two folds.
pub const FEWEST_GROUPS: usize = 3;

/// The rows of one search.
pub(crate) struct Split<'a> {
    /// Each row's fold, or [`FINAL`].
    pub classes: Vec<u8>,
    /// The rows' weights, scaled to a mean of 1.
    pub weights: Vec<f32>,
    /// For each class, 1 in the lanes that train on it.
    pub trains: [F32x8; 8],
    pub groups: Groups<'a>,
}

impl<'a> Split<'a> {
    /// The split of one of a plan's searches. Each search audits another eighth of the units, and has its own folds.
    pub fn new(problem: &Problem<'a>, plan: &Plan, search: usize) -> Self {
        let rows = problem.rows();
        let sequence = problem.groups.map(|groups| folds::by_size(groups, plan.seed));
        let sequence = sequence.filter(|sequence| sequence.len() >= FEWEST_GROUPS);
        let count = sequence.iter().flatten().max().map(|last| last + 1);
        let groups = problem.groups.zip(count);
        let sequence = sequence.unwrap_or_else(|| {
            // Equal targets stand in a random order. In that of an input, each fold would mirror the others' noise along it.
            let target =
                |row: usize| problem.target[row..].iter().step_by(rows).zip(1..).map(|(y, k)| f64::from(k) * y).sum();
            let mut by_target: Vec<(f64, u64, usize)> =
                (0..rows).map(|row| (target(row), key(!plan.seed, row as u64), row)).collect();
            by_target.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            by_target.into_iter().map(|own| own.2).collect()
        });

        // Units beyond those that measure the error well enough are better spent in the folds.
        let (eighth, seed) = (search % sequence.len().min(8), key(plan.seed, search as u64));
        let share = (8 * plan.tuning.audit_units) as f64 / sequence.len() as f64;
        let is_audited = |(unit, own)| own == eighth && key(seed, unit as u64) as f64 <= share * u64::MAX as f64;
        let folded = folds::assign(&sequence, 8, plan.seed).filter(|&assigned| !is_audited(assigned));
        let mut classes = vec![FINAL as u8; count.unwrap_or(rows)];
        for (unit, fold) in folds::assign(&Vec::from_iter(folded.map(|(unit, _)| unit)), FOLDS, seed) {
            classes[unit] = fold as u8;
        }
        if let Some((groups, _)) = groups {
            classes = groups.iter().map(|&group| classes[group as usize]).collect();
        }

        let weights = problem.weights.map_or(vec![1.0; rows], |weights| {
            let mean: f64 = weights.iter().map(|weight| weight / rows as f64).sum();
            weights.iter().map(|weight| (weight / mean) as f32).collect()
        });
        let trains = |class| F32x8::from_fn(|lane| f32::from(lane == FINAL || (class != lane && class != FINAL)));
        Self { classes, weights, trains: std::array::from_fn(trains), groups }
    }

    /// A row's class, which is also the lane that holds it out.
    #[inline(always)]
    pub fn class(&self, row: usize) -> usize {
        usize::from(self.classes[row]) % 8
    }

    /// A row's weight in each lane.
    #[inline(always)]
    pub fn training_weight(&self, row: usize) -> F32x8 {
        self.trains[self.class(row)].scale(self.weights[row])
    }

    /// A row's weight in every choice.
    #[inline(always)]
    pub fn held_out_weight(&self, row: usize) -> f32 {
        if self.class(row) == FINAL { 0.0 } else { self.weights[row] }
    }

    /// Of a row's values in all lanes, that of the models which never saw it.
    pub fn unseen(&self, row: usize, values: F32x8) -> f32 {
        match self.class(row) {
            FINAL => values.0[..FOLDS].iter().sum::<f32>() / FOLDS as f32,
            fold => values.0[fold],
        }
    }
}

/// Sums in double precision.
pub(crate) fn lane_sums(rows: impl Iterator<Item = F32x8>) -> F32x8 {
    let sums = rows.fold([0.0; 8], |sums, row| std::array::from_fn(|lane| sums[lane] + f64::from(row.0[lane])));
    F32x8(sums.map(|sum| sum as f32))
}
