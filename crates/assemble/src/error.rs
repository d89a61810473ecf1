//! Why rows cannot be summed.

use opticom_grid::GridError;

/// Rows that are no regression problem on the unit cube. They count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RowError {
    /// The numbers of points, targets and weights differ, or do not suit a block.
    #[error("each row needs one point, target and weight, and a block has 1 to BLOCK_ROWS rows")]
    Lengths,
    /// A point has too few or too many coordinates.
    #[error("a point has {found} coordinates, where {expected} are expected")]
    Dimension {
        /// That of the other points, or of the grid.
        expected: usize,
        /// That of the point.
        found: usize,
    },
    /// A point lies outside the unit cube, or is NaN.
    #[error("row {row}: coordinate {coordinate} is {value}, but must lie in [0, 1]")]
    Coordinate {
        /// The point's row.
        row: usize,
        /// The coordinate's number.
        coordinate: usize,
        /// Its value.
        value: f64,
    },
    /// The target of this row is NaN or infinite.
    #[error("row {0}: the target must be finite")]
    Target(usize),
    /// The weight of this row is not positive, or is infinite.
    #[error("row {0}: the weight must be positive and finite")]
    Weight(usize),
}

/// A pass over the rows that was refused or that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AssembleError {
    /// The rows are wrong.
    #[error(transparent)]
    Rows(#[from] RowError),
    /// A level names no grid.
    #[error(transparent)]
    Grid(#[from] GridError),
    /// The source failed.
    #[error("cannot read the rows: {0}")]
    Source(#[from] std::io::Error),
}
