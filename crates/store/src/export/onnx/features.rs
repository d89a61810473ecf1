//! From inputs to coordinates. Both have one row for each column of the table, and features of one kind share their nodes.

use std::collections::BTreeMap;

use opticom_model::{Cycle, Feature, Warp};

use super::graph::Tensor;

/// `None` without a feature.
pub(super) fn coordinates<'g>(features: &[Feature], inputs: Tensor<'g>) -> Option<Tensor<'g>> {
    let (mut warps, mut labels, mut parts) = (BTreeMap::<usize, Vec<_>>::new(), Vec::new(), Vec::new());
    let read = |positions: &[usize]| inputs.pick(&[positions.len()], positions.iter().map(|&at| features[at].input()));
    for (position, feature) in features.iter().enumerate() {
        match feature {
            Feature::Number { warp, missing, .. } => {
                warps.entry(warp.knots().len()).or_default().push((position, (warp, *missing)))
            }
            Feature::Label { coordinates, missing, unseen, .. } => {
                labels.push((position, [&[*unseen][..], coordinates, &[*unseen, *missing]].concat()));
            }
            Feature::Cycle { cycle, missing, .. } => {
                parts.push((vec![position], of_cycle(*cycle, *missing, read(&[position]))))
            }
        }
    }
    for group in warps.into_values() {
        let (positions, warps): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        parts.push((positions.clone(), warped(&warps, read(&positions))));
    }
    if !labels.is_empty() {
        let (positions, tables): (Vec<_>, Vec<_>) = labels.into_iter().unzip();
        parts.push((positions.clone(), looked_up(&tables, read(&positions))));
    }
    let (positions, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let mut order = Vec::from_iter(positions.into_iter().flatten().enumerate());
    order.sort_by_key(|own| own.1);
    (!parts.is_empty()).then(|| inputs.graph.stack(&parts).pick(&[order.len()], order.iter().map(|own| own.0)))
}

/// Warps of equally many knots, each with its coordinate of a missing value. Their segments are found by bisection.
fn warped<'g>(warps: &[(&Warp, f64)], x: Tensor<'g>) -> Tensor<'g> {
    let (graph, count) = (x.graph, warps[0].0.knots().len());
    let (is_missing, width) = (x.is_nan(), count.next_power_of_two());
    let ends = [0, count - 1].map(|knot| graph.column(warps, |own| own.0.knots()[knot]));
    let x = is_missing.choose(ends[0], x).clamp(ends[0], ends[1]);
    let table = |of: fn(&Warp, usize) -> f64, beyond: f64| {
        let padded =
            |own: &(&Warp, f64)| Vec::from_iter((0..width).map(|k| if k < count { of(own.0, k) } else { beyond }));
        graph.table(&Vec::from_iter(warps.iter().flat_map(padded)))
    };
    let knots = table(|warp, k| warp.knots()[k], f64::INFINITY);
    let firsts = graph.integers(&[warps.len(), 1], (0..warps.len()).map(|at| (at * width) as i64));
    let segment = last_not_above(knots, firsts, width, x);
    let value = table(|warp, k| warp.values()[k], 0.0).at(segment)
        + table(Warp::slope_after, 0.0).at(segment) * (x - knots.at(segment));
    is_missing.choose(graph.column(warps, |own| own.1), value)
}

/// The index of the last key that is not above x, among the `width` rising ones from `first` on. `width` is a power of two.
pub(super) fn last_not_above<'g>(keys: Tensor<'g>, first: Tensor<'g>, width: usize, x: Tensor<'g>) -> Tensor<'g> {
    (0..width.ilog2()).rev().fold(first, |found, bit| {
        let next = found + x.graph.list(&[1 << bit]);
        x.with("Less", keys.at(next)).choose(found, next)
    })
}

/// Each table has the coordinate of an unseen label, those of the labels, the former again, and that of a missing one.
fn looked_up<'g>(tables: &[Vec<f64>], codes: Tensor<'g>) -> Tensor<'g> {
    let graph = codes.graph;
    let (last, is_missing) = (graph.column(tables, |own| (own.len() - 1) as f64), codes.is_nan());
    let place = (is_missing.choose(last, codes) + 1.0).clamp(graph.real(0.0), last - 1.0);
    let firsts = tables.iter().scan(0, |first, own| Some(std::mem::replace(first, *first + own.len() as i64)));
    graph
        .table(&tables.concat())
        .at(is_missing.choose(last, place).to_integer() + graph.integers(&[tables.len(), 1], firsts))
}

fn of_cycle(cycle: Cycle, missing: f64, seconds: Tensor) -> Tensor {
    let (graph, is_missing) = (seconds.graph, seconds.is_nan());
    let seconds = is_missing.choose(graph.real(0.0), seconds);
    let (count, period, unit) = match cycle {
        Cycle::Week => ((seconds / Cycle::Day.period()).floor() + cycle.coordinate(0.0), 7.0, 1.0),
        Cycle::Day | Cycle::Year => (seconds, cycle.period(), cycle.period()),
    };
    is_missing.choose(graph.real(missing), (count - (count / period).floor() * period) / unit)
}
