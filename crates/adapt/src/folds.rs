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
        let classes = match groups {
            Some((groups, count)) => {
                let mut sizes = vec![0; count];
                groups.iter().for_each(|&group| sizes[group as usize] += 1);
                let deal = |units: &[usize], hands, rng: &mut _| deal_by_size(units, &sizes, hands, rng);
                let classes = classes(Vec::from_iter(0..count), usize::MAX, deal, seed, search);
                groups.iter().map(|&group| classes[group as usize]).collect()
            }
            None => {
                let mut order = Vec::from_iter(0..rows);
                order.sort_by(|&a, &b| problem.target[a].total_cmp(&problem.target[b]));
                classes(order, ENOUGH_AUDIT_ROWS, deal_in_turn, seed, search)
            }
        };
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

/// The class of each unit, which is a row or a group. `deal` gives each of some units one of so many hands.
///
/// All searches of a fit deal the same eighths, and each audits another. The folds are dealt anew for each.
fn classes(
    units: Vec<usize>,
    most_audited: usize,
    deal: impl Fn(&[usize], usize, &mut ChaCha8Rng) -> Vec<u8>,
    seed: u64,
    search: usize,
) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let eighths = deal(&units, 8, &mut rng);
    rng.set_stream(1 + search as u64);
    let (audited, share) = (search % units.len().min(8), (8.0 * most_audited as f64 / units.len() as f64).min(1.0));
    let others =
        units.iter().zip(eighths).filter(|&(_, eighth)| usize::from(eighth) != audited || !rng.random_bool(share));
    let others: Vec<usize> = others.map(|(&unit, _)| unit).collect();
    let mut classes = vec![FINAL as u8; units.len()];
    others.iter().zip(deal(&others, FOLDS, &mut rng)).for_each(|(&unit, fold)| classes[unit] = fold);
    classes
}

/// Gives each run of neighbouring units to all hands in random order. Rows come sorted by their target, so every hand
/// gets the same mean and tails.
fn deal_in_turn(units: &[usize], hands: usize, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut turn: Vec<u8> = (0..units.len().min(hands) as u8).collect();
    let mut dealt = Vec::with_capacity(units.len());
    for run in units.chunks(hands) {
        turn.shuffle(rng);
        dealt.extend(&turn[..run.len()]);
    }
    dealt
}

/// Gives the units, in random order, each to the hand with the fewest rows so far.
fn deal_by_size(units: &[usize], sizes: &[usize], hands: usize, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut order = Vec::from_iter(0..units.len());
    order.shuffle(rng);
    let (mut filled, mut dealt) = (vec![0; hands], vec![0; units.len()]);
    for position in order {
        let emptiest = (0..hands).min_by_key(|&hand| filled[hand]).unwrap_or(0);
        filled[emptiest] += sizes[units[position]];
        dealt[position] = emptiest as u8;
    }
    dealt
}
