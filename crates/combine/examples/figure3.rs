//! Figure 3 of Garcke (2006) from the parts: one solve on each grid, and then both ways to combine them.
//!
//! `cargo run --release -p opticom-combine --example figure3`

use opticom_assemble::Block;
use opticom_combine::{CombineError, Functional, Limits, Settings, Stop, combine_grids, solve_grid};
use opticom_grid::{Basis, GridSum, IndexSet, Term};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const LAMBDA: f64 = 1e-6;
/// The mean of `exp(−x²) + exp(−y²)` on the unit square.
const MEAN: f64 = 1.493_648;

fn main() -> Result<(), CombineError> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let points = (0..5000).map(|_| rng.random::<[f64; 2]>());
    let rows = Block::from_rows(points.map(|[x, y]| ([x, y], (-x * x).exp() + (-y * y).exp() - MEAN)));
    let settings = Settings { basis: Basis::Multilinear, ..Settings::default() };

    println!("level  classical error  opticom error");
    let mut errors = Vec::new();
    for n in 0..=8 {
        let mut classical = GridSum::default();
        for (level, coefficient) in IndexSet::regular(2, n).scheme() {
            let solution = solve_grid(&rows, &level, LAMBDA, Limits { tolerance: 1e-10, iterations: 5000 }, &settings)?;
            assert_eq!(solution.outcome.stop, Stop::Converged);
            classical.terms.push(Term { coefficient, grid: solution.grid });
        }
        let optimised = combine_grids(&rows, classical.terms.iter().map(|term| term.grid.clone()), LAMBDA)?;
        let (classical, optimised) = (Functional::new(&rows, &classical)?, Functional::new(&rows, &optimised.grids)?);
        println!("{n:5}  {:15.2e}  {:13.2e}", classical.error, optimised.error);
        errors.push([classical.error, optimised.error]);
    }
    assert!(errors[8][0] > 5.0 * errors[3][0], "the classical technique diverges");
    assert!(errors[8][1] < errors[3][1] / 50.0, "opticom does not");
    Ok(())
}
