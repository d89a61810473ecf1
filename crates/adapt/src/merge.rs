//! Sums a search's many multilinear grids into few, exactly, so that prediction is fast.

use std::collections::BTreeMap;

use opticom_assemble::MAX_LINES;
use opticom_grid::{Axis, Basis, Grid, NodeValues, Points, Shape};
use rayon::prelude::*;

use crate::problem::checked_shape;

/// The hosts that one task compares a grid with, at least.
const TASK_HOSTS: usize = 48;

/// A grid that is added into another.
type Guest = (Shape, Vec<f64>);

/// Adds `coefficient` times a grid to those of the same shape.
pub(crate) fn add(grids: &mut BTreeMap<Shape, Vec<f64>>, shape: Shape, values: Vec<f64>, coefficient: f64) {
    let sum = grids.entry(shape).or_insert_with(|| vec![0.0; values.len()]);
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += coefficient * value);
}

/// The node values of a narrow grid.
pub(crate) fn narrow_values(grid: &Grid) -> Option<&[f64]> {
    match (grid.basis(), grid.values()) {
        (Basis::Multilinear, NodeValues::Dense(values)) => Some(values),
        _ => None,
    }
}

/// The time that a grid adds to a row's prediction, in about processor cycles.
pub(crate) fn prediction_cost(shape: &Shape) -> f64 {
    let corners = 1 << shape.lines().len();
    let look_up = if shape.nodes() == corners { 0.3 + corners as f64 / 16.0 } else { 1.5 + 0.55 * corners as f64 };
    look_up + 0.6 * shape.axes().len() as f64 + shape.nodes() as f64 * 1e-3
}

/// The coarsest shape that holds every function on `a` and on `b`, if they share a coordinate and it is narrow.
///
/// A grid that reads a coordinate twice is quadratic in it, and fits in no other.
pub(crate) fn join(a: &Shape, b: &Shape) -> Option<Shape> {
    let reads = |shape: &Shape, t: usize| shape.axes().iter().filter(|entry| entry.coordinate == t).count();
    let shared = b.axes().is_empty() || b.axes().iter().any(|entry| reads(a, entry.coordinate) > 0);
    if !shared || [a, b].iter().any(|shape| shape.axes().iter().any(|entry| reads(shape, entry.coordinate) > 1)) {
        return (a == b).then(|| a.clone());
    }
    let mut axes: Vec<(usize, Axis)> =
        a.axes().iter().chain(b.axes()).map(|entry| (entry.coordinate, entry.axis)).collect();
    axes.sort_unstable_by(|x, y| y.cmp(x));
    axes.dedup_by_key(|axis| axis.0);
    checked_shape(axes).filter(|shape| shape.lines().len() <= MAX_LINES && shape.axes().len() <= MAX_LINES + 1)
}

/// Adds each grid to the one that it makes least dearer, where that is cheaper than a grid of its own and leaves at
/// most `max_nodes` in all. Values are rounded to `f32`, which halves a model file.
pub(crate) fn merge(grids: BTreeMap<Shape, Vec<f64>>, max_nodes: usize) -> Vec<Grid> {
    let mut spare = max_nodes.saturating_sub(grids.keys().map(Shape::nodes).sum());
    let mut grids = Vec::from_iter(grids);
    grids.sort_by(|a, b| prediction_cost(&b.0).total_cmp(&prediction_cost(&a.0)));
    let mut hosts: Vec<(Shape, Vec<Guest>)> = Vec::new();
    for (shape, values) in grids {
        let offer = |(position, (host, _)): (usize, &(Shape, _))| {
            let joint = join(host, &shape).filter(|joint| joint.nodes() - host.nodes() <= spare + shape.nodes())?;
            Some((prediction_cost(&joint) - prediction_cost(host), position, joint))
        };
        match hosts.par_iter().enumerate().with_min_len(TASK_HOSTS).filter_map(offer).min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((extra, position, joint)) if extra < prediction_cost(&shape) => {
                let (host, guests) = &mut hosts[position];
                spare = spare + shape.nodes() + host.nodes() - joint.nodes();
                *host = joint;
                guests.push((shape, values));
            }
            _ => hosts.push((shape.clone(), vec![(shape, values)])),
        }
    }
    hosts.into_par_iter().map(|(host, guests)| sum_on(host, guests)).collect()
}

/// The sum of the guests at the nodes of `host`, which must read all their coordinates.
pub(crate) fn sum_on(host: Shape, guests: Vec<Guest>) -> Grid {
    let (points, mut sum) = (node_points(&host), vec![0.0; host.nodes()]);
    for (shape, values) in guests {
        if shape == host {
            sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            continue;
        }
        let mut guest = Grid::dense(shape, Basis::Multilinear, values).expect("there is one value a node");
        guest.renumber(|t| host.axes().iter().position(|entry| entry.coordinate == t).expect("the host reads it"));
        guest.add_values(Points::new(&points, host.nodes()), 1.0, &mut sum);
    }
    average_into_unseen_labels(&host, &mut sum);
    sum.iter_mut().for_each(|value| *value = f64::from(*value as f32));
    Grid::dense(host, Basis::Multilinear, sum).expect("there is one value a node")
}

/// The position of every node along each axis in turn.
fn node_points(shape: &Shape) -> Vec<f64> {
    let along = |axis: Axis, index: usize| match axis.level() {
        None => index as f64,
        Some(level) if index > 1 << level => f64::NAN,
        Some(level) => index as f64 / f64::from(1 << level),
    };
    let mut points = Vec::with_capacity(shape.axes().len() * shape.nodes());
    for entry in shape.axes() {
        for index in (0..entry.axis.nodes()).cycle().take(shape.nodes() / entry.stride as usize) {
            points.extend(std::iter::repeat_n(along(entry.axis, index), entry.stride as usize));
        }
    }
    points
}

/// No row trains the node for unseen labels. Left at zero, it would lose whatever the known labels have in common.
fn average_into_unseen_labels(shape: &Shape, values: &mut [f64]) {
    for entry in shape.labels() {
        let (stride, labels) = (entry.stride as usize, entry.axis.nodes() - 1);
        for slab in values.chunks_mut(stride * (labels + 1)) {
            let (known, unseen) = slab.split_at_mut(stride * labels);
            for (offset, unseen) in unseen.iter_mut().enumerate() {
                *unseen = known[offset..].iter().step_by(stride).sum::<f64>() / labels as f64;
            }
        }
    }
}
