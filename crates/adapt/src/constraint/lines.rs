//! The node values of one grid, line by line: their least slopes, and the nearest values that rise or close a cycle.

use opticom_grid::{Shape, ShapeAxis};

/// The cells of a line. A node for missing values comes after them, and is no part of it.
pub(super) fn cells(line: &ShapeAxis) -> usize {
    1 << line.axis.level().expect("only lines have constraints")
}

/// For each choice of the other axes, the nodes along the line.
fn runs(shape: &Shape, line: &ShapeAxis) -> impl Iterator<Item = std::iter::StepBy<std::ops::Range<usize>>> {
    let (stride, cells) = (line.stride as usize, cells(line));
    let firsts = (0..shape.nodes()).step_by(stride * line.axis.nodes()).flat_map(move |slab| slab..slab + stride);
    firsts.map(move |first| (first..first + cells * stride + 1).step_by(stride))
}

/// For each cell of the line, the least of `sign` times the rise across it.
pub(super) fn least_rises(shape: &Shape, line: &ShapeAxis, sign: f64, values: &[f64]) -> Vec<f64> {
    let mut least = vec![f64::INFINITY; cells(line)];
    for run in runs(shape, line) {
        for (least, node) in least.iter_mut().zip(run) {
            *least = least.min(sign * (values[node + line.stride as usize] - values[node]));
        }
    }
    least
}

/// Adds the function of this line alone that starts at zero, and rises by `factor · rises` across the cells.
pub(super) fn add_rises(shape: &Shape, line: &ShapeAxis, factor: f64, rises: &[f64], values: &mut [f64]) {
    for run in runs(shape, line) {
        let mut height = 0.0;
        for (rise, node) in rises.iter().zip(run.skip(1)) {
            height += factor * rise;
            values[node] += height;
        }
    }
}

/// Isotonic regression along the line, by pooling adjacent violators. `sign` times the result rises.
pub(super) fn pool(shape: &Shape, line: &ShapeAxis, sign: f64, weights: &[f64], values: &mut [f64]) {
    // Each block's mean, weight and nodes.
    let mut blocks: Vec<(f64, f64, usize)> = Vec::new();
    for mut run in runs(shape, line) {
        for node in run.clone() {
            let mut block = (values[node], weights[node], 1);
            while let Some(before) = blocks.pop_if(|before| sign * before.0 > sign * block.0) {
                let weight = before.1 + block.1;
                block = ((before.0 * before.1 + block.0 * block.1) / weight, weight, before.2 + block.2);
            }
            blocks.push(block);
        }
        blocks.drain(..).for_each(|(mean, _, nodes)| run.by_ref().take(nodes).for_each(|node| values[node] = mean));
    }
}

/// Replaces each value by the running extreme. Unlike pooling, that keeps the order along every other line.
pub(super) fn sweep(shape: &Shape, line: &ShapeAxis, sign: f64, values: &mut [f64]) {
    for node in runs(shape, line).flat_map(|run| run.skip(1)) {
        let before = values[node - line.stride as usize];
        if sign * before > sign * values[node] {
            values[node] = before;
        }
    }
}

/// Gives both ends of the line their mean, by the weight of each end as a whole, which keeps the order along other lines.
pub(super) fn tie(shape: &Shape, line: &ShapeAxis, weights: &[f64], values: &mut [f64]) {
    let span = cells(line) * line.stride as usize;
    let firsts = || runs(shape, line).filter_map(|mut run| run.next());
    let [start, end] = [0, span].map(|step| firsts().map(|first| weights[first + step]).sum::<f64>());
    for first in firsts() {
        values[first] += end / (start + end) * (values[first + span] - values[first]);
        values[first + span] = values[first];
    }
}
