//! The model, and the check that every model passes before it is used.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use opticom_grid::{GridStack, GridSum, Term};

use crate::{Feature, FitReport, Input, Lags, Output, Response, Spread};

/// What a model does outside an input's training range.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Extrapolation {
    /// Holds the value at the edge.
    #[default]
    Hold,
    /// Continues the trend of the last tenth of the range.
    Linear,
}

/// One function of a model: that of a target, a quantile or a class's log-odds.
#[derive(Debug, Clone, PartialEq)]
pub struct Head {
    /// The name of the predicted column.
    pub target: String,
    /// The function on the model's features.
    pub grids: GridSum,
    /// From that function to the head's value.
    pub output: Output,
    /// What prediction intervals need, if the fit held rows out for them.
    pub spread: Option<Spread>,
}

/// The contents of a [`Model`], not yet checked. Most models have one head, so they read as their first.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelParts {
    /// The columns that the model reads, in the training table's order.
    pub inputs: Vec<Input>,
    /// The coordinates that the grids read.
    pub features: Vec<Feature>,
    /// The functions on those coordinates. There is at least one.
    pub heads: Vec<Head>,
    /// What the heads stand for.
    pub response: Response,
    /// If set, the heads give rates, and a prediction is the rate times this column.
    pub exposure: Option<String>,
    /// The rule outside the training range.
    pub extrapolation: Extrapolation,
    /// The inputs that are earlier values of a column.
    pub lags: Lags,
    /// The summary of the fit.
    pub report: FitReport,
}

impl ModelParts {
    /// A regression of one target that holds its edges, and has no intervals, no lags and an empty report.
    pub fn regression(
        target: String,
        inputs: Vec<Input>,
        features: Vec<Feature>,
        grids: GridSum,
        output: Output,
    ) -> Self {
        Self {
            inputs,
            features,
            heads: vec![Head { target, grids, output, spread: None }],
            response: Response::Targets,
            exposure: None,
            extrapolation: Extrapolation::Hold,
            lags: Lags::default(),
            report: FitReport::default(),
        }
    }

    /// The grids of all heads.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.heads.iter().flat_map(|head| &head.grids.terms)
    }

    /// The number of node values that they store.
    pub fn stored_nodes(&self) -> usize {
        self.heads.iter().map(|head| head.grids.stored_nodes()).sum()
    }

    /// Drops the features that no grid reads.
    #[must_use]
    pub fn compact(mut self) -> Self {
        let axes = self.terms().flat_map(|term| term.grid.shape().axes());
        let used = Vec::from_iter(BTreeSet::from_iter(axes.map(|entry| entry.coordinate)));
        for term in self.heads.iter_mut().flat_map(|head| &mut head.grids.terms) {
            term.grid.renumber(|old| used.partition_point(|&other| other < old));
        }
        Self { features: used.into_iter().map(|feature| self.features[feature].clone()).collect(), ..self }
    }
}

impl std::ops::Deref for ModelParts {
    type Target = Head;

    fn deref(&self) -> &Head {
        &self.heads[0]
    }
}

impl std::ops::DerefMut for ModelParts {
    fn deref_mut(&mut self) -> &mut Head {
        &mut self.heads[0]
    }
}

/// Parts that do not fit together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the model is not valid: {0}")]
pub struct InvalidModel(pub &'static str);

/// A fitted function. It is immutable, `Send` and `Sync`, and reads as its [`ModelParts`].
#[derive(Debug, Clone)]
pub struct Model(ModelParts, Derived);

/// What follows from the parts. It is built when it is first needed.
#[derive(Debug, Clone, Default)]
struct Derived {
    regressions: OnceLock<Vec<Model>>,
    stack: OnceLock<GridStack>,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Model {
    /// Checks that every index points somewhere and that every number is finite.
    pub fn new(parts: ModelParts) -> Result<Self, InvalidModel> {
        let ModelParts { inputs, features, heads, response, exposure, lags, .. } = &parts;
        let require = |holds: bool, fault| holds.then_some(()).ok_or(InvalidModel(fault));
        require(inputs.iter().all(Input::is_valid), "an input's distribution is inconsistent")?;
        require(features.iter().all(|feature| feature.is_valid(inputs)), "a feature does not match its input")?;
        require(response.fits(heads.len(), exposure.is_some()), "the heads do not match what they stand for")?;
        for Head { grids, output, spread, .. } in heads {
            require(grids.is_valid(features.len()), "a grid reads an unknown feature or is not finite")?;
            require(output.is_valid(), "the output is not finite")?;
            require(spread.iter().all(|spread| spread.is_valid(inputs)), "the intervals are inconsistent")?;
        }
        require(lags.terms.iter().all(|lag| lag.steps > 0), "a lag does not look back")?;
        Ok(Self(parts, Derived::default()))
    }

    /// Each head as a model of its own: a regression of a target, a rate, a quantile or log-odds.
    pub fn regressions(&self) -> &[Self] {
        if self.is_one_target() && self.exposure.is_none() {
            return std::slice::from_ref(self);
        }
        let alone = |(position, head): (usize, &Head)| {
            let parts = ModelParts {
                inputs: self.inputs.clone(),
                features: self.features.clone(),
                heads: vec![head.clone()],
                response: Response::Targets,
                exposure: None,
                extrapolation: self.extrapolation,
                lags: self.lags.clone(),
                report: self.report.of_head(position),
            };
            Self(parts, Derived::default())
        };
        self.1.regressions.get_or_init(|| self.heads.iter().enumerate().map(alone).collect())
    }

    /// The heads' grids, laid out so that they share their look-ups.
    pub(crate) fn stack(&self) -> &GridStack {
        self.1.stack.get_or_init(|| GridStack::new(self.heads.iter().map(|head| &head.grids)))
    }

    /// Takes the model apart, to build a changed one.
    pub fn into_parts(self) -> ModelParts {
        self.0
    }

    /// The same model with another rule outside the training range. The rule starts right at the edges, also where a
    /// warp went beyond them.
    #[must_use]
    pub fn with_extrapolation(mut self, extrapolation: Extrapolation) -> Self {
        for feature in &mut self.0.features {
            if let Feature::Number { input, warp, .. } = feature
                && let Some(range) = self.0.inputs[*input].numeric()
            {
                *warp = warp.restricted(range.min, range.max);
            }
        }
        self.0.extrapolation = extrapolation;
        if extrapolation == Extrapolation::Linear && !self.0.continues_each_rows_trend() {
            self.0.add_mean_trends();
        }
        Self(self.0, Derived::default())
    }

    /// The same model with other importances in its report.
    #[must_use]
    pub fn with_importances(mut self, importances: Vec<f64>) -> Self {
        self.0.report.importances = importances;
        Self(self.0, Derived::default())
    }
}

impl std::ops::Deref for Model {
    type Target = ModelParts;

    fn deref(&self) -> &ModelParts {
        &self.0
    }
}
