//! What a model tells a reader about the columns that it needs.

use opticom_table::{ExpectedColumns, Precedents, Want};

use crate::{Input, InputKind, Model, ModelParts};

impl ModelParts {
    /// How the columns were read in training.
    pub fn precedents(&self) -> Precedents {
        let span =
            |input: &Input| input.numeric().filter(|own| own.time).map(|own| (input.name.clone(), [own.min, own.max]));
        Precedents { units: self.report.units.clone(), times: self.inputs.iter().filter_map(span).collect() }
    }
}

impl<'a> From<&'a ModelParts> for ExpectedColumns<'a> {
    fn from(model: &'a ModelParts) -> Self {
        // The last place is the prediction's, which intervals read.
        let mut used = vec![false; model.inputs.len() + 1];
        for features in
            model.heads.iter().flat_map(|head| &head.spread).map(|spread| &spread.features).chain([&model.features])
        {
            features.iter().for_each(|feature| used[feature.input()] = true);
        }
        let expected = |(input, used): (&'a Input, bool)| {
            let want = match &input.kind {
                _ if !used => Want::Blank,
                InputKind::Numeric(numeric) if numeric.time => Want::Times,
                InputKind::Numeric(_) => Want::Numbers,
                InputKind::Categorical(_) => Want::Labels,
            };
            (input.name.as_str(), want)
        };
        let inputs = model.inputs.iter().zip(used).map(expected).collect();
        let (targets, exposure) = (model.targets(), model.exposure.as_deref());
        Self { inputs, targets, exposure, lags: &model.lags, precedents: model.precedents() }
    }
}

impl<'a> From<&'a Model> for ExpectedColumns<'a> {
    fn from(model: &'a Model) -> Self {
        Self::from(&**model)
    }
}
