//! From coordinates to a sum of grids. Grids of one kind and equally many axes share their nodes, so that a tensor's axes
//! are a grid's axes or corners, then the grids, then the rows.

use std::collections::BTreeMap;

use opticom_grid::{Axis, Basis, GridSum, NodeValues, Ridge, Series, ShapeAxis, Term};

use super::features::last_not_above;
use super::graph::Tensor;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Multilinear,
    Simplicial,
    Sparse,
}

/// Adds the grids to `start`, which has one row.
pub(super) fn sum<'g>(grids: &GridSum, coordinates: Option<Tensor<'g>>, start: Tensor<'g>) -> Tensor<'g> {
    let (mut groups, mut sum) = (BTreeMap::<_, Vec<&Term>>::new(), start);
    for term @ Term { coefficient, grid } in &grids.terms {
        let axes = grid.shape().axes();
        let Some(coordinates) = coordinates.filter(|_| !axes.is_empty()) else {
            sum = sum + coefficient * grid.value_at(|_| 0.0);
            continue;
        };
        let own = || coordinates.pick(&[axes.len()], axes.iter().map(|entry| entry.coordinate));
        let mut join = |kind| groups.entry((kind, axes.len())).or_default().push(term);
        match (grid.values(), grid.basis()) {
            (NodeValues::Series(series), _) => sum = sum + of_series(series, own()) * *coefficient,
            (NodeValues::Ridge(ridge), _) => sum = sum + of_ridge(ridge, own()) * *coefficient,
            (NodeValues::Sparse(_), _) => join(Kind::Sparse),
            (NodeValues::Dense(_), Basis::Simplicial) => join(Kind::Simplicial),
            (NodeValues::Dense(_), Basis::Multilinear) => join(Kind::Multilinear),
        }
    }
    for (((kind, axes), terms), coordinates) in groups.into_iter().zip(coordinates.into_iter().cycle()) {
        let cells = Cells::new(&terms, axes, coordinates);
        let values = if kind == Kind::Multilinear { cells.multilinear() } else { cells.simplicial(kind) };
        sum = sum + (values * start.graph.column(&terms, |term| term.coefficient)).sum();
    }
    sum
}

/// Each row's cell in some grids, whose nodes are numbered one grid after the other. A label axis is a line on which no row
/// has a share.
#[derive(Clone, Copy)]
struct Cells<'g, 't> {
    terms: &'t [&'t Term],
    axes: usize,
    first_nodes: Tensor<'g>,
    shares: Tensor<'g>,
}

/// To the next node along a line.
fn step(entry: &ShapeAxis) -> i64 {
    if entry.axis.level().is_some() { entry.stride.into() } else { 0 }
}

/// The entries of the grids' first axes, then of their second, and so on.
fn entries<'t>(terms: &'t [&'t Term], axes: usize) -> impl Iterator<Item = &'t ShapeAxis> {
    (0..axes).flat_map(move |axis| terms.iter().map(move |term| &term.grid.shape().axes()[axis]))
}

/// The number of each grid's first node.
fn offsets(terms: &[&Term]) -> impl Iterator<Item = i64> {
    terms.iter().scan(0, |first, term| Some(std::mem::replace(first, *first + term.grid.shape().nodes() as i64)))
}

impl<'g, 't> Cells<'g, 't> {
    /// As [`Axis::place`].
    fn new(terms: &'t [&'t Term], axes: usize, coordinates: Tensor<'g>) -> Self {
        let graph = coordinates.graph;
        let each =
            |number: fn(&ShapeAxis) -> f64| graph.reals(&[axes, terms.len(), 1], entries(terms, axes).map(number));
        let last = each(|entry| match entry.axis {
            Axis::Labels { count } => count.into(),
            Axis::Line { level, .. } => f64::from((1 << level) - 1),
        });
        let read = coordinates.pick(&[axes, terms.len()], entries(terms, axes).map(|entry| entry.coordinate));
        let (is_missing, zero) = (read.is_nan(), graph.real(0.0));
        let scaled =
            is_missing.choose(last + 1.0, read * each(|entry| f64::from(1 << entry.axis.level().unwrap_or(0))));
        let cell = scaled.clamp(zero, last).to_integer().to_real();
        let shares = (scaled - cell).clamp(zero, each(|entry| entry.axis.level().is_some().into()));
        let further =
            is_missing.choose(each(|entry| matches!(entry.axis, Axis::Line { missing: true, .. }).into()), zero);
        let first_nodes = ((cell + further) * each(|entry| entry.stride.into())).sum().to_integer();
        Self { terms, axes, first_nodes: first_nodes + graph.integers(&[terms.len(), 1], offsets(terms)), shares }
    }

    fn dense(&self, nodes: Tensor<'g>) -> Tensor<'g> {
        let values = |term: &&'t Term| (0..term.grid.shape().nodes() as u32).map(|node| term.grid.node_value(node));
        nodes.graph.table(&Vec::from_iter(self.terms.iter().flat_map(values))).at(nodes)
    }

    /// Stored nodes are found by bisection.
    fn sparse(&self, nodes: Tensor<'g>) -> Tensor<'g> {
        let (graph, mut keys, mut values) = (nodes.graph, vec![-1], vec![0.0]);
        for (term, offset) in self.terms.iter().zip(offsets(self.terms)) {
            let NodeValues::Sparse(table) = term.grid.values() else { continue };
            for (node, value) in table.entries() {
                keys.push(offset + i64::from(node));
                values.push(value.into());
            }
        }
        keys.resize(keys.len().next_power_of_two(), i64::MAX);
        let (width, keys) = (keys.len(), graph.list(&keys));
        let place = last_not_above(keys, graph.list(&[0]), width, nodes);
        keys.at(place).with("Equal", nodes).choose(graph.table(&values).at(place), graph.real(0.0))
    }

    /// The corners are blended along one axis after the other.
    fn multilinear(&self) -> Tensor<'g> {
        let (Self { terms, axes, .. }, graph) = (*self, self.shares.graph);
        let offset = |corner: usize, term: &Term| {
            let entries = term.grid.shape().axes().iter().enumerate();
            entries.map(|(axis, entry)| (corner >> axis & 1) as i64 * step(entry)).sum()
        };
        let corners = (0..1 << axes).flat_map(|corner| terms.iter().map(move |term| offset(corner, term)));
        let values = self.dense(self.first_nodes + graph.integers(&[1 << axes, terms.len(), 1], corners));
        let blend = |values: Tensor<'g>, axis: usize| {
            let [low, high] = [0, 1].map(|half| values.slice(half << axis..(half + 1) << axis));
            low + self.shares.slice(axis..axis + 1) * (high - low)
        };
        (0..axes).rev().fold(values, blend).total()
    }

    /// The Kuhn simplex steps along the axes in the order of falling shares, whose gaps are the weights.
    fn simplicial(&self, kind: Kind) -> Tensor<'g> {
        let (Self { terms, axes, first_nodes, .. }, graph) = (*self, self.shares.graph);
        let [shares, order] = self.shares.sorted(axes, true);
        let places =
            order * graph.list(&[terms.len() as i64]) + graph.integers(&[terms.len(), 1], 0..terms.len() as i64);
        let steps = graph.list(&Vec::from_iter(entries(terms, axes).map(step))).at(places);
        let nodes = graph.stack(&[first_nodes, first_nodes + steps.with("CumSum", graph.integers(&[], [0]))]);
        let zeros = shares.slice(0..1) * 0.0;
        let weights = graph.stack(&[zeros + 1.0, shares]) - graph.stack(&[shares, zeros]);
        (weights * if kind == Kind::Sparse { self.sparse(nodes) } else { self.dense(nodes) }).total()
    }
}

/// Bonnet's recurrence runs on all axes at once. A term with fewer factors than others takes the polynomial 1.
fn of_series<'g>(series: &Series, coordinates: Tensor<'g>) -> Tensor<'g> {
    let (graph, is_missing, terms) = (coordinates.graph, coordinates.is_nan(), series.terms());
    let x = is_missing.choose(graph.real(0.0), coordinates * 2.0 - 1.0);
    let mut table = vec![x.slice(0..1) * 0.0 + 1.0];
    let (mut below, mut own) = (graph.real(0.0), is_missing.choose(graph.real(0.0), graph.real(1.0)));
    for k in (0..series.degrees().iter().copied().max().unwrap_or(0)).map(f64::from) {
        let raised = x * own;
        (below, own) = (own, raised + (raised - below) * (k / (k + 1.0)));
        table.push(own);
    }
    let (table, axes) = (graph.stack(&table), series.degrees().len());
    let place = |&(axis, degree): &(u16, u8)| 1 + usize::from(degree - 1) * axes + usize::from(axis);
    let factor = |at: usize| table.pick(&[terms.len()], terms.iter().map(|term| term.0.get(at).map_or(0, place)));
    let factors = terms.iter().map(|term| term.0.len()).max().unwrap_or(0);
    graph
        .reals(&[1, terms.len()], terms.iter().map(|term| term.1))
        .with("MatMul", (1..factors).map(factor).fold(factor(0), |a, b| a * b))
}

/// Each cell of the spline is the cubic with its values and slopes at both ends.
fn of_ridge<'g>(Ridge { offset, weights, profile }: &Ridge, coordinates: Tensor<'g>) -> Tensor<'g> {
    let (graph, cells) = (coordinates.graph, profile.len() - 3);
    let position = graph.reals(&[1, weights.len()], weights.iter().copied()).with("MatMul", coordinates) + *offset;
    let inside = position.clamp(graph.real(0.0), graph.real(cells as f64));
    let cell = inside.with("Min", graph.real((cells - 1) as f64)).to_integer();
    let cubic = |cell: usize| {
        let [[low, first], [high, last]] = [cell, cell + 1].map(|knot| Ridge::spline(profile, knot as f64));
        [low, first, 3.0 * (high - low) - 2.0 * first - last, 2.0 * (low - high) + first + last]
    };
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|power| graph.table(&Vec::from_iter((0..cells).map(|own| cubic(own)[power]))).at(cell));
    let t = inside - cell.to_real();
    a + t * (b + t * (c + t * d)) + (position - inside) * (b + t * (c * 2.0 + t * d * 3.0))
}
