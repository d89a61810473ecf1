//! Keeps a sum of narrow grids monotone or periodic along some coordinates.
//!
//! A multilinear grid rises along a line exactly if its node values do. A sum of grids rises if, in each cell of that
//! line, the least slopes of its terms add up to no less than zero. That is asked of the accumulated terms, not of each
//! step: so a round can take back what earlier ones added, and an interaction can lean on the main effect.

mod lines;

use std::collections::BTreeMap;

use opticom_assemble::CellGram;
use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Grid, Shape, ShapeAxis};

use self::lines::{add_rises, cells, least_rises, pool, sweep, tie};
use crate::lanes::FINAL;
use crate::trial::Solution;
use crate::{Constraint, Coordinate, merge};

/// The lines of a shape that must be monotone, each with its sign.
fn monotone_lines<'s>(shape: &'s Shape, coordinates: &[Coordinate]) -> impl Iterator<Item = (&'s ShapeAxis, f64)> {
    shape.lines().iter().filter_map(|line| Some((line, coordinates[line.coordinate].constraint.sign()?)))
}

fn periodic_lines<'s>(shape: &'s Shape, coordinates: &[Coordinate]) -> impl Iterator<Item = &'s ShapeAxis> {
    shape.lines().iter().filter(|line| coordinates[line.coordinate].constraint == Constraint::Periodic)
}

/// The terms of one output that read a monotone coordinate, in every lane.
#[derive(Clone)]
pub(crate) struct Constrained<'a> {
    coordinates: &'a [Coordinate],
    lanes: [Terms; 8],
}

#[derive(Clone, Default)]
struct Terms {
    values: BTreeMap<Shape, Vec<f64>>,
    /// For each monotone coordinate and each cell of its finest line, the sum of the terms' least rises.
    slack: BTreeMap<usize, Vec<f64>>,
}

impl Terms {
    /// Adds `factor` times the least rises of a term to the slack.
    fn count(&mut self, shape: &Shape, values: &[f64], factor: f64, coordinates: &[Coordinate]) {
        for (line, sign) in monotone_lines(shape, coordinates) {
            let finest = cells(&ShapeAxis { axis: coordinates[line.coordinate].finest, ..*line });
            let slack = self.slack.entry(line.coordinate).or_insert_with(|| vec![0.0; finest]);
            for (parts, rise) in slack.chunks_mut(finest / cells(line)).zip(least_rises(shape, line, sign, values)) {
                let part = factor * rise / parts.len() as f64;
                parts.iter_mut().for_each(|sum| *sum += part);
            }
        }
    }

    fn add(&mut self, shape: &Shape, change: impl Iterator<Item = f64>, coordinates: &[Coordinate]) {
        let mut values = self.values.remove(shape).unwrap_or_else(|| vec![0.0; shape.nodes()]);
        self.count(shape, &values, -1.0, coordinates);
        values.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        self.count(shape, &values, 1.0, coordinates);
        self.values.insert(shape.clone(), values);
    }

    /// Moves a change of one term to about the nearest that keeps the sum monotone.
    fn project(&self, shape: &Shape, change: &mut [f64], weights: &[f64], coordinates: &[Coordinate]) {
        // The term, plus the least that the others rise: that must rise by itself.
        let mut base = self.values.get(shape).cloned().unwrap_or_else(|| vec![0.0; shape.nodes()]);
        for (line, sign) in monotone_lines(shape, coordinates) {
            let Some(slack) = self.slack.get(&line.coordinate) else { continue };
            let least = |parts: &[f64]| parts.iter().copied().fold(f64::INFINITY, f64::min) * parts.len() as f64;
            let all = slack.chunks(slack.len() / cells(line)).map(least);
            let others = Vec::from_iter(all.zip(least_rises(shape, line, sign, &base)).map(|(all, own)| all - own));
            add_rises(shape, line, sign, &others, &mut base);
        }
        change.iter_mut().zip(&base).for_each(|(change, base)| *change += base);
        monotone_lines(shape, coordinates).for_each(|(line, sign)| pool(shape, line, sign, weights, change));
        monotone_lines(shape, coordinates).for_each(|(line, sign)| sweep(shape, line, sign, change));
        change.iter_mut().zip(&base).for_each(|(change, base)| *change -= base);
    }
}

impl<'a> Constrained<'a> {
    pub fn new(coordinates: &'a [Coordinate]) -> Self {
        Self { coordinates, lanes: Default::default() }
    }

    fn is_monotone(&self, shape: &Shape) -> bool {
        monotone_lines(shape, self.coordinates).next().is_some()
    }

    /// Moves a solution to about the nearest that meets the constraints. A node counts by its row sum in `gram`.
    pub fn project(&self, shape: &Shape, nodes: &mut [F32x8], gram: Option<&CellGram<F32x8>>) {
        if shape.lines().iter().all(|line| self.coordinates[line.coordinate].constraint == Constraint::Free) {
            return;
        }
        let mut masses = vec![F32x8::ZERO; nodes.len()];
        gram.iter().for_each(|gram| gram.apply(&vec![F32x8::splat(1.0); nodes.len()], &mut masses, &mut Vec::new()));
        let weights = Vec::from_iter(masses.iter().map(|mass| f64::from(mass.0[FINAL]).max(1e-3)));
        for (lane, terms) in self.lanes.iter().enumerate() {
            let mut change = Vec::from_iter(nodes.iter().map(|node| f64::from(node.0[lane])));
            if self.is_monotone(shape) {
                terms.project(shape, &mut change, &weights, self.coordinates);
            }
            periodic_lines(shape, self.coordinates).for_each(|line| tie(shape, line, &weights, &mut change));
            nodes.iter_mut().zip(change).for_each(|(node, change)| node.0[lane] = change as f32);
        }
    }

    /// Solutions that are each allowed need not be so together, or at their coefficients. These are, also as a shorter step.
    pub fn feasible(&self, mut used: Vec<(f64, Solution)>) -> Vec<(f64, Solution)> {
        let mut after: Option<Self> = None;
        for (coefficient, solution) in &mut used {
            let Solution::Nodes(shape, nodes) = solution else { continue };
            if self.is_monotone(shape) {
                let (after, factor) = (after.get_or_insert_with(|| self.clone()), std::mem::replace(coefficient, 1.0));
                nodes.iter_mut().for_each(|node| *node = node.scale(factor as f32));
                after.project(shape, nodes, None);
                after.add(1.0, solution);
            }
        }
        used
    }

    /// Records a step that was taken.
    pub fn add(&mut self, coefficient: f64, solution: &Solution) {
        let Solution::Nodes(shape, nodes) = solution else { return };
        if self.is_monotone(shape) {
            for (lane, terms) in self.lanes.iter_mut().enumerate() {
                terms.add(shape, nodes.iter().map(|node| coefficient * f64::from(node.0[lane])), self.coordinates);
            }
        }
    }
}

/// [`merge::merge`], after which each grid meets the constraints by itself and to the last bit, whatever rounding did.
///
/// For that, every term hands its least slopes to the main effect, which then has the slack of the whole sum.
pub(crate) fn merged(mut grids: BTreeMap<Shape, Vec<f64>>, coordinates: &[Coordinate], max_nodes: usize) -> Vec<Grid> {
    let mut handed: BTreeMap<usize, BTreeMap<Shape, Vec<f64>>> = BTreeMap::new();
    for (shape, values) in &mut grids {
        for (line, sign) in monotone_lines(shape, coordinates) {
            let rises = least_rises(shape, line, sign, values);
            add_rises(shape, line, -sign, &rises, values);
            let alone = Shape::new([(line.coordinate, line.axis)]).expect("part of a shape is a shape");
            let mut main = vec![0.0; alone.nodes()];
            add_rises(&alone, &alone.lines()[0], sign, &rises, &mut main);
            merge::add(handed.entry(line.coordinate).or_default(), alone, main, 1.0);
        }
    }
    for parts in handed.into_values() {
        let finest = parts.keys().max_by_key(|shape| shape.nodes()).expect("a term has handed one").clone();
        let main = merge::sum_on(finest.clone(), Vec::from_iter(parts));
        let mut values = merge::narrow_values(&main).expect("the sum is a narrow grid").to_vec();
        monotone_lines(&finest, coordinates).for_each(|(line, sign)| sweep(&finest, line, sign, &mut values));
        merge::add(&mut grids, finest, values, 1.0);
    }
    let mut grids = merge::merge(grids, max_nodes);
    for grid in &mut grids {
        let shape = &grid.shape().clone();
        let values = grid.dense_values_mut().expect("merged grids are dense");
        for line in periodic_lines(shape, coordinates) {
            tie(shape, line, &vec![1.0; values.len()], values);
            values.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        }
        monotone_lines(shape, coordinates).for_each(|(line, sign)| sweep(shape, line, sign, values));
    }
    grids
}
