//! Interpolation from a full grid to the nodes of a finer one.

use opticom_grid::simd::vectorised;
use opticom_grid::{BLOCK, Basis, GridError, Level, Points, Shape};

use crate::basis_values::BasisValues;

/// The sparse matrix that evaluates a grid's function at every node of another grid.
///
/// A node that the grids share along an axis needs no interpolation along it. So a node has few terms, and the last
/// axes, as far as their levels agree, are left out of the matrix and handled as one contiguous run.
#[derive(Debug, Clone)]
pub struct Embedding {
    /// The run to write, the run to read, and the weight.
    terms: Vec<(u32, u32, f64)>,
    run: usize,
    /// Those of the two grids.
    nodes: [usize; 2],
}

impl Embedding {
    /// The map from the grid `from` to the grid `to`, which must have the same dimension.
    pub fn new(from: &Level, to: &Level, basis: Basis) -> Result<Self, GridError> {
        if from.len() != to.len() {
            return Err(GridError::Levels);
        }
        let axes = (0..to.len()).rposition(|t| from[t] != to[t]).map_or(0, |last| last + 1);
        let (coarse, fine, nodes) = (Shape::full(&from[..axes])?, Shape::full(&to[..axes])?, to.shape()?.nodes());
        let (mut terms, mut coordinates, mut located) = (Vec::new(), Vec::new(), BasisValues::new(&coarse, basis));
        for start in (0..fine.nodes() as u32).step_by(BLOCK) {
            let block = start..(fine.nodes() as u32).min(start.saturating_add(BLOCK as u32));
            coordinates.clear();
            for line in fine.lines() {
                let count = line.axis.nodes() as u32;
                coordinates.extend(block.clone().map(|n| f64::from(n / line.stride % count) / f64::from(count - 1)));
            }
            let at = vectorised(
                #[inline(always)]
                || located.locate(Points::new(&coordinates, block.len())),
            );
            for (i, node) in block.enumerate() {
                let around = at.nodes.iter().zip(at.values).map(|(nodes, values)| (node, nodes[i], values[i]));
                terms.extend(around.filter(|&(_, _, weight)| weight != 0.0));
            }
        }
        Ok(Self { terms, run: nodes / fine.nodes(), nodes: [from.shape()?.nodes(), nodes] })
    }

    /// Replaces `out` with the values at the nodes of `to`, given those of `from`.
    pub fn apply(&self, values: &[f64], out: &mut Vec<f64>) -> Result<(), GridError> {
        GridError::check_count(self.nodes[0], values)?;
        out.clear();
        out.resize(self.nodes[1], 0.0);
        let run = self.run;
        vectorised(
            #[inline(always)]
            || {
                for &(to, from, weight) in &self.terms {
                    for (out, value) in out[to as usize * run..][..run].iter_mut().zip(&values[from as usize * run..]) {
                        *out += weight * value;
                    }
                }
            },
        );
        Ok(())
    }
}
