//! The simplicial stencil of a grid whose last three axes have level 0, as those of the paper's wide grids can.
//!
//! The eight nodes of such a cube fill a vector. Each cube gathers the flux of all its edges in registers, so a product
//! takes one pass over the nodes, and not one for each axis.

use std::array::from_fn;

use opticom_grid::Shape;
use opticom_grid::simd::{keep_iterations_apart, vectorised};

use super::simplicial::edge_share;

/// One number for each corner, in one cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Cube([f64; 8]);

#[derive(Debug, Clone)]
pub(super) struct Cubes {
    /// For each cube: its place in `inner`, and then for each neighbour its number and its place in `outer`.
    links: Vec<[u32; 2]>,
    links_per_cube: usize,
    /// The weights of the edges inside a cube, by axis.
    inner: Vec<[Cube; 3]>,
    /// The weights of the eight edges between two cubes.
    outer: Vec<Cube>,
    /// Work space for an aligned copy of the vector, of which each cube is read many times.
    aligned: Vec<Cube>,
}

impl Cubes {
    pub fn new(shape: &Shape) -> Option<Self> {
        let (lines, _) = shape.lines().split_last_chunk::<3>().filter(|_| shape.ends_in_cube())?;
        let sizes = Vec::from_iter(lines.iter().map(|line| line.axis.nodes()));
        let volume = sizes.iter().map(|&size| (size - 1) as f64).product::<f64>().recip();
        // Both tables are indexed by the numbers of slower coordinates on the low and on the high boundary.
        let side = lines.len() + 1;
        let weights = |counts: usize, axes: usize, scale: f64| -> Cube {
            Cube(from_fn(|corner| {
                let high = (corner & axes).count_ones() as usize;
                scale * edge_share(counts / side + axes.count_ones() as usize - high, counts % side + high)
            }))
        };
        let inner = Vec::from_iter((0..side * side).map(|counts| [6, 5, 3].map(|axes| weights(counts, axes, volume))));
        let mut distinct = sizes.clone();
        distinct.dedup();
        let of_size =
            |&size: &usize| (0..side * side).map(move |n| weights(n, 7, volume * ((size - 1) as f64).powi(2)));
        let outer = Vec::from_iter(distinct.iter().flat_map(of_size));
        let tables = Vec::from_iter(sizes.iter().map(|size| distinct.iter().take_while(|&own| own != size).count()));

        let links_per_cube = 1 + sizes.iter().map(|&size| (size - 1).min(2)).sum::<usize>();
        let (mut links, mut indices) = (Vec::with_capacity(shape.nodes() / 8 * links_per_cube), vec![0; lines.len()]);
        for cube in 0..shape.nodes() as u32 / 8 {
            let count = |t: usize| side * usize::from(indices[t] == 0) + usize::from(indices[t] == sizes[t] - 1);
            let counts: usize = (0..lines.len()).map(count).sum();
            links.push([cube, counts as u32]);
            for (t, line) in lines.iter().enumerate() {
                let below = cube - u32::from(indices[t] > 0) * (line.stride / 8);
                let above = cube + u32::from(indices[t] + 1 < sizes[t]) * (line.stride / 8);
                // A cube that stands in for an absent neighbour adds no flux.
                let neighbours: &[u32] = if sizes[t] == 2 { &[below + above - cube] } else { &[below, above] };
                let place = (tables[t] * side * side + counts - count(t)) as u32;
                links.extend(neighbours.iter().map(|&neighbour| [neighbour, place]));
            }
            for t in (0..lines.len()).rev() {
                indices[t] = if indices[t] + 1 < sizes[t] { indices[t] + 1 } else { 0 };
                if indices[t] > 0 {
                    break;
                }
            }
        }
        Some(Self { links, links_per_cube, inner, outer, aligned: Vec::new() })
    }

    pub fn diagonal(&self) -> Vec<f64> {
        let of_cube = |links: &[[u32; 2]]| -> [f64; 8] {
            let ([cube, place], links) = (links[0], &links[1..]);
            let others = || links.iter().filter(|link| link[0] != cube).map(|link| &self.outer[link[1] as usize]);
            from_fn(|corner| others().chain(&self.inner[place as usize]).map(|weights| weights.0[corner]).sum())
        };
        self.links.chunks_exact(self.links_per_cube).flat_map(of_cube).collect()
    }

    pub fn add_product(&mut self, factor: f64, x: &[f64], out: &mut [f64]) {
        let (x, out) = (x.as_chunks::<8>().0, out.as_chunks_mut::<8>().0);
        vectorised(
            #[inline(always)]
            || {
                self.aligned.resize(x.len(), Cube([0.0; 8]));
                self.aligned.iter_mut().zip(x).for_each(|(aligned, &cube)| *aligned = Cube(cube));
                let (x, inner, outer) = (&self.aligned[..], &self.inner[..], &self.outer[..]);
                for ((out, &Cube(own)), links) in
                    out.iter_mut().zip(x).zip(self.links.chunks_exact(self.links_per_cube))
                {
                    let [a, b, c] = &inner[links[0][1] as usize];
                    let mut sums = [0.0; 8];
                    for i in 0..8 {
                        let flux = |weights: &Cube, axis: usize| weights.0[i] * (own[i] - own[i ^ axis]);
                        sums[i] = flux(a, 1) + flux(b, 2) + flux(c, 4);
                    }
                    for &[neighbour, place] in &links[1..] {
                        let (Cube(other), Cube(weights)) = (&x[neighbour as usize], &outer[place as usize]);
                        for i in 0..8 {
                            sums[i] += weights[i] * (own[i] - other[i]);
                        }
                        keep_iterations_apart();
                    }
                    let before = *out;
                    for i in 0..8 {
                        sums[i] = before[i] + factor * sums[i];
                    }
                    *out = sums;
                }
            },
        );
    }
}
