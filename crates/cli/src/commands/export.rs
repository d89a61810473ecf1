//! `opticom export`

use std::path::PathBuf;

use opticom::io::{FloatError, export_c, export_c_float, export_json};

use crate::WrongCall;
use crate::args::ModelArgs;
use crate::output::Output;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// One C99 file with the prediction, its gradient, intervals and test vectors
    C,
    /// A complete description of the model
    Json,
    /// A graph of standard ONNX operators that gives the predictions
    #[cfg(feature = "onnx")]
    Onnx,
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
    /// Write C in single precision throughout, for a microcontroller
    #[arg(long)]
    float: bool,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        let mut out = Output::create(self.output.as_deref(), &[&self.model.path])?;
        let model = self.model.load()?;
        let bytes = match self.to {
            Form::C if self.float => match export_c_float(&model, &self.name) {
                Err(FloatError::Prefix(error)) => return Err(WrongCall(error.to_string()).into()),
                text => text?.into_bytes(),
            },
            Form::C => export_c(&model, &self.name).map_err(|error| WrongCall(error.to_string()))?.into_bytes(),
            _ if self.float => return Err(WrongCall("--float belongs to --to c".into()).into()),
            Form::Json => export_json(&model).into_bytes(),
            #[cfg(feature = "onnx")]
            Form::Onnx => opticom::io::export_onnx(&model),
        };
        out.write(&bytes)?;
        Ok(out.finish()?)
    }
}
