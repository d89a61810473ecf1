//! An index set of one's own, for a function that is rough in x, smooth in y and linear in z.
//!
//! `cargo run --release -p opticom-combine --example index_set`

use std::error::Error;

use opticom_assemble::ndarray::Array2;
use opticom_assemble::{Block, Unwatched};
use opticom_combine::{Settings, fit_index_set, mean_squared_error};
use opticom_grid::{Basis, IndexSet, Level};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// `Block::from_arrays` needs the feature `ndarray` of `opticom-assemble`.
fn sample(rng: &mut ChaCha8Rng) -> Result<Vec<Block>, Box<dyn Error>> {
    let points = Array2::from_shape_simple_fn((10_000, 3), || rng.random::<f64>());
    let target = |x: &[f64]| (25.0 * x[0]).sin() + x[1] * x[1] * (x[2] - 0.5);
    let targets = points.rows().into_iter().map(|point| target(&point.to_vec())).collect::<Vec<_>>();
    Ok(Block::from_arrays(points.view(), (&targets).into(), None)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (training, test) = (sample(&mut rng)?, sample(&mut rng)?);
    let settings = Settings { basis: Basis::Multilinear, ..Settings::default() };
    let own = IndexSet::below([Level::from([6, 0, 0]), Level::from([0, 3, 0])])?;

    let mut results = Vec::new();
    for (name, set) in [("regular, level 4", IndexSet::regular(3, 4)), ("own", own)] {
        let fit = fit_index_set(&training, &set, 1e-7, &settings, &Unwatched)?;
        let (nodes, error) = (fit.grids.stored_nodes(), mean_squared_error(&test, &fit.grids)?);
        println!("{name}: {} grids, {nodes} nodes, test error {error:.1e}", fit.grids.terms.len());
        results.push((nodes, error));
    }
    assert!(results[1].0 < results[0].0 && results[1].1 < results[0].1 / 20.0, "fewer nodes give a smaller error");
    Ok(())
}
