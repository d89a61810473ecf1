//! Turns the pieces of a search into few grids, within a budget of nodes.

use std::collections::BTreeMap;

use opticom_grid::{Axis, Basis, Grid, GridSum, Points, Shape, Term};
use rayon::prelude::*;

use crate::knob;
use crate::state::Piece;

/// Sums the pieces. Values are rounded to `f32`, which halves a model file, and `scale` becomes every coefficient.
pub(crate) fn merge(pieces: Vec<(f64, Piece)>, scale: f64, max_nodes: usize) -> GridSum {
    let (mut dense, mut sparse) = (BTreeMap::<Shape, Vec<f64>>::new(), Vec::new());
    for (coefficient, piece) in pieces {
        match piece {
            Piece::Dense(shape, values) => {
                let sum = dense.entry(shape).or_insert_with(|| vec![0.0; values.len()]);
                sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += coefficient * value);
            }
            Piece::Sparse(shape, entries) => sparse.push((coefficient as f32, shape, entries)),
        }
    }
    let mut grids = merge_nested(dense);
    let left = max_nodes.saturating_sub(grids.iter().map(Grid::stored_nodes).sum());
    grids.extend(prune(sparse, left));
    GridSum { terms: grids.into_iter().map(|grid| Term { coefficient: scale, grid }).collect() }
}

/// Whether every function on `inner` is also one on `outer`.
fn contains(outer: &Shape, inner: &Shape) -> bool {
    inner.axes().iter().all(|a| {
        let uses = |shape: &Shape| shape.axes().iter().filter(|b| b.coordinate == a.coordinate).count();
        let covered = outer.axes().iter().any(|b| {
            b.coordinate == a.coordinate
                && match (a.axis, b.axis) {
                    (Axis::Line { level, missing }, Axis::Line { level: finer, missing: has }) => {
                        level <= finer && (has || !missing)
                    }
                    _ => true,
                }
        });
        covered && uses(inner) == 1
    })
}

/// The coordinates of a shape's nodes, for a grid that reads `coordinates`.
fn node_points(shape: &Shape, coordinates: usize) -> Vec<f64> {
    let mut points = vec![0.0; coordinates * shape.nodes()];
    for (position, entry) in shape.axes().iter().enumerate() {
        for (node, x) in points[position * shape.nodes()..][..shape.nodes()].iter_mut().enumerate() {
            let index = node / entry.stride as usize % entry.axis.nodes();
            *x = match entry.axis.level() {
                None => index as f64,
                Some(level) if index > 1 << level => f64::NAN,
                Some(level) => index as f64 / f64::from(1 << level),
            };
        }
    }
    points
}

/// Adds each multilinear grid into one that contains it, if there is one. This is exact.
fn merge_nested(dense: BTreeMap<Shape, Vec<f64>>) -> Vec<Grid> {
    let mut dense = Vec::from_iter(dense);
    dense.sort_by_key(|(shape, _)| std::cmp::Reverse(shape.nodes()));
    let mut hosts: Vec<(Shape, Vec<(Shape, Vec<f64>)>)> = Vec::new();
    for (shape, values) in dense {
        match hosts.iter_mut().rev().find(|(host, _)| *host == shape || contains(host, &shape)) {
            Some((_, guests)) => guests.push((shape, values)),
            None => hosts.push((shape.clone(), vec![(shape, values)])),
        }
    }
    let sum = |(host, mut guests): (Shape, Vec<(Shape, Vec<f64>)>)| {
        let points = node_points(&host, host.axes().len());
        let (_, mut sum) = guests.remove(0);
        for (shape, values) in guests {
            let position =
                |coordinate| host.axes().iter().position(|entry| entry.coordinate == coordinate).expect("contained");
            let local = Shape::new(shape.axes().iter().map(|entry| (position(entry.coordinate), entry.axis)));
            let guest = local.and_then(|local| Grid::dense(local, Basis::Multilinear, values)).expect("same axes");
            guest.add_values(Points::new(&points, host.nodes()), 1.0, &mut sum);
        }
        sum.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        Grid::dense(host, Basis::Multilinear, sum).expect("one value a node")
    };
    hosts.into_par_iter().map(sum).collect()
}

/// Keeps the nodes that add most to the fitted values, at most `max_nodes` of them.
fn prune(sparse: Vec<(f32, Shape, Vec<(u32, f32, f32)>)>, max_nodes: usize) -> Vec<Grid> {
    let worth = |coefficient: f32, &(_, value, mass): &(u32, f32, f32)| {
        (coefficient * value).powi(2) * mass.powf(knob("wmass", 0.5) as f32)
    };
    let mut worths: Vec<f32> =
        sparse.iter().flat_map(|(c, _, entries)| entries.iter().map(|entry| worth(*c, entry))).collect();
    let dropped = worths.len().saturating_sub(max_nodes).max((worths.len() as f64 * knob("drop", 0.0)) as usize);
    let cut = if dropped == 0 { 0.0 } else { *worths.select_nth_unstable_by(dropped - 1, f32::total_cmp).1 };
    let grid = |(coefficient, shape, entries): (f32, Shape, Vec<_>)| {
        let kept = entries.iter().filter(|entry| worth(coefficient, entry) > cut);
        let kept: Vec<(u32, f32)> = kept.map(|&(node, value, _)| (node, coefficient * value)).collect();
        (!kept.is_empty()).then(|| Grid::sparse(shape, &kept).expect("touched nodes are distinct"))
    };
    sparse.into_par_iter().filter_map(grid).collect()
}
