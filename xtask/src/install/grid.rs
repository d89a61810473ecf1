//! The main job of a project that depends on `opticom-grid` alone.

use opticom_grid::{Basis, Grid, GridError, Shape};

fn main() -> Result<(), GridError> {
    let product = Grid::dense(Shape::full(&[0, 0])?, Basis::Multilinear, vec![0.0, 0.0, 0.0, 1.0])?;
    assert_eq!(product.value_at(|axis| [0.5, 0.25][axis]), 0.125);
    Ok(())
}
