//! Several sums of grids on the same points, as the outputs of one model are.
//!
//! Grids of one shape share the search for a point's cell. Their values lie side by side at each node, so one vector
//! operation serves several sums.

use std::collections::BTreeMap;

use crate::simd::vectorised;
use crate::{BLOCK, Basis, Cells, Grid, GridSum, NodeTable, NodeValues, Points, Shape, Simplices, Term};

/// The sums that one vector holds.
const WIDTH: usize = 4;
type Vector = [f64; WIDTH];

/// Sums of grids, laid out to be evaluated together.
#[derive(Debug, Clone)]
pub struct GridStack {
    sums: usize,
    layers: Vec<Layer>,
    /// The grids that several sums have, each with those sums and its coefficient there.
    shared: Vec<(Grid, Vec<(usize, f64)>)>,
    /// For each sum, the grids that too few others share.
    alone: Vec<GridSum>,
}

/// The grids of one shape: multilinear ones, or simplicial ones with some of their nodes.
#[derive(Debug, Clone)]
struct Layer {
    shape: Shape,
    /// For sparse grids, the place of each node that any of them stores. The place 0 holds zeros.
    places: Option<NodeTable>,
    /// Place by place, each sum's value times its coefficient.
    values: Vec<Vector>,
}

impl GridStack {
    /// Copies the sums.
    pub fn new<'a>(sums: impl ExactSizeIterator<Item = &'a GridSum>) -> Self {
        let mut stack = Self {
            sums: sums.len(),
            layers: Vec::new(),
            shared: Vec::new(),
            alone: vec![GridSum::default(); sums.len()],
        };
        let mut by_shape: BTreeMap<_, Vec<(usize, &Term)>> = BTreeMap::new();
        for (sum, term) in sums.enumerate().flat_map(|(sum, own)| own.terms.iter().map(move |term| (sum, term))) {
            let (grid, is_sparse) = (&term.grid, matches!(term.grid.values(), NodeValues::Sparse(_)));
            by_shape
                .entry((grid.shape(), is_sparse, grid.basis() == Basis::Multilinear))
                .or_default()
                .push((sum, term));
        }
        let vectors = stack.sums.div_ceil(WIDTH);
        for ((shape, is_sparse, is_multilinear), mut rest) in by_shape {
            let mut terms = Vec::new();
            while let Some(&(_, first)) = rest.first() {
                let equal = Vec::from_iter(rest.extract_if(.., |(_, own)| own.grid == first.grid));
                match equal[..] {
                    [only] => terms.push(only),
                    _ => stack
                        .shared
                        .push((first.grid.clone(), equal.iter().map(|(sum, own)| (*sum, own.coefficient)).collect())),
                }
            }
            // A layer costs about as much as one grid for each vector.
            let pays = terms.len() > vectors && (is_sparse || (is_multilinear && shape.lines().len() <= 6));
            match pays.then(|| Layer::new(shape, is_sparse, &terms, vectors)).flatten() {
                Some(layer) => stack.layers.push(layer),
                None => terms.into_iter().for_each(|(sum, term)| stack.alone[sum].terms.push(term.clone())),
            }
        }
        stack
    }

    /// Point by point, the value of each sum.
    pub fn values(&self, points: Points<f64>) -> Vec<f64> {
        let vectors = self.sums.div_ceil(WIDTH);
        let mut padded = vec![[0.0; WIDTH]; points.len() * vectors];
        self.layers.iter().for_each(|layer| layer.add_values(points, vectors, &mut padded));
        let rows = padded.as_flattened().chunks(WIDTH * vectors);
        let mut values = Vec::from_iter(rows.flat_map(|row| &row[..self.sums]).copied());
        let mut sums = Vec::from_iter(self.alone.iter().map(|alone| alone.values(points)));
        let mut own = vec![0.0; points.len()];
        for (grid, users) in &self.shared {
            own.fill(0.0);
            grid.add_values(points, 1.0, &mut own);
            vectorised(
                #[inline(always)]
                || {
                    for &(sum, coefficient) in users {
                        sums[sum].iter_mut().zip(&own).for_each(|(sum, own)| *sum += coefficient * own);
                    }
                },
            );
        }
        for (sum, own) in sums.into_iter().enumerate() {
            values.iter_mut().skip(sum).step_by(self.sums).zip(own).for_each(|(value, own)| *value += own);
        }
        values
    }
}

impl Layer {
    /// `None` if it has more places than single precision can number.
    fn new(shape: &Shape, is_sparse: bool, terms: &[(usize, &Term)], vectors: usize) -> Option<Self> {
        let (mut values, mut places) =
            (vec![[0.0; WIDTH]; vectors * if is_sparse { 1 } else { shape.nodes() }], BTreeMap::new());
        for &(sum, Term { coefficient, grid }) in terms {
            let mut add = |place: usize, value: f64| {
                values.resize(values.len().max((place + 1) * vectors), [0.0; WIDTH]);
                values[place * vectors + sum / WIDTH][sum % WIDTH] += coefficient * value;
            };
            match grid.values() {
                NodeValues::Dense(own) => own.iter().enumerate().for_each(|(node, &value)| add(node, value)),
                NodeValues::Sparse(table) => table.entries().into_iter().for_each(|(node, value)| {
                    let next = places.len() + 1;
                    add(*places.entry(node).or_insert(next), value.into());
                }),
                NodeValues::Series(_) | NodeValues::Ridge(_) => return None,
            }
        }
        let entries = Vec::from_iter(places.into_iter().map(|(node, place)| (node, place as f32)));
        let places = is_sparse.then(|| NodeTable::new(&entries)).transpose().ok()?;
        (entries.len() < 1 << f32::MANTISSA_DIGITS).then(|| Self { shape: shape.clone(), places, values })
    }

    fn add_values(&self, points: Points<f64>, vectors: usize, out: &mut [Vector]) {
        let (mut cells, mut simplices) = (Cells::default(), Simplices::default());
        let offsets =
            if self.places.is_some() { vec![0; self.shape.lines().len() + 1] } else { self.shape.corner_offsets() };
        let mut places = vec![[0; BLOCK]; offsets.len()];
        vectorised(
            #[inline(always)]
            || {
                for (block, out) in points.blocks().zip(out.chunks_mut(BLOCK * vectors)) {
                    let weights = if let Some(table) = &self.places {
                        simplices.locate(&self.shape, points.slice(block));
                        for (places, nodes) in places.iter_mut().zip(simplices.nodes()) {
                            places.iter_mut().zip(table.get_block(nodes)).for_each(|(place, own)| *place = own as u32);
                        }
                        simplices.weights()
                    } else {
                        cells.locate(&self.shape, points.slice(block));
                        let (firsts, weights) = cells.corner_weights();
                        for (places, offset) in places.iter_mut().zip(&offsets) {
                            places.iter_mut().zip(firsts).for_each(|(place, first)| *place = first + offset);
                        }
                        weights
                    };
                    let mut first = 0;
                    while first < vectors {
                        first += match vectors - first {
                            1 => self.add_block::<1>(&places, weights, [first, vectors], out),
                            2 => self.add_block::<2>(&places, weights, [first, vectors], out),
                            3 => self.add_block::<3>(&places, weights, [first, vectors], out),
                            _ => self.add_block::<4>(&places, weights, [first, vectors], out),
                        };
                    }
                }
            },
        );
    }

    /// Adds `RUN` of each point's vectors, whose sums stay in registers. Returns that number.
    #[inline(always)]
    fn add_block<const RUN: usize>(
        &self,
        places: &[[u32; BLOCK]],
        weights: &[[f64; BLOCK]],
        [first, vectors]: [usize; 2],
        out: &mut [Vector],
    ) -> usize {
        let values = &self.values[first..];
        for (point, out) in (0..BLOCK).zip(out.chunks_exact_mut(vectors)) {
            let out: &mut [Vector; RUN] =
                out[first..].first_chunk_mut().expect("the run ends within the point's vectors");
            let mut sums = *out;
            for (places, weights) in places.iter().zip(weights) {
                let node = &values[places[point] as usize * vectors..][..RUN];
                for (sum, value) in sums.as_flattened_mut().iter_mut().zip(node.as_flattened()) {
                    *sum += weights[point] * value;
                }
            }
            *out = sums;
        }
        RUN
    }
}
