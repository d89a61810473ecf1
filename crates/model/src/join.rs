//! One model from the regressions of several targets.

use crate::{CategoricalInput, Feature, Input, InputKind, InvalidModel, Model, ModelParts, Response};

impl Model {
    /// The model that predicts each of these models' targets as they do. They were fitted with the same settings to
    /// one table, though perhaps not to the same rows of it.
    pub fn join(models: Vec<Self>) -> Result<Self, InvalidModel> {
        let mut all = Vec::from_iter(models.into_iter().map(Self::into_parts));
        let fullest = all.iter().rev().max_by_key(|own| own.report.rows).ok_or(InvalidModel("there is no head"))?;
        let mut inputs = fullest.inputs.clone();
        for input in all.iter().flat_map(|own| &own.inputs) {
            match inputs.iter_mut().find(|known| known.name == input.name) {
                Some(known) => widen(known, input)?,
                None => inputs.push(input.clone()),
            }
        }
        let (mut features, mut heads, mut notes) = (Vec::<Feature>::new(), Vec::new(), Vec::new());
        for parts in &mut all {
            if parts.heads.len() > 1 || parts.response != Response::Targets {
                return Err(InvalidModel("only regressions of one target can be joined"));
            }
            let place = |own: &Input| inputs.iter().position(|input| input.name == own.name).expect("all were added");
            // The place after the last input is the prediction's.
            let places = Vec::from_iter(parts.inputs.iter().map(place).chain([inputs.len()]));
            let spread = parts.heads[0].spread.iter_mut().flat_map(|spread| &mut spread.features);
            for feature in parts.features.iter_mut().chain(spread) {
                relabel(feature, &parts.inputs, &inputs, places[feature.input()]);
            }
            let mut position = |feature: &Feature| {
                features.iter().position(|known| is_same(known, feature)).unwrap_or_else(|| {
                    features.push(feature.clone());
                    features.len() - 1
                })
            };
            let positions = Vec::from_iter(parts.features.iter().map(&mut position));
            parts.grids.terms.iter_mut().for_each(|term| term.grid.renumber(|old| positions[old]));
            let shares = std::mem::replace(&mut parts.report.importances, vec![0.0; inputs.len()]);
            places.iter().zip(shares).for_each(|(&place, share)| parts.report.importances[place] = share);
            notes.extend(parts.report.notes.iter().map(|note| format!("{note} (target {:?})", parts.target)));
            heads.append(&mut parts.heads);
        }
        let reports = Vec::from_iter(all.iter().map(|own| own.report.clone()));
        let mut joined = ModelParts { inputs, features, heads, ..all.swap_remove(0) };
        joined.report.set_heads(reports);
        joined.report.skipped_columns.retain(|column| joined.inputs.iter().all(|input| input.name != column.name));
        joined.report.notes = notes;
        Self::new(joined)
    }
}

/// A coordinate of NaN marks a node of its own, and differs from itself.
fn is_same(a: &Feature, b: &Feature) -> bool {
    a == b || (a.input() == b.input() && format!("{a:?}") == format!("{b:?}"))
}

/// Adds the range or the labels of another description of the same column.
fn widen(known: &mut Input, other: &Input) -> Result<(), InvalidModel> {
    match (&mut known.kind, &other.kind) {
        _ if other.missing_share == 1.0 => {}
        (InputKind::Numeric(own), InputKind::Numeric(other)) => {
            (own.min, own.max) = (own.min.min(other.min), own.max.max(other.max));
        }
        (InputKind::Categorical(own), InputKind::Categorical(other)) => {
            let new = other.labels.iter().filter(|label| own.labels.binary_search(label).is_err());
            let mut all = Vec::from_iter(own.labels.iter().cloned().zip(own.shares.iter().copied()));
            all.extend(new.map(|label| (label.clone(), 0.0)));
            all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            (own.labels, own.shares) = all.into_iter().unzip();
        }
        _ => return Err(InvalidModel("an input has numbers for one target and labels for another")),
    }
    Ok(())
}

/// Makes a feature of one of the `old` inputs read the `new` input at `place`.
fn relabel(feature: &mut Feature, old: &[Input], new: &[Input], place: usize) {
    if let Some((old, new)) = old.get(feature.input()).and_then(Input::categorical).zip(new.get(place)) {
        let codes = match new.categorical() {
            Some(CategoricalInput { labels, .. }) => old.codes(labels),
            None => Vec::new(),
        };
        let own = Vec::from_iter(codes.into_iter().map(|code| feature.coordinate(code)));
        if let Feature::Label { coordinates, .. } = feature {
            *coordinates = own;
        }
    }
    feature.set_input(place);
}
