//! Refines a model that was searched on a sample, in a few passes over any number of rows.
//!
//! A [`Refiner`] never sees a row. It hands out a [`Pass`], whoever holds rows turns them into sums, and the refiner
//! takes the total. Threads, a stream and a cluster differ only in how they add up those numbers.
//!
//! A round has two passes. The first sums `BᵀB` and `Bᵀr` on a grid for each important term of the model. Those sums
//! also give every solution's held-out gain, so choosing λ takes no further look at the rows. The second sums the
//! products of the solutions' held-out values, from which opticom finds their combination.

mod anova;
mod lanes;
mod pass;
mod solve;
mod terms;

use std::collections::BTreeMap;

use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Basis, Grid, GridSum, Shape};
use rayon::prelude::*;

pub use self::lanes::Class;
pub(crate) use self::lanes::StoredAxis;
use self::lanes::{ALL_ROWS, LaneGrid, UNAUDITED};
use self::pass::Task;
pub use self::pass::{Pass, Residual, Rows};
use self::solve::Term;
use crate::{Coordinate, Effort, blend, merge};

/// The limits of a refinement, and what it must know of the rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// Sets the number of rounds, and the work that each may spend on a row.
    pub effort: Effort,
    /// The number of all rows. More rows get finer grids.
    pub rows: u64,
    /// The number of rows on which the model was searched.
    pub searched_rows: usize,
    /// The size of the model's errors. [`Rows::residuals`] are in this unit.
    pub unit: f64,
    /// Whether rows come in groups, which makes chance gains larger than their number suggests.
    pub related: bool,
    /// How residuals count in the first round, and in the later ones.
    pub residuals: [Residual; 2],
    /// The most node values that may be added to the model.
    pub max_nodes: usize,
    /// The bytes that the sums of a pass may take.
    pub sum_bytes: usize,
}

impl Settings {
    /// The most passes that a refinement takes. It ends sooner once a round finds nothing.
    pub fn passes(&self) -> usize {
        match self.effort {
            Effort::Fast => 4,
            Effort::Default => 6,
            Effort::Thorough => 10,
        }
    }
}

/// A model on its way through the passes.
pub struct Refiner {
    settings: Settings,
    base: GridSum,
    terms: Vec<Term>,
    /// For grids of the base, by position: the part that no term covers. Much of it is the sample's noise.
    uncovered: Vec<(usize, Vec<f64>)>,
    /// Between the two passes of a round: the solutions, each with the position of its term.
    trials: Option<Vec<(usize, Vec<F32x8>)>>,
    passes_left: usize,
}

impl Refiner {
    /// Chooses the grids on which to refine `model`.
    pub fn new(mut model: GridSum, coordinates: &[Coordinate], settings: Settings) -> Self {
        for term in &mut model.terms {
            if let Some(values) = term.grid.dense_values_mut() {
                values.iter_mut().for_each(|value| *value *= term.coefficient);
                term.coefficient = 1.0;
            }
        }
        let (terms, uncovered) = terms::choose(&model, coordinates, &settings);
        let passes_left = if terms.is_empty() { 0 } else { settings.passes() };
        Self { settings, base: model, terms, uncovered, trials: None, passes_left }
    }

    /// The function from which the next pass's [`Rows::residuals`] are measured.
    pub fn base(&self) -> &GridSum {
        &self.base
    }

    /// The next pass, if there is one.
    pub fn pass(&self) -> Option<Pass> {
        let grid = |term: &Term, nodes: &[F32x8]| LaneGrid { shape: term.shape.clone(), nodes: nodes.to_vec() };
        let task = match &self.trials {
            _ if self.passes_left == 0 => return None,
            None => Task::Assemble(self.terms.iter().filter_map(Term::request).collect()),
            Some(trials) => {
                let trials = trials.iter().map(|(term, nodes)| vec![grid(&self.terms[*term], nodes)]);
                let removal = |(position, values): &(usize, Vec<f64>)| {
                    LaneGrid::of(self.base.terms[*position].grid.shape(), values, -1.0 / self.settings.unit)
                };
                Task::Judge(trials.chain([self.uncovered.iter().map(removal).collect()]).collect())
            }
        };
        let corrections = self.terms.iter().filter_map(|term| Some(grid(term, term.correction.as_ref()?))).collect();
        let residual = self.settings.residuals[usize::from(self.settings.passes() - self.passes_left >= 2)];
        Some(Pass { corrections, residual, task })
    }

    /// Takes the total over all rows of what [`Pass::sums`] gave. Panics unless it has the pass's length.
    pub fn take(&mut self, sums: &[f64]) {
        self.passes_left -= 1;
        match self.trials.take() {
            None => self.solve(sums),
            Some(trials) => self.combine(&trials, sums),
        }
    }

    fn solve(&mut self, sums: &[f64]) {
        let (totals, mut rest) = pass::Totals::read(sums);
        let mut work = Vec::new();
        for (position, term) in self.terms.iter_mut().enumerate() {
            if let Some(request) = term.request() {
                work.push((position, term, rest.split_off(..request.numbers()).expect("each grid has its sums")));
            }
        }
        let related = self.settings.related;
        let solve = |(position, term, sums): (usize, &mut Term, &[f64])| {
            Vec::from_iter(term.solve(sums, &totals, related).into_iter().map(|nodes| (position, nodes)))
        };
        let trials: Vec<_> = work.into_par_iter().with_max_len(1).flat_map_iter(solve).collect();
        if trials.is_empty() && self.uncovered.is_empty() {
            self.passes_left = 0;
        }
        self.trials = Some(trials);
    }

    /// Coefficients may be negative, as in the classical technique: grids that share an input each correct its main
    /// effect, and the grid on that input alone takes the surplus back.
    fn combine(&mut self, trials: &[(usize, Vec<F32x8>)], sums: &[f64]) {
        let (lower, pull) = pass::read_products(sums, trials.len() + 1);
        let least = if self.settings.related { 0.0 } else { f64::NEG_INFINITY };
        let coefficients = blend::from_products(&lower, pull, least);
        for ((term, nodes), &coefficient) in trials.iter().zip(&coefficients) {
            let correction = self.terms[*term].correction.get_or_insert_with(|| vec![F32x8::ZERO; nodes.len()]);
            correction.iter_mut().zip(nodes).for_each(|(sum, node)| *sum += node.scale(coefficient as f32));
        }
        for (position, uncovered) in std::mem::take(&mut self.uncovered) {
            let values = self.base.terms[position].grid.dense_values_mut().into_iter().flatten();
            values.zip(uncovered).for_each(|(value, part)| *value -= coefficients[trials.len()] * part);
        }
    }

    /// The refined function, and its twin that has not learned from the rows of [`Class::Audit`].
    pub fn finish(&self) -> [GridSum; 2] {
        [ALL_ROWS, UNAUDITED].map(|lane| {
            let (mut dense, mut others) = (BTreeMap::new(), Vec::new());
            for term in &self.base.terms {
                match narrow_values(&term.grid) {
                    Some(values) => merge::add(&mut dense, term.grid.shape().clone(), values.to_vec(), 1.0),
                    None => others.push(term.clone()),
                }
            }
            let room = dense.keys().map(Shape::nodes).sum::<usize>() + self.settings.max_nodes;
            for term in &self.terms {
                if let Some(correction) = &term.correction {
                    let values = correction.iter().map(|node| node.0[lane].into()).collect();
                    merge::add(&mut dense, term.shape.clone(), values, self.settings.unit);
                }
            }
            let dense = merge::merge(dense, room).into_iter().map(|grid| opticom_grid::Term { coefficient: 1.0, grid });
            GridSum { terms: dense.chain(others).collect() }
        })
    }
}

/// The node values of a narrow grid.
fn narrow_values(grid: &Grid) -> Option<&[f64]> {
    match (grid.basis(), grid.values()) {
        (Basis::Multilinear, opticom_grid::NodeValues::Dense(values)) => Some(values),
        _ => None,
    }
}
