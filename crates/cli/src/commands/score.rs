//! `opticom score`

use serde_json::{Value, json};

use crate::args::{DataArgs, ModelArgs};
use crate::files;
use crate::output::{self, rounded};
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Score {
    #[command(flatten)]
    model: ModelArgs,
    /// The column of true values [default: the model's target]
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl Score {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.model.load()?;
        let (target, weights) = (self.target.as_deref(), self.weights.as_deref());
        let mut score = opticom::Score::default();
        for reader in files::shards_for(&self.data, &model)?.open_for(&model) {
            score.merge(&opticom::score_file(&model, files::noted(reader?), target, weights, &Progress::new())?);
        }
        if self.json {
            return output::print_json(&score_json(&score));
        }
        let rows: Vec<_> =
            KEYS.iter().zip(score_cells(&score)).map(|(&key, cell)| vec![key.to_owned(), cell]).collect();
        output::print(&output::aligned(&rows))
    }
}

pub(super) const KEYS: [&str; 5] = ["rows", "mse", "rmse", "mae", "r2"];

/// The values of [`KEYS`], as text.
pub(super) fn score_cells(score: &opticom::Score) -> [String; 5] {
    [score.rows().to_string(), rounded(score.mse()), rounded(score.rmse()), rounded(score.mae()), rounded(score.r2())]
}

pub(super) fn score_json(score: &opticom::Score) -> Value {
    json!({ "rows": score.rows(), "mse": score.mse(), "rmse": score.rmse(), "mae": score.mae(), "r2": score.r2() })
}
