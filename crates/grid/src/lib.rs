//! Anisotropic grids, combination schemes and vectorised evaluation of sums of grids.
//!
//! A [`Shape`] says which coordinates a grid reads and how finely. A [`Grid`] adds a value for each node, and a
//! [`GridSum`] combines grids. Nodes are numbered row-major: the last axis runs fastest. A polynomial
//! [`Series`] or a [`Ridge`] can stand wherever a grid does.
//!
//! ```
//! use opticom_grid::{Basis, Grid, Shape};
//!
//! // x·y on the grid of level (2, 1), which the d-linear basis reproduces exactly.
//! let shape = Shape::full(&[2, 1])?;
//! let values = (0..=4).flat_map(|i| (0..=2).map(move |j| f64::from(i) / 4.0 * f64::from(j) / 2.0)).collect();
//! let grid = Grid::dense(shape, Basis::Multilinear, values)?;
//! assert!((grid.value_at(|t| [0.3, 0.8][t]) - 0.24).abs() < 1e-15);
//! # Ok::<(), opticom_grid::GridError>(())
//! ```

pub mod anova;
mod axis;
mod error;
mod gradient;
mod grid;
mod index_set;
mod interpolate;
mod level;
mod locate;
mod node_table;
mod points;
mod ridge;
mod series;
mod shape;
pub mod simd;
mod stack;
mod sum;

pub use axis::Axis;
pub use error::GridError;
pub use grid::{Basis, Grid, NodeValues};
pub use index_set::IndexSet;
pub use level::Level;
pub use locate::{Cells, Simplices};
pub use node_table::NodeTable;
pub use points::{BLOCK, Points};
pub use ridge::Ridge;
pub use series::{Branch, MultiIndex, Series, legendre};
pub use shape::{MAX_AXES, Shape, ShapeAxis};
pub use stack::GridStack;
pub use sum::{GridSum, Term};
