//! Normal equations and Laplacian stencils for regression on grids.

mod cell_gram;
mod corners;
mod monitor;

pub use cell_gram::CellGram;
pub use corners::{MAX_LINES, gather, scatter};
pub use monitor::{Monitor, Unwatched};
