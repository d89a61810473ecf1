//! Carries on a search that saw only a sample, in a few passes over any number of rows.
//!
//! A round is the search's round: it solves grids for the loss's derivatives, searches for λ, tests the held-out
//! evidence, and combines what passes. But rows are seen only through sums. A [`Refiner`] hands out a [`Pass`], whoever
//! holds rows turns them into sums, and the refiner takes the total. With several outputs, each has its own refiner.
//!
//! A round has two passes. The first sums `BᵀHB` and `−Bᵀg` on a grid for each important term of the model. Those sums
//! also give every solution's held-out gain, so choosing λ takes no further look at the rows. The second sums the
//! products of the solutions' held-out values. A term that has little more to give leaves its place to another.

mod lanes;
mod pass;
mod settings;
mod term;
mod terms;

use std::collections::BTreeMap;

use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{GridSum, Shape};

use self::lanes::{ALL_ROWS, LaneGrid, UNAUDITED};
pub use self::lanes::{Class, FOLDS};
pub use self::pass::{Pass, Rows};
use self::pass::{Task, Totals};
pub use self::settings::Settings;
use self::term::Term;
use self::terms::{Uncovered, Waiting};
use crate::merge::{self, narrow_values};
use crate::schedule::dearest_first;
use crate::{Coordinate, Loss, Tuning, constraint};

/// A sum of solutions, each with the position of its term.
type Trial = Vec<(usize, Vec<F32x8>)>;

/// A model on its way through the passes.
pub struct Refiner {
    settings: Settings,
    coordinates: Vec<Coordinate>,
    base: GridSum,
    terms: Vec<Term>,
    waiting: Waiting,
    /// Much of it is the sample's noise.
    uncovered: Uncovered,
    /// Set between the two passes of a round.
    trials: Option<Vec<Trial>>,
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
        let (terms, waiting, uncovered) = terms::choose(&model, coordinates, &settings);
        let passes_left = if terms.is_empty() { 0 } else { settings.passes() };
        Self {
            settings,
            coordinates: coordinates.to_vec(),
            base: model,
            terms,
            waiting,
            uncovered,
            trials: None,
            passes_left,
        }
    }

    /// The function that gives the next pass's [`Rows::scores`].
    pub fn base(&self) -> &GridSum {
        &self.base
    }

    /// The next pass, if there is one.
    pub fn pass(&self) -> Option<Pass> {
        (!self.is_done()).then(|| self.pass_or_corrections())
    }

    /// Whether it needs no further pass.
    pub fn is_done(&self) -> bool {
        self.passes_left == 0
    }

    /// The next pass. Once there is none, it is one that sums nothing, but tells other classes the scores of this one.
    pub fn pass_or_corrections(&self) -> Pass {
        let grid = |term: &Term, nodes: &[F32x8]| LaneGrid { shape: term.shape.clone(), nodes: nodes.to_vec() };
        let task = match &self.trials {
            _ if self.is_done() => Task::Judge(Vec::new()),
            None => Task::Assemble(self.terms.iter().filter_map(Term::request).collect()),
            Some(trials) => {
                let grids = |trial: &Trial| trial.iter().map(|(term, nodes)| grid(&self.terms[*term], nodes)).collect();
                let removal = |(position, values): &(usize, Vec<f64>)| {
                    LaneGrid::of(self.base.terms[*position].grid.shape(), values, -1.0 / self.settings.unit)
                };
                Task::Judge(trials.iter().map(grids).chain([self.uncovered.iter().map(removal).collect()]).collect())
            }
        };
        let corrections = self.terms.iter().filter_map(|term| Some(grid(term, term.correction.as_ref()?))).collect();
        Pass { loss: self.settings.loss, corrections, task }
    }

    /// Takes the total over all rows of what [`Pass::sums`] gave. Panics unless it has the pass's length.
    pub fn take(&mut self, sums: &[f64]) {
        let Some(passes_left) = self.passes_left.checked_sub(1) else { return };
        self.passes_left = passes_left;
        match self.trials.take() {
            None => self.solve(sums),
            Some(trials) => self.combine(&trials, sums),
        }
    }

    fn solve(&mut self, sums: &[f64]) {
        let (totals, mut rest) = Totals::read(sums);
        let (mut work, open) =
            (Vec::new(), Vec::from_iter((0..self.terms.len()).filter(|&at| self.terms[at].is_open())));
        for (position, term) in self.terms.iter_mut().enumerate() {
            if let Some(request) = term.request() {
                work.push((position, term, rest.split_off(..request.numbers()).expect("each grid has its sums")));
            }
        }
        let solve = |(position, term, sums): (usize, &mut Term, &[f64])| {
            Vec::from_iter(term.solve(sums, &totals, &self.settings.tuning).into_iter().map(|nodes| (position, nodes)))
        };
        let solutions = dearest_first(work, |own| own.2.len() as f64, solve).into_iter().flatten();
        // The slopes are many small effects, and are judged as a whole.
        let (slopes, others): (Trial, Trial) = solutions.partition(|(term, _)| self.terms[*term].is_slope());
        let trials: Vec<Trial> =
            others.into_iter().map(|own| vec![own]).chain([slopes]).filter(|own| !own.is_empty()).collect();
        if trials.is_empty() && self.uncovered.is_empty() {
            self.passes_left = 0;
        }
        self.trials = Some(trials);
        self.make_room(&open);
    }

    /// Closes the interactions that gained far less than the best term, and as many of the least as the model has waiting.
    /// Their places go to further grids. `open` are the terms that were solved.
    fn make_room(&mut self, open: &[usize]) {
        let best = open.iter().map(|&at| self.terms[at].gain).fold(0.0, f64::max);
        let mut ranked = Vec::from_iter(open.iter().copied().filter(|&at| self.terms[at].shape.axes().len() > 1));
        ranked.sort_by(|&a, &b| self.terms[a].gain.total_cmp(&self.terms[b].gain));
        let spent = ranked.partition_point(|&at| self.terms[at].gain < self.settings.tuning.closing_share * best);
        let count = spent.max(self.waiting.known().min(ranked.len() * 2 / 3));
        ranked[..count].iter().for_each(|&at| self.terms[at].close());
        let closed = open.iter().map(|&at| &self.terms[at]).filter(|term| !term.is_open());
        let closed = Vec::from_iter(closed.map(|term| term.shape.clone()));
        self.terms.extend(self.waiting.replace(&closed, &self.settings.tuning));
    }

    /// Coefficients may be negative, as in the classical technique: grids that share an input each correct its main
    /// effect, and the grid on that input alone takes the surplus back. A few groups could not check so free a fit.
    fn combine(&mut self, trials: &[Trial], sums: &[f64]) {
        let Settings { tuning, related, noise, rows, .. } = self.settings;
        let (mut products, evidence) = pass::read_judgement(sums, trials.len() + 1);
        products.retain(|trial| evidence[trial].significance() > tuning.significance);
        let mut coefficients =
            products.coefficients(Tuning::PASS_RIDGE, if related { 0.0 } else { -Tuning::LARGEST_COEFFICIENT });
        if self.settings.loss == Loss::Softmax {
            // Two classes that are confused would each make the whole correction.
            coefficients.iter_mut().for_each(|coefficient| *coefficient *= 0.5);
        }
        for (trial, &coefficient) in trials.iter().zip(&coefficients).filter(|(_, own)| **own != 0.0) {
            for (term, nodes) in trial {
                let correction = self.terms[*term].correction.get_or_insert_with(|| vec![F32x8::ZERO; nodes.len()]);
                correction.iter_mut().zip(nodes).for_each(|(sum, node)| *sum += node.scale(coefficient as f32));
            }
        }
        for (position, uncovered) in std::mem::take(&mut self.uncovered) {
            let values = self.base.terms[position].grid.dense_values_mut().into_iter().flatten();
            values.zip(uncovered).for_each(|(value, part)| *value -= coefficients[trials.len()] * part);
        }
        let judged = rows as f64 * self.settings.judged_share(&self.coordinates);
        if products.gain(&coefficients) <= tuning.least_gain / 4.0 * noise * judged {
            self.passes_left = 0;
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
            let most = dense.keys().map(Shape::nodes).sum::<usize>() + self.settings.added_nodes();
            for term in &self.terms {
                if let Some(correction) = &term.correction {
                    let values = correction.iter().map(|node| node.0[lane].into()).collect();
                    merge::add(&mut dense, term.shape.clone(), values, self.settings.unit);
                }
            }
            let dense = constraint::merged(dense, &self.coordinates, most)
                .into_iter()
                .map(|grid| opticom_grid::Term { coefficient: 1.0, grid });
            GridSum { terms: dense.chain(others).collect() }
        })
    }
}
