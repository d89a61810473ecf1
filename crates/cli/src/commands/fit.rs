//! `opticom fit`

use std::path::PathBuf;
use std::time::Instant;

use bytesize::ByteSize;

use crate::args::{DataArgs, FitArgs};
use crate::output::{self, Output};
use crate::progress::Progress;
use crate::{WrongCall, files, summary};

#[derive(clap::Args)]
#[command(after_help = "Ctrl-C ends the search and keeps the best model so far. A second Ctrl-C quits without it.")]
pub(crate) struct Fit {
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    fit: FitArgs,
}

impl Fit {
    pub fn run(self) -> anyhow::Result<()> {
        let (started, options) = (Instant::now(), self.fit.options()?);
        if self.output.as_os_str() == "-" {
            return Err(WrongCall("the model needs a file: standard output carries the summary".into()).into());
        }
        // Opening the output first finds a wrong path before any long work.
        let mut file = Output::create(Some(&self.output), &[&self.data.path])?;
        let progress = Progress::new();
        let data = files::read_dataset(&self.data, &self.fit.roles(), &progress)?;
        let model = progress.catching_interrupt(|| opticom::fit_watched(&data, &options, &progress))??;
        drop(progress);
        let bytes = opticom::io::encode_model(&model);
        file.write(&bytes)?;
        file.finish()?;

        let seconds = started.elapsed().as_secs_f64();
        if self.json {
            let mut json = summary::json(&model);
            json["bytes"] = bytes.len().into();
            json["seconds"] = seconds.into();
            return output::print_json(&json);
        }
        let (path, size) = (self.output.display(), ByteSize(bytes.len() as u64));
        output::print(&format!("{}\nWrote {path} ({size}) in {seconds:.2} s.\n", summary::text(&model, summary::BRIEF)))
    }
}
