//! Finds the runs in a table of lagged rows, and runs models along them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use opticom_dynamics::{Errors, Record, Regressor};
use opticom_model::{Feature, Input, InputKind, Rows, Warp};

use crate::describe::describe;
use crate::prepare::{Codes, variables, varies, weights};
use crate::rows::Sample;
use crate::{Dataset, Error, Model, Options};

/// The rows that have every number, run by run, on the unit cube.
pub(super) struct Steps {
    pub data: Dataset<'static>,
    pub inputs: Vec<Input>,
    /// One for each regressor.
    pub features: Vec<Feature>,
    /// The lowest value of each target, and the width of its range.
    pub scales: Vec<[f64; 2]>,
    pub record: Record,
    /// The values of each target that mean "missing".
    pub codes: Vec<Codes>,
    /// What was done to the rows.
    pub notes: Vec<String>,
}

fn targets<'d>(data: &'d Dataset) -> Vec<(&'d String, &'d [f64])> {
    let further = data.further_targets.iter().map(|own| (&own.name, &own.values[..]));
    [(&data.target_name, &data.target[..])].into_iter().chain(further).collect()
}

impl Steps {
    /// `None` if most rows lack a number, if nothing varies, or if the labels are too many.
    pub fn new(all: &Dataset, options: &Options) -> Result<Option<Self>, Error> {
        let of_target = |target: usize| {
            let sample = Sample::whole(Cow::Owned(all.for_target(target)));
            Codes::new(&sample.data.target, &sample.extremes, options.missing_targets.as_deref())
        };
        let codes = Vec::from_iter((0..all.target_count()).map(of_target));
        let coded = Vec::from_iter(codes.iter().flat_map(Codes::values));
        let (source, outputs) = (all.lags.origins(), targets(all));
        let output_of = |name: &String| outputs.iter().position(|own| *own.0 == source(name).0);
        let numbers = all.inputs.columns().iter().filter_map(|own| Some((own.values.numbers()?, output_of(&own.name))));
        let numbers = Vec::from_iter(numbers.filter(|own| own.0.iter().any(|x| !x.is_nan())));
        let is_whole = |&row: &usize| {
            let is_known = |x: f64, is_output: bool| !(x.is_nan() || (is_output && coded.contains(&x)));
            outputs.iter().all(|own| is_known(own.1[row], true))
                && numbers.iter().all(|own| is_known(own.0[row], own.1.is_some()))
        };
        let mut rows = Vec::from_iter((0..all.rows()).filter(is_whole));
        if 2 * rows.len() < all.rows() {
            return Ok(None);
        }
        rows.sort_by_key(|&row| all.groups.as_ref().map(|groups| groups[row]));
        let (mut parts, blanks) = (all.select(&rows).into_parts(), all.rows() - rows.len());
        let mut notes =
            Vec::from_iter((blanks > 0).then(|| format!("rows that lack a number were left out: {blanks}")));
        if let Some(own) = &mut parts.weights {
            let heaviest = weights::limit(own, rows.len() as u64, options.tuning.heavy_rows);
            notes.extend(weights::note(own, heaviest));
            own.iter_mut().for_each(|weight| *weight = weight.min(heaviest));
        }
        let data = Dataset::from_checked(parts);
        let (inputs, outputs) = (describe(&data.inputs, data.weights()), targets(&data));
        // Indicators take memory in the square of their number, and so many could not be fitted.
        let indicators = inputs.iter().filter_map(|own| Some(variables::indicator_count(own, own.categorical()?)));
        if indicators.sum::<usize>() > opticom_dynamics::Tuning::PARAMETERS {
            return Ok(None);
        }

        // The lags of a column share its scale, and the targets are the first signals.
        let mut ranges = HashMap::<String, [f64; 2]>::new();
        let mut widen = |name: String, low: f64, high: f64| {
            ranges.entry(name).and_modify(|own| *own = [own[0].min(low), own[1].max(high)]).or_insert([low, high]);
        };
        for (name, values) in &outputs {
            let ends = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
            widen((*name).clone(), ends[0], ends[1]);
        }
        inputs
            .iter()
            .for_each(|own| own.numeric().iter().for_each(|range| widen(source(&own.name).0, range.min, range.max)));
        let scale = |name: &String| [ranges[name][0], ranges[name][1] - ranges[name][0]];
        let scales = Vec::from_iter(outputs.iter().map(|own| scale(own.0)));
        let (mut features, mut regressors) = (Vec::new(), Vec::new());
        let mut signals = Vec::from_iter(outputs.iter().map(|own| (own.0.clone(), 0)));
        for (position, input) in inputs.iter().enumerate().filter(|own| varies(own.1)) {
            let (column, steps) = source(&input.name);
            let own = match &input.kind {
                InputKind::Categorical(known) => variables::indicators(position, input, known),
                InputKind::Numeric(numeric) => {
                    let ([low, width], values) = (scale(&column), vec![-Record::REACH, 0.0, 1.0, 1.0 + Record::REACH]);
                    let Ok(warp) = Warp::new(values.iter().map(|u| low + u * width).collect(), values) else {
                        return Ok(None);
                    };
                    vec![Feature::Number { input: position, missing: warp.apply(numeric.median()), warp }]
                }
            };
            for key in (0..own.len()).map(|label| (column.clone(), label)) {
                let signal = signals.iter().position(|known| *known == key).unwrap_or(signals.len());
                signals.extend((signal == signals.len()).then_some(key));
                regressors.push(Regressor { signal, steps });
            }
            features.extend(own);
        }
        let cells = Rows::new(&inputs, &data.inputs)?;
        let of_row =
            |row: usize| features.iter().map(|own| own.coordinate(cells.get(row, own.input()))).collect::<Vec<_>>();
        let scaled =
            |row: usize| outputs.iter().zip(&scales).map(move |(own, [low, width])| (own.1[row] - low) / width);
        let (x, y) = ((0..data.rows()).flat_map(of_row).collect(), (0..data.rows()).flat_map(scaled).collect());

        // Where rows were dropped, the lags no longer repeat the targets of the rows before.
        let fed = regressors.iter().zip(&features).filter(|own| own.0.signal < outputs.len());
        let fed = Vec::from_iter(fed.map(|(lag, feature)| (feature.input(), outputs[lag.signal].1, lag.steps)));
        let mut runs: Vec<Range<usize>> = Vec::new();
        for row in 0..data.rows() {
            let continues = |run: &&mut Range<usize>| {
                let repeats = |&(input, values, steps): &(usize, &[f64], usize)| {
                    steps > run.len() || cells.get(row, input) == values[row - steps]
                };
                data.groups.as_ref().is_none_or(|groups| groups[row] == groups[row - 1]) && fed.iter().all(repeats)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.end += 1,
                None => runs.push(row..row + 1),
            }
        }
        let weights = data.weights().map_or_else(|| vec![1.0; data.rows()], <[f64]>::to_vec);
        let record = Record::new(&regressors, x, y, runs).and_then(|record| record.weighted(weights));
        Ok(record.ok().map(|record| Self { data, inputs, features, scales, record, codes, notes }))
    }

    /// The errors of a model on some stretches, on the scale of the record.
    pub fn errors(&self, model: &Model, stretches: &[Range<usize>]) -> Result<Errors, Error> {
        let (cells, mut x) = (Rows::of(model, &self.data.inputs)?, vec![0.0; model.inputs.len()]);
        let regressor = |name: &String| self.features.iter().position(|own| self.inputs[own.input()].name == *name);
        let source =
            |(input, fed): (&Input, Option<(usize, usize)>)| Some((regressor(&input.name)?, self.scales[fed?.0]));
        let sources = Vec::from_iter(model.inputs.iter().zip(model.feedback()).map(source));
        Ok(self.record.errors(stretches, |row, regressors, outputs| {
            for (input, (x, source)) in x.iter_mut().zip(&sources).enumerate() {
                *x = source.map_or_else(|| cells.get(row, input), |(at, [low, width])| low + width * regressors[at]);
            }
            model.target_row(&x, outputs);
            outputs.iter_mut().zip(&self.scales).for_each(|(output, [low, width])| *output = (*output - low) / width);
        }))
    }
}
