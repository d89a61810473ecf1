//! Keeps the narrow grids of a search within a number of nodes.

use opticom_grid::Shape;

use crate::merge::{join, prediction_cost};

/// A grid's axes take about as much of a model file as this many nodes.
pub(crate) const NODES_PER_GRID: usize = 8;

pub(crate) struct NodeBudget {
    pub left: usize,
    /// The shapes that have been paid for.
    shapes: Vec<Shape>,
}

impl NodeBudget {
    pub fn new(nodes: usize) -> Self {
        Self { left: nodes, shapes: Vec::new() }
    }

    /// A grid that lies within another is merged into it at the end, so it is free.
    fn price(&self, shape: &Shape) -> usize {
        let holds = |host: &Shape| host.nodes() >= shape.nodes() && join(host, shape).as_ref() == Some(host);
        if self.shapes.iter().any(holds) { 0 } else { shape.nodes() + NODES_PER_GRID }
    }

    /// About the time that a grid would add to a prediction, once it is merged.
    pub fn added_cost(&self, shape: &Shape) -> f64 {
        let within = |host: &Shape| Some(prediction_cost(&join(host, shape)?) - prediction_cost(host));
        self.shapes.iter().filter_map(within).fold(prediction_cost(shape), f64::min)
    }

    /// Whether `share` can pay for the shapes. If so, it does.
    pub fn admits(&self, shapes: &[&Shape], share: &mut usize) -> bool {
        // Looking for hosts takes time, and does not matter while nodes are plenty.
        let at_most: usize = shapes.iter().map(|shape| shape.nodes() + NODES_PER_GRID).sum();
        let price = if 32 * at_most < *share { at_most } else { shapes.iter().map(|shape| self.price(shape)).sum() };
        share.checked_sub(price).inspect(|&rest| *share = rest).is_some()
    }

    pub fn take(&mut self, shapes: impl IntoIterator<Item = Shape>) {
        for shape in shapes {
            let price = self.price(&shape);
            self.left = self.left.saturating_sub(price);
            self.shapes.extend((price > 0).then_some(shape));
        }
    }
}
