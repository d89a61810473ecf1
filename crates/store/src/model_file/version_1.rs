//! The body of version 1, which has one head. It is read by turning it into the current one.

use std::borrow::Cow;

use serde::Deserialize;

use super::stored::{
    StoredFeature, StoredGrid, StoredHead, StoredInput, StoredModel, StoredOutput, StoredResponse, StoredSpread,
};

#[derive(Deserialize)]
pub(super) struct Version1<'a> {
    target: &'a str,
    #[serde(borrow)]
    inputs: Vec<StoredInput<'a>>,
    features: Vec<StoredFeature>,
    grids: Vec<StoredGrid>,
    output: StoredOutput,
    extrapolates: bool,
    spread: Option<StoredSpread>,
    #[serde(borrow)]
    lags: Vec<(&'a str, usize)>,
    #[serde(borrow)]
    lag_group: Option<&'a str>,
    #[serde(borrow)]
    report: Cow<'a, str>,
}

impl<'a> From<Version1<'a>> for StoredModel<'a> {
    fn from(old: Version1<'a>) -> Self {
        let Version1 { target, inputs, features, grids, output, extrapolates, spread, lags, lag_group, report } = old;
        let (heads, response) =
            (vec![StoredHead { target, grids, output, spread, doubts: Vec::new() }], StoredResponse::Targets);
        Self { inputs, features, heads, response, exposure: None, extrapolates, lags, lag_group, report }
    }
}
