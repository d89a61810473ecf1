//! A narrow grid that the search may try, its cost, and its neighbours.

use opticom_assemble::MAX_LINES;
use opticom_grid::{Axis, Shape};

use crate::penalty::{MAX_CURVED_LEVEL, Penalty};
use crate::problem::MAX_ENTRIES;
use crate::{Coordinate, Role, Tuning};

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
        Self { penalty: penalty.on(axes.iter().map(|&(axis, _)| axis)), axes }
    }

    pub fn levels(&self) -> impl Iterator<Item = (usize, u8)> + Clone {
        self.axes.iter().map(|&(axis, coordinate)| (coordinate, axis.level().unwrap_or(0)))
    }

    pub fn shape(&self) -> Shape {
        Shape::new(self.axes.iter().map(|&(axis, coordinate)| (coordinate, axis))).expect("cost() bounds the size")
    }

    /// The work of one trial for one output, or `None` if the grid is too large for the rows.
    pub fn cost(&self, rows: usize) -> Option<f64> {
        let (lines, nodes) = self.size();
        let fits = (1..=MAX_LINES + 1).contains(&self.axes.len())
            && lines <= MAX_LINES
            && nodes <= 2.0 * rows as f64 + 200.0
            && (nodes * 2_f64.powi(lines as i32) <= MAX_ENTRIES as f64 || self.axes.len() == 1);
        fits.then(|| self.work(rows, 1))
    }

    /// About the processor cycles of a trial for so many outputs, which pass over so many rows between them.
    pub fn work(&self, rows: usize, outputs: usize) -> f64 {
        let (lines, nodes) = self.size();
        let (corners, neighbours) = (2_f64.powi(lines as i32), 3_f64.powi(lines as i32));
        let solve = nodes * (neighbours + if self.penalty == Penalty::Curvature { 90.0 } else { 30.0 }) * 10.0;
        rows as f64 * (8.0 + 2.5 * corners) + outputs as f64 * (solve + 2e4)
    }

    /// The lines and the nodes.
    fn size(&self) -> (usize, f64) {
        let lines = self.axes.iter().filter(|(axis, _)| axis.level().is_some()).count();
        (lines, self.axes.iter().map(|(axis, _)| axis.nodes() as f64).product())
    }

    /// The grids one move away, each with a guess of its gain as a share of this grid's.
    ///
    /// `views` lists the coordinates of each input, and `additions` those that may join, and whether the model reads them.
    pub fn neighbours(
        &self,
        coordinates: &[Coordinate],
        views: &[Vec<usize>],
        additions: &[(usize, bool)],
        tuning: &Tuning,
    ) -> Vec<(Self, f64)> {
        // Moves that change a whole grid, or a view, are few and go first.
        let (richer, lateral, bonus) = (tuning.richer_share, tuning.other_share, 1.5);
        let with = |levels: &mut dyn Iterator<Item = (usize, u8)>| Self::new(levels, self.penalty, coordinates);
        let shifted = |by: i8| self.levels().map(move |(t, level)| (t, level.saturating_add_signed(by)));
        let other = if self.penalty == Penalty::Gradient { Penalty::Curvature } else { Penalty::Gradient };
        let mut found = vec![
            (with(&mut shifted(1)), bonus * richer),
            (Self::new(shifted(1), other, coordinates), richer),
            (Self::new(shifted(0), other, coordinates), lateral),
        ];
        // A singular corner, as of a ratio, needs the same end magnified on every axis at once.
        for end in [Role::LowEnd, Role::HighEnd] {
            let magnified = |(t, level)| (view(t, end, coordinates, views), level);
            found.push((with(&mut self.levels().map(magnified)), bonus * richer));
        }
        for (t, level) in self.levels() {
            let others = self.levels().filter(|&(s, _)| s != t);
            let changed = |change: (usize, u8)| with(&mut others.clone().chain([change]));
            found.push((changed((t, level + 1)), richer));
            found.push((changed((t, level.saturating_sub(1))), lateral));
            found.push((with(&mut others.clone()), lateral));
            found.extend(views[coordinates[t].input].iter().map(|&view| (changed((view, level)), bonus * lateral)));
        }
        for &(t, is_known) in additions {
            let guess = if is_known { richer } else { lateral };
            if self.levels().all(|(s, _)| coordinates[s].input != coordinates[t].input) {
                found.push((with(&mut shifted(0).chain([(t, 0)])), guess));
                found.push((with(&mut shifted(-1).chain([(t, 1)])), guess));
            }
        }
        found.retain(|(neighbour, _)| neighbour != self);
        found
    }

    /// Smooth grids on the same inputs, with cells too short to show as steps in a gradient. The first is on the main
    /// views, since a magnified one makes slopes steep near its edge. `views` lists the coordinates of each input.
    pub fn smooth_versions(&self, coordinates: &[Coordinate], views: &[Vec<usize>]) -> Vec<Self> {
        let curved = self.levels().filter(|&(_, level)| level > 0).count() as u8;
        let least = (MAX_CURVED_LEVEL + 1).saturating_sub(curved).clamp(4, MAX_CURVED_LEVEL);
        let version = |on_main: bool| {
            let axis = |(t, level): (usize, u8)| match coordinates[t].role {
                Role::LowEnd | Role::HighEnd if on_main => (view(t, Role::Main, coordinates, views), level.max(least)),
                _ => (t, if level == 0 { 0 } else { level.max(least) }),
            };
            Self::new(self.levels().map(axis), Penalty::Curvature, coordinates)
        };
        let mut versions = vec![version(true), version(false)];
        versions.dedup();
        versions.retain(|version| version.penalty == Penalty::Curvature && version != self);
        versions
    }

    /// The inputs that it reads, sorted: its term in an ANOVA decomposition.
    pub fn inputs(&self, coordinates: &[Coordinate]) -> Vec<usize> {
        let mut inputs: Vec<usize> = self.levels().map(|(t, _)| coordinates[t].input).collect();
        inputs.sort_unstable();
        inputs
    }

    /// Whether it is finer than `other` on some input that both read.
    pub fn is_finer_than(&self, other: &Self, coordinates: &[Coordinate]) -> bool {
        let same = |s: usize, t: usize| coordinates[s].input == coordinates[t].input;
        self.levels().any(|(t, level)| other.levels().any(|(s, theirs)| same(s, t) && level > theirs))
    }
}

/// The view with that role of the input that coordinate `t` shows, or `t` if there is none.
fn view(t: usize, role: Role, coordinates: &[Coordinate], views: &[Vec<usize>]) -> usize {
    views[coordinates[t].input].iter().copied().find(|&s| coordinates[s].role == role).unwrap_or(t)
}
