//! The body of a model file, version 2. Fields and variants are stored by position: never reorder them.
//!
//! Text and bytes are borrowed from the file, so a false length allocates nothing.

use std::borrow::Cow;
use std::error::Error;

use opticom_grid::{Axis, Basis, Grid, GridError, GridSum, MultiIndex, NodeValues, Ridge, Shape, Term};
use opticom_model::{
    CategoricalInput, Classes, Curve, Cycle, Extrapolation, Feature, FitReport, Head, Input, InputKind, InvalidModel,
    LabelType, Lag, Lags, Link, Model, ModelParts, NumericInput, Output, Response, Spread, Warp,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel<'a> {
    #[serde(borrow)]
    pub inputs: Vec<StoredInput<'a>>,
    pub features: Vec<StoredFeature>,
    #[serde(borrow)]
    pub heads: Vec<StoredHead<'a>>,
    #[serde(borrow)]
    pub response: StoredResponse<'a>,
    #[serde(borrow)]
    pub exposure: Option<&'a str>,
    pub extrapolates: bool,
    /// Each lag's column and steps.
    #[serde(borrow)]
    pub lags: Vec<(&'a str, usize)>,
    #[serde(borrow)]
    pub lag_group: Option<&'a str>,
    /// JSON, so that it can gain fields within a version.
    #[serde(borrow)]
    pub report: Cow<'a, str>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredHead<'a> {
    pub target: &'a str,
    pub grids: Vec<StoredGrid>,
    pub output: StoredOutput,
    pub spread: Option<StoredSpread>,
    /// Those of the spread.
    pub doubts: Vec<StoredGrid>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredResponse<'a> {
    Targets,
    Quantiles(Vec<f64>),
    Classes(#[serde(borrow)] Vec<&'a str>, #[serde(with = "StoredLabelType")] LabelType),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LabelType")]
enum StoredLabelType {
    Text,
    Integer,
    Float,
    Flag,
}

impl<'a> From<&'a ModelParts> for StoredModel<'a> {
    fn from(model: &'a ModelParts) -> Self {
        let ModelParts { inputs, features, heads, response, exposure, extrapolation, lags, report } = model;
        let head = |Head { target, grids, output, spread }: &'a Head| StoredHead {
            target,
            grids: grids.terms.iter().map(StoredGrid::from).collect(),
            output: output.into(),
            spread: spread.as_ref().map(StoredSpread::from),
            doubts: spread.iter().flat_map(|own| &own.doubts.terms).map(StoredGrid::from).collect(),
        };
        Self {
            inputs: inputs.iter().map(StoredInput::from).collect(),
            features: features.iter().map(StoredFeature::from).collect(),
            heads: heads.iter().map(head).collect(),
            response: match response {
                Response::Targets => StoredResponse::Targets,
                Response::Quantiles(levels) => StoredResponse::Quantiles(levels.clone()),
                Response::Classes(Classes { labels, label_type }) => {
                    StoredResponse::Classes(labels.iter().map(String::as_str).collect(), *label_type)
                }
            },
            exposure: exposure.as_deref(),
            extrapolates: *extrapolation == Extrapolation::Linear,
            lags: lags.terms.iter().map(|lag| (lag.column.as_str(), lag.steps)).collect(),
            lag_group: lags.group.as_deref(),
            report: report_json(report).into(),
        }
    }
}

impl StoredModel<'_> {
    pub fn into_model(self) -> Result<Model, Box<dyn Error>> {
        let head = |StoredHead { target, grids, output, spread, doubts }| {
            let grids = GridSum { terms: grids.into_par_iter().map(Term::try_from).collect::<Result<_, _>>()? };
            let spread = spread.map(|own| own.into_spread(doubts)).transpose()?;
            Ok::<_, Box<dyn Error>>(Head { target: target.to_owned(), grids, output: output.into(), spread })
        };
        Ok(Model::new(ModelParts {
            inputs: self.inputs.into_iter().map(Input::from).collect(),
            features: self.features.into_iter().map(Feature::try_from).collect::<Result<_, _>>()?,
            heads: self.heads.into_iter().map(head).collect::<Result<_, _>>()?,
            response: match self.response {
                StoredResponse::Targets => Response::Targets,
                StoredResponse::Quantiles(levels) => Response::Quantiles(levels),
                StoredResponse::Classes(labels, label_type) => {
                    Response::Classes(Classes { labels: labels.into_iter().map(str::to_owned).collect(), label_type })
                }
            },
            exposure: self.exposure.map(str::to_owned),
            extrapolation: if self.extrapolates { Extrapolation::Linear } else { Extrapolation::Hold },
            lags: Lags {
                terms: self.lags.iter().map(|&(column, steps)| Lag { column: column.to_owned(), steps }).collect(),
                group: self.lag_group.map(str::to_owned),
            },
            report: serde_json::from_str(&self.report)?,
        })?)
    }
}

/// JSON writes a number that is not finite as null, which would not load. Such a number falls back to its default.
fn report_json(report: &FitReport) -> String {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Null => *value = 0.into(),
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(drop_nulls);
            }
            _ => {}
        }
    }
    let mut json = serde_json::json!(report);
    drop_nulls(&mut json);
    json.to_string()
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredInput<'a> {
    name: &'a str,
    missing_share: f64,
    #[serde(borrow)]
    kind: StoredKind<'a>,
}

#[derive(Serialize, Deserialize)]
enum StoredKind<'a> {
    Numeric {
        time: bool,
        min: f64,
        max: f64,
        quantiles: Floats,
    },
    Categorical {
        #[serde(borrow)]
        labels: Vec<&'a str>,
        shares: Floats,
    },
}

impl<'a> From<&'a Input> for StoredInput<'a> {
    fn from(input: &'a Input) -> Self {
        let kind = match &input.kind {
            &InputKind::Numeric(NumericInput { time, min, max, ref quantiles }) => {
                StoredKind::Numeric { time, min, max, quantiles: Floats::new(quantiles) }
            }
            InputKind::Categorical(CategoricalInput { labels, shares }) => StoredKind::Categorical {
                labels: labels.iter().map(String::as_str).collect(),
                shares: Floats::new(shares),
            },
        };
        Self { name: &input.name, missing_share: input.missing_share, kind }
    }
}

impl From<StoredInput<'_>> for Input {
    fn from(stored: StoredInput) -> Self {
        let kind = match stored.kind {
            StoredKind::Numeric { time, min, max, quantiles } => {
                InputKind::Numeric(NumericInput { time, min, max, quantiles: quantiles.widen() })
            }
            StoredKind::Categorical { labels, shares } => InputKind::Categorical(CategoricalInput {
                labels: labels.into_iter().map(str::to_owned).collect(),
                shares: shares.widen(),
            }),
        };
        Self { name: stored.name.to_owned(), kind, missing_share: stored.missing_share }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredFeature {
    Number {
        input: usize,
        warp: StoredWarp,
        missing: f64,
    },
    Label {
        input: usize,
        coordinates: Floats,
        missing: f64,
        unseen: f64,
    },
    Cycle {
        input: usize,
        #[serde(with = "StoredCycle")]
        cycle: Cycle,
        missing: f64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cycle")]
enum StoredCycle {
    Day,
    Week,
    Year,
}

impl From<&Feature> for StoredFeature {
    fn from(feature: &Feature) -> Self {
        match *feature {
            Feature::Number { input, ref warp, missing } => Self::Number { input, warp: warp.into(), missing },
            Feature::Cycle { input, cycle, missing } => Self::Cycle { input, cycle, missing },
            Feature::Label { input, ref coordinates, missing, unseen } => {
                Self::Label { input, coordinates: Floats::new(coordinates), missing, unseen }
            }
        }
    }
}

impl TryFrom<StoredFeature> for Feature {
    type Error = InvalidModel;

    fn try_from(stored: StoredFeature) -> Result<Self, InvalidModel> {
        let checked = |warp: StoredWarp| Warp::new(warp.knots.widen(), warp.values.widen());
        Ok(match stored {
            StoredFeature::Number { input, warp, missing } => Self::Number { input, warp: checked(warp)?, missing },
            StoredFeature::Cycle { input, cycle, missing } => Self::Cycle { input, cycle, missing },
            StoredFeature::Label { input, coordinates, missing, unseen } => {
                Self::Label { input, coordinates: coordinates.widen(), missing, unseen }
            }
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWarp {
    knots: Floats,
    values: Floats,
}

impl From<&Warp> for StoredWarp {
    fn from(warp: &Warp) -> Self {
        Self { knots: Floats::new(warp.knots()), values: Floats::new(warp.values()) }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredGrid {
    coefficient: f64,
    /// Each axis with the feature that it reads.
    axes: Vec<(usize, StoredAxis)>,
    values: StoredValues,
}

#[derive(Serialize, Deserialize)]
enum StoredAxis {
    Labels { count: u32 },
    Line { level: u8, missing: bool },
}

#[derive(Serialize, Deserialize)]
enum StoredValues {
    Multilinear(Floats),
    Simplicial(Floats),
    /// A simplicial grid. `gaps` holds the differences between its rising node numbers, in LEB128.
    Sparse {
        gaps: Vec<u8>,
        values: Vec<f32>,
    },
    /// Each term's index as the number of factors that it shares with the one before, and its last factor.
    Series {
        indices: Vec<(u8, u16, u8)>,
        /// The constant comes first.
        coefficients: Floats,
    },
    Ridge {
        offset: f64,
        weights: Floats,
        profile: Floats,
    },
}

impl From<&Term> for StoredGrid {
    fn from(Term { coefficient, grid }: &Term) -> Self {
        let axes = grid.shape().axes().iter().map(|entry| match entry.axis {
            Axis::Labels { count } => (entry.coordinate, StoredAxis::Labels { count }),
            Axis::Line { level, missing } => (entry.coordinate, StoredAxis::Line { level, missing }),
        });
        let values = match (grid.values(), grid.basis()) {
            (NodeValues::Dense(values), Basis::Multilinear) => StoredValues::Multilinear(Floats::new(values)),
            (NodeValues::Dense(values), Basis::Simplicial) => StoredValues::Simplicial(Floats::new(values)),
            (NodeValues::Sparse(table), _) => {
                let (nodes, values): (Vec<u32>, _) = table.entries().into_iter().unzip();
                StoredValues::Sparse { gaps: encode_gaps(&nodes), values }
            }
            (NodeValues::Series(series), _) => {
                let (indices, coefficients): (Vec<_>, Vec<_>) = series.terms().into_iter().unzip();
                let last =
                    |index: &MultiIndex| index.last().map(|&(axis, degree)| (index.len() as u8 - 1, axis, degree));
                let indices = indices.iter().filter_map(last).collect();
                StoredValues::Series { indices, coefficients: Floats::new(&coefficients) }
            }
            (NodeValues::Ridge(Ridge { offset, weights, profile }), _) => {
                StoredValues::Ridge { offset: *offset, weights: Floats::new(weights), profile: Floats::new(profile) }
            }
        };
        Self { coefficient: *coefficient, axes: axes.collect(), values }
    }
}

impl TryFrom<StoredGrid> for Term {
    type Error = GridError;

    fn try_from(stored: StoredGrid) -> Result<Self, GridError> {
        let coordinates = Vec::from_iter(stored.axes.iter().map(|axis| axis.0));
        let shape = Shape::new(stored.axes.into_iter().map(|(coordinate, axis)| match axis {
            StoredAxis::Labels { count } => (coordinate, Axis::Labels { count }),
            StoredAxis::Line { level, missing } => (coordinate, Axis::Line { level, missing }),
        }));
        let grid = match stored.values {
            StoredValues::Multilinear(values) => Grid::dense(shape?, Basis::Multilinear, values.widen())?,
            StoredValues::Simplicial(values) => Grid::dense(shape?, Basis::Simplicial, values.widen())?,
            StoredValues::Sparse { gaps, values } => {
                let nodes = decode_gaps(&gaps).filter(|nodes| nodes.len() == values.len());
                let entries: Vec<_> = nodes.ok_or(GridError::StoredNodes)?.into_iter().zip(values).collect();
                Grid::sparse(shape?, &entries)?
            }
            StoredValues::Series { indices, coefficients } => {
                let (coefficients, mut index) = (coefficients.widen(), MultiIndex::new());
                GridError::check_count(indices.len() + 1, &coefficients)?;
                let whole = indices.into_iter().map(|(shared, axis, degree)| {
                    index.truncate(shared.into());
                    index.push((axis, degree));
                    index.clone()
                });
                Grid::series(&coordinates, [Vec::new()].into_iter().chain(whole).zip(coefficients))?
            }
            StoredValues::Ridge { offset, weights, profile } => {
                Grid::ridge(&coordinates, Ridge { offset, weights: weights.widen(), profile: profile.widen() })?
            }
        };
        Ok(Self { coefficient: stored.coefficient, grid })
    }
}

fn encode_gaps(nodes: &[u32]) -> Vec<u8> {
    let (mut bytes, mut previous) = (Vec::new(), 0);
    for &node in nodes {
        let mut gap = node - std::mem::replace(&mut previous, node);
        while gap >= 0x80 {
            bytes.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        bytes.push(gap as u8);
    }
    bytes
}

fn decode_gaps(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut node = 0_u32;
    let next = |digits: &[u8]| {
        let gap =
            digits.iter().rev().try_fold(0_u32, |gap, digit| Some(gap.checked_mul(0x80)? | u32::from(digit & 0x7f)));
        node = node.checked_add(gap?)?;
        Some(node)
    };
    bytes.split_inclusive(|&byte| byte < 0x80).map(next).collect()
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredOutput {
    offset: f64,
    link: StoredLink,
    floor: f64,
    ceiling: f64,
}

/// Its first two variants have the bytes of version 1's optional shift.
#[derive(Serialize, Deserialize)]
enum StoredLink {
    Identity,
    Log { shift: f64 },
    Learned { knots: [f64; 9], slopes: [f64; 9], start: f64 },
}

impl From<&Output> for StoredOutput {
    fn from(&Output { offset, link, floor, ceiling }: &Output) -> Self {
        let link = match link {
            Link::Identity => StoredLink::Identity,
            Link::Log { shift } => StoredLink::Log { shift },
            Link::Learned(Curve { knots, slopes, start }) => StoredLink::Learned { knots, slopes, start },
        };
        Self { offset, link, floor, ceiling }
    }
}

impl From<StoredOutput> for Output {
    fn from(StoredOutput { offset, link, floor, ceiling }: StoredOutput) -> Self {
        let link = match link {
            StoredLink::Identity => Link::Identity,
            StoredLink::Log { shift } => Link::Log { shift },
            StoredLink::Learned { knots, slopes, start } => Link::Learned(Curve { knots, slopes, start }),
        };
        Self { offset, link, floor, ceiling }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSpread {
    features: Vec<StoredFeature>,
    scales: [Vec<StoredGrid>; 2],
    quantiles: StoredWarp,
    range: [f64; 2],
    whole: bool,
}

impl From<&Spread> for StoredSpread {
    fn from(Spread { features, scales, quantiles, range, whole, .. }: &Spread) -> Self {
        Self {
            features: features.iter().map(StoredFeature::from).collect(),
            scales: scales.each_ref().map(|scale| scale.terms.iter().map(StoredGrid::from).collect()),
            quantiles: quantiles.into(),
            range: *range,
            whole: *whole,
        }
    }
}

impl StoredSpread {
    fn into_spread(self, doubts: Vec<StoredGrid>) -> Result<Spread, Box<dyn Error>> {
        let [below, above] = self.scales.map(|grids| grids.into_iter().map(Term::try_from).collect::<Result<_, _>>());
        Ok(Spread {
            features: self.features.into_iter().map(Feature::try_from).collect::<Result<_, _>>()?,
            scales: [GridSum { terms: below? }, GridSum { terms: above? }],
            doubts: GridSum { terms: doubts.into_iter().map(Term::try_from).collect::<Result<_, _>>()? },
            quantiles: Warp::new(self.quantiles.knots.widen(), self.quantiles.values.widen())?,
            range: self.range,
            whole: self.whole,
        })
    }
}

/// Numbers, at half the size where that loses nothing.
#[derive(Serialize, Deserialize)]
pub(super) enum Floats {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Floats {
    fn new(numbers: &[f64]) -> Self {
        let narrow = |&number: &f64| Some(number as f32).filter(|&single| f64::from(single) == number);
        numbers.iter().map(narrow).collect::<Option<_>>().map_or_else(|| Self::Double(numbers.to_vec()), Self::Single)
    }

    fn widen(self) -> Vec<f64> {
        match self {
            Self::Single(numbers) => numbers.into_iter().map(f64::from).collect(),
            Self::Double(numbers) => numbers,
        }
    }
}
