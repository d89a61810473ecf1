//! Chooses the grids of a refinement: the terms that matter to the model, as fine as the rows allow.

use std::collections::{BTreeMap, BTreeSet};

use opticom_grid::anova::uniform_components;
use opticom_grid::{Axis, GridSum, Shape};

use super::lanes::LaneGrid;
use super::pass::Request;
use super::settings::Settings;
use super::term::Term;
use crate::merge::{self, narrow_values};
use crate::node_budget::NODES_PER_GRID;
use crate::penalty::MAX_CURVED_LEVEL;
use crate::problem::{MAX_ENTRIES, shape};
use crate::{Coordinate, Effort, Role, Tuning};

/// More grids than this would never get their turn.
const WAITING: usize = 512;

/// An ANOVA component of a grid.
type Part = (Shape, Vec<f64>);

/// Its mean square over the nodes.
fn energy((_, values): &Part) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

/// The parts of the model that read one set of coordinates, each with the position of its grid.
type Parts = Vec<(usize, Part)>;

/// For grids of a model by position, the part that no term covers.
pub(super) type Uncovered = Vec<(usize, Vec<f64>)>;

/// The first terms, those that wait for their place, and what the former leave.
pub(super) fn choose(
    model: &GridSum,
    coordinates: &[Coordinate],
    settings: &Settings,
) -> (Vec<Term>, Waiting, Uncovered) {
    let mut by_set: BTreeMap<Vec<usize>, Parts> = BTreeMap::new();
    for (position, term) in model.terms.iter().enumerate() {
        let parts = narrow_values(&term.grid).map(|values| uniform_components(term.grid.shape(), values));
        let is_open = |(shape, _): &Part| shape.axes().iter().all(|entry| is_refined(&coordinates[entry.coordinate]));
        for part in parts.into_iter().flatten().filter(|part| !part.0.axes().is_empty() && is_open(part)) {
            let set = BTreeSet::from_iter(part.0.axes().iter().map(|entry| entry.coordinate));
            by_set.entry(Vec::from_iter(set)).or_default().push((position, part));
        }
    }
    let (mut budget, mut terms, mut shapes) = (Budget::new(settings), Vec::<Term>::new(), Vec::new());
    for (set, levels) in wanted_sets(&by_set, coordinates, settings) {
        let shape = budget.finest(&set, levels, coordinates);
        if terms
            .iter()
            .map(|term| &term.shape)
            .chain(shapes.iter().map(|(shape, _)| shape))
            .any(|known| *known == shape)
        {
            continue;
        }
        if !budget.take(&shape) {
            shapes.extend((shapes.len() < WAITING).then(|| (shape, set.len() > 1 && by_set.contains_key(&set))));
            continue;
        }
        // A term is smoothed as a whole on its smooth grid, not on the fine one beside it.
        let is_fine = set.len() == 1 && shape.axes()[0].axis.level() > Some(MAX_CURVED_LEVEL);
        let parts = if is_fine { None } else { by_set.remove(&set) };
        let parts = parts.map(|parts| parts.into_iter().map(|(_, part)| part).collect());
        let known = parts.map(|parts| LaneGrid::of(&shape, &values_on(&shape, parts), 1.0 / settings.unit).nodes);
        terms.push(Term::new(shape, known, &settings.tuning));
    }
    let lines = Vec::from_iter((0..coordinates.len()).filter(|&t| coordinates[t].linear));
    if lines.len() * Tuning::ROWS_PER_SLOPE > settings.searched_rows
        && lines.len() * (2 + NODES_PER_GRID) <= budget.nodes
    {
        terms.extend(lines.into_iter().map(|t| Term::slope(shape([(t, Axis::line(0))]))));
    }

    let mut uncovered: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    by_set.into_values().flatten().for_each(|(grid, part)| uncovered.entry(grid).or_default().push(part));
    let sum = |(position, parts): (usize, _)| (position, values_on(model.terms[position].grid.shape(), parts));
    (terms, Waiting { shapes, budget }, uncovered.into_iter().map(sum).collect())
}

/// The grids that a pass has had no room for, the most wanted first.
pub(super) struct Waiting {
    /// Each with whether the model has a part on it.
    shapes: Vec<(Shape, bool)>,
    budget: Budget,
}

impl Waiting {
    /// How many are interactions of the model.
    pub fn known(&self) -> usize {
        self.shapes.iter().filter(|own| own.1).count()
    }

    /// The terms that take the place of some that have nothing more to give.
    pub fn replace(&mut self, closed: &[Shape], tuning: &Tuning) -> Vec<Term> {
        for [corners, bytes] in closed.iter().map(price) {
            (self.budget.corners, self.budget.sum_bytes) =
                (self.budget.corners + corners, self.budget.sum_bytes + bytes);
        }
        self.shapes
            .extract_if(.., |own| self.budget.take(&own.0))
            .map(|(shape, _)| Term::new(shape, None, tuning))
            .collect()
    }
}

/// The corners and the bytes of sums that a grid takes of a pass. One on a label axis alone is never refused for them.
fn price(shape: &Shape) -> [usize; 2] {
    let bytes = Request { shape: shape.clone(), with_gram: true }.numbers() * size_of::<f32>();
    if shape.axes().len() == 1 && shape.lines().is_empty() { [0, 0] } else { [2 + (1 << shape.lines().len()), bytes] }
}

/// What varies along a monotone coordinate stays as the search left it, so it stays monotone.
fn is_refined(coordinate: &Coordinate) -> bool {
    coordinate.constraint.sign().is_none()
}

fn values_on(shape: &Shape, grids: Vec<(Shape, Vec<f64>)>) -> Vec<f64> {
    narrow_values(&merge::sum_on(shape.clone(), grids)).expect("the sum is a narrow grid").to_vec()
}

/// For each coordinate of a grid, the level to start from and the highest one.
type Levels = Vec<(u8, u8)>;

/// Sets of coordinates, the most wanted first. Labels lead, as the sample may lack some. Then come fine detail
/// on the leading inputs, the model's own terms, and last what a sample could miss: further inputs, pairs and triples.
fn wanted_sets(
    by_set: &BTreeMap<Vec<usize>, Parts>,
    coordinates: &[Coordinate],
    settings: &Settings,
) -> Vec<(Vec<usize>, Levels)> {
    let total = |parts: &Parts| parts.iter().map(|(_, part)| energy(part)).sum::<f64>();
    let least = settings.tuning.worthy_gain * settings.noise * settings.unit.powi(2) / settings.searched_rows as f64;
    let mut worthy: Vec<_> = by_set.iter().filter(|(_, parts)| total(parts) > least).collect();
    // More rows help a term by its detail, and hardly by its size. It costs twice as much for each further axis.
    let gain_per_cost = |(set, parts): &(&Vec<usize>, &Parts)| {
        let detail = parts.iter().map(|(_, part)| energy(part) * (part.1.len() as f64).sqrt()).sum::<f64>();
        (total(parts) / least).ln() * detail / total(parts) / f64::from(1 << set.len())
    };
    worthy.sort_by(|a, b| gain_per_cost(b).total_cmp(&gain_per_cost(a)));
    let own = |(set, parts): &(&Vec<usize>, &Parts)| {
        let levels = |&t: &usize| {
            let axes = parts.iter().flat_map(|(_, part)| part.0.axes()).filter(|entry| entry.coordinate == t);
            let level = axes.filter_map(|entry| entry.axis.level()).max().unwrap_or(0);
            match set.len() {
                1 => (0, MAX_CURVED_LEVEL),
                _ => (level, (level + Tuning::FURTHER_LEVELS).min(MAX_CURVED_LEVEL).max(level)),
            }
        };
        (set.to_vec(), set.iter().map(levels).collect())
    };

    let mut mains: Vec<usize> = (0..coordinates.len()).filter(|&t| coordinates[t].role == Role::Main).collect();
    mains.retain(|&t| is_refined(&coordinates[t]));
    let shows = |set: &[usize], t: usize| set.iter().any(|&s| coordinates[s].input == coordinates[t].input);
    mains.sort_by_cached_key(|&t| worthy.iter().position(|(set, _)| shows(set, t)).unwrap_or(usize::MAX));
    let alone = |&t: &usize| (vec![t], vec![(0, u8::MAX)]);
    let paired = &mains[..mains.len().min(Tuning::LEADING_INPUTS)];
    let pairs = || (0..paired.len()).flat_map(|i| (0..i).map(move |j| vec![i, j]));
    let triples = pairs().flat_map(|pair| (0..pair[1]).map(move |k| vec![pair[0], pair[1], k]));
    let sets = pairs().chain(triples).map(|own| Vec::from_iter(BTreeSet::from_iter(own.iter().map(|&i| paired[i]))));
    let is_new =
        |own: &Vec<usize>| !worthy.iter().any(|(set, _)| set.len() == own.len() && own.iter().all(|&t| shows(set, t)));
    let weak = sets.filter(is_new).map(|set| (set.clone(), vec![(0, Tuning::FURTHER_LEVELS); set.len()]));

    let labels = mains.iter().filter(|&&t| coordinates[t].finest.level().is_none()).map(alone);
    let fine = mains.iter().take(Tuning::LEADING_INPUTS).map(alone);
    labels.chain(fine).chain(worthy.iter().map(own)).chain(mains.iter().map(alone)).chain(weak).collect()
}

/// What is left for further grids.
struct Budget {
    /// The nodes of any one grid. Its error from noise grows with them, and that from coarseness falls.
    grid_nodes: usize,
    /// The corners that a row touches. They bound the time of a pass.
    corners: usize,
    nodes: usize,
    sum_bytes: usize,
}

impl Budget {
    fn new(settings: &Settings) -> Self {
        let corners = match settings.effort {
            Effort::Fast => settings.tuning.pass_corners / 3,
            Effort::Default => settings.tuning.pass_corners,
            Effort::Thorough => settings.tuning.pass_corners * 3,
        };
        let grid_nodes = ((4.0 * (settings.rows as f64).powf(0.52)) as usize).min(settings.added_nodes() / 4);
        Self { grid_nodes, corners, nodes: settings.max_nodes.unwrap_or(usize::MAX), sum_bytes: settings.sum_bytes }
    }

    /// Lowers the finest levels until the grid is small enough, then raises the coarsest for as long as it stays so.
    fn finest(&self, set: &[usize], mut levels: Levels, coordinates: &[Coordinate]) -> Shape {
        let fits = |levels: &Levels| {
            let axes = || set.iter().zip(levels).map(|(&t, level)| coordinates[t].axis(level.0));
            let nodes = axes().fold(1_usize, |nodes, axis| nodes.saturating_mul(axis.nodes()));
            let lines = axes().filter(|axis| axis.level().is_some()).count();
            // Each label has rows of its own, so labels count against the size of the sums alone.
            let labels: usize = axes().filter(|axis| axis.level().is_none()).map(|axis| axis.nodes().isqrt()).product();
            nodes / labels <= self.grid_nodes && nodes <= MAX_ENTRIES >> lines
        };
        for (&t, (_, top)) in set.iter().zip(&mut levels) {
            *top = (*top).min(coordinates[t].finest.level().unwrap_or(0));
        }
        while !fits(&levels)
            && let Some((level, _)) = levels.iter_mut().filter(|(level, _)| *level > 0).max()
        {
            *level -= 1;
        }
        while let Some(line) = (0..set.len()).filter(|&i| levels[i].0 < levels[i].1).min_by_key(|&i| levels[i].0) {
            levels[line].0 += 1;
            if !fits(&levels) {
                levels[line].0 -= 1;
                break;
            }
        }
        shape(set.iter().zip(levels).map(|(&t, level)| (t, coordinates[t].axis(level.0))))
    }

    /// Pays for a grid if it can.
    fn take(&mut self, shape: &Shape) -> bool {
        let ([corners, bytes], nodes) = (price(shape), shape.nodes() + NODES_PER_GRID);
        let affordable = nodes <= self.nodes && corners <= self.corners && bytes <= self.sum_bytes;
        if affordable {
            (self.nodes, self.corners, self.sum_bytes) =
                (self.nodes - nodes, self.corners - corners, self.sum_bytes - bytes);
        }
        affordable
    }
}
