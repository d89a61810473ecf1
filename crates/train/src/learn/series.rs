//! The spectral proposer: a series of polynomials, fitted to the rows that have every number.

use opticom_adapt::folds;
use opticom_grid::{Grid, Points};
use opticom_model::{Feature, Input, InputKind, Link, NumericInput, Rows, Warp};
use opticom_spectral::{Problem, Spectrum, Variable};

use super::LOG;
use super::pilot::linked;
use crate::prepare::{fenced, variables, varies};
use crate::size::{Allowance, NODES_PER_TERM};
use crate::{Dataset, Error, Monitor, Options, Tuning};

/// The features of a series, and its rows: a few to screen it on, and then all that it can afford.
pub(crate) struct SeriesRows {
    features: Vec<Feature>,
    variables: Vec<Variable>,
    parts: [Part; 2],
    /// The most terms.
    terms: usize,
}

struct Part {
    rows: Vec<usize>,
    /// Without and with [padding](Tuning::SERIES_PADDING).
    coordinates: [Vec<f64>; 2],
    target: Vec<f64>,
    weights: Option<Vec<f64>>,
}

/// A series on its way.
pub(crate) struct Growing<'a> {
    rows: &'a SeriesRows,
    spectrum: Spectrum<'a>,
    pub link: Link,
    part: usize,
    is_padded: bool,
}

/// A fitted series.
pub(crate) struct Proposal {
    pub features: Vec<Feature>,
    pub series: Grid,
    pub draws: Vec<Grid>,
    pub link: Link,
    /// The rows that it was fitted to, each with its held-out score and the inflation of its error.
    pub rows: Vec<(usize, f64, f64)>,
}

impl SeriesRows {
    /// `None` if the table is too wide, has too few whole rows, or the model has no room. Without `margins`, the series
    /// holds its edges.
    pub fn new(
        inputs: &[Input],
        data: &Dataset,
        allowance: Allowance,
        margins: bool,
        options: &Options,
    ) -> Result<Option<Self>, Error> {
        let mut used = Vec::from_iter(inputs.iter().enumerate().filter(|(_, input)| varies(input)));
        used.retain(|(_, input)| input.numeric().is_none_or(|numeric| numeric.min < numeric.max));
        let width = |input: &Input| input.categorical().map_or(1, |known| variables::indicator_count(input, known));
        let count: usize = used.iter().map(|own| width(own.1)).sum();
        let terms = allowance.0.map_or(usize::MAX, |nodes| (nodes / NODES_PER_TERM).saturating_sub(count));
        if count == 0 || count > Problem::MAX_VARIABLES || terms < Tuning::SERIES_TERMS[0] / 4 {
            return Ok(None);
        }
        let cells = Rows::new(inputs, &data.inputs)?;
        let gappy = Vec::from_iter(used.iter().filter(|own| own.1.missing_share > 0.0 && own.1.numeric().is_some()));
        let mut rows =
            Vec::from_iter((0..data.rows()).filter(|&row| gappy.iter().all(|own| !cells.get(row, own.0).is_nan())));
        if 2 * rows.len() < data.rows() {
            return Ok(None);
        }
        rows.sort_by_cached_key(|&row| folds::key(options.seed, row as u64));
        rows.truncate(options.tuning.series_rows);

        let (mut features, mut variables) = (Vec::new(), Vec::new());
        for (index, &(position, input)) in used.iter().enumerate() {
            let degree = match &input.kind {
                InputKind::Categorical(known) => {
                    features.extend(variables::indicators(position, input, known));
                    1
                }
                InputKind::Numeric(numeric) => {
                    let mut values = cells.column(position, rows.iter().copied().take(Tuning::SCREENED_ROWS));
                    let drawn = values.len();
                    values.sort_unstable_by(f64::total_cmp);
                    values.dedup();
                    // New rows pass the range of an input that was drawn at random, but not the levels of a design.
                    let margin =
                        if 2 * values.len() > drawn { Tuning::SERIES_MARGIN / rows.len().max(40) as f64 } else { 0.0 };
                    features.push(feature(position, input, numeric, (margin, margins), &options.tuning)?);
                    if values.len() > Tuning::EXACT_LEVELS {
                        Variable::MAX_DEGREE
                    } else {
                        values.len().max(2) as u8 - 1
                    }
                }
            };
            variables.resize(features.len(), Variable { input: index, degree });
        }
        let part = |len: usize| {
            let mut rows = rows[..len.min(rows.len())].to_vec();
            rows.sort_unstable();
            let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
            let on = |own: &[Feature]| {
                variables::coordinates(own, &cells, &rows).iter().map(|u| u.clamp(0.0, 1.0)).collect()
            };
            let coordinates = [on(&features), on(&padded(&features))];
            Part { coordinates, target: pick(&data.target), weights: data.weights().map(pick), rows }
        };
        Ok(Some(Self { parts: [Tuning::SCREENED_ROWS, usize::MAX].map(part), features, variables, terms }))
    }

    fn problem(&self, part: usize, link: Link, is_padded: bool) -> Option<Problem<'_>> {
        let Part { rows, coordinates, target, weights } = &self.parts[part];
        Problem::new(
            &self.variables,
            Points::new(&coordinates[usize::from(is_padded)], rows.len()),
            &linked(target, link),
            weights.as_deref(),
        )
        .ok()
    }

    /// A small series on a few rows for each link that the targets allow, the one of the higher evidence first.
    pub fn screen(&self, data: &Dataset, monitor: &dyn Monitor) -> Vec<Growing<'_>> {
        let with = |link: Link| {
            let mut spectrum = Spectrum::new(self.problem(0, link, false)?);
            spectrum.grow(Tuning::SERIES_TERMS[0].min(self.terms), Tuning::SERIES_GAINS[0], &|| monitor.should_stop());
            // The density of a target is that of its logarithm, over the target.
            let jacobian = if link == LOG { self.parts[0].target.iter().map(|y| y.ln()).sum() } else { 0.0 };
            Some((spectrum.cost() + jacobian, Growing { rows: self, spectrum, link, part: 0, is_padded: false }))
        };
        let is_positive = data.target.iter().all(|&y| y > 0.0);
        let (plain, logged) = rayon::join(|| with(Link::Identity), || is_positive.then(|| with(LOG)).flatten());
        let mut both = Vec::from_iter(plain.into_iter().chain(logged));
        both.sort_by(|a, b| a.0.total_cmp(&b.0));
        both.into_iter().map(|own| own.1).collect()
    }
}

impl Growing<'_> {
    /// Whether its last doubling of terms gained much, as it does on a detailed function without noise.
    pub fn is_rising(&self) -> bool {
        self.spectrum.gain() > Tuning::SERIES_GAINS[1] && self.spectrum.noise() < Tuning::SERIES_NOISE
    }

    /// The same on all rows, and with padding if that raises the evidence. If it then `leads`, it gets all the terms
    /// that help.
    pub fn complete(mut self, leads: impl Fn(&Self) -> bool, monitor: &dyn Monitor) -> Option<Self> {
        let (rows, should_stop) = (self.rows, || monitor.should_stop());
        let grow = |spectrum: &mut Spectrum, terms: usize| {
            spectrum.grow(terms.min(rows.terms), Tuning::SERIES_GAINS[0], &should_stop)
        };
        grow(&mut self.spectrum, Tuning::SERIES_TERMS[1]);
        let padded =
            self.spectrum.continued(rows.problem(0, self.link, true)?).filter(|own| own.cost() < self.spectrum.cost());
        if let Some(padded) = padded {
            (self.spectrum, self.is_padded) = (padded, true);
        }
        if rows.parts[1].rows.len() > rows.parts[0].rows.len() {
            (self.spectrum, self.part) = (self.spectrum.continued(rows.problem(1, self.link, self.is_padded)?)?, 1);
        }
        if self.is_rising() || leads(&self) {
            grow(&mut self.spectrum, Tuning::SERIES_TERMS[2]);
        }
        Some(self)
    }

    pub fn proposal(&self, data: &Dataset, draws: usize, seed: u64) -> Option<Proposal> {
        let rows = &self.rows.parts[self.part].rows;
        let groups = data.groups.as_ref().map(|groups| Vec::from_iter(rows.iter().map(|&row| groups[row])));
        let fit = self.spectrum.fit(groups.as_deref(), draws, seed)?;
        let rows = (0..rows.len()).map(|i| (rows[i], fit.held_out[i], fit.inflation[i])).collect();
        let features = if self.is_padded { padded(&self.rows.features) } else { self.rows.features.clone() };
        Some(Proposal { features, series: fit.series, draws: fit.draws, link: self.link, rows })
    }
}

/// The features of a series on a wider cube, whose rows keep away from the ends, where polynomials swing most.
fn padded(features: &[Feature]) -> Vec<Feature> {
    let inwards = |u: f64| (u + Tuning::SERIES_PADDING) / (1.0 + 2.0 * Tuning::SERIES_PADDING);
    let moved = |feature: &Feature| match feature {
        Feature::Number { input, warp, missing } => {
            let warp = Warp::new(warp.knots().to_vec(), warp.values().iter().copied().map(inwards).collect()).ok()?;
            (!missing.is_nan()).then_some(Feature::Number { input: *input, warp, missing: inwards(*missing) })
        }
        _ => None,
    };
    features.iter().map(|feature| moved(feature).unwrap_or_else(|| feature.clone())).collect()
}

/// A blank averages the series over the input, unless training had none.
fn feature(
    position: usize,
    input: &Input,
    numeric: &NumericInput,
    (margin, passes): (f64, bool),
    tuning: &Tuning,
) -> Result<Feature, Error> {
    let warp: Warp = fenced(numeric, tuning.fence, margin)?;
    let missing = if input.missing_share > 0.0 { f64::NAN } else { warp.apply(numeric.median()) };
    let warp = if passes { warp } else { warp.restricted(numeric.min, numeric.max) };
    Ok(Feature::Number { input: position, warp, missing })
}
