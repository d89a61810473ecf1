//! Rising curves from (0, 0) to (1, 1): the shapes of warps, before they are put into an input's units.

use opticom_model::{InvalidModel, NumericInput, Warp};

use crate::Tuning;

/// The segments of a curve that magnifies one end.
const POWER_SEGMENTS: u8 = 32;

/// The vertices of a piecewise linear curve.
pub(super) struct Curve(Vec<(f64, f64)>);

impl Curve {
    /// Between linear and the ranks, so that cells are neither empty nor so long that they hide a tail. Wiggles that
    /// `rows` random draws could cause are left out, because every kink of a warp is a kink of the model.
    pub fn balanced(numeric: &NumericInput, rows: usize, rank_share: f64) -> Self {
        let values = [&[numeric.min][..], &numeric.quantiles, &[numeric.max]].concat();
        let mut passed = 0.0;
        let mid_rank = |tie: &[f64]| {
            passed += tie.len() as f64;
            (tie[0], passed - tie.len() as f64 / 2.0)
        };
        let ranks: Vec<(f64, f64)> = values.chunk_by(|a, b| a == b).map(mid_rank).collect();
        let [first, .., last] = ranks[..] else { return Self(vec![(0.0, 0.0), (1.0, 1.0)]) };
        let blend = |&(x, rank): &(f64, f64)| {
            let (x, rank) = ((x - first.0) / (last.0 - first.0), (rank - first.1) / (last.1 - first.1));
            (x, x + rank_share * (rank - x))
        };
        let tolerance = 0.02 + 0.7 / (rows as f64).sqrt();
        Self(simplified(&Vec::from_iter(ranks.iter().map(blend)), tolerance)).rounded().rounded()
    }

    pub fn is_straight(&self) -> bool {
        self.0.len() == 2
    }

    /// Cuts every inner corner (Chaikin).
    fn rounded(self) -> Self {
        let towards = |from: (f64, f64), to: (f64, f64)| (0.75 * from.0 + 0.25 * to.0, 0.75 * from.1 + 0.25 * to.1);
        let cuts = self.0.windows(3).flat_map(|corner| [towards(corner[1], corner[0]), towards(corner[1], corner[2])]);
        Self([(0.0, 0.0)].into_iter().chain(cuts).chain([(1.0, 1.0)]).collect())
    }

    /// The curve to about that power, from its low end and from its high end.
    pub fn magnified(&self, power: f64) -> Result<[Self; 2], InvalidModel> {
        let (xs, heights) = self.0.iter().copied().unzip();
        let inverse = Warp::new(heights, xs)?;
        let through = |height: &dyn Fn(f64) -> f64| {
            let steps = (0..=POWER_SEGMENTS).map(|step| f64::from(step) / f64::from(POWER_SEGMENTS));
            Self(steps.map(|u| (inverse.apply(height(u)), u)).collect())
        };
        let power = |u: f64| u.powf(power.recip()) * (1.0 - Tuning::STEEPEST_VIEW.recip()) + u / Tuning::STEEPEST_VIEW;
        Ok([through(&power), through(&|u| 1.0 - power(1.0 - u))])
    }

    /// The warp that follows this curve over an input's range. Knots that rounding makes equal are dropped.
    pub fn over(&self, numeric: &NumericInput) -> Result<Warp, InvalidModel> {
        let (min, max) = (numeric.min, numeric.max);
        let knot = |share: f64| if share < 1.0 { (min + share * (max - min)).min(max) } else { max };
        let mut points: Vec<(f64, f64)> = self.0.iter().map(|&(share, value)| (knot(share), value)).collect();
        points.dedup_by(|later, earlier| later.0 <= earlier.0);
        let (knots, values) = points.into_iter().unzip();
        Warp::new(knots, values)
    }
}

/// Few vertices that stay within `tolerance` of the curve (Douglas and Peucker).
fn simplified(curve: &[(f64, f64)], tolerance: f64) -> Vec<(f64, f64)> {
    let (first, last) = (curve[0], curve[curve.len() - 1]);
    let chord = |x: f64| first.1 + (x - first.0) / (last.0 - first.0) * (last.1 - first.1);
    let distance = |i: usize| (curve[i].1 - chord(curve[i].0)).abs();
    match (1..curve.len() - 1).max_by(|&a, &b| distance(a).total_cmp(&distance(b))) {
        Some(farthest) if distance(farthest) > tolerance => {
            [&simplified(&curve[..=farthest], tolerance)[..], &simplified(&curve[farthest..], tolerance)[1..]].concat()
        }
        _ => vec![first, last],
    }
}
