//! The coordinates of the functions that have no nodes: a linear one for a number, and an indicator for each label.

use opticom_model::{CategoricalInput, Feature, Input, Rows};

/// One feature for each label, which is ½ on average and for a label that training never saw. Of two, one is enough.
pub(crate) fn indicators(position: usize, input: &Input, known: &CategoricalInput) -> Vec<Feature> {
    let (labels, gaps) = (known.labels.len(), input.missing_share > 0.0);
    let indicator = |own: usize| {
        let share = known.shares.get(own).map_or(input.missing_share, |share| share * (1.0 - input.missing_share));
        let coordinate = |label: usize| 0.5 + 0.5 * (f64::from(label == own) - share);
        let missing = if gaps { coordinate(labels) } else { 0.5 };
        Feature::Label { input: position, coordinates: (0..labels).map(coordinate).collect(), missing, unseen: 0.5 }
    };
    (0..indicator_count(input, known)).map(indicator).collect()
}

pub(crate) fn indicator_count(input: &Input, known: &CategoricalInput) -> usize {
    let count = known.labels.len() + usize::from(input.missing_share > 0.0);
    if count > 2 { count } else { count.saturating_sub(1) }
}

/// The coordinates of some rows in double precision, feature by feature.
pub(crate) fn coordinates(features: &[Feature], cells: &Rows, rows: &[usize]) -> Vec<f64> {
    let mut all = vec![0.0; features.len() * rows.len()];
    for (feature, out) in features.iter().zip(all.chunks_mut(rows.len().max(1))) {
        feature.column(&cells.column(feature.input(), rows.iter().copied()), out);
    }
    all
}
