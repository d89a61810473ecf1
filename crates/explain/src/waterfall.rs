//! Single rows, as the steps from the baseline to their predictions.

use opticom_model::{InputError, Model, Response, Rows, Table};
use serde::{Deserialize, Serialize};

use crate::contributions::Shapley;

/// The inputs that get a step of their own.
const STEPS: usize = 9;

/// One row's [contributions](crate::Contributor), for an exposure of 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waterfall {
    /// The row's line in its file, or else its position from 1.
    pub line: u64,
    /// The target, the quantile, or the class whose log-odds these are: of more than two the likeliest.
    pub output: String,
    /// Where the steps start.
    pub baseline: f64,
    /// The largest contributions, the largest first.
    pub steps: Vec<Step>,
    /// The sum of the others.
    pub rest: f64,
}

/// What one input adds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Its position among the model's inputs.
    pub input: usize,
    /// Its number, or the index of its label, which is −1 for an unseen one. `None` if it is missing.
    pub cell: Option<f64>,
    /// Its contribution.
    pub value: f64,
}

/// The waterfalls of some of a table's rows. Panics unless it has them.
pub fn waterfalls(model: &Model, table: &Table, rows: &[usize], seed: u64) -> Result<Vec<Waterfall>, InputError> {
    let (all, names) = (Rows::of(model, table)?, model.head_names());
    let mut heads = Vec::from_iter(model.heads.iter().map(|_| None));
    let of_row = |&row: &usize| {
        let cells = all.block(row..row + 1);
        let head = match model.response {
            Response::Classes(_) if model.heads.len() > 1 => model.predict_row(&cells) as usize,
            _ => model.response.lead(),
        };
        let shapley = heads[head].get_or_insert_with(|| Shapley::new(&model.regressions()[head], seed));
        let mut values = shapley.of_block(&cells, 1);
        let baseline = values.pop().unwrap_or_default();
        let step =
            |(input, value): (usize, f64)| Step { input, cell: Some(cells[input]).filter(|x| !x.is_nan()), value };
        let mut steps = Vec::from_iter(values.into_iter().enumerate().filter(|own| own.1 != 0.0).map(step));
        steps.sort_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
        let rest = steps.drain(STEPS.min(steps.len())..).map(|own| own.value).sum();
        Waterfall { line: table.lines.line(row), output: names[head].clone(), baseline, steps, rest }
    };
    Ok(rows.iter().map(of_row).collect())
}
