//! The smoothness part of the opticom system: `⟨∇fᵢ, ∇fⱼ⟩` for every pair of grids (section 4).
//!
//! Neither basis prefers an axis, so a product does not change when the axes of both grids are reordered alike. Sorting
//! the axes by their two levels leaves few kinds of pair, each set up once for many, and puts the axes on which the grids
//! agree last, where they form long contiguous runs.

use std::collections::BTreeMap;

use opticom_assemble::{Embedding, MixedStiffness, Stiffness};
use opticom_grid::simd::{dot, vectorised};
use opticom_grid::{Basis, GridError, GridSum, Level, NodeValues};
use rayon::prelude::*;

use crate::CombineError;
use crate::axis_order::{axis_order, reorder_axes, reordered};

/// Pairs of one kind that share a set-up, which costs about as much as three of them.
const BATCH: usize = 48;

/// How the product of two gradients is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum GradientProduct {
    /// Interpolates both functions into the grid of level `max(i, j)`, of up to O(4ⁿ) nodes, and applies its stencil.
    /// For simplicial grids, whose spaces are not nested, this is the definition.
    JointGrid,
    /// Sweeps from one d-linear grid straight to the other, in O(2ⁿ) time. Simplicial grids still take the joint grid.
    StructuralZeros,
}

/// The symmetric matrix `⟨∇fᵢ, ∇fⱼ⟩` of a combination's grids, by rows. Their coefficients play no part.
pub fn gradient_products(grids: &GridSum, product: GradientProduct) -> Result<Vec<Vec<f64>>, CombineError> {
    let products = limited_gradient_products(grids, product, usize::MAX, &|_| {})?;
    if products.iter().flatten().all(|product| product.is_finite()) {
        Ok(products)
    } else {
        Err(CombineError::NotFinite)
    }
}

/// The same with at most `at_once` work spaces alive. `finished` is told of each batch's number of pairs.
pub(crate) fn limited_gradient_products(
    grids: &GridSum,
    product: GradientProduct,
    at_once: usize,
    finished: &(impl Fn(u64) + Sync),
) -> Result<Vec<Vec<f64>>, CombineError> {
    let basis = grids.terms.first().map(|term| term.grid.basis()).unwrap_or_default();
    let grids = full_grids(grids)?;
    let mut kinds: BTreeMap<[Level; 2], Vec<[usize; 2]>> = BTreeMap::new();
    for pair in (0..grids.len()).flat_map(|i| (0..=i).map(move |j| [i, j])) {
        let levels = pair.map(|grid| &grids[grid].0);
        let order = axis_order(levels);
        kinds.entry(levels.map(|level| reordered(level, &order))).or_default().push(pair);
    }
    let batches: Vec<_> = kinds.iter().flat_map(|(kind, pairs)| pairs.chunks(BATCH).map(move |b| (kind, b))).collect();

    let run = |&(kind, pairs): &(&[Level; 2], &[[usize; 2]])| {
        let (mut pairing, mut sorted) = (Pairing::new(kind, basis, product)?, [Vec::new(), Vec::new()]);
        let one = |&pair: &[usize; 2]| {
            let order = axis_order(pair.map(|grid| &grids[grid].0));
            for (grid, sorted) in pair.into_iter().zip(&mut sorted) {
                reorder_axes(&grids[grid].0, grids[grid].1, &order, sorted);
            }
            Ok((pair, pairing.product(&sorted[0], &sorted[1])?))
        };
        let products = pairs.iter().map(one).collect::<Result<Vec<_>, GridError>>();
        finished(pairs.len() as u64);
        products
    };
    let mut matrix = vec![vec![0.0; grids.len()]; grids.len()];
    for wave in batches.chunks(if at_once < rayon::current_num_threads() { at_once } else { usize::MAX }) {
        let products = wave.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>, _>>()?;
        for ([i, j], product) in products.into_iter().flatten() {
            (matrix[i][j], matrix[j][i]) = (product, product);
        }
    }
    Ok(matrix)
}

/// Each grid's level and node values.
pub(crate) fn full_grids(grids: &GridSum) -> Result<Vec<(Level, &[f64])>, CombineError> {
    let kind = |index: usize| (grids.terms[index].grid.basis(), grids.terms[index].grid.shape().axes().len());
    let full = grids.terms.iter().enumerate().map(|(index, term)| match term.grid.values() {
        NodeValues::Dense(values) if kind(index) == kind(0) => Some((Level::of(term.grid.shape())?, &values[..])),
        _ => None,
    });
    full.collect::<Option<_>>().ok_or(CombineError::NotFullGrids)
}

/// The product for one kind of pair, with its work space.
enum Pairing {
    Direct(MixedStiffness),
    Joint { embeddings: [Embedding; 2], stiffness: Stiffness, work: [Vec<f64>; 3] },
}

impl Pairing {
    fn new([a, b]: &[Level; 2], basis: Basis, product: GradientProduct) -> Result<Self, GridError> {
        if (basis, product) == (Basis::Multilinear, GradientProduct::StructuralZeros) {
            return Ok(Self::Direct(MixedStiffness::new(a, b)?));
        }
        let joint = a.join(b);
        let embeddings = [Embedding::new(a, &joint, basis)?, Embedding::new(b, &joint, basis)?];
        Ok(Self::Joint { embeddings, stiffness: Stiffness::new(&joint, basis)?, work: Default::default() })
    }

    fn product(&mut self, f: &[f64], g: &[f64]) -> Result<f64, GridError> {
        let (image, g): (&[f64], &[f64]) = match self {
            Self::Direct(stiffness) => (stiffness.product(f)?, g),
            Self::Joint { embeddings, stiffness, work: [joint_f, joint_g, image] } => {
                embeddings[0].apply(f, joint_f)?;
                embeddings[1].apply(g, joint_g)?;
                image.clear();
                image.resize(joint_f.len(), 0.0);
                stiffness.add_product(1.0, joint_f, image)?;
                (image, joint_g)
            }
        };
        Ok(vectorised(
            #[inline(always)]
            || dot(image, g),
        ))
    }
}
