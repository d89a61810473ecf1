//! A model on its way through the pipeline.

use opticom_adapt::Coordinate;
use opticom_loss::{Loss, Standardisation};
use opticom_model::Model;
use opticom_store::{decode_model, encode_model};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::prepare::RowRules;

/// A whole model, and what the next stage must know of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    /// While it is open, it has a feature for each coordinate, used or not.
    pub(crate) model: Sent,
    /// Set if there are rows that it has not learned from.
    pub(crate) open: Option<Open>,
}

/// What the passes need of the search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Open {
    pub coordinates: Vec<Coordinate>,
    /// One for each head.
    pub losses: Vec<(Loss, Standardisation)>,
    /// Whether the predictions must add up to the targets' total.
    pub keeps_total: bool,
    pub rules: RowRules,
    /// The rows that were searched, and their mean weight.
    pub searched_rows: usize,
    pub mean_weight: f64,
    /// The rows of the table, with or without a coded target.
    pub rows: u64,
    pub unseen: Unseen,
}

/// What new rows will have on top of the held-out errors.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Unseen {
    pub variance: f64,
    /// The same in the units of the model's own loss.
    pub loss: f64,
}

/// A model that travels as the bytes of its file.
#[derive(Debug, Clone)]
pub(crate) struct Sent(pub Model);

impl Serialize for Sent {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        encode_model(&self.0).serialize(to)
    }
}

impl<'a> Deserialize<'a> for Sent {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        decode_model(&Vec::deserialize(from)?).map(Self).map_err(serde::de::Error::custom)
    }
}
