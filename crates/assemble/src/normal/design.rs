//! `√W·B`, row by row, for grids with more pairs of nodes than the rows can touch.

use opticom_grid::MAX_AXES;
use sprs::CsMatViewI;

use super::symmetric::{Symmetric, SymmetricBuilder};
use crate::basis_values::Located;

/// A sparse matrix with the same number of entries in every row.
#[derive(Debug, Clone)]
pub(super) struct Design {
    width: usize,
    nodes: Vec<u32>,
    values: Vec<f64>,
}

impl Design {
    pub fn new(width: usize) -> Self {
        Self { width, nodes: Vec::new(), values: Vec::new() }
    }

    pub fn empty(&self) -> Self {
        Self::new(self.width)
    }

    pub fn entries(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn push(&mut self, at: &Located, weights: &[f64]) {
        for (i, root) in weights.iter().map(|weight| weight.sqrt()).enumerate() {
            self.nodes.extend(at.nodes.iter().map(|nodes| nodes[i]));
            self.values.extend(at.values.iter().map(|values| root * values[i]));
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.nodes.append(&mut other.nodes);
        self.values.append(&mut other.values);
    }

    fn rows(&self) -> impl Iterator<Item = (&[u32], &[f64])> {
        self.nodes.chunks_exact(self.width).zip(self.values.chunks_exact(self.width))
    }

    pub fn gram_diagonal(&self, nodes: usize) -> Vec<f64> {
        let mut diagonal = vec![0.0; nodes];
        self.nodes.iter().zip(&self.values).for_each(|(&node, value)| diagonal[node as usize] += value * value);
        diagonal
    }

    /// Overwrites `out` with `BᵀW B x`, in one pass over the rows.
    pub fn gram_product(&self, x: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for (nodes, values) in self.rows() {
            let at_point: f64 = nodes.iter().zip(values).map(|(&node, value)| value * x[node as usize]).sum();
            nodes.iter().zip(values).for_each(|(&node, value)| out[node as usize] += value * at_point);
        }
    }

    /// `BᵀW B`, if it has fewer entries than B. Real rows crowd into few simplices, so it often has far fewer.
    ///
    /// This is Gustavson's product, cut to the upper triangle and given up as soon as it grows too large. It costs about
    /// `width / 2` products with B, so wide d-linear rows are not tried.
    pub fn gram_if_smaller(&self, nodes: usize) -> Option<Symmetric> {
        let rows = self.entries() / self.width;
        if self.width > MAX_AXES + 1 || u32::try_from(self.entries()).is_err() {
            return None;
        }
        let starts: Vec<u32> = (0..=rows).map(|row| (row * self.width) as u32).collect();
        let positions: Vec<u32> = (0..self.entries() as u32).collect();
        let by_node = CsMatViewI::new((rows, nodes), &starts, &self.nodes, &positions).to_csc();
        let (mut gram, mut sums) = (SymmetricBuilder::new(nodes, self.entries()), vec![0.0; nodes]);
        // A node is written at the end of `touched` every time, and kept the first time that its sum turns positive.
        let mut touched = vec![0; nodes + 1];
        for column in by_node.outer_iterator() {
            let (mut diagonal, mut count) = (0.0, 0);
            for (row, &position) in column.iter() {
                let (own, later) = (self.values[position as usize], position as usize + 1..(row + 1) * self.width);
                diagonal += own * own;
                for (&node, value) in self.nodes[later.clone()].iter().zip(&self.values[later]) {
                    let (before, product) = (sums[node as usize], own * value);
                    touched[count] = node;
                    count += usize::from((before == 0.0) & (product > 0.0));
                    sums[node as usize] = before + product;
                }
            }
            touched[..count].sort_unstable();
            let take = |&node: &u32| (node, std::mem::take(&mut sums[node as usize]));
            gram.push_row(diagonal, touched[..count].iter().map(take));
            if gram.entries() > self.entries() {
                return None;
            }
        }
        Some(gram.finish())
    }
}
