//! `opticom simulate`

use std::path::PathBuf;

use opticom::Score;
use opticom::io::CsvText;

use super::score::score_json;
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
        if let Ok(target) = reader.position(&model.target) {
            reader.want(target, model.target_want());
        }
        let simulation = model.simulate(&reader.batches()?.into_table(|_| ())?)?;
        let score = Score::new(&simulation.values, &simulation.measured, None);
        anyhow::ensure!(!self.json || score.rows() > 0, "a score needs values of {:?} to compare with", model.target);
        if out.is_file() || !self.json {
            let mut csv = CsvText::default();
            csv.text("prediction");
            csv.end_row();
            for &value in &simulation.values {
                csv.number(value);
                csv.end_row();
            }
            out.write(csv.as_bytes())?;
            out.finish()?;
        }
        if self.json {
            return output::print_json(&score_json(&score, &[]));
        }
        if score.rows() > 0 {
            let (error, rows) = (rounded(score.rmse()), count(score.rows(), "row"));
            output::tell("note", format_args!("the free run has an RMSE of {error} on {rows}"));
        }
        Ok(())
    }
}
