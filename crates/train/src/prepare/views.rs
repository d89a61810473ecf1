//! The coordinates that the search may use: a few views of each input.

use opticom_adapt::rules::{self, Found};
use opticom_adapt::{Constraint, Coordinate, Problem, Role, SparseColumns};
use opticom_grid::{Axis, BLOCK, Points};
use opticom_model::{CategoricalInput, Feature, Input, InputKind, InvalidModel, NumericInput, Rows, Warp};
use rayon::prelude::*;

use super::curve::Curve;
use super::{cycles, sparse, steps};
use crate::goal::Goal;
use crate::{Dataset, Error, Tuning};

/// The finest line on an input with many distinct values.
const TOP_LEVEL: u8 = 11;
/// The same on a monotone one, where each trial visits every cell of it.
const TOP_MONOTONE_LEVEL: u8 = 8;

/// Features, what the search needs to know of each, and their values at the rows.
#[derive(Default)]
pub(crate) struct Views {
    features: Vec<Feature>,
    coordinates: Vec<Coordinate>,
    points: Vec<f32>,
    /// The lines of a sparse table, whose features follow all others.
    lines: (Option<SparseColumns>, Vec<Feature>),
    /// The squared error that new rows will have because the places of the steps are not known exactly.
    pub variance_at_steps: f64,
}

impl Views {
    /// A categorical input has one view. A numeric one has a balanced view, a linear one if that differs, and with
    /// `magnify` two that magnify its ends. A constant input has none. With `margins`, linear views pass the range.
    ///
    /// A monotone input has only the balanced view. Each cycle of a date counts as an input of its own.
    pub fn new(
        inputs: &[Input],
        data: &Dataset,
        goal: &Goal,
        tuning: &Tuning,
        [magnify, margins]: [bool; 2],
    ) -> Result<Self, Error> {
        let is_dense = |position: usize| data.inputs.columns()[position].values.sparse().is_none();
        let varying = Vec::from_iter(inputs.iter().enumerate().filter(|&(at, input)| is_dense(at) && varies(input)));
        let magnify = magnify && varying.len() <= tuning.magnified_inputs;
        let (mut views, rows) = (Self::default(), Rows::new(inputs, &data.inputs)?);
        let cells = |position| rows.column(position, 0..rows.len());
        for (position, input) in varying {
            let (missing, constraint) = (input.missing_share, goal.constraint(&input.name));
            match &input.kind {
                InputKind::Numeric(numeric) if constraint != Constraint::Free => {
                    let first = views.features.len();
                    views.add_numeric(position, numeric, missing, &cells(position), tuning, [false; 2])?;
                    views.features.truncate(first + 1);
                    views.coordinates.truncate(first + 1);
                    let own = &mut views.coordinates[first];
                    (own.linear, own.constraint, own.finest) = (false, constraint, own.axis(TOP_MONOTONE_LEVEL));
                }
                InputKind::Numeric(numeric) => {
                    views.add_numeric(position, numeric, missing, &cells(position), tuning, [magnify, margins])?;
                }
                InputKind::Categorical(categorical) => views.add_categorical(position, categorical, missing > 0.0),
            }
        }
        let is_free_time = |input: &Input| {
            input.numeric().is_some_and(|numeric| numeric.time) && goal.constraint(&input.name) == Constraint::Free
        };
        let times = (0..inputs.len()).filter(|&position| tuning.cycles && is_free_time(&inputs[position]));
        let cycles = times.flat_map(|position| cycles::of(position, &cells(position)));
        for ((feature, finest), input) in cycles.zip(inputs.len()..) {
            let constraint = if finest.level().is_some() { Constraint::Periodic } else { Constraint::Free };
            views.coordinates.iter_mut().for_each(|own| own.is_trend |= own.input == feature.input());
            views.features.push(feature);
            views.coordinates.push(Coordinate { constraint, ..Coordinate::new(input, finest) });
        }
        views.points = points(&views.features, rows.len(), |row, input| rows.get(row, input));
        Ok(views)
    }

    /// Gives a line to up to so many columns of a sparse table.
    pub fn add_lines(&mut self, inputs: &[Input], data: &Dataset, goal: &Goal, most: usize) -> Result<(), Error> {
        self.lines = sparse::lines(inputs, &data.inputs, goal, most)?;
        Ok(())
    }

    /// Where the target jumps, among about so many rows. Cycles have no steps.
    pub fn find_steps(&self, data: &Dataset, rows: usize) -> Found {
        let is_plain = |t: &usize| {
            !(matches!(self.features[*t], Feature::Cycle { .. })
                || matches!(self.coordinates[*t].role, Role::Step { .. }))
        };
        let coordinates = &self.coordinates[..(0..self.features.len()).take_while(is_plain).count()];
        rules::find(&Problem { coordinates, ..self.problem(data) }, rows)
    }

    /// Gives a view to each step, in place of any earlier ones.
    pub fn set_steps(&mut self, found: &Found, inputs: &[Input], data: &Dataset) -> Result<(), Error> {
        self.drop_steps(data.rows());
        let first = self.features.len();
        let cells = Rows::new(inputs, &data.inputs)?;
        for step in &found.steps {
            let feature = steps::feature(step.rise, &self.features[step.coordinate], inputs, &cells)?;
            let input = self.coordinates[step.coordinate].input;
            self.coordinates.push(Coordinate { role: step.role, ..Coordinate::new(input, Axis::line(0)) });
            self.features.push(feature);
        }
        self.points.extend(points(&self.features[first..], cells.len(), |row, input| cells.get(row, input)));
        self.variance_at_steps = found.steps.iter().map(|step| step.variance).sum();
        Ok(())
    }

    pub fn drop_steps(&mut self, rows: usize) {
        self.coordinates.retain(|own| !matches!(own.role, Role::Step { .. }));
        self.features.truncate(self.coordinates.len());
        self.points.truncate(self.coordinates.len() * rows);
        self.variance_at_steps = 0.0;
    }

    /// The search's problem, for the rows that these views were made from.
    pub fn problem<'a>(&'a self, data: &'a Dataset) -> Problem<'a> {
        Problem {
            coordinates: &self.coordinates,
            points: Points::new(&self.points, data.rows()),
            target: &data.target,
            weights: data.weights(),
            groups: data.groups.as_deref(),
            sparse: self.lines.0.as_ref(),
        }
    }

    /// One for each coordinate.
    pub fn into_features(self) -> Vec<Feature> {
        self.features.into_iter().chain(self.lines.1).collect()
    }

    /// A missing label is one more label, or unseen if training had none.
    fn add_categorical(&mut self, input: usize, categorical: &CategoricalInput, gaps: bool) {
        let labels = categorical.labels.len() as u32;
        let (count, coordinates) = (labels + u32::from(gaps), (0..labels).map(f64::from).collect());
        self.features.push(Feature::Label { input, coordinates, missing: labels.into(), unseen: count.into() });
        self.coordinates.push(Coordinate::new(input, Axis::Labels { count }));
    }

    /// A missing value has a node of its own, or is the median if training had too few.
    fn add_numeric(
        &mut self,
        input: usize,
        numeric: &NumericInput,
        missing_share: f64,
        cells: &[f64],
        tuning: &Tuning,
        [magnify, margins]: [bool; 2],
    ) -> Result<(), InvalidModel> {
        let (level, rows) = (finest_level(cells), cells.len());
        let gaps = missing_share * rows as f64 >= Tuning::FEWEST_MISSING || numeric.min == numeric.max;
        let mut add = |warp: Warp, role, linear, own_node| {
            let missing = if own_node { f64::NAN } else { warp.apply(numeric.median()) };
            self.features.push(Feature::Number { input, warp, missing });
            self.coordinates.push(Coordinate {
                role,
                linear,
                ..Coordinate::new(input, Axis::Line { level, missing: own_node })
            });
        };
        let curve = Curve::balanced(numeric, rows, tuning.rank_share);
        let is_linear = curve.is_straight() && !gaps && !margins;
        add(curve.over(numeric)?, Role::Main, is_linear, gaps);
        if !is_linear && numeric.min < numeric.max {
            add(fenced(numeric, tuning.fence, if margins { Tuning::MARGIN } else { 0.0 })?, Role::Linear, true, false);
        }
        if magnify && level > 4 {
            for (curve, end) in curve.magnified(tuning.magnifying_power)?.iter().zip([Role::LowEnd, Role::HighEnd]) {
                add(curve.over(numeric)?, end, false, gaps);
            }
        }
        Ok(())
    }
}

/// The coordinates of so many rows, feature by feature. `cell` gives a row's value of an input.
pub(crate) fn points(features: &[Feature], rows: usize, cell: impl Fn(usize, usize) -> f64 + Sync) -> Vec<f32> {
    let mut points = vec![0.0; features.len() * rows];
    points.par_chunks_mut(rows.max(1)).zip(features).for_each(|(points, feature)| {
        let (mut values, mut coordinates) = ([0.0; BLOCK], [0.0; BLOCK]);
        for (points, first) in points.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            values.iter_mut().zip(first..first + points.len()).for_each(|(x, row)| *x = cell(row, feature.input()));
            feature.column(&values, &mut coordinates);
            points.iter_mut().zip(coordinates).for_each(|(point, coordinate)| *point = coordinate as f32);
        }
    });
    points
}

pub(crate) fn varies(input: &Input) -> bool {
    let several = match &input.kind {
        InputKind::Numeric(numeric) => numeric.min < numeric.max,
        InputKind::Categorical(categorical) => categorical.labels.len() > 1,
    };
    several || (0.0 < input.missing_share && input.missing_share < 1.0)
}

/// Somewhat more cells than distinct values, since these are unevenly spaced.
fn finest_level(cells: &[f64]) -> u8 {
    const MANY: usize = 100;
    let mut values: Vec<f64> = Vec::new();
    for &x in cells.iter().filter(|x| !x.is_nan()) {
        match values.binary_search_by(|value| value.total_cmp(&(x + 0.0))) {
            Err(_) if values.len() == MANY => return TOP_LEVEL,
            Err(position) => values.insert(position, x + 0.0),
            Ok(_) => {}
        }
    }
    (1.3 * ((values.len().max(2) - 1) as f64).log2()).ceil() as u8
}

/// The linear warp, constant beyond the fence.
pub(crate) fn fenced(numeric: &NumericInput, fence: f64, margin: f64) -> Result<Warp, InvalidModel> {
    let count = numeric.quantiles.len();
    let (low, high) = (numeric.quantiles[count / 20], numeric.quantiles[count - 1 - count / 20]);
    let reach = if low < high { fence * (high - low) } else { f64::INFINITY };
    let margin = margin * (numeric.max - numeric.min);
    Warp::linear((numeric.min - margin).max(low - reach), (numeric.max + margin).min(high + reach))
}
