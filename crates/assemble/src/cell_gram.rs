//! `BᵀWB` of a multilinear grid on a few lines, as a stencil with `2^k` numbers a node.
//!
//! Along one line, the product of two hats in a cell is `(1−s)²`, `s(1−s)` or `s²`. So the entry for two nodes depends
//! only on the box that they span: its lowest node, and the set of lines along which they differ. A row adds to `3^k`
//! such entries, not to `4^k`.

use opticom_grid::simd::{Lanes, Real, keep_iterations_apart, vectorised};
use opticom_grid::{BLOCK, Cells, Points, Shape};

/// A symmetric matrix that couples the nodes of each cell, for each lane. It is a sum over rows, so it merges.
#[derive(Debug, Clone)]
pub struct CellGram<L> {
    lines: usize,
    /// The largest distance between two coupled nodes. That many nodes of zeros lead `entries`.
    reach: usize,
    /// At `(reach + node) · 2^k + set`. Bit 0 of a set is the last line.
    entries: Vec<L>,
    /// For each of the `3^k` neighbours: the offset of its entry, and of its node, both counted from `−reach`.
    neighbours: Vec<(u32, u32)>,
    /// For each of a cell's `3^k` products, with the last line fastest: the offset of its entry.
    products: Vec<u32>,
}

impl<L: Lanes> CellGram<L> {
    /// The sum over no rows.
    ///
    /// Panics if the entries of one cell lie further apart than 32 bits can say. They would take at least 8 GiB.
    pub fn new(shape: &Shape) -> Self {
        let lines = shape.lines().len();
        let reach: u128 = shape.lines().iter().map(|line| u128::from(line.stride)).sum();
        // No offset below, and no step on the way to one, is larger.
        let span = (2 * reach + 1) << lines;
        assert!(
            span <= u32::MAX.into(),
            "a grid of {} nodes on {lines} lines is too large for a stencil",
            shape.nodes()
        );
        let reach = reach as u32;
        let (mut neighbours, mut products) = (vec![(reach << lines, reach)], vec![reach << lines]);
        for (position, line) in shape.lines().iter().enumerate() {
            let (bit, stride, step) = (1 << (lines - 1 - position), line.stride, line.stride << lines);
            let around =
                |&(entry, node)| [(entry - step + bit, node - stride), (entry, node), (entry + bit, node + stride)];
            neighbours = neighbours.iter().flat_map(around).collect();
            products = products.iter().flat_map(|&entry| [entry, entry + bit, entry + step]).collect();
        }
        let entries = vec![L::ZERO; (reach as usize + shape.nodes()) << lines];
        Self { lines, reach: reach as usize, entries, neighbours, products }
    }

    /// The bytes that the entries take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// For each node in turn, its `2^k` entries: the diagonal, then at `2^t` the edge to the next node along the t-th
    /// line from the end.
    pub fn by_node(&mut self) -> &mut [L] {
        &mut self.entries[self.reach << self.lines..]
    }

    /// Adds the sums of other rows on the same shape.
    pub fn merge(&mut self, other: &Self) {
        self.entries.iter_mut().zip(&other.entries).for_each(|(entry, &other)| *entry += other);
    }

    /// Adds rows, each with a weight in every lane.
    pub fn add_rows(&mut self, shape: &Shape, points: Points<L::Real>, weight: impl Fn(usize) -> L) {
        let (mut cells, mut products) = (Cells::default(), Vec::new());
        let last = self.products[self.products.len() - 1] as usize;
        vectorised(
            #[inline(always)]
            || {
                for block in points.blocks() {
                    cells.locate(shape, points.slice(block.clone()));
                    hat_products(cells.shares(), &mut products);
                    for (i, (&first, row)) in cells.first_nodes().iter().zip(block).enumerate() {
                        let (cell, weight) =
                            (&mut self.entries[(first as usize) << self.lines..][..=last], weight(row));
                        for (&offset, product) in self.products.iter().zip(&products) {
                            // SAFETY: the last offset is the largest, and `cell` reaches to it.
                            *unsafe { cell.get_unchecked_mut(offset as usize) } += weight.scale(product[i % BLOCK]);
                        }
                    }
                }
            },
        );
    }

    /// Adds rows that fall into a few classes: a row counts `weights[row] · lanes[classes[row]]`.
    ///
    /// Where rows far outnumber cells, each cell's products are first summed side by side for each class, which takes
    /// `3^(k−2)` vector steps a row.
    pub fn add_classed_rows(
        &mut self,
        shape: &Shape,
        points: Points<L::Real>,
        (classes, weights): (&[u8], &[L::Real]),
        lanes: &[L],
    ) {
        let cells: usize = shape.axes().iter().map(|entry| entry.axis.nodes() - 1).product();
        if self.lines < 2 || cells * lanes.len() > points.len() {
            return self.add_rows(shape, points, |row| lanes[usize::from(classes[row])].scale(weights[row]));
        }
        let (tiles, mut slots, mut firsts) = (self.products.len() / 9, vec![u32::MAX; shape.nodes()], Vec::new());
        let mut sums: Vec<Tile<L::Real>> = Vec::new();
        let (mut cells, mut products) = (Cells::default(), Vec::new());
        let (fast, slow) = (TileFactor::new(|entry| entry % 3), TileFactor::new(|entry| entry / 3));
        vectorised(
            #[inline(always)]
            || {
                for block in points.blocks() {
                    cells.locate(shape, points.slice(block.clone()));
                    let (outer, inner) = cells.shares().split_at(self.lines - 2);
                    hat_products(outer, &mut products);
                    for (i, (&first, row)) in cells.first_nodes().iter().zip(block).enumerate() {
                        let (i, slot) = (i % BLOCK, &mut slots[first as usize]);
                        if *slot == u32::MAX {
                            *slot = u32::try_from(sums.len()).expect("the tiles of one call take less than 256 GiB");
                            sums.resize(sums.len() + tiles * lanes.len(), Tile([L::Real::ZERO; 16]));
                            firsts.push(first as usize);
                        }
                        let tile = slow.times(inner[0][i], fast.times(inner[1][i], [weights[row]; 16]));
                        let own = &mut sums[*slot as usize + tiles * usize::from(classes[row])..][..tiles];
                        for (sum, product) in own.iter_mut().zip(&products) {
                            let (mut total, product) = (sum.0, product[i]);
                            for entry in 0..16 {
                                total[entry] += tile[entry] * product;
                            }
                            sum.0 = total;
                            keep_iterations_apart();
                        }
                    }
                }
                for (first, sums) in firsts.iter().zip(sums.chunks(tiles * lanes.len())) {
                    for (tile, offsets) in self.products.as_chunks::<9>().0.iter().enumerate() {
                        let mut totals = [L::ZERO; 9];
                        for (class, lanes) in lanes.iter().enumerate() {
                            let sum = &sums[class * tiles + tile].0;
                            totals.iter_mut().zip(sum).for_each(|(total, &sum)| *total += lanes.scale(sum));
                        }
                        for (&offset, total) in offsets.iter().zip(totals) {
                            self.entries[(first << self.lines) + offset as usize] += total;
                        }
                    }
                }
            },
        );
    }

    /// `out = BᵀWB x`, in `3^k` steps a node. `padded` is work space.
    pub fn apply(&self, x: &[L], out: &mut [L], padded: &mut Vec<L>) {
        /// Nodes that share each look-up of a neighbour's offsets, and whose sums hide each other's latency.
        const RUN: usize = 4;
        assert_eq!((self.reach + x.len()) << self.lines, self.entries.len(), "one unknown a node");
        // A neighbour beyond the boundary wraps round to some other node, but its entry is zero.
        padded.clear();
        padded.resize(self.reach, L::ZERO);
        padded.extend_from_slice(x);
        padded.resize(x.len() + 2 * self.reach, L::ZERO);
        vectorised(
            #[inline(always)]
            || {
                let (runs, rest) = out[..x.len()].as_chunks_mut::<RUN>();
                for (run, out) in runs.iter_mut().enumerate() {
                    *out = self.apply_run(padded, run * RUN);
                }
                for (i, out) in rest.iter_mut().enumerate() {
                    [*out] = self.apply_run(padded, runs.len() * RUN + i);
                }
            },
        );
    }

    #[inline(always)]
    fn apply_run<const RUN: usize>(&self, padded: &[L], first: usize) -> [L; RUN] {
        let entries = &self.entries[first << self.lines..(first + RUN + self.reach) << self.lines];
        let x = &padded[first..first + RUN + 2 * self.reach];
        let mut sums = [L::ZERO; RUN];
        for &(entry, node) in &self.neighbours {
            for (i, sum) in sums.iter_mut().enumerate() {
                // SAFETY: an entry's offset is below `(reach + 1) · 2^k`, and a node's is at most `2 · reach`.
                *sum += unsafe {
                    *entries.get_unchecked((i << self.lines) + entry as usize) * *x.get_unchecked(i + node as usize)
                };
            }
        }
        sums
    }
}

/// The nine products of the last two lines, padded to a whole vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile<R>([R; 16]);

/// One line's factor in each entry of a tile, written as `(a + b·s)(c + d·s)`.
struct TileFactor<R>([[R; 16]; 4]);

impl<R: Real> TileFactor<R> {
    fn new(power: impl Fn(usize) -> usize) -> Self {
        let forms = [[1.0, -1.0, 1.0, -1.0], [1.0, -1.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]];
        Self(std::array::from_fn(|term| std::array::from_fn(|entry| R::from_f64(forms[power(entry % 9)][term]))))
    }

    #[inline(always)]
    fn times(&self, share: R, mut tile: [R; 16]) -> [R; 16] {
        let [a, b, c, d] = &self.0;
        for entry in 0..16 {
            tile[entry] = tile[entry] * ((a[entry] + b[entry] * share) * (c[entry] + d[entry] * share));
        }
        tile
    }
}

/// The `3^k` products of `(1−s)²`, `s(1−s)` and `s²` over the given lines, the last fastest.
#[inline(always)]
fn hat_products<R: Real>(shares: &[[R; BLOCK]], products: &mut Vec<[R; BLOCK]>) {
    products.resize(3_usize.pow(shares.len() as u32), [R::ZERO; BLOCK]);
    products[0] = [R::ONE; BLOCK];
    let mut count = 1;
    for shares in shares.iter().rev() {
        let (low, rest) = products.split_at_mut(count);
        let (mixed, high) = rest.split_at_mut(count);
        for ((low, mixed), high) in low.iter_mut().zip(mixed).zip(high) {
            for i in 0..BLOCK {
                let (s, t, product) = (shares[i], R::ONE - shares[i], low[i]);
                (low[i], mixed[i], high[i]) = (product * (t * t), product * (s * t), product * (s * s));
            }
        }
        count *= 3;
    }
}
