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
            let reader = reader?;
            files::note_absent_exposure(&reader, &model);
            score.merge(&opticom::score_file(&model, files::noted(reader), target, weights, &Progress::new())?);
        }
        let targets = model.targets();
        if self.json {
            return output::print_json(&score_json(&score, &targets));
        }
        let columns = Vec::from_iter(each_target(&score).iter().map(figures));
        let header =
            (targets.len() > 1).then(|| ["target"].iter().chain(&targets).map(|&name| name.to_owned()).collect());
        let row = |line: usize| {
            [columns[0][line].0.to_owned()].into_iter().chain(columns.iter().map(|own| cell(&own[line].1))).collect()
        };
        output::print(&output::aligned(&Vec::from_iter(header.into_iter().chain((0..columns[0].len()).map(row)))))
    }
}

pub(super) fn each_target(score: &opticom::Score) -> &[opticom::Score] {
    if score.targets().is_empty() { std::slice::from_ref(score) } else { score.targets() }
}

/// The keys and the values of one target's score.
pub(super) fn figures(score: &opticom::Score) -> Vec<(&'static str, Value)> {
    let own = match score.accuracy() {
        Some(accuracy) => vec![
            ("log_loss", score.loss()),
            ("accuracy", Some(accuracy)),
            ("brier", score.brier()),
            ("auc", score.auc()),
        ],
        None => {
            let errors = [("mse", score.mse()), ("rmse", score.rmse()), ("mae", score.mae()), ("r2", score.r2())];
            errors.into_iter().map(|(key, value)| (key, Some(value))).chain([("loss", score.loss())]).collect()
        }
    };
    let known = own.into_iter().filter_map(|(key, value)| Some((key, json!(value?))));
    [("rows", json!(score.rows()))].into_iter().chain(known).collect()
}

pub(super) fn cell(value: &Value) -> String {
    value.as_u64().map_or_else(|| rounded(value.as_f64().unwrap_or(f64::NAN)), |count| count.to_string())
}

/// Several targets have their figures under `targets`.
pub(super) fn score_json(score: &opticom::Score, targets: &[&str]) -> Value {
    match score.targets() {
        [] => Value::from_iter(figures(score)),
        each => targets_json(targets.iter().copied().zip(each)),
    }
}

pub(super) fn targets_json<'a>(scores: impl IntoIterator<Item = (&'a str, &'a opticom::Score)>) -> Value {
    json!({ "targets": Value::from_iter(scores.into_iter().map(|(name, own)| (name, Value::from_iter(figures(own))))) })
}
