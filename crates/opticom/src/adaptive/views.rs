//! The coordinates that the search may use: a few views of each input.

use opticom_adapt::{Coordinate, Role, knob};
use opticom_grid::Axis;
use opticom_model::{CategoricalInput, Feature, Input, InputKind, InvalidModel, NumericInput, Warp};

/// The finest line on an input with many distinct values.
const TOP_LEVEL: u8 = 11;
/// Wider tables get no alternative views, which would multiply their memory.
const MAX_INPUTS_WITH_ALTERNATIVES: usize = 64;

/// Features, and what the search needs to know of each.
#[derive(Default)]
pub(super) struct Views {
    pub features: Vec<Feature>,
    pub coordinates: Vec<Coordinate>,
}

impl Views {
    pub fn new(inputs: &[Input], rows: usize) -> Result<Self, InvalidModel> {
        let mut views = Self::default();
        let alternatives = inputs.len() <= MAX_INPUTS_WITH_ALTERNATIVES;
        for (position, input) in inputs.iter().enumerate() {
            let gaps = input.missing_share > 0.0;
            match &input.kind {
                InputKind::Numeric(numeric) => views.add_numeric(position, numeric, gaps, rows, alternatives)?,
                InputKind::Categorical(categorical) => views.add_categorical(position, categorical, gaps),
            }
        }
        Ok(views)
    }

    fn add_categorical(&mut self, input: usize, categorical: &CategoricalInput, gaps: bool) {
        let labels = categorical.labels.len() as u32;
        let count = labels + u32::from(gaps);
        if count > 1 {
            let coordinates = (0..labels).map(f64::from).collect();
            self.features.push(Feature::Label { input, coordinates, missing: labels.into(), unseen: count.into() });
            self.coordinates.push(Coordinate {
                input,
                finest: Axis::Labels { count },
                role: Role::Main,
                linear: false,
                oblique: false,
            });
        }
    }

    fn add_numeric(
        &mut self,
        input: usize,
        numeric: &NumericInput,
        gaps: bool,
        rows: usize,
        alternatives: bool,
    ) -> Result<(), InvalidModel> {
        if numeric.min == numeric.max && !gaps {
            return Ok(());
        }
        let ranks = rank_curve(numeric);
        let level = match ranks.len() {
            distinct @ ..100 => ((distinct.max(2) - 1) as f64).powf(1.3).log2().ceil() as u8,
            _ => TOP_LEVEL,
        };
        let mut add = |warp: Warp, role, linear: bool, own_node: bool| {
            let missing = if own_node { f64::NAN } else { warp.apply(numeric.median()) };
            self.features.push(Feature::Number { input, warp, missing });
            self.coordinates.push(Coordinate {
                input,
                finest: Axis::Line { level, missing: own_node },
                role,
                linear,
                oblique: false,
            });
        };
        let half = knob("half", 0.5);
        let blend = |&(x, rank): &(f64, f64)| (x, half * rank + (1.0 - half) * x);
        let curve = simplify(&Vec::from_iter(ranks.iter().map(blend)), knob("wtol", 0.02) + 0.7 / (rows as f64).sqrt());
        let straight = curve.len() <= 2;
        let curve = round_corners(round_corners(curve));
        add(to_warp(numeric, &curve)?, Role::Main, straight && !gaps, gaps);
        if alternatives && (!straight || gaps) {
            let (low, high) = fences(numeric);
            add(Warp::linear(low, high)?, Role::Alternative, true, false);
        }
        if alternatives && level > 4 && knob("power", 1.0) > 0.0 {
            let inverse = Warp::new(curve.iter().map(|p| p.1).collect(), curve.iter().map(|p| p.0).collect())?;
            let steps = || (0..=32).map(|i| f64::from(i) / 32.0);
            let power = knob("pw", 2.5);
            let low: Vec<_> = steps().map(|u| (inverse.apply(u.powf(power)), u)).collect();
            let high: Vec<_> = steps().map(|u| (inverse.apply(1.0 - (1.0 - u).powf(power)), u)).collect();
            add(to_warp(numeric, &low)?, Role::Alternative, false, gaps);
            add(to_warp(numeric, &high)?, Role::Alternative, false, gaps);
        }
        Ok(())
    }
}

/// The distinct quantiles with their mid-ranks, both scaled to run from 0 to 1.
fn rank_curve(numeric: &NumericInput) -> Vec<(f64, f64)> {
    let values: Vec<f64> = [numeric.min].iter().chain(&numeric.quantiles).chain(&[numeric.max]).copied().collect();
    let mut passed = 0.0;
    let ties = values.chunk_by(|a, b| a == b).map(|tie| {
        passed += tie.len() as f64;
        (tie[0], passed - tie.len() as f64 / 2.0)
    });
    let curve: Vec<(f64, f64)> = ties.collect();
    let (first, last) = (curve[0], curve[curve.len() - 1]);
    if curve.len() == 1 {
        return vec![(0.0, 0.0)];
    }
    curve
        .iter()
        .map(|point| ((point.0 - first.0) / (last.0 - first.0), (point.1 - first.1) / (last.1 - first.1)))
        .collect()
}

/// The fewest vertices that stay within `tolerance` of the curve (Douglas and Peucker).
fn simplify(curve: &[(f64, f64)], tolerance: f64) -> Vec<(f64, f64)> {
    let [first, .., last] = curve else { return curve.to_vec() };
    let distance =
        |i: usize| (curve[i].1 - first.1 - (curve[i].0 - first.0) / (last.0 - first.0) * (last.1 - first.1)).abs();
    match (1..curve.len() - 1).max_by(|&a, &b| distance(a).total_cmp(&distance(b))) {
        Some(farthest) if distance(farthest) > tolerance => {
            [&simplify(&curve[..=farthest], tolerance)[..], &simplify(&curve[farthest..], tolerance)[1..]].concat()
        }
        _ => vec![*first, *last],
    }
}

/// Cuts every inner corner (Chaikin), so that a smooth function stays smooth on the warped axis.
fn round_corners(curve: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    let [first, _, .., last] = curve[..] else { return curve };
    let towards = |from: (f64, f64), to: (f64, f64)| (0.75 * from.0 + 0.25 * to.0, 0.75 * from.1 + 0.25 * to.1);
    let cuts = curve.windows(3).flat_map(|corner| [towards(corner[1], corner[0]), towards(corner[1], corner[2])]);
    [first].into_iter().chain(cuts).chain([last]).collect()
}

/// Puts a curve on the unit square into the input's units. Knots that rounding makes equal are dropped.
fn to_warp(numeric: &NumericInput, curve: &[(f64, f64)]) -> Result<Warp, InvalidModel> {
    let knot = |share: f64| {
        if share < 1.0 { (numeric.min + share * (numeric.max - numeric.min)).min(numeric.max) } else { numeric.max }
    };
    let mut points: Vec<(f64, f64)> = curve.iter().map(|&(share, value)| (knot(share), value)).collect();
    points.dedup_by(|later, earlier| later.0 <= earlier.0);
    let (knots, values) = points.into_iter().unzip();
    Warp::new(knots, values)
}

/// The range, less wild values that would otherwise steer a linear fit.
fn fences(numeric: &NumericInput) -> (f64, f64) {
    let count = numeric.quantiles.len();
    let (low, high) = (numeric.quantiles[count / 20], numeric.quantiles[count - 1 - count / 20]);
    let reach = if low < high { knob("fence", 2.0) * (high - low) } else { f64::INFINITY };
    (numeric.min.max(low - reach), numeric.max.min(high + reach))
}
