//! Cells that a model cannot know: a label that training never saw, or a blank where it saw too few.

use std::collections::BTreeSet;

use opticom_grid::GridSum;

use crate::{CategoricalInput, Feature, Head, InputError, Model, Rows, Table};

/// The training blanks from which their own node is trusted: five, allowing for the rounding of their share.
const FEWEST_BLANKS: f64 = 4.5;
/// The training rows from which the fit has measured a label, or the errors of blanks that have no node.
pub(crate) const AMPLE_ROWS: f64 = 30.0;
/// The columns that a note names.
const NAMES_SHOWN: usize = 8;

/// Where a table has unknown cells of one kind.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CellCount {
    /// The number of rows that have any.
    pub rows: u64,
    /// The positions of the inputs that have any.
    pub inputs: BTreeSet<usize>,
}

/// The cells of a table that a model cannot know.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct UnknownCells {
    /// Blanks in the inputs of [`Model::unlearned_blanks`].
    pub blanks: CellCount,
    /// Labels that training never saw.
    pub labels: CellCount,
}

impl UnknownCells {
    /// Adds those of further rows.
    pub fn merge(&mut self, other: &Self) {
        for (own, other) in [(&mut self.blanks, &other.blanks), (&mut self.labels, &other.labels)] {
            own.rows += other.rows;
            own.inputs.extend(&other.inputs);
        }
    }

    /// A sentence for each kind of cell that occurs. With `intervals` it also says whether those were widened.
    pub fn notes(&self, model: &Model, intervals: bool) -> Vec<String> {
        let note = |(CellCount { rows, inputs }, what): (&CellCount, &str)| {
            let names = inputs.iter().take(NAMES_SHOWN).map(|&input| format!("{:?}", model.inputs[input].name));
            let more = (inputs.len() > NAMES_SHOWN).then(|| format!(" and {} more", inputs.len() - NAMES_SHOWN));
            let names = names.collect::<Vec<_>>().join(", ") + &more.unwrap_or_default();
            let read = model.inputs_read();
            let outcome = match (intervals, inputs.iter().any(|&input| read[input]), model.report.widens_intervals) {
                (false, ..) => "",
                (true, false, _) => "; the model does not depend on it",
                (true, true, true) => "; the intervals were widened",
                (true, true, false) => "; the intervals may be too narrow until the model is fitted again",
            };
            format!("{rows} {} had {what}, in {names}{outcome}", if *rows == 1 { "row" } else { "rows" })
        };
        let kinds = [
            (&self.blanks, "a blank where training saw too few or none"),
            (&self.labels, "a label that training never saw"),
        ];
        kinds.into_iter().filter(|(count, _)| count.rows > 0).map(note).collect()
    }
}

impl Model {
    /// Finds the cells of a table that the model cannot know.
    pub fn unknown_cells(&self, table: &Table) -> Result<UnknownCells, InputError> {
        let rows = Rows::of(self, table)?;
        let with_unseen = (0..self.inputs.len()).filter(|&input| rows.may_have_unseen(input));
        Ok(UnknownCells {
            blanks: count(&rows, self.unlearned_blanks(), f64::is_nan),
            labels: count(&rows, with_unseen, |code| code == CategoricalInput::UNSEEN),
        })
    }

    /// The positions of the inputs that the model reads, and that training too rarely saw blank to learn from it.
    pub fn unlearned_blanks(&self) -> Vec<usize> {
        let mut fewest = vec![AMPLE_ROWS; self.inputs.len()];
        for feature in &self.features {
            let has_node = match feature {
                Feature::Number { missing, .. } => missing.is_nan(),
                Feature::Label { missing, unseen, .. } => missing != unseen,
                Feature::Cycle { .. } => false,
            };
            if has_node {
                fewest[feature.input()] = FEWEST_BLANKS;
            }
        }
        let (read, rows) = (self.inputs_read(), self.report.rows as f64);
        let is_unlearned = |&input: &usize| read[input] && self.inputs[input].missing_share * rows < fewest[input];
        (0..self.inputs.len()).filter(is_unlearned).collect()
    }

    /// For each input, whether the prediction or the size of its error depends on it.
    pub(crate) fn inputs_read(&self) -> Vec<bool> {
        // The scales read the prediction as one more input.
        let mut read = vec![false; self.inputs.len() + 1];
        let mut mark = |sum: &GridSum, features: &[Feature]| {
            let axes = sum.terms.iter().flat_map(|term| term.grid.shape().axes());
            axes.for_each(|axis| read[features[axis.coordinate].input()] = true);
        };
        for Head { grids, spread, .. } in &self.heads {
            mark(grids, &self.features);
            spread.iter().for_each(|spread| spread.scales.iter().for_each(|scale| mark(scale, &spread.features)));
        }
        read.pop();
        read
    }
}

fn count(rows: &Rows, inputs: impl IntoIterator<Item = usize>, is_unknown: impl Fn(f64) -> bool + Copy) -> CellCount {
    let inputs: BTreeSet<usize> = inputs.into_iter().filter(|&input| rows.any(input, is_unknown)).collect();
    let mut marked = vec![false; if inputs.is_empty() { 0 } else { rows.len() }];
    for &input in &inputs {
        marked.iter_mut().enumerate().for_each(|(row, marked)| *marked |= is_unknown(rows.get(row, input)));
    }
    CellCount { rows: marked.into_iter().filter(|&marked| marked).count() as u64, inputs }
}
