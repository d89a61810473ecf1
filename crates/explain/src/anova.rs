//! The exact ANOVA decomposition of narrow multilinear grids.
//!
//! A mean over one input is a weighted sum of a grid's slices, and the basis functions sum to one. So the component
//! `∏ᵢ∈u (I − Eᵢ) ∏ᵢ∉u Eᵢ f` of each set u of inputs is again a grid, on the axes of u.

use std::collections::BTreeMap;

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
            let mut pieces = vec![(term.grid.shape().clone(), values.clone())];
            for input in inputs(model, term.grid.shape()) {
                let weights = mean_weights(model, input, term.grid.shape());
                let means: Vec<_> =
                    pieces.iter_mut().map(|(shape, values)| centre(model, input, &weights, shape, values)).collect();
                pieces.extend(means);
            }
            for (shape, values) in pieces {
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
            let grid = Grid::dense(shape, Basis::Multilinear, values).expect("a piece has one value a node");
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

/// The mean of each product of basis functions on the axes that read `input`. An input may have several.
fn mean_weights(model: &Model, input: usize, shape: &Shape) -> Vec<f64> {
    let own: Vec<_> = shape.axes().iter().filter(|axis| input_of(model, axis) == input).collect();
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
    weights
}

/// Takes the mean over `input` out of `values`, and returns it as a grid on the other axes.
fn centre(model: &Model, input: usize, weights: &[f64], shape: &Shape, values: &mut [f64]) -> (Shape, Vec<f64>) {
    let (own, others): (Vec<_>, Vec<_>) = shape.axes().iter().partition(|axis| input_of(model, axis) == input);
    let (along, starts) = (node_offsets(&own), node_offsets(&others));
    let mean = |start: usize| {
        let mean: f64 = along.iter().zip(weights).map(|(offset, weight)| weight * values[start + offset]).sum();
        along.iter().for_each(|offset| values[start + offset] -= mean);
        mean
    };
    let rest = Shape::new(others.iter().map(|axis| (axis.coordinate, axis.axis))).expect("part of a shape is a shape");
    (rest, starts.into_iter().map(mean).collect())
}

/// The node numbers that some of a shape's axes span, row-major.
fn node_offsets(axes: &[&ShapeAxis]) -> Vec<usize> {
    axes.iter().fold(vec![0], |offsets, entry| {
        let along = |start: usize| (0..entry.axis.nodes()).map(move |node| start + node * entry.stride as usize);
        offsets.into_iter().flat_map(along).collect()
    })
}
