//! What a posterior gives: the series, its held-out values and its uncertainty.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, ColRef, Mat, Side};
use opticom_grid::{Grid, MultiIndex};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Problem;
use crate::panels::WIDTH;
use crate::posterior::{Design, Posterior};
use crate::problem::normaliser;

/// A fitted series. Its coordinates are the problem's variables.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The posterior mean.
    pub series: Grid,
    /// For each row, the value that the series would have without its group. It is exact given the prior, which has
    /// seen the row. So its error is stretched as Akaike's criterion says, by the prior's degrees of freedom.
    pub held_out: Vec<f64>,
    /// For each row, the deviation to expect of that value's error, over the noise's. It is at least 1.
    pub inflation: Vec<f64>,
    /// Draws of the series' error over the noise's deviation. At a new point, the inflation is about the root of 1 plus
    /// their mean square.
    pub draws: Vec<Grid>,
}

impl Fit {
    pub(crate) fn new(
        problem: &Problem,
        indices: &[MultiIndex],
        (design, posterior): (&Design, &Posterior),
        (groups, freedom): (Option<&[u32]>, f64),
        draws: usize,
        seed: u64,
    ) -> Option<Self> {
        let (rows, coordinates) = (problem.rows(), Vec::from_iter(0..problem.variables.len()));
        let series = |scaled: ColRef<f64>, constant: f64, unit: f64, round: fn(f64) -> f64| {
            let term = |(j, index): (usize, &MultiIndex)| {
                (index.clone(), round(unit * posterior.deviations[j] * scaled[j] * normaliser(index)))
            };
            Grid::series(&coordinates, indices.iter().enumerate().map(term).chain([(Vec::new(), constant)])).ok()
        };
        let groups = groups.map_or_else(|| (0..rows as u32).collect(), <[u32]>::to_vec);
        let mut order = Vec::from_iter(0..rows.min(groups.len()));
        order.sort_by_key(|&row| groups[row]);
        let (complement, mut held_out, mut inflation) =
            (posterior.complement(design), vec![f64::NAN; rows], vec![1.0; rows]);
        let left_out = |(group, block): (&&[usize], Mat<f64>)| {
            let inverse = block.llt(Side::Lower).ok()?.inverse();
            let residuals =
                &inverse * Col::from_fn(group.len(), |i| posterior.residuals[group[i]]) * (freedom / rows as f64).exp();
            Some(Vec::from_iter((0..group.len()).map(|i| (residuals[i], inverse[(i, i)]))))
        };
        let members = Vec::from_iter(order.chunk_by(|&a, &b| groups[a] == groups[b]));
        let blocks = members.par_chunks(WIDTH).flat_map_iter(|some| some.iter().zip(complement(some)));
        let left_out: Vec<_> = blocks.map(left_out).collect::<Option<_>>()?;
        for (&row, &(residual, variance)) in order.iter().zip(left_out.iter().flatten()) {
            held_out[row] = problem.mean + problem.deviation * (problem.target[row] - residual) / problem.roots[row];
            inflation[row] = (1.0 + (variance - 1.0).max(0.0) / problem.roots[row].powi(2)).sqrt();
        }
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let draws = posterior.draws(draws, || if rng.random() { 1.0 } else { -1.0 });
        // Single precision is ample for an error bar, and halves a model file.
        let draws = (0..draws.ncols())
            .into_par_iter()
            .map(|j| series(draws.col(j), 0.0, 1.0, |c| f64::from(c as f32)))
            .collect::<Option<_>>()?;
        Some(Self {
            series: series(posterior.mean.as_ref(), problem.mean, problem.deviation, |c| c)?,
            held_out,
            inflation,
            draws,
        })
    }
}
