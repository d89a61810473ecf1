//! Multiple imputation: what the model predicts for a row whose unknown cells take their training values.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use opticom_grid::{Points, Term};

use crate::unknown::AMPLE_ROWS;
use crate::{CategoricalInput, Feature, InputKind, Model};

/// The imputed copies of a row: one for each quantile that a model keeps of an input.
pub(crate) const DRAWS: usize = 128;

/// The values that stand in for one unknown cell.
#[derive(Debug, Clone)]
pub(crate) struct Draws {
    input: usize,
    /// [`DRAWS`] equally likely values.
    values: Vec<f64>,
    /// The factor on their effect's distance from its mean.
    stretch: f64,
}

/// Knows which cells are unknown, and draws values for them.
pub(crate) struct Imputer<'m> {
    model: &'m Model,
    /// The inputs that may hold an unknown blank, then those that may hold a new label. Each is drawn once, if needed.
    candidates: Vec<(usize, Cell, OnceLock<Draws>)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Cell {
    Blank,
    NewLabel,
}

impl Cell {
    #[inline]
    fn is(self, value: f64) -> bool {
        if self == Self::Blank { value.is_nan() } else { value == CategoricalInput::UNSEEN }
    }
}

impl<'m> Imputer<'m> {
    pub fn new(model: &'m Model) -> Self {
        let read = model.inputs_read();
        let labelled = (0..read.len()).filter(|&input| read[input] && model.inputs[input].categorical().is_some());
        let blanks = model.unlearned_blanks().into_iter().map(|input| (input, Cell::Blank));
        let cells = blanks.chain(labelled.map(|input| (input, Cell::NewLabel)));
        Self { model, candidates: cells.map(|(input, cell)| (input, cell, OnceLock::new())).collect() }
    }

    /// The rows of a [block](crate::Rows::block) that have unknown cells, each with the draws for those.
    pub fn rows<'a>(&'a self, block: &'a [f64], len: usize) -> impl Iterator<Item = (usize, Vec<Draws>)> + 'a {
        let column = move |input: usize| &block[input * len..][..len];
        let occurs = |input, cell: Cell| column(input).iter().fold(false, |any, &value| any | cell.is(value));
        let found: Vec<_> = self.candidates.iter().filter(|(input, cell, _)| occurs(*input, *cell)).collect();
        (0..if found.is_empty() { 0 } else { len }).filter_map(move |row| {
            let own = found.iter().filter(|(input, cell, _)| cell.is(column(*input)[row]));
            let draws = own.map(|(input, cell, draws)| draws.get_or_init(|| Draws::new(self.model, *input, *cell)));
            let draws: Vec<Draws> = draws.zip(0..).map(|(draws, number)| draws.shuffled(number)).collect();
            (!draws.is_empty()).then_some((row, draws))
        })
    }

    /// The [`DRAWS`] predictions for a row. Only the grids that read an unknown cell are evaluated that often.
    ///
    /// `scratch` is reused between rows.
    pub fn predictions(&self, row: &[f64], prediction: f64, unknown: &[Draws], scratch: &mut Vec<f64>) -> Vec<f64> {
        let model = self.model;
        let mut draws = vec![None; row.len()];
        unknown.iter().for_each(|own| draws[own.input] = Some(own));
        let draws_of = |feature: usize| draws[model.features[feature].input()];
        let terms: Vec<&Term> =
            model.grids.terms.iter().filter(|term| features(term).any(|feature| draws_of(feature).is_some())).collect();
        let own: Vec<f64> = model.features.iter().map(|feature| feature.coordinate(row[feature.input()])).collect();
        let read: BTreeSet<usize> = terms.iter().flat_map(|term| features(term)).collect();
        scratch.resize(model.features.len() * DRAWS, 0.0);
        // The sum of those grids, with every unknown cell drawn but that of the input `kept`.
        let mut sums = |kept: Option<usize>| {
            for &feature in &read {
                let out = &mut scratch[feature * DRAWS..][..DRAWS];
                match draws_of(feature).filter(|draws| Some(draws.input) != kept) {
                    Some(draws) => model.features[feature].column(&draws.values, out),
                    None => out.fill(own[feature]),
                }
            }
            let mut sums = vec![0.0; DRAWS];
            terms
                .iter()
                .for_each(|term| term.grid.add_values(Points::new(scratch, DRAWS), term.coefficient, &mut sums));
            sums
        };
        let drawn = sums(None);
        let mut stretched = drawn.clone();
        for draws in unknown.iter().filter(|draws| draws.stretch > 1.0) {
            let effects: Vec<f64> =
                drawn.iter().zip(sums(Some(draws.input))).map(|(with, without)| with - without).collect();
            let mean = effects.iter().sum::<f64>() / DRAWS as f64;
            stretched.iter_mut().zip(effects).for_each(|(sum, effect)| *sum += (draws.stretch - 1.0) * (effect - mean));
        }
        let whole = model.grids.value_at(|feature| own[feature]);
        let rest = whole - terms.iter().map(|term| term.coefficient * term.grid.value_at(|f| own[f])).sum::<f64>();
        // What linear extrapolation adds counts as known.
        let trend = prediction - model.output.apply(whole);
        stretched.into_iter().map(|sum| model.output.apply(rest + sum) + trend).collect()
    }
}

fn features(term: &Term) -> impl Iterator<Item = usize> {
    term.grid.shape().axes().iter().map(|axis| axis.coordinate)
}

impl Draws {
    /// A blank hides the value of a random training row. A new label is like a random label instead, so labels with
    /// ample rows count alike. K labels show only part of their population's range, so their effects are stretched to
    /// the variance of Student's predictive distribution, which is `(K + 1) / (K − 3)` times their own.
    fn new(model: &Model, input: usize, cell: Cell) -> Self {
        let levels = (0..DRAWS).map(|draw| (draw as f64 + 0.5) / DRAWS as f64);
        let known = match &model.inputs[input].kind {
            InputKind::Categorical(known) => known,
            InputKind::Numeric(numeric) => {
                let values = levels.map(|level| numeric.quantiles[(level * numeric.quantiles.len() as f64) as usize]);
                return Self { input, values: values.collect(), stretch: 1.0 };
            }
        };
        let cap = if cell == Cell::NewLabel { AMPLE_ROWS / model.report.rows as f64 } else { 1.0 };
        let weights: Vec<f64> = known.shares.iter().map(|share| share.min(cap)).collect();
        let mut running = weights.clone();
        (1..running.len()).for_each(|label| running[label] += running[label - 1]);
        let total = running.last().copied().unwrap_or_default();
        let values = levels.map(|level| running.partition_point(|&sum| sum <= level * total) as f64).collect();
        let labels = total * total / weights.iter().map(|weight| weight * weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let stretch = if cell == Cell::NewLabel { ((labels + 1.0) / (labels - 3.0).max(1.0)).sqrt() } else { 1.0 };
        Self { input, values, stretch }
    }

    /// The same values in the order of that number. Orders are unrelated, so a row's draws are a Latin hypercube.
    fn shuffled(&self, number: u64) -> Self {
        let (mut draws, mut state) = (self.clone(), number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        for last in (1..if number == 0 { 0 } else { DRAWS }).rev() {
            // Knuth's linear congruential generator, whose upper bits are the good ones.
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            draws.values.swap(last, (state >> 33) as usize % (last + 1));
        }
        draws
    }
}

/// The coordinates of the imputed copies of a row. Their predictions count as one more input, after the last.
pub(crate) fn coordinates(features: &[Feature], row: &[f64], unknown: &[Draws], predictions: &[f64]) -> Vec<f64> {
    let mut coordinates = vec![0.0; features.len() * DRAWS];
    for (feature, out) in features.iter().zip(coordinates.chunks_mut(DRAWS)) {
        match (unknown.iter().find(|draws| draws.input == feature.input()), row.get(feature.input())) {
            (Some(draws), _) => feature.column(&draws.values, out),
            (None, Some(&value)) => out.fill(feature.coordinate(value)),
            (None, None) => feature.column(predictions, out),
        }
    }
    coordinates
}
