//! `opticom export`

use std::path::PathBuf;

use opticom::io::{export_c, export_json};

use crate::WrongCall;
use crate::args::ModelArgs;
use crate::output::Output;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// One C99 file with the prediction, its gradient and test vectors
    C,
    /// A complete description of the model
    Json,
}

#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(flatten)]
    model: ModelArgs,
    /// What to write
    #[arg(long, value_name = "FORM", ignore_case = true)]
    to: Form,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The start of every name in the C file
    #[arg(long, value_name = "PREFIX", default_value = "opticom")]
    name: String,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        let mut out = Output::create(self.output.as_deref(), &[&self.model.path])?;
        let model = self.model.load()?;
        let text = match self.to {
            Form::C => export_c(&model, &self.name).map_err(|error| WrongCall(error.to_string()))?,
            Form::Json => export_json(&model),
        };
        out.write(text.as_bytes())?;
        Ok(out.finish()?)
    }
}
