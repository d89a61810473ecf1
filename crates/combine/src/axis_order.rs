//! Reordering a grid's axes. Neither basis prefers one, so this changes only how its nodes are numbered.

use std::cmp::Reverse;

use opticom_grid::Level;

/// The axes, with those on which two levels agree last, and among these the finest first. Kernels are fastest so.
pub(crate) fn axis_order([a, b]: [&Level; 2]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..a.len()).collect();
    order.sort_by_key(|&t| (a[t] == b[t], Reverse([a[t], b[t]])));
    order
}

/// The level whose axis k is this one's axis `order[k]`.
pub(crate) fn reordered(level: &Level, order: &[usize]) -> Level {
    order.iter().map(|&t| level[t]).collect()
}

/// The order that undoes another.
pub(crate) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(k, &t)| inverse[t] = k);
    inverse
}

/// Replaces `out` with the node values of the [`reordered`] grid.
pub(crate) fn reorder_axes(level: &Level, values: &[f64], order: &[usize], out: &mut Vec<f64>) {
    let nodes = |t: usize| (1_usize << level[t]) + 1;
    let offsets = |axes: &[usize]| {
        let mut offsets = vec![0];
        for &t in axes.iter().rev() {
            let (stride, known): (usize, _) = ((t + 1..level.len()).map(nodes).product(), offsets.len());
            for index in 1..nodes(t) {
                offsets.extend_from_within(..known);
                offsets[index * known..].iter_mut().for_each(|offset| *offset += index * stride);
            }
        }
        offsets
    };
    let (slow, fast) = order.split_at(order.len() * 2 / 5);
    let fast = offsets(fast);
    out.clear();
    for start in offsets(slow) {
        let values = &values[start..];
        out.extend(fast.iter().map(|&offset| values[offset]));
    }
}
