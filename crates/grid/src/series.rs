//! A sparse series of Legendre polynomials: `f(u) = Σₖ cₖ ∏ₜ P_{kₜ}(2uₜ − 1)`, the spectral form of a sparse grid.
//!
//! Terms are kept as a tree in which each is its parent times one polynomial, so a term costs one multiplication.
//! A polynomial is not held at the edges of the cube. At NaN it is 0, which is its mean over the line.

use std::collections::BTreeMap;

use crate::simd::vectorised;
use crate::{GridError, Points, ShapeAxis};

/// The points that pass through the tree together.
const RUN: usize = 32;

/// A term's factors: rising axes, each with a degree of at least 1.
pub type MultiIndex = Vec<(u16, u8)>;

/// The terms of a series.
#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    constant: f64,
    degrees: Vec<u8>,
    branches: Vec<Branch>,
}

/// A term of a [`Series`]: the nearest earlier one that has one factor less, times a polynomial.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Branch {
    /// The number of its parent's factors.
    pub depth: u8,
    /// Its polynomial's place in the list of those of degree 1 and up, axis by axis.
    pub polynomial: u16,
    /// Its coefficient.
    pub coefficient: f64,
}

impl Series {
    /// The most that the highest degrees of all axes add up to.
    pub const MAX_POLYNOMIALS: usize = 512;
    /// The most factors of a term.
    pub const MAX_FACTORS: usize = 15;

    pub(crate) fn new(axes: usize, terms: impl IntoIterator<Item = (MultiIndex, f64)>) -> Result<Self, GridError> {
        let (mut tree, mut degrees) = (BTreeMap::<MultiIndex, f64>::new(), vec![0; axes]);
        for (index, coefficient) in terms {
            let fits = |&(axis, degree): &(u16, u8)| usize::from(axis) < axes && degree > 0;
            if !(index.len() <= Self::MAX_FACTORS && index.iter().all(fits) && index.is_sorted_by(|a, b| a.0 < b.0)) {
                return Err(GridError::Series);
            }
            for (depth, &(axis, degree)) in index.iter().enumerate() {
                degrees[usize::from(axis)] = degree.max(degrees[usize::from(axis)]);
                tree.entry(index[..depth].to_vec()).or_default();
            }
            *tree.entry(index).or_default() += coefficient;
        }
        let mut starts = vec![0];
        degrees.iter().for_each(|&top| starts.push(starts[starts.len() - 1] + usize::from(top)));
        if starts[axes] > Self::MAX_POLYNOMIALS {
            return Err(GridError::Series);
        }
        let branch = |(index, &coefficient): (&MultiIndex, &f64)| {
            let (&(axis, degree), parent) = index.split_last()?;
            let polynomial = (starts[usize::from(axis)] + usize::from(degree) - 1) as u16;
            Some(Branch { depth: parent.len() as u8, polynomial, coefficient })
        };
        let constant = tree.get(&Vec::new()).copied().unwrap_or_default();
        Ok(Self { constant, degrees, branches: tree.iter().filter_map(branch).collect() })
    }

    /// The coefficient of the term without factors.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// The highest degree on each axis.
    pub fn degrees(&self) -> &[u8] {
        &self.degrees
    }

    /// The other terms, each before those that it is a factor of.
    pub fn branches(&self) -> &[Branch] {
        &self.branches
    }

    /// Every term with its coefficient, the constant first.
    pub fn terms(&self) -> Vec<(MultiIndex, f64)> {
        let of_axis = |(axis, &top): (u16, &u8)| (1..=top).map(move |degree| (axis, degree));
        let factors = Vec::from_iter((0..=u16::MAX).zip(&self.degrees).flat_map(of_axis));
        let (mut terms, mut index) = (vec![(Vec::new(), self.constant)], Vec::new());
        for branch in &self.branches {
            index.truncate(branch.depth.into());
            index.push(factors[usize::from(branch.polynomial)]);
            terms.push((index.clone(), branch.coefficient));
        }
        terms
    }

    pub(crate) fn value_at(&self, axes: &[ShapeAxis], point: impl Fn(usize) -> f64) -> f64 {
        let mut table = [[0.0]; Self::MAX_POLYNOMIALS];
        self.tabulate(axes, |coordinate| [point(coordinate)], &mut table);
        self.sum(&table)[0]
    }

    pub(crate) fn add_values(&self, axes: &[ShapeAxis], points: Points<f64>, factor: f64, out: &mut [f64]) {
        let mut table = vec![[0.0; RUN]; self.polynomials()];
        vectorised(
            #[inline(always)]
            || {
                for (out, first) in out.chunks_mut(RUN).zip((0..).step_by(RUN)) {
                    self.tabulate(axes, |coordinate| run_of(points, coordinate, first), &mut table);
                    out.iter_mut().zip(self.sum(&table)).for_each(|(out, sum)| *out += factor * sum);
                }
            },
        );
    }

    pub(crate) fn add_gradients(&self, axes: &[ShapeAxis], points: Points<f64>, factor: f64, gradients: &mut [f64]) {
        let mut table = vec![[0.0; RUN]; self.polynomials()];
        let (mut by_polynomial, mut parents) = (table.clone(), vec![[0.0; RUN]; self.branches.len()]);
        vectorised(
            #[inline(always)]
            || {
                for first in (0..points.len()).step_by(RUN) {
                    self.tabulate(axes, |coordinate| run_of(points, coordinate, first), &mut table);
                    self.differentiate(&table, &mut parents, &mut by_polynomial);
                    let mut pairs = table.iter().zip(&by_polynomial);
                    for (axis, &top) in axes.iter().zip(&self.degrees) {
                        // P′ₖ = P′ₖ₋₂ + (2k − 1)·Pₖ₋₁
                        let (mut slopes, mut below, mut sum) = ([[0.0; RUN]; 2], [1.0; RUN], [0.0; RUN]);
                        for (k, (own, weight)) in (1..=usize::from(top)).zip(pairs.by_ref()) {
                            for i in 0..RUN {
                                slopes[k % 2][i] += (2 * k - 1) as f64 * below[i];
                                sum[i] += weight[i] * slopes[k % 2][i];
                            }
                            below = *own;
                        }
                        let out = &mut gradients[axis.coordinate * points.len()..][first..points.len()];
                        for ((out, sum), u) in out.iter_mut().zip(sum).zip(&points.coordinate(axis.coordinate)[first..])
                        {
                            *out += if u.is_nan() { 0.0 } else { 2.0 * factor * sum };
                        }
                    }
                }
            },
        );
    }

    fn polynomials(&self) -> usize {
        self.degrees.iter().map(|&top| usize::from(top)).sum()
    }

    #[inline(always)]
    fn tabulate<const N: usize>(&self, axes: &[ShapeAxis], point: impl Fn(usize) -> [f64; N], table: &mut [[f64; N]]) {
        let mut start = 0;
        for (axis, &top) in axes.iter().zip(&self.degrees) {
            legendre(point(axis.coordinate), &mut table[start..][..top.into()]);
            start += usize::from(top);
        }
    }

    /// Horner's rule, from the last branch to the first. Most are leaves, which only add to a sum in registers.
    #[inline(always)]
    fn sum<const N: usize>(&self, table: &[[f64; N]]) -> [f64; N] {
        // The sum of the branches so far at the present depth, and those at the depths above it.
        let (mut sum, mut present, mut above) = ([0.0; N], 0, [[0.0; N]; Self::MAX_FACTORS]);
        for &Branch { depth, polynomial, coefficient } in self.branches.iter().rev() {
            let (depth, own) = (usize::from(depth), &table[usize::from(polynomial)]);
            if depth < present {
                present = depth;
                for i in 0..N {
                    sum[i] = above[depth][i] + (coefficient + sum[i]) * own[i];
                }
                continue;
            }
            while present < depth {
                (above[present], sum) = (sum, [0.0; N]);
                present += 1;
            }
            for i in 0..N {
                sum[i] += coefficient * own[i];
            }
        }
        sum.map(|own| self.constant + own)
    }

    /// The sum's derivative by each polynomial: at each branch, its parent's product times the sum of its subtree.
    #[inline(always)]
    fn differentiate(&self, table: &[[f64; RUN]], parents: &mut [[f64; RUN]], by_polynomial: &mut [[f64; RUN]]) {
        let mut products = [[1.0; RUN]; Self::MAX_FACTORS + 1];
        for (branch, parent) in self.branches.iter().zip(&mut *parents) {
            let (depth, own) = (usize::from(branch.depth), &table[usize::from(branch.polynomial)]);
            *parent = products[depth];
            (0..RUN).for_each(|i| products[depth + 1][i] = parent[i] * own[i]);
        }
        by_polynomial.fill([0.0; RUN]);
        let mut subtrees = [[0.0; RUN]; Self::MAX_FACTORS + 1];
        for (branch, parent) in self.branches.iter().zip(&*parents).rev() {
            let (depth, place) = (usize::from(branch.depth), usize::from(branch.polynomial));
            let children = std::mem::replace(&mut subtrees[depth + 1], [0.0; RUN]);
            for i in 0..RUN {
                let subtree = branch.coefficient + children[i];
                by_polynomial[place][i] += parent[i] * subtree;
                subtrees[depth][i] += table[place][i] * subtree;
            }
        }
    }
}

/// Fills `out` with `P₁, P₂, …` of `2u − 1` at N points, by Bonnet's recurrence.
#[inline(always)]
pub fn legendre<const N: usize>(u: [f64; N], out: &mut [[f64; N]]) {
    let (mut below, mut own, mut x) = ([0.0; N], [0.0; N], [0.0; N]);
    for i in 0..N {
        (own[i], x[i]) = if u[i].is_nan() { (0.0, 0.0) } else { (1.0, 2.0 * u[i] - 1.0) };
    }
    for (k, out) in out.iter_mut().enumerate() {
        let ratio = k as f64 / (k + 1) as f64;
        for i in 0..N {
            let raised = x[i] * own[i];
            out[i] = raised + ratio * (raised - below[i]);
        }
        (below, own) = (own, *out);
    }
}

/// One coordinate of the points from `first` on, padded with zeros.
#[inline(always)]
fn run_of(points: Points<f64>, coordinate: usize, first: usize) -> [f64; RUN] {
    let mut run = [0.0; RUN];
    run.iter_mut().zip(&points.coordinate(coordinate)[first..]).for_each(|(out, &u)| *out = u);
    run
}
