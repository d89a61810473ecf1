//! Why a combination cannot be fitted.

use opticom_assemble::{AssembleError, RowError};
use opticom_grid::GridError;

/// A fit that was refused or that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CombineError {
    /// The grids do not fit in the memory allowed. No row was read.
    #[error(
        "level {level} on {dimension} inputs needs {} of memory, but {} is allowed; {}",
        in_units(*needed),
        in_units(*allowed as f64),
        if *level > 0 { "use a lower level or fewer inputs" } else { "use fewer inputs" }
    )]
    TooLarge {
        /// The number of coordinates.
        dimension: usize,
        /// The largest `|l|₁`.
        level: u32,
        /// The least memory that the fit would take, in bytes.
        needed: f64,
        /// The budget in bytes.
        allowed: u64,
    },
    /// A level names no grid.
    #[error(transparent)]
    Grid(#[from] GridError),
    /// λ is not a positive number.
    #[error("lambda must be a positive number, not {0}")]
    Lambda(f64),
    /// CG's tolerance is negative or NaN.
    #[error("the tolerance must be zero or more, not {0}")]
    Tolerance(f64),
    /// A point or a weight is wrong.
    #[error(transparent)]
    Rows(#[from] RowError),
    /// A matrix cannot be a Gram matrix.
    #[error("the Gram matrix must {0}")]
    Gram(&'static str),
    /// There is no row, or nothing to hold out.
    #[error("a fit needs rows, and two folds with rows unless both the level and lambda are given")]
    TooFewRows,
    /// The grids are not all dense, full grids of one basis and of the rows' dimension.
    #[error("the grids must be dense, full grids of one basis, with one axis for each coordinate")]
    NotFullGrids,
    /// A target or a node value is not finite, or a square overflows.
    #[error("the targets, weights and node values must be finite, and so must their squares")]
    NotFinite,
    /// The source failed.
    #[error("cannot read the rows: {0}")]
    Source(#[from] std::io::Error),
}

impl From<AssembleError> for CombineError {
    fn from(error: AssembleError) -> Self {
        match error {
            AssembleError::Rows(RowError::Target(_)) => Self::NotFinite,
            AssembleError::Rows(cause) => cause.into(),
            AssembleError::Grid(cause) => cause.into(),
            AssembleError::Source(cause) => cause.into(),
            other => std::io::Error::other(other).into(),
        }
    }
}

fn in_units(bytes: f64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = (bytes.log2() / 10.0) as usize;
    match UNITS.get(power) {
        Some(unit) => format!("{:.1} {unit}", bytes / 1024_f64.powi(power as i32)),
        None if bytes.is_finite() => format!("{bytes:.0e} bytes"),
        None => format!("over {:.0e} bytes", 1e308),
    }
}
