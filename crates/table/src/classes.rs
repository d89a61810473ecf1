//! The classes of a target.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{DataError, LabelMatch, Labels, MAX_CLASSES, Spellings, are_identifiers, find_labels};

/// What a class's label is, beside its spelling.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelType {
    /// A word, or any other text.
    #[default]
    Text,
    /// A whole number.
    Integer,
    /// A floating-point number.
    Float,
    /// False or true.
    Flag,
}

impl LabelType {
    fn of(labels: &[&str]) -> Self {
        let all = |is: fn(&str) -> bool| labels.iter().all(|label| is(label));
        match labels {
            [a, b] if all(|own| ["false", "true"].contains(&&*own.to_lowercase())) && a.len() != b.len() => Self::Flag,
            _ if all(|label| label.parse::<i64>().is_ok_and(|number| number.to_string() == label)) => Self::Integer,
            _ if all(|label| label.parse().is_ok_and(f64::is_finite)) && labels.iter().any(|own| own.contains('.')) => {
                Self::Float
            }
            _ => Self::Text,
        }
    }
}

/// The labels that a target can have.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Classes {
    /// Numbers are sorted by their value, and text by its bytes. False comes before true.
    pub labels: Vec<String>,
    /// What all of them are.
    pub label_type: LabelType,
}

impl Classes {
    /// What stands for a label that is no class.
    pub const UNSEEN: f64 = -1.0;

    /// The classes of the column `name`, and each spelling's position among them, or NaN if it means "missing".
    ///
    /// If a type is given, every spelling is a class. Otherwise spellings are [merged](Spellings::merged).
    pub fn new(name: &str, spellings: &Spellings, given: Option<LabelType>) -> Result<(Self, Vec<f64>), DataError> {
        let merged: Labels =
            if given.is_some() { spellings.names.iter().map(Some).collect() } else { spellings.merged() };
        let occurring = (0..spellings.names.len()).filter(|&spelling| spellings.counts[spelling] > 0);
        let mut labels = Vec::from_iter(occurring.filter_map(|spelling| merged.get(spelling)));
        labels.sort_unstable();
        labels.dedup();
        let label_type = given.unwrap_or_else(|| LabelType::of(&labels));
        match label_type {
            LabelType::Text => {}
            LabelType::Integer => labels.sort_by_key(|label| label.parse::<i128>().ok()),
            LabelType::Float => {
                labels.sort_by(|a, b| a.parse().unwrap_or(0.0_f64).total_cmp(&b.parse().unwrap_or(0.0)))
            }
            LabelType::Flag => labels.sort_by_key(|label| label.to_lowercase()),
        }
        match labels[..] {
            [] => return Err(DataError::NoRows(name.to_owned())),
            [label] => return Err(DataError::OneClass { name: name.to_owned(), label: label.to_owned() }),
            _ if labels.len() > MAX_CLASSES => return Err(DataError::TooManyClasses(name.to_owned())),
            _ if given.is_none() && are_identifiers(spellings) => return Err(DataError::NoClasses(name.to_owned())),
            _ => {}
        }
        let places: HashMap<&str, f64> = labels.iter().copied().zip((0..).map(f64::from)).collect();
        let position = |spelling| merged.get(spelling).and_then(|label| places.get(label).copied()).unwrap_or(f64::NAN);
        let positions = (0..spellings.names.len()).map(position).collect();
        Ok((Self { labels: labels.into_iter().map(str::to_owned).collect(), label_type }, positions))
    }

    /// Each name's position among the classes, [`Self::UNSEEN`], or NaN if it means "missing". Its spelling may differ; see
    /// [`find_labels`].
    pub fn positions(&self, names: &[String]) -> Vec<f64> {
        let mut sorted = Vec::from_iter(self.labels.iter().cloned().zip((0..).map(f64::from)));
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (known, places): (Vec<String>, Vec<f64>) = sorted.into_iter().unzip();
        let position = |(name, found)| match known.binary_search(name).map_or(found, LabelMatch::Known) {
            LabelMatch::Known(label) => places[label],
            LabelMatch::Unseen => Self::UNSEEN,
            LabelMatch::Missing => f64::NAN,
        };
        names.iter().zip(find_labels(&known, names)).map(position).collect()
    }
}
