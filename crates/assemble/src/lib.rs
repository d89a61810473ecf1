//! Normal equations and Laplacian stencils for regression on grids.
//!
//! Rows come as [`Block`]s from a [`Source`], and [`accumulate`] adds them to any [`RowSum`]. [`NormalSums`] and
//! [`Stiffness`] give the two sides of `(BᵀB + λM·C) α = Bᵀy`, eq. 8 of Garcke (2006).
//!
//! The feature `sprs` adds the module `matrices`, and the feature `ndarray` adds `Block::from_arrays`. Each re-exports its
//! library. Without them, no type of either is public.
//!
//! ```
//! use opticom_assemble::{Block, NormalSums, Stiffness, accumulate};
//! use opticom_grid::{Basis, Level};
//!
//! let (rows, level) = (Block::from_rows([([0.25], 2.0), ([1.0], 4.0)]), Level::from([1]));
//! let mut sums = [NormalSums::new(&level, Basis::Simplicial, 2)?];
//! accumulate(&rows, &mut sums, |_| {})?;
//! let [normal] = sums.map(NormalSums::finish);
//! assert_eq!(normal.rhs(), [1.0, 1.0, 4.0]);
//! assert_eq!(normal.diagonal(), [0.25, 0.25, 1.0]);
//! assert_eq!(Stiffness::new(&level, Basis::Simplicial)?.diagonal(), [2.0, 4.0, 2.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accumulate;
mod basis_values;
mod block;
mod cell_gram;
mod corners;
mod embedding;
mod error;
#[cfg(feature = "sprs")]
pub mod matrices;
mod monitor;
mod normal;
mod source;
mod stiffness;

pub use accumulate::{RowSum, accumulate, blocks_at_once};
pub use block::{BLOCK_ROWS, Block};
pub use cell_gram::CellGram;
pub use corners::{MAX_LINES, gather, scatter};
pub use embedding::Embedding;
pub use error::{AssembleError, RowError};
pub use monitor::{Monitor, Unwatched};
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use normal::{NormalEquations, NormalSums};
pub use source::Source;
#[cfg(feature = "sprs")]
pub use sprs;
pub use stiffness::{MixedStiffness, Stiffness};
