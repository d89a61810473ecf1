//! The coordinates that the search may use: a few views of each input.

use opticom_adapt::{Coordinate, Problem, Role};
use opticom_grid::{Axis, BLOCK, Points};
use opticom_model::{CategoricalInput, Feature, Input, InputKind, InvalidModel, NumericInput, Rows, Warp};
use rayon::prelude::*;

use super::curve::Curve;
use super::sample::Sample;
use crate::{Dataset, Error};

/// The finest line on an input with many distinct values.
const TOP_LEVEL: u8 = 11;
/// Fewer missing values cannot train a node of their own.
const FEWEST_MISSING: f64 = 4.5;
/// Wider tables get no magnified views, which would double their memory.
const MAX_MAGNIFIED_INPUTS: usize = 64;

/// Features, what the search needs to know of each, and their values at the rows.
#[derive(Default)]
pub(super) struct Views {
    pub features: Vec<Feature>,
    coordinates: Vec<Coordinate>,
    points: Vec<f32>,
}

impl Views {
    /// A categorical input has one view. A numeric one has a balanced view, a linear one if that differs, and with
    /// `magnify` two that magnify its ends. A constant input has none.
    pub fn new(inputs: &[Input], data: &Dataset, magnify: bool) -> Result<Self, Error> {
        let varying: Vec<(usize, &Input)> = inputs.iter().enumerate().filter(|(_, input)| varies(input)).collect();
        let magnify = magnify && varying.len() <= MAX_MAGNIFIED_INPUTS;
        let mut views = Self::default();
        for (position, input) in varying {
            let missing = input.missing_share;
            match &input.kind {
                InputKind::Numeric(numeric) => views.add_numeric(position, numeric, missing, data.rows(), magnify)?,
                InputKind::Categorical(categorical) => views.add_categorical(position, categorical, missing > 0.0),
            }
        }
        let rows = Rows::new(inputs, &data.inputs)?;
        views.points = vec![0.0; views.features.len() * rows.len()];
        views.points.par_chunks_mut(rows.len()).zip(&views.features).for_each(|(points, feature)| {
            let (mut values, mut coordinates) = ([0.0; BLOCK], [0.0; BLOCK]);
            for (points, first) in points.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
                values
                    .iter_mut()
                    .zip(first..first + points.len())
                    .for_each(|(x, row)| *x = rows.get(row, feature.input()));
                feature.column(&values, &mut coordinates);
                points.iter_mut().zip(coordinates).for_each(|(point, coordinate)| *point = coordinate as f32);
            }
        });
        Ok(views)
    }

    /// The search's problem, for the sample that these views were made from.
    pub fn problem<'a>(&'a self, sample: &'a Sample) -> Problem<'a> {
        Problem {
            coordinates: &self.coordinates,
            points: Points::new(&self.points, sample.data.rows()),
            target: &sample.data.target,
            weights: sample.data.weights(),
            groups: sample.groups.as_deref(),
        }
    }

    /// A missing label is one more label, or unseen if training had none.
    fn add_categorical(&mut self, input: usize, categorical: &CategoricalInput, gaps: bool) {
        let labels = categorical.labels.len() as u32;
        let (count, coordinates) = (labels + u32::from(gaps), (0..labels).map(f64::from).collect());
        self.features.push(Feature::Label { input, coordinates, missing: labels.into(), unseen: count.into() });
        self.coordinates.push(Coordinate { input, finest: Axis::Labels { count }, role: Role::Main, linear: false });
    }

    /// A missing value has a node of its own, or is the median if training had too few.
    fn add_numeric(
        &mut self,
        input: usize,
        numeric: &NumericInput,
        missing_share: f64,
        rows: usize,
        magnify: bool,
    ) -> Result<(), InvalidModel> {
        let level = finest_level(numeric);
        let gaps = missing_share * rows as f64 >= FEWEST_MISSING || numeric.min == numeric.max;
        let mut add = |warp: Warp, role, linear, own_node| {
            let missing = if own_node { f64::NAN } else { warp.apply(numeric.median()) };
            self.features.push(Feature::Number { input, warp, missing });
            self.coordinates.push(Coordinate { input, finest: Axis::Line { level, missing: own_node }, role, linear });
        };
        let curve = Curve::balanced(numeric, rows);
        let is_linear = curve.is_straight() && !gaps;
        add(curve.over(numeric)?, Role::Main, is_linear, gaps);
        if !is_linear && numeric.min < numeric.max {
            add(fenced(numeric)?, Role::Linear, true, false);
        }
        if magnify && level > 4 {
            for (curve, end) in curve.magnified()?.iter().zip([Role::LowEnd, Role::HighEnd]) {
                add(curve.over(numeric)?, end, false, gaps);
            }
        }
        Ok(())
    }
}

fn varies(input: &Input) -> bool {
    let several = match &input.kind {
        InputKind::Numeric(numeric) => numeric.min < numeric.max,
        InputKind::Categorical(categorical) => categorical.labels.len() > 1,
    };
    several || (0.0 < input.missing_share && input.missing_share < 1.0)
}

/// Somewhat more cells than distinct values, since these are unevenly spaced.
fn finest_level(numeric: &NumericInput) -> u8 {
    let values = [&[numeric.min][..], &numeric.quantiles, &[numeric.max]].concat();
    match values.chunk_by(|a, b| a == b).count() - 1 {
        gaps @ ..100 => (1.3 * (gaps.max(1) as f64).log2()).ceil() as u8,
        _ => TOP_LEVEL,
    }
}

/// The linear warp, held constant over wild values, which would otherwise steer a polynomial.
fn fenced(numeric: &NumericInput) -> Result<Warp, InvalidModel> {
    let count = numeric.quantiles.len();
    let (low, high) = (numeric.quantiles[count / 20], numeric.quantiles[count - 1 - count / 20]);
    let reach = if low < high { 2.0 * (high - low) } else { f64::INFINITY };
    Warp::linear(numeric.min.max(low - reach), numeric.max.min(high + reach))
}
