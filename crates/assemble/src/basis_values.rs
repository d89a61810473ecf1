//! Rows of B for a few points at a time, in either basis.

use opticom_grid::{BLOCK, Basis, Cells, Points, Shape, Simplices};

/// The number of basis functions that can be non-zero at one point.
pub(crate) fn functions_per_point(dimension: usize, basis: Basis) -> usize {
    match basis {
        Basis::Simplicial => dimension + 1,
        Basis::Multilinear => 2_usize.saturating_pow(dimension as u32),
    }
}

/// Where up to [`BLOCK`] points fall. Entries past the last point mean nothing.
pub(crate) struct Located<'a> {
    /// For each basis function around a point, its node. A point's nodes rise.
    pub nodes: &'a [[u32; BLOCK]],
    /// For each of them, its value at the point.
    pub values: &'a [[f64; BLOCK]],
    /// In the d-linear basis, each line's position inside the cell.
    pub shares: Option<&'a [[f64; BLOCK]]>,
}

/// The work space for locating points in one grid.
pub(crate) struct BasisValues<'a> {
    shape: &'a Shape,
    kind: Kind,
}

enum Kind {
    Simplicial(Simplices<f64>),
    Multilinear { cells: Cells<f64>, offsets: Vec<u32>, nodes: Vec<[u32; BLOCK]>, shares: Vec<[f64; BLOCK]> },
}

impl<'a> BasisValues<'a> {
    pub fn new(shape: &'a Shape, basis: Basis) -> Self {
        let kind = match basis {
            Basis::Simplicial => Kind::Simplicial(Simplices::default()),
            Basis::Multilinear => {
                let offsets = shape.corner_offsets();
                let nodes = vec![[0; BLOCK]; offsets.len()];
                Kind::Multilinear { cells: Cells::default(), offsets, nodes, shares: Vec::new() }
            }
        };
        Self { shape, kind }
    }

    /// The size of the work space.
    pub fn bytes(dimension: usize, basis: Basis) -> f64 {
        functions_per_point(dimension, basis) as f64 * (BLOCK * (size_of::<u32>() + size_of::<f64>())) as f64
    }

    #[inline(always)]
    pub fn locate(&mut self, points: Points<f64>) -> Located<'_> {
        match &mut self.kind {
            Kind::Simplicial(simplices) => {
                simplices.locate(self.shape, points);
                Located { nodes: simplices.nodes(), values: simplices.weights(), shares: None }
            }
            Kind::Multilinear { cells, offsets, nodes, shares } => {
                cells.locate(self.shape, points);
                cells.shares().clone_into(shares);
                let (first_nodes, values) = cells.corner_weights();
                for (nodes, offset) in nodes.iter_mut().zip(offsets.iter()) {
                    for (node, first) in nodes.iter_mut().zip(first_nodes) {
                        *node = first + offset;
                    }
                }
                Located { nodes, values, shares: Some(shares) }
            }
        }
    }
}
