//! A narrow grid that the search may try, its cost, and its neighbours.

use opticom_assemble::MAX_LINES;
use opticom_grid::{Axis, Shape};

use crate::{Coordinate, knob, smooth};

/// The most nodes of a narrow grid.
const MAX_NODES: usize = 40_000;

/// How a grid's solution is kept from following noise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Penalty {
    /// On the gradient, as in the paper.
    Rough,
    /// On the curvature.
    Smooth,
}

/// A multilinear grid on a few coordinates, constant in all others.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Candidate {
    /// Each axis with its coordinate, sorted: labels come first and the finest line last.
    axes: Vec<(Axis, usize)>,
    pub penalty: Penalty,
}

impl Candidate {
    /// The grid on these coordinates, at these levels or the finest that they have.
    pub fn new(levels: impl IntoIterator<Item = (usize, u8)>, penalty: Penalty, coordinates: &[Coordinate]) -> Self {
        let mut axes: Vec<_> = levels.into_iter().map(|(t, level)| (coordinates[t].axis(level), t)).collect();
        axes.sort_unstable();
        // Up to level 1 there is little curvature to tell the penalties apart.
        let curved = axes.iter().all(|(axis, _)| axis.level().is_some_and(|level| level <= smooth::MAX_LEVEL))
            && axes.iter().any(|(axis, _)| axis.level() > Some(1));
        Self { axes, penalty: if curved { penalty } else { Penalty::Rough } }
    }

    pub fn levels(&self) -> impl Iterator<Item = (usize, u8)> + Clone {
        self.axes.iter().map(|&(axis, coordinate)| (coordinate, axis.level().unwrap_or(0)))
    }

    pub fn shape(&self) -> Shape {
        Shape::new(self.axes.iter().map(|&(axis, coordinate)| (coordinate, axis))).expect("cost() bounds the size")
    }

    /// The work of one trial in about processor cycles, or `None` if the grid is too large for the rows.
    pub fn cost(&self, rows: usize) -> Option<f64> {
        let lines = self.axes.iter().filter(|(axis, _)| axis.level().is_some()).count();
        let nodes: f64 = self.axes.iter().map(|(axis, _)| axis.nodes() as f64).product();
        let (corners, neighbours) = (2_f64.powi(lines as i32), 3_f64.powi(lines as i32));
        let solve = nodes * (neighbours + 30.0) * 10.0;
        let fits = (1..=MAX_LINES + 1).contains(&self.axes.len())
            && lines <= MAX_LINES
            && nodes <= MAX_NODES.min(knob("nodesper", 2.0) as usize * rows + 200) as f64
            && nodes * corners <= knob("maxent", 1e5);
        fits.then(|| rows as f64 * (8.0 + 2.5 * corners) + solve + 2e4)
    }

    /// The grids one move away: a level up or down, another view, the other penalty, an input dropped or added.
    pub fn neighbours(&self, coordinates: &[Coordinate], views: &[Vec<usize>], additions: &[usize]) -> Vec<Self> {
        let levels: Vec<(usize, u8)> = self.levels().collect();
        let with = |levels: &mut dyn Iterator<Item = (usize, u8)>| Self::new(levels, self.penalty, coordinates);
        let shifted = |by: i8| levels.iter().map(move |&(t, level)| (t, level.saturating_add_signed(by)));
        let other = if self.penalty == Penalty::Rough { Penalty::Smooth } else { Penalty::Rough };
        let mut found = vec![with(&mut shifted(1))];
        if knob("smooth", 1.0) > 0.0 {
            found.push(Self::new(shifted(0), other, coordinates));
            found.push(Self::new(shifted(1), other, coordinates));
        }
        for &(t, level) in &levels {
            let others = levels.iter().copied().filter(|&(s, _)| s != t);
            let changes = [(t, level + 1), (t, level.saturating_sub(1))].into_iter();
            let changes = changes.chain(views[coordinates[t].input].iter().map(|&view| (view, level)));
            found.extend(changes.map(|change| with(&mut others.clone().chain([change]))));
            found.push(with(&mut others.clone()));
        }
        for &t in additions {
            if levels.iter().all(|&(s, _)| coordinates[s].input != coordinates[t].input) {
                found.push(with(&mut shifted(0).chain([(t, 0)])));
                found.push(with(&mut shifted(-1).chain([(t, 1)])));
            }
        }
        found.retain(|neighbour| neighbour != self);
        found
    }
}
