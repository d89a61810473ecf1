//! The model, and the check that every model passes before it is used.

use opticom_grid::GridSum;

use crate::{Feature, FitReport, Input, Lags, Output, Spread};

/// What a model does outside an input's training range.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Extrapolation {
    /// Holds the value at the edge.
    #[default]
    Hold,
    /// Continues the trend of the last tenth of the range.
    Linear,
}

/// The contents of a [`Model`], not yet checked.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelParts {
    /// The name of the predicted column.
    pub target: String,
    /// The columns that the model reads, in the training table's order.
    pub inputs: Vec<Input>,
    /// The coordinates that the grids read.
    pub features: Vec<Feature>,
    /// The function on those coordinates.
    pub grids: GridSum,
    /// From the function to the prediction.
    pub output: Output,
    /// The rule outside the training range.
    pub extrapolation: Extrapolation,
    /// What prediction intervals need, if the fit held rows out for them.
    pub spread: Option<Spread>,
    /// The inputs that are earlier values of a column.
    pub lags: Lags,
    /// The summary of the fit.
    pub report: FitReport,
}

/// Parts that do not fit together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the model is not valid: {0}")]
pub struct InvalidModel(pub &'static str);

/// A fitted function. It is immutable, `Send` and `Sync`, and reads as its [`ModelParts`].
#[derive(Debug, Clone, PartialEq)]
pub struct Model(ModelParts);

impl Model {
    /// Checks that every index points somewhere and that every number is finite.
    pub fn new(parts: ModelParts) -> Result<Self, InvalidModel> {
        let ModelParts { inputs, features, grids, output, spread, lags, .. } = &parts;
        let require = |holds: bool, fault| holds.then_some(()).ok_or(InvalidModel(fault));
        require(inputs.iter().all(Input::is_valid), "an input's distribution is inconsistent")?;
        require(features.iter().all(|feature| feature.is_valid(inputs)), "a feature does not match its input")?;
        require(grids.is_valid(features.len()), "a grid reads an unknown feature or is not finite")?;
        require(output.is_valid(), "the output is not finite")?;
        require(spread.iter().all(|spread| spread.is_valid(inputs)), "the intervals are inconsistent")?;
        require(lags.terms.iter().all(|lag| lag.steps > 0), "a lag does not look back")?;
        Ok(Self(parts))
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
        Self(ModelParts { extrapolation, ..self.0 })
    }

    /// The same model with other importances in its report.
    #[must_use]
    pub fn with_importances(mut self, importances: Vec<f64>) -> Self {
        self.0.report.importances = importances;
        self
    }
}

impl std::ops::Deref for Model {
    type Target = ModelParts;

    fn deref(&self) -> &ModelParts {
        &self.0
    }
}
