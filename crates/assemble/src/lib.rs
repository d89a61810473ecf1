//! Normal equations and Laplacian stencils for regression on grids.

mod monitor;

pub use monitor::{Monitor, Unwatched};
