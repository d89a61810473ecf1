//! The simplicial `BᵀW B` of a grid whose last three axes have level 0, multiplied where it was summed.
//!
//! Two neighbouring cubes of eight nodes share a block of 27 consecutive [midpoints](super::midpoints), each of which
//! joins a corner of the lower cube to one of the upper. Once x is spread out to those 27 places, a block's product is
//! element-wise, and needs no column numbers.

use opticom_grid::simd::{keep_iterations_apart, vectorised};

const BLOCK: usize = 27;
/// A block is read as whole vectors. The numbers past its end meet zeros.
const WIDE: usize = 32;
pub(super) const SPARE: usize = WIDE - BLOCK;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Spread([f64; WIDE]);

/// The corner of the lower cube and that of the upper one, for each of a block's midpoints.
const CORNERS: [[usize; 2]; BLOCK] = {
    let (mut corners, mut place) = ([[0; 2]; BLOCK], 0);
    while place < BLOCK {
        let [a, b, c] = [place % 3, place / 3 % 3, place / 9];
        corners[place] = [a / 2 + b / 2 * 2 + c / 2 * 4, a.div_ceil(2) + b.div_ceil(2) * 2 + c.div_ceil(2) * 4];
        place += 1;
    }
    corners
};

#[inline(always)]
fn spread(cube: &[f64; 8], end: usize) -> Spread {
    let mut places = [0.0; WIDE];
    for place in 0..BLOCK {
        places[place] = cube[CORNERS[place][end] & 7];
    }
    Spread(places)
}

#[derive(Debug, Clone)]
pub(super) struct Blocked {
    /// With half of the diagonal, which a product meets from both sides.
    sums: Vec<f64>,
    pub diagonal: Vec<f64>,
    /// For each cube, itself and its upper neighbours, each with the start of their block.
    neighbours: Vec<Vec<[u32; 2]>>,
}

impl Blocked {
    /// `positions` has `p(a)` for each node.
    pub fn new(mut sums: Vec<f64>, positions: &[u32], neighbours: Vec<Vec<[u32; 2]>>) -> Self {
        let diagonal = positions.iter().map(|&p| sums[2 * p as usize]).collect();
        positions.iter().for_each(|&p| sums[2 * p as usize] /= 2.0);
        sums.extend([0.0; SPARE]);
        Self { sums, diagonal, neighbours }
    }

    pub fn entries(&self) -> usize {
        self.sums.len() - SPARE
    }

    /// Overwrites `out` with the product.
    pub fn product(&self, x: &[f64], out: &mut [f64]) {
        let (x, out) = (x.as_chunks::<8>().0, out.as_chunks_mut::<8>().0);
        let mut uppers = Vec::from_iter(x.iter().map(|cube| [spread(cube, 1), Spread([0.0; WIDE])]));
        let all = &self.sums[..];
        vectorised(
            #[inline(always)]
            || {
                for (cube, (out, neighbours)) in out.iter_mut().zip(&self.neighbours).enumerate() {
                    let (own, mut sums) = (spread(&x[cube], 0).0, [0.0; WIDE]);
                    for &[other, start] in neighbours {
                        let block: [f64; WIDE] = *all[start as usize..].first_chunk().expect("there is room to spare");
                        let [Spread(x), Spread(mut image)] = uppers[other as usize];
                        for i in 0..WIDE {
                            sums[i] += block[i] * x[i];
                            image[i] += block[i] * own[i];
                        }
                        uppers[other as usize][1].0 = image;
                        keep_iterations_apart();
                    }
                    // Only this cube and earlier ones have it for an upper neighbour, so its sums are complete.
                    let (image, mut total) = (&uppers[cube][1].0, [0.0; 8]);
                    for i in 0..BLOCK {
                        total[CORNERS[i][0] & 7] += sums[i];
                        total[CORNERS[i][1] & 7] += image[i];
                    }
                    *out = total;
                }
            },
        );
    }
}
