//! Finds where the target jumps, so that a search can have nodes on both sides.
//!
//! A rule is a conjunction of steps, such as `x > 0.3 and z ≤ 0.5`. Each step is to become a [view](Role::Step) of its input
//! that rises from 0 to 1 across the jump. A rule is then a grid of level 0, and takes the same test as any other.

mod column;
mod profile;
mod pursuit;
mod regression;

use self::column::Column;
use self::pursuit::Pursuit;
use crate::folds::sample;
use crate::{Constraint, Coordinate, Problem, Role};

const MAX_RULES: usize = u64::BITS as usize;
const MAX_CONDITIONS: usize = opticom_assemble::MAX_LINES;
/// The fewest rows on either side of a cut.
const FEWEST_ROWS: usize = 4;
/// The columns that all paths together may read at their root.
const COLUMNS: usize = 2048;
/// The share of the targets at either end that count as no more extreme than the next.
const CLIPPED: f64 = 0.002;

/// Where a step rises.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rise {
    /// From the value of one row to that of another.
    Between {
        /// The lower row comes first.
        rows: [usize; 2],
        /// Whether missing values count as above it.
        missing_above: bool,
    },
    /// At the label with this number alone.
    At(u32),
}

/// A step that some rule has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The main coordinate of its input.
    pub coordinate: usize,
    /// Its place.
    pub rise: Rise,
    /// The role of its view.
    pub role: Role,
    /// The squared error that new rows will have because its place is not known exactly.
    pub variance: f64,
}

/// The result of [`find`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Found {
    /// Those of all rules.
    pub steps: Vec<Step>,
    /// What the rules and a few smooth terms leave of the targets in the [`sample`].
    pub residuals: Vec<f64>,
    /// What a smooth model would leave there if the jumps of continuous inputs are real: half of each on either side of it.
    pub edges: Vec<f64>,
}

/// The steps of a problem with one output, from about so many of its rows. Its weights do not move a jump, and are ignored.
///
/// Panics unless there is a target for each point, and a point's coordinate for each of the problem's.
pub fn find(problem: &Problem, rows: usize) -> Found {
    let rows = sample(problem.rows(), rows);
    let is_free =
        |&t: &usize| problem.coordinates[t].constraint == Constraint::Free && !problem.coordinates[t].is_trend;
    let mains = Vec::from_iter(problem.mains().filter(is_free));
    let paths = (COLUMNS / mains.len().max(1)).min(2 * MAX_RULES);
    if rows.len() < 16 * FEWEST_ROWS || paths < 4 {
        return Found::default();
    }
    let column = |&t: &usize| {
        let all = problem.points.coordinate(t);
        Column::new(t, problem.coordinates[t].finest, rows.iter().map(|&row| all[row]))
    };
    let Some((target, deviation)) = standardised(rows.iter().map(|&row| problem.target[row]).collect()) else {
        return Found::default();
    };
    let pursuit = Pursuit::run(mains.iter().filter_map(column).collect(), target, paths);

    let mut edges = vec![0.0; rows.len()];
    let products = || pursuit.regression.terms.iter().map(|term| &term.name);
    let step = |(number, cut): (usize, &column::Cut)| {
        products().flat_map(|own| &own.conditions).find(|own| own.0 == number)?;
        let [below, above] = [false, true].map(|side| {
            let rules = products().filter(|own| own.is_rule()).take(MAX_RULES).enumerate();
            rules.map(|(bit, own)| u64::from(own.conditions.contains(&(number, side))) << bit).sum()
        });
        let column = &pursuit.columns[cut.column];
        let (rise, share) = match pursuit.ramp(number, &mut edges) {
            Some((ends, share)) => {
                (Rise::Between { rows: ends.map(|at| rows[at]), missing_above: cut.missing_above }, share)
            }
            None => (column.has_labels.then_some(Rise::At(cut.at as u32))?, 0.0),
        };
        let variance = share * deviation * deviation;
        Some(Step { coordinate: column.coordinate, rise, role: Role::Step { below, above }, variance })
    };
    let residuals = pursuit.regression.residuals.iter().map(|&own| deviation * f64::from(own)).collect();
    let steps = pursuit.cuts.iter().enumerate().filter_map(step).collect();
    Found { steps, residuals, edges: edges.into_iter().map(|own| own * deviation / 2.0).collect() }
}

/// Also returns their deviation. `None` if that is zero.
fn standardised(mut targets: Vec<f64>) -> Option<(Vec<f32>, f64)> {
    let (mut sorted, len) = (targets.clone(), targets.len());
    let tail = (CLIPPED * len as f64) as usize;
    let [low, high] = [tail, len - 1 - tail].map(|rank| *sorted.select_nth_unstable_by(rank, f64::total_cmp).1);
    targets.iter_mut().for_each(|y| *y = (y.max(low).min(high) - low) / (high - low));
    let mean = targets.iter().sum::<f64>() / len as f64;
    let deviation = (targets.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / len as f64).sqrt();
    let standardised = targets.iter().map(|y| ((y - mean) / deviation) as f32);
    deviation.is_normal().then(|| (standardised.collect(), deviation * (high - low)))
}

/// Each rule's steps among these coordinates, with whether it holds above them.
pub(crate) fn of(coordinates: &[Coordinate]) -> Vec<Vec<(usize, bool)>> {
    let mut rules = vec![Vec::new(); MAX_RULES];
    for (t, coordinate) in coordinates.iter().enumerate() {
        let Role::Step { below, above } = coordinate.role else { continue };
        for bit in (0..MAX_RULES).filter(|bit| (below | above) >> bit & 1 == 1) {
            rules[bit].push((t, above >> bit & 1 == 1));
        }
    }
    rules.retain(|rule| (1..=MAX_CONDITIONS).contains(&rule.len()));
    rules
}

#[cfg(test)]
mod tests {
    use opticom_grid::Points;
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The gap around a cut has two new rows of n that jump, and a ramp across it leaves a sixth of the squared jump.
    #[test]
    fn the_doubt_of_a_place_costs_a_third_of_a_rows_jump() {
        let (rows, mut rng) = (2000, ChaCha8Rng::seed_from_u64(1));
        let x = Vec::from_iter((0..2 * rows).map(|_| rng.random::<f32>()));
        let target = Vec::from_iter((0..rows).map(|row| 6.0 * f64::from(x[row] > 0.3 && x[rows + row] > 0.8)));
        let (coordinates, points) = (&[0, 1].map(Coordinate::line), Points::new(&x, rows));
        let found =
            find(&Problem { coordinates, points, target: &target, weights: None, groups: None, sparse: None }, rows);
        assert_eq!(found.steps.len(), 2);
        for step in found.steps {
            assert!((step.variance * rows as f64 / 12.0 - 1.0).abs() < 0.01, "{step:?}");
        }
    }
}
