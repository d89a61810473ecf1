//! Keeps the narrow grids of a search within a number of nodes.

use opticom_grid::Shape;

use crate::merge::join;

/// A grid's axes take about as much of a model file as this many nodes.
const NODES_PER_GRID: usize = 8;

pub(super) struct Room {
    left: usize,
    /// The shapes that have been paid for.
    shapes: Vec<Shape>,
}

impl Room {
    pub fn new(nodes: usize) -> Self {
        Self { left: nodes, shapes: Vec::new() }
    }

    /// A grid that lies within another is merged into it at the end, so it is free.
    fn price(&self, shape: &Shape) -> usize {
        let holds = |host: &Shape| host.nodes() >= shape.nodes() && join(host, shape).as_ref() == Some(host);
        if self.shapes.iter().any(holds) { 0 } else { shape.nodes() + NODES_PER_GRID }
    }

    /// Whether the shapes may be used. No step may take more than half of what is left, so that later ones have room.
    pub fn admits(&self, shapes: &[&Shape]) -> bool {
        let at_most: usize = shapes.iter().map(|shape| shape.nodes() + NODES_PER_GRID).sum();
        at_most <= self.left / 2 || shapes.iter().map(|shape| self.price(shape)).sum::<usize>() <= self.left / 2
    }

    pub fn take(&mut self, shapes: impl IntoIterator<Item = Shape>) {
        for shape in shapes {
            let price = self.price(&shape);
            self.left = self.left.saturating_sub(price);
            self.shapes.extend((price > 0).then_some(shape));
        }
    }
}
