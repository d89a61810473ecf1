//! The size of residuals as a product of small grids, fitted by multiplicative backfitting.

use opticom_grid::{Axis, Basis, Cells, Grid, GridSum, Points, Shape, Term};

/// Larger grids would show in the model file.
pub(super) const MAX_NODES: usize = 1024;
/// A scaled residual counts for at most this, so that one wild target cannot widen its neighbours' intervals.
const CLIP: f64 = 6.0;
/// Fewer rows cannot tell one size of error from another.
pub(super) const FEWEST_ROWS: usize = 60;
/// The rows that justify a cell.
const ROWS_PER_CELL: f64 = 30.0;
/// The best features that get a grid of their own, and those of them that are tried in pairs.
const SINGLES: usize = 12;
const PAIRED: usize = 6;
/// The rows' worth of belief that a node is average, and that its two sides are alike.
const PRIOR_ROWS: [f64; 2] = [10.0, 30.0];
/// The share of each correction that is applied.
const STEP: f64 = 0.8;

/// Rows with their residuals' sizes. The first `below` have targets below their predictions.
pub(super) struct Residuals {
    pub coordinates: Vec<f64>,
    pub sizes: Vec<f64>,
    pub weights: Vec<f64>,
    pub below: usize,
}

impl Residuals {
    fn sides(&self) -> [std::ops::Range<usize>; 2] {
        [0..self.below, self.below..self.sizes.len()]
    }

    pub fn divide_by(&mut self, scales: &[GridSum; 2]) {
        let points = Points::new(&self.coordinates, self.sizes.len());
        for (side, scale) in self.sides().into_iter().zip(scales) {
            let logarithms = scale.values(points.slice(side.clone()));
            self.sizes[side].iter_mut().zip(logarithms).for_each(|(size, logarithm)| *size *= (-logarithm).exp());
        }
    }

    /// Each residual with its sign, and its weight.
    pub fn signed(self) -> impl Iterator<Item = (f64, f64)> {
        let signed = self.sizes.into_iter().enumerate().map(move |(i, size)| if i < self.below { -size } else { size });
        signed.zip(self.weights)
    }

    /// Backfitting: single features in the order of their evidence, then pairs of the best, then the singles again.
    pub fn fit_scales(mut self, axes: &[Axis]) -> [GridSum; 2] {
        let (rows, mut scales) = (self.sizes.len(), [GridSum::default(), GridSum::default()]);
        if rows < FEWEST_ROWS || !self.normalise() {
            return scales;
        }
        let shape = |features: &[usize]| {
            let top = ((rows as f64 / ROWS_PER_CELL).log2() / features.len() as f64).max(1.0) as u8;
            let capped = |&feature: &usize| match axes[feature] {
                Axis::Line { level, missing } => (feature, Axis::Line { level: level.min(top), missing }),
                labels => (feature, labels),
            };
            let mut chosen: Vec<_> = features.iter().map(capped).collect();
            chosen.sort_by_key(|(_, axis)| axis.level());
            Shape::new(chosen).ok().filter(|shape| shape.nodes() <= MAX_NODES)
        };
        let evidence = |feature| Some((self.tally(shape(&[feature])?).evidence(axes.len()), feature));
        let mut ranked: Vec<_> = (0..axes.len()).filter_map(evidence).filter(|&(evidence, _)| evidence > 1.0).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best: Vec<usize> = ranked.iter().take(SINGLES).map(|&(_, feature)| feature).collect();
        let singles = best.iter().filter_map(|&feature| shape(&[feature]));
        let pairs = (0..best.len().min(PAIRED)).flat_map(|i| (0..i).map(move |j| [i, j]));
        let pairs = pairs.filter_map(|pair| shape(&pair.map(|i| best[i])));
        for shape in singles.clone().chain(singles).chain(pairs) {
            let tally = self.tally(shape);
            if tally.evidence(axes.len()) > 1.0 {
                let step = tally.step();
                self.divide_by(&step);
                scales.iter_mut().zip(step).for_each(|(scale, step)| scale.terms.extend(step.terms));
            }
        }
        scales
    }

    /// Brings the weights and each side's sizes to a mean near 1. False if most of a side's residuals are zero.
    fn normalise(&mut self) -> bool {
        let mean: f64 = self.weights.iter().map(|weight| weight / self.weights.len() as f64).sum();
        self.weights.iter_mut().for_each(|weight| *weight /= mean);
        self.sides().into_iter().all(|side| {
            let (sizes, rank) = (&mut self.sizes[side.clone()], side.len() * 7 / 10);
            let typical =
                if sizes.is_empty() { 0.0 } else { *sizes.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1 };
            sizes.iter_mut().for_each(|size| *size /= typical);
            typical > 0.0
        })
    }

    fn tally(&self, shape: Shape) -> Tally {
        let (points, offsets) = (Points::new(&self.coordinates, self.sizes.len()), shape.corner_offsets());
        let (mut cells, mut squares) = (Cells::default(), 0.0);
        let sums = self.sides().map(|side| {
            let mut sums = vec![[0.0; 2]; shape.nodes()];
            let (points, sizes, weights) = (points.slice(side.clone()), &self.sizes[side.clone()], &self.weights[side]);
            for block in points.blocks() {
                cells.locate(&shape, points.slice(block.clone()));
                let (nodes, corners) = cells.corner_weights();
                for (i, (size, weight)) in sizes[block.clone()].iter().zip(&weights[block]).enumerate() {
                    let size = size.min(CLIP);
                    squares += (weight * (size - 1.0)).powi(2);
                    for (offset, basis) in offsets.iter().zip(corners) {
                        let (sum, share) = (&mut sums[(nodes[i] + offset) as usize], weight * basis[i]);
                        *sum = [sum[0] + share * size, sum[1] + share];
                    }
                }
            }
            sums
        });
        Tally { shape, sums, variance: squares / self.sizes.len() as f64 }
    }
}

/// For each side and node: the sum of the sizes around the node, and the sum of their weights.
struct Tally {
    shape: Shape,
    sums: [Vec<[f64; 2]>; 2],
    /// Of one size.
    variance: f64,
}

impl Tally {
    fn mean(sums: &[[f64; 2]]) -> f64 {
        sums.iter().map(|sum| sum[0]).sum::<f64>() / sums.iter().map(|sum| sum[1]).sum::<f64>()
    }

    /// χ² for equal sizes at all nodes, over what chance would give the best of that many `features`.
    fn evidence(&self, features: usize) -> f64 {
        let (mut chi_square, mut nodes) = (0.0, 0.0_f64);
        for sums in &self.sums {
            let mean = Self::mean(sums);
            for [size, weight] in sums.iter().filter(|sum| sum[1] > 0.0) {
                (chi_square, nodes) =
                    (chi_square + (size - mean * weight).powi(2) / (weight * self.variance), nodes + 1.0);
            }
        }
        // Neighbouring nodes share rows, which takes a third off the variance along each line.
        let (overlap, luck) = ((2.0_f64 / 3.0).powi(self.shape.lines().len() as i32), (2.0 * features as f64).ln());
        chi_square / (overlap * (nodes + 2.0 * (nodes * luck).sqrt() + 2.0 * luck))
    }

    /// The logarithm of each node's mean size. A node with few rows leans on its other side, and that on 1.
    fn step(self) -> [GridSum; 2] {
        let means = self.sums.each_ref().map(|sums| Self::mean(sums));
        [0, 1].map(|side| {
            let node = |node: usize| {
                let [below, above] =
                    [0, 1].map(|side| [self.sums[side][node][0] / means[side], self.sums[side][node][1]]);
                let both = (below[0] + above[0] + PRIOR_ROWS[0]) / (below[1] + above[1] + PRIOR_ROWS[0]);
                let [size, weight] = [below, above][side];
                f64::from((STEP * ((size + PRIOR_ROWS[1] * both) / (weight + PRIOR_ROWS[1])).ln()) as f32)
            };
            let values = (0..self.shape.nodes()).map(node).collect();
            let grid = Grid::dense(self.shape.clone(), Basis::Multilinear, values).expect("there is one value a node");
            GridSum { terms: vec![Term { coefficient: 1.0, grid }] }
        })
    }
}
