//! Eight models in eight SIMD lanes, and the rows that each may see.
//!
//! Rows fall into seven folds and an audit class. Lane k < 7 trains on the folds other than k, and its values on fold k
//! steer the search. The last lane trains on every row, steers nothing, and becomes the model. Audit rows reach only
//! that lane, so the other lanes' error on them is untouched by any choice.

use opticom_grid::simd::{F32x8, Lanes};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::Problem;

pub(crate) const FOLDS: usize = 7;
/// The class of audit rows, and the lane that trains on all rows.
pub(crate) const FINAL: usize = FOLDS;
/// This many rows measure an error to about 1 %, so further ones are better spent in the folds.
const ENOUGH_AUDIT_ROWS: usize = 4000;
/// Fewer groups than this cannot fill an audit class and two folds.
const FEWEST_GROUPS: usize = 3;

pub(crate) struct Folds<'a> {
    /// Each row's fold, or [`FINAL`].
    pub classes: Vec<u8>,
    /// The rows' weights, scaled to a mean of 1.
    pub weights: Vec<f32>,
    /// `√weight` in the folds, and zero for audit rows.
    pub voices: Vec<f32>,
    /// For each class, 1 in the lanes that train on it.
    pub trains: [F32x8; 8],
    /// The weight that each lane trains on.
    pub mass: F32x8,
    /// Each row's group, and the number of groups.
    pub groups: Option<(&'a [u32], usize)>,
}

impl<'a> Folds<'a> {
    /// The folds of one of a fit's searches. Successive searches audit different eighths of the rows.
    pub fn new(problem: &Problem<'a>, seed: u64, search: usize) -> Self {
        let rows = problem.rows();
        let groups = problem.groups.map(|groups| (groups, groups.iter().max().map_or(0, |&last| last as usize + 1)));
        let groups = groups.filter(|&(_, count)| count >= FEWEST_GROUPS);
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (eighths, units) = match groups {
            Some((groups, count)) => (deal_groups(groups, count, &mut rng), count),
            None => (deal_by_target(problem.target, &mut rng), rows),
        };
        let audited = search % units.clamp(1, 8);
        let audit_share = (8 * ENOUGH_AUDIT_ROWS) as f64 / rows as f64;
        rng.set_stream(1 + search as u64);
        let classes: Vec<u8> = (eighths.iter())
            .map(|&eighth| match (usize::from(eighth) + 7 - audited) % 8 {
                FINAL if groups.is_none() && !rng.random_bool(audit_share.min(1.0)) => rng.random_range(0..FOLDS as u8),
                class => class as u8,
            })
            .collect();
        let weights: Vec<f32> = match problem.weights {
            Some(weights) => {
                let mean: f64 = weights.iter().map(|weight| weight / rows as f64).sum();
                weights.iter().map(|weight| (weight / mean) as f32).collect()
            }
            None => vec![1.0; rows],
        };
        let voice = |(&class, weight): (&u8, &f32)| if usize::from(class) == FINAL { 0.0 } else { weight.sqrt() };
        let trains = std::array::from_fn(|class| {
            F32x8::from_fn(|lane| f32::from(lane == FINAL || (class != lane && class != FINAL)))
        });
        let mut class_mass = [0.0; 8];
        classes.iter().zip(&weights).for_each(|(&class, &weight)| class_mass[usize::from(class)] += f64::from(weight));
        let mass = (0..8).fold(F32x8::ZERO, |sum, class| sum + trains[class].scale(class_mass[class] as f32));
        Self { voices: classes.iter().zip(&weights).map(voice).collect(), classes, weights, trains, mass, groups }
    }

    /// A row's weight in each lane.
    #[inline(always)]
    pub fn training_weight(&self, row: usize) -> F32x8 {
        self.trains[usize::from(self.classes[row]) % 8].scale(self.weights[row])
    }

    /// For consecutive rows: the value in the lane that held the row out, times the row's voice.
    #[inline(always)]
    pub fn hold_out(&self, first: usize, values: &[F32x8], out: &mut [f32]) {
        let rows = self.classes[first..].iter().zip(&self.voices[first..]);
        for ((out, value), (&class, voice)) in out.iter_mut().zip(values).zip(rows) {
            *out = voice * value.0[usize::from(class) % 8];
        }
    }
}

/// Deals each run of eight neighbouring targets to the eight classes, so that all classes have the same mean and tails.
fn deal_by_target(target: &[f64], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut order: Vec<usize> = (0..target.len()).collect();
    order.sort_by(|&a, &b| target[a].total_cmp(&target[b]));
    let mut eighths = vec![0; target.len()];
    let mut hand: Vec<u8> = (0..target.len().min(8) as u8).collect();
    for run in order.chunks(8) {
        hand.shuffle(rng);
        run.iter().zip(&hand).for_each(|(&row, &eighth)| eighths[row] = eighth);
    }
    eighths
}

/// Deals the groups in random order, each to the class with the fewest rows so far.
fn deal_groups(groups: &[u32], count: usize, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let (mut sizes, mut order) = (vec![0; count], Vec::from_iter(0..count));
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    order.shuffle(rng);
    let (mut filled, mut eighths) = ([0_usize; 8], vec![0; count]);
    for group in order {
        let emptiest = (0..8).min_by_key(|&eighth| filled[eighth]).unwrap_or(0);
        filled[emptiest] += sizes[group];
        eighths[group] = emptiest as u8;
    }
    groups.iter().map(|&group| eighths[group as usize]).collect()
}
