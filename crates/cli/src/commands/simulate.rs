//! `opticom simulate`

use std::path::PathBuf;

use opticom::Score;
use opticom::io::CsvText;

use super::score::{score_json, targets_json};
use crate::args::{DataArgs, ModelArgs};
use crate::files;
use crate::output::{self, Output, count, rounded};

#[derive(clap::Args)]
#[command(after_help = "The first rows' targets, as many as the longest lag, are the initial values. \
                        Later targets only measure the error.")]
pub(crate) struct Simulate {
    #[command(flatten)]
    model: ModelArgs,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    /// Print the free run's score as JSON, in place of the CSV
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl Simulate {
    pub fn run(self) -> anyhow::Result<()> {
        let mut out = Output::create(self.output.as_deref(), &[&self.data.path, &self.model.path])?;
        let model = self.model.load()?;
        anyhow::ensure!(!model.lags.terms.is_empty(), "this model has no lags; fit it with --lags, or use predict");
        let mut reader = files::open_for(&self.data, &model)?;
        reader.want_inputs(&model)?;
        let targets = model.targets();
        for name in &targets {
            if let Ok(target) = reader.position(name) {
                reader.want(target, model.target_want());
            }
        }
        let runs = model.simulate_all(&reader.batches()?.into_table(|_| ())?)?;
        let scores = Vec::from_iter(runs.iter().map(|run| Score::new(&run.values, &run.measured, None)));
        let compared = Vec::from_iter(targets.iter().copied().zip(&scores).filter(|own| own.1.rows() > 0));
        anyhow::ensure!(
            !self.json || !compared.is_empty(),
            "a score needs values of {:?} to compare with",
            model.target
        );
        if out.is_file() || !self.json {
            let mut csv = CsvText::default();
            match targets[..] {
                [_] => csv.text("prediction"),
                _ => targets.iter().for_each(|name| csv.text(&format!("prediction_{name}"))),
            }
            csv.end_row();
            for row in 0..runs[0].values.len() {
                runs.iter().for_each(|run| csv.number(run.values[row]));
                csv.end_row();
            }
            out.write(csv.as_bytes())?;
            out.finish()?;
        }
        if self.json {
            return output::print_json(&if targets.len() == 1 {
                score_json(&scores[0], &[])
            } else {
                targets_json(compared)
            });
        }
        for (name, score) in compared {
            let (error, rows) = (rounded(score.rmse()), count(score.rows(), "row"));
            let of = if targets.len() > 1 { format!(" of {name:?}") } else { String::new() };
            output::tell("note", format_args!("the free run{of} has an RMSE of {error} on {rows}"));
        }
        Ok(())
    }
}
