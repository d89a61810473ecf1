//! A function given by its values at the nodes of one grid.

use crate::simd::vectorised;
use crate::{
    Cells, GridError, MAX_AXES, MultiIndex, NodeTable, Points, Ridge, Series, Shape, ShapeAxis, Simplices, interpolate,
};

/// How a grid interpolates between its nodes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Basis {
    /// Linear on each Kuhn simplex: k + 1 nodes a point.
    #[default]
    Simplicial,
    /// Linear along each line: 2^k nodes a point.
    Multilinear,
}

/// The values at a grid's nodes, or what stands in their place.
#[derive(Debug, Clone, PartialEq)]
pub enum NodeValues {
    /// One value a node, in node order.
    Dense(Vec<f64>),
    /// The values of some nodes; the others are zero. Only simplicial grids have this form.
    Sparse(NodeTable),
    /// Coefficients of polynomials.
    Series(Series),
    /// Coefficients of splines along one direction.
    Ridge(Ridge),
}

/// A continuous, piecewise polynomial function on one grid.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    shape: Shape,
    basis: Basis,
    values: NodeValues,
}

impl Grid {
    /// A grid with a value at every node.
    pub fn dense(shape: Shape, basis: Basis, values: Vec<f64>) -> Result<Self, GridError> {
        GridError::check_count(shape.nodes(), &values)?;
        Ok(Self { shape, basis, values: NodeValues::Dense(values) })
    }

    /// The full grid of a level that takes a function's values at its nodes.
    ///
    /// ```
    /// use opticom_grid::{Basis, Grid};
    ///
    /// let grid = Grid::interpolating(&[2, 0], Basis::Multilinear, |x| x[0] * x[0] + x[1])?;
    /// assert_eq!(grid.value_at(|t| [0.75, 0.5][t]), 1.0625);
    /// # Ok::<(), opticom_grid::GridError>(())
    /// ```
    pub fn interpolating(
        level: &[u8],
        basis: Basis,
        mut function: impl FnMut(&[f64]) -> f64,
    ) -> Result<Self, GridError> {
        let (shape, mut point) = (Shape::full(level)?, vec![0.0; level.len()]);
        let value = |node: u32| {
            for (x, line) in point.iter_mut().zip(shape.lines()) {
                let count = line.axis.nodes() as u32;
                *x = f64::from(node / line.stride % count) / f64::from(count - 1);
            }
            function(&point)
        };
        let values = (0..shape.nodes() as u32).map(value).collect();
        Self::dense(shape, basis, values)
    }

    /// A simplicial grid that is zero at every node but the given ones.
    pub fn sparse(shape: Shape, entries: &[(u32, f32)]) -> Result<Self, GridError> {
        if entries.iter().any(|&(node, _)| node as usize >= shape.nodes()) {
            return Err(GridError::StoredNodes);
        }
        Ok(Self { shape, basis: Basis::Simplicial, values: NodeValues::Sparse(NodeTable::new(entries)?) })
    }

    /// A series whose axes read these coordinates. Terms of one index add up.
    ///
    /// ```
    /// // 1 + 2·P₁(x)·P₂(y), with x = 2u₃ − 1 and y = 2u₀ − 1.
    /// let grid = opticom_grid::Grid::series(&[3, 0], [(vec![], 1.0), (vec![(0, 1), (1, 2)], 2.0)])?;
    /// assert_eq!(grid.value_at(|t| [0.5, 0.0, 0.0, 0.75][t]), 0.5);
    /// # Ok::<(), opticom_grid::GridError>(())
    /// ```
    pub fn series(
        coordinates: &[usize],
        terms: impl IntoIterator<Item = (MultiIndex, f64)>,
    ) -> Result<Self, GridError> {
        let values = NodeValues::Series(Series::new(coordinates.len(), terms)?);
        Ok(Self { shape: Shape::without_nodes(coordinates), basis: Basis::default(), values })
    }

    /// A ridge whose axes read these coordinates.
    pub fn ridge(coordinates: &[usize], ridge: Ridge) -> Result<Self, GridError> {
        ridge.check(coordinates.len())?;
        Ok(Self { shape: Shape::without_nodes(coordinates), basis: Basis::default(), values: NodeValues::Ridge(ridge) })
    }

    /// The name of its basis: `simplicial`, `multilinear`, `legendre` or `ridge`.
    pub fn kind(&self) -> &'static str {
        match (&self.values, self.basis) {
            (NodeValues::Series(_), _) => "legendre",
            (NodeValues::Ridge(_), _) => "ridge",
            (_, Basis::Simplicial) => "simplicial",
            (_, Basis::Multilinear) => "multilinear",
        }
    }

    /// The axes.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Makes each axis read the coordinate `new(old)`.
    pub fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        self.shape.renumber(new);
    }

    /// How the grid interpolates, if it has nodes.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// The values at the nodes.
    pub fn values(&self) -> &NodeValues {
        &self.values
    }

    /// The values of a dense grid, to change in place.
    pub fn dense_values_mut(&mut self) -> Option<&mut [f64]> {
        match &mut self.values {
            NodeValues::Dense(values) => Some(values),
            _ => None,
        }
    }

    /// The number of values that the grid stores.
    pub fn stored_nodes(&self) -> usize {
        match &self.values {
            NodeValues::Dense(values) => values.len(),
            NodeValues::Sparse(table) => table.len(),
            NodeValues::Series(series) => series.branches().len() + 1,
            NodeValues::Ridge(ridge) => ridge.weights.len() + ridge.profile.len(),
        }
    }

    /// The value at one node. Panics unless the grid has that node.
    #[inline]
    pub fn node_value(&self, node: u32) -> f64 {
        match &self.values {
            NodeValues::Dense(values) => values[node as usize],
            NodeValues::Sparse(table) => table.get(node).into(),
            NodeValues::Series(_) | NodeValues::Ridge(_) => panic!("a {} function has no nodes", self.kind()),
        }
    }

    /// The value at the point whose coordinates `point` gives. Allocates nothing.
    pub fn value_at(&self, point: impl Fn(usize) -> f64) -> f64 {
        match &self.values {
            NodeValues::Series(series) => return series.value_at(self.shape.axes(), point),
            NodeValues::Ridge(ridge) => return ridge.value_at(self.shape.axes(), point),
            NodeValues::Dense(_) | NodeValues::Sparse(_) => {}
        }
        let place = |entry: &ShapeAxis| entry.axis.place(point(entry.coordinate));
        let (lines, mut node) = (self.shape.lines(), 0);
        for entry in self.shape.labels() {
            node += place(entry).0 * entry.stride;
        }
        if let (Basis::Multilinear, NodeValues::Dense(values)) = (self.basis, &self.values) {
            let mut shares = [0.0; MAX_AXES];
            for (entry, share) in lines.iter().zip(&mut shares) {
                let cell;
                (cell, *share) = place(entry);
                node += cell * entry.stride;
            }
            return interpolate::in_cell(&values[node as usize..], lines, &shares);
        }
        // With the number of lines known, the loops unroll and the sort stays in registers.
        match lines.len() {
            1 => self.in_simplex::<1>(lines, node, place),
            2 => self.in_simplex::<2>(lines, node, place),
            3 => self.in_simplex::<3>(lines, node, place),
            4 => self.in_simplex::<4>(lines, node, place),
            5 => self.in_simplex::<5>(lines, node, place),
            6 => self.in_simplex::<6>(lines, node, place),
            _ => self.in_simplex::<MAX_AXES>(lines, node, place),
        }
    }

    /// Walks the Kuhn simplex of at most `K` lines. The sort has no branch, since the order is unpredictable.
    #[inline(always)]
    fn in_simplex<const K: usize>(
        &self,
        lines: &[ShapeAxis],
        mut node: u32,
        place: impl Fn(&ShapeAxis) -> (u32, f64),
    ) -> f64 {
        let (mut shares, mut steps) = ([0.0; K], [0; K]);
        for (line, entry) in lines.iter().enumerate() {
            let (cell, share) = place(entry);
            (node, shares[line], steps[line]) = (node + cell * entry.stride, share, entry.stride);
            for i in (0..line).rev() {
                let (a, b) = (shares[i], shares[i + 1]);
                let difference = (steps[i] ^ steps[i + 1]) & u32::from(a < b).wrapping_neg();
                (shares[i], shares[i + 1]) = (if b > a { b } else { a }, if a < b { a } else { b });
                (steps[i], steps[i + 1]) = (steps[i] ^ difference, steps[i + 1] ^ difference);
            }
        }
        let (mut value, mut above) = (0.0, 1.0);
        for (&share, step) in shares.iter().zip(steps).take(lines.len()) {
            value += (above - share) * self.node_value(node);
            (above, node) = (share, node + step);
        }
        value + above * self.node_value(node)
    }

    /// Adds `factor` times the value at each point to `out`, with the same bits as [`Grid::value_at`].
    ///
    /// This kernel panics if a length is wrong. [`GridSum::evaluate`](crate::GridSum::evaluate) checks its input.
    pub fn add_values(&self, points: Points<f64>, factor: f64, out: &mut [f64]) {
        assert_eq!(points.len(), out.len(), "one output a point");
        vectorised(
            #[inline(always)]
            || match (self.basis, &self.values) {
                (Basis::Multilinear, NodeValues::Dense(values)) => {
                    let mut cells = Cells::default();
                    for block in points.blocks() {
                        cells.locate(&self.shape, points.slice(block.clone()));
                        interpolate::add_block(&self.shape, values, &cells, factor, &mut out[block]);
                    }
                }
                (_, NodeValues::Dense(values)) => {
                    self.add_simplicial(points, factor, out, values);
                }
                (_, NodeValues::Sparse(table)) => self.add_sparse(points, factor, out, table),
                (_, NodeValues::Series(series)) => series.add_values(self.shape.axes(), points, factor, out),
                (_, NodeValues::Ridge(ridge)) => ridge.add(self.shape.axes(), points, factor, [out, &mut []]),
            },
        );
    }

    #[inline(always)]
    fn add_sparse(&self, points: Points<f64>, factor: f64, out: &mut [f64], table: &NodeTable) {
        let mut simplices = Simplices::default();
        for block in points.blocks() {
            simplices.locate(&self.shape, points.slice(block.clone()));
            let mut sums = [0.0; crate::BLOCK];
            for (nodes, weights) in simplices.nodes().iter().zip(simplices.weights()) {
                for ((sum, value), weight) in sums.iter_mut().zip(&table.get_block(nodes)).zip(weights) {
                    *sum += weight * f64::from(*value);
                }
            }
            out[block].iter_mut().zip(&sums).for_each(|(out, sum)| *out += factor * sum);
        }
    }

    #[inline(always)]
    fn add_simplicial(&self, points: Points<f64>, factor: f64, out: &mut [f64], values: &[f64]) {
        let mut simplices = Simplices::default();
        for block in points.blocks() {
            simplices.locate(&self.shape, points.slice(block.clone()));
            // Eight sums at a time stay in registers. Those past the block's end read any node, and are not used.
            let mut sums = [0.0; crate::BLOCK];
            for (eight, out) in sums.as_chunks_mut::<8>().0.iter_mut().take(block.len().div_ceil(8)).enumerate() {
                let mut sums = [0.0; 8];
                for (nodes, weights) in simplices.nodes().iter().zip(simplices.weights()) {
                    let (nodes, weights) = (&nodes.as_chunks::<8>().0[eight], &weights.as_chunks::<8>().0[eight]);
                    for i in 0..8 {
                        // SAFETY: there is a value for each node, and `simplices` has located only cells of this shape.
                        // An entry past the block's end starts from such a cell or from the first, and steps alike.
                        // Being volatile, the loads do not become a hardware gather, which is slower.
                        sums[i] += weights[i] * unsafe { values.as_ptr().add(nodes[i] as usize).read_volatile() };
                    }
                }
                *out = sums;
            }
            out[block].iter_mut().zip(&sums).for_each(|(out, sum)| *out += factor * sum);
        }
    }
}
