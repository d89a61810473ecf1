//! Drops the nodes of wide grids that add least, which most of their nodes do.

use opticom_grid::{Grid, Shape};
use rayon::prelude::*;

/// The share of the total worth that is kept.
const KEPT_WORTH: f64 = 0.98;

/// A touched node of a wide grid.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub number: u32,
    pub value: f32,
    /// The sum of its basis function over the rows.
    pub mass: f32,
}

impl Node {
    /// About what the node adds to the sum of squared predictions.
    fn worth(&self) -> f32 {
        self.value * self.value * self.mass.sqrt()
    }
}

/// Keeps the worthiest nodes of all grids: enough for most of the total worth, and at most `max_nodes`.
pub(crate) fn prune(grids: Vec<(Shape, Vec<Node>)>, max_nodes: usize) -> Vec<Grid> {
    // Counting by the leading bits of the worth finds the cut without a sort.
    let class = |node: &Node| (node.worth().to_bits() >> 20) as usize;
    let mut classes = vec![(0, 0.0); 1 << 12];
    for node in grids.iter().flat_map(|(_, nodes)| nodes) {
        let (count, worth) = &mut classes[class(node)];
        (*count, *worth) = (*count + 1, *worth + f64::from(node.worth()));
    }
    let wanted = KEPT_WORTH * classes.iter().map(|class| class.1).sum::<f64>();
    let (mut lowest, mut count, mut worth) = (classes.len(), 0, 0.0);
    while lowest > 1 && worth < wanted && count + classes[lowest - 1].0 <= max_nodes {
        lowest -= 1;
        (count, worth) = (count + classes[lowest].0, worth + classes[lowest].1);
    }
    let grid = |(shape, nodes): (Shape, Vec<Node>)| {
        let kept: Vec<_> =
            nodes.iter().filter(|node| class(node) >= lowest).map(|node| (node.number, node.value)).collect();
        (!kept.is_empty()).then(|| Grid::sparse(shape, &kept).expect("touched nodes are distinct"))
    };
    grids.into_par_iter().filter_map(grid).collect()
}
