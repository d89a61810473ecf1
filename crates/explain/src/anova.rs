//! The exact ANOVA decomposition of a model's narrow multilinear grids, with each input distributed as in training.

use std::collections::BTreeMap;

use opticom_grid::anova::{Factor, components};
use opticom_grid::{Basis, Cells, Grid, GridSum, NodeValues, Points, Shape, ShapeAxis, Term};
use opticom_model::Model;

use crate::measure::atoms;
use crate::sample::add;

/// The components of a grid on k lines cost 3^k to evaluate.
const MAX_AXES: usize = 6;

/// A sum of grids, split into its mean and components that have no mean along any of their inputs.
#[derive(Debug, Default)]
pub(crate) struct Anova {
    pub mean: f64,
    pub components: BTreeMap<Vec<usize>, GridSum>,
}

/// Whether a term is a tensor product over few inputs.
pub(crate) fn is_exact(term: &Term) -> bool {
    let shape = term.grid.shape();
    matches!(term.grid.values(), NodeValues::Dense(_))
        && (term.grid.basis() == Basis::Multilinear || shape.lines().len() <= 1)
        && shape.axes().len() <= MAX_AXES
}

impl Anova {
    /// Decomposes terms for which [`is_exact`] holds. Components of one shape merge into one grid.
    pub fn new(model: &Model, terms: &[&Term]) -> Self {
        let mut merged = BTreeMap::<Shape, Vec<f64>>::new();
        for term in terms {
            let NodeValues::Dense(values) = term.grid.values() else { continue };
            let shape = term.grid.shape();
            let factors: Vec<_> = inputs(model, shape).into_iter().map(|input| factor(model, input, shape)).collect();
            for (shape, values) in components(shape, values, &factors) {
                add(merged.entry(shape).or_insert_with(|| vec![0.0; values.len()]), &values, term.coefficient);
            }
        }
        let mut anova = Self::default();
        for (shape, values) in merged {
            if shape.axes().is_empty() {
                anova.mean = values[0];
                continue;
            }
            let sum = anova.components.entry(inputs(model, &shape)).or_default();
            let grid = Grid::dense(shape, Basis::Multilinear, values).expect("a component has one value a node");
            sum.terms.push(Term { coefficient: 1.0, grid });
        }
        anova
    }
}

fn input_of(model: &Model, axis: &ShapeAxis) -> usize {
    model.features[axis.coordinate].input()
}

fn inputs(model: &Model, shape: &Shape) -> Vec<usize> {
    let mut inputs: Vec<_> = shape.axes().iter().map(|axis| input_of(model, axis)).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

/// The axes that read `input`, with the mean of each product of their basis functions.
fn factor(model: &Model, input: usize, shape: &Shape) -> Factor {
    let (axes, own): (_, Vec<&ShapeAxis>) =
        shape.axes().iter().enumerate().filter(|(_, axis)| input_of(model, axis) == input).unzip();
    let local = Shape::new(own.iter().map(|axis| axis.axis).enumerate()).expect("part of a shape is a shape");
    let atoms = atoms(&model.inputs[input]);
    let features = own.iter().map(|axis| &model.features[axis.coordinate]);
    let coordinates: Vec<f64> =
        features.flat_map(|feature| atoms.iter().map(|atom| feature.coordinate(atom.0))).collect();
    let (points, mut cells, mut weights) =
        (Points::new(&coordinates, atoms.len()), Cells::default(), vec![0.0; local.nodes()]);
    for block in points.blocks() {
        cells.locate(&local, points.slice(block.clone()));
        let (nodes, corners) = cells.corner_weights();
        for (offset, corner) in local.corner_offsets().iter().zip(corners) {
            for ((node, basis), atom) in nodes.iter().zip(corner).zip(&atoms[block.clone()]) {
                weights[(node + offset) as usize] += basis * atom.1;
            }
        }
    }
    Factor { axes, weights }
}
