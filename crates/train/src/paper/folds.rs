//! The thirds of the rows on which the level and λ are chosen.

use std::collections::HashMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{Dataset, Options};

const FOLDS: usize = 3;

pub(super) struct Folds {
    /// Each fold's rows, in their order.
    pub rows: Vec<Vec<usize>>,
    /// Set if the groups could not be honoured.
    pub note: Option<&'static str>,
}

impl Folds {
    pub fn count(options: &Options) -> usize {
        if options.level.is_some() && options.lambda.is_some() { 1 } else { FOLDS }
    }

    /// One fold if nothing is left to choose. Otherwise three, of whole groups: consecutive ones if the rows are ordered,
    /// and else one of every three in a row, at random. A fold follows from a number, and sorted rows spread evenly.
    pub fn new(data: &Dataset, options: &Options) -> Self {
        if Self::count(options) == 1 {
            return Self { rows: vec![(0..data.rows()).collect()], note: None };
        }
        let groups = data.groups.as_deref().map(renumber).filter(|&(_, count)| count > 1);
        let one_group = data.groups.is_some() && groups.is_none();
        let units = groups.as_ref().map_or(data.rows(), |&(_, count)| count);
        let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
        let turns: Vec<u8> = (0..units.div_ceil(FOLDS)).map(|_| rng.random_range(0..FOLDS as u8)).collect();
        let fold = |unit: usize| match options.ordered || one_group {
            true => unit * FOLDS / units,
            false => (unit + usize::from(turns[unit / FOLDS])) % FOLDS,
        };
        let mut rows = vec![Vec::new(); FOLDS];
        for row in 0..data.rows() {
            rows[fold(groups.as_ref().map_or(row, |(groups, _)| groups[row]))].push(row);
        }
        let note = "all rows are in one group, so runs of neighbouring rows were held out instead";
        Self { rows, note: one_group.then_some(note) }
    }
}

/// The groups numbered without gaps, and their number.
fn renumber(groups: &[u32]) -> (Vec<usize>, usize) {
    let mut numbers = HashMap::new();
    let mut number = |&group: &u32| {
        let next = numbers.len();
        *numbers.entry(group).or_insert(next)
    };
    (groups.iter().map(&mut number).collect(), numbers.len())
}
