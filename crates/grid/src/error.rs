//! Why a grid cannot be built.

/// A shape or a set of node values that does not form a grid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// Node numbers are 32 bits wide, and an axis has at most 2²² cells or labels.
    #[error("the grid has too many nodes: at most 2^32 − 1 in all, and 2^22 cells or labels on one axis")]
    TooLarge,
    /// A label axis is empty or follows a line.
    #[error("a label axis needs at least one label and must come before every line")]
    LabelAxis,
    /// The values do not match the shape.
    #[error("the grid has {nodes} nodes, but {values} values were given")]
    ValueCount {
        /// The number of nodes of the shape.
        nodes: usize,
        /// The number of values.
        values: usize,
    },
    /// The stored nodes of a sparse grid repeat, or lie outside it.
    #[error("the stored nodes must be distinct nodes of the grid")]
    StoredNodes,
    /// The terms of a series are out of order, or too large.
    #[error("a term needs at most 15 rising axes of the series, whose highest degrees add up to at most 512")]
    Series,
    /// The numbers of a ridge do not match its axes.
    #[error("a ridge needs a weight for each axis, and at least four coefficients")]
    Ridge,
    /// The point of this number, from 0, is too short or does not lie on the grid's axes.
    #[error("point {0} lacks a coordinate, or has one outside [0, 1]")]
    Point(usize),
    /// An index set is empty, or its levels differ in dimension.
    #[error("an index set needs at least one level, and all of its levels need the same dimension")]
    Levels,
}

impl GridError {
    /// Checks that there is one value for each of so many nodes.
    #[inline]
    pub fn check_count(nodes: usize, values: &[f64]) -> Result<(), Self> {
        if values.len() == nodes { Ok(()) } else { Err(Self::ValueCount { nodes, values: values.len() }) }
    }
}
