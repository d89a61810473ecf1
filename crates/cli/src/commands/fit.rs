//! `opticom fit`

use std::path::PathBuf;
use std::time::Instant;

use bytesize::ByteSize;
use opticom::stream::{Data, Shards};

use crate::advice::advice;
use crate::args::{FitArgs, ReadArgs};
use crate::output::{self, Output};
use crate::progress::Progress;
use crate::{WrongCall, files, summary};

#[derive(clap::Args)]
#[command(after_help = "Ctrl-C ends the search and keeps the best model so far. A second Ctrl-C quits without it.")]
pub(crate) struct Fit {
    /// The table: CSV, TSV, text, Parquet, Arrow, xlsx, ARFF or LIBSVM, plain or as .gz or .zst; - for standard input.
    /// Several files, or a folder of them, are the shards of one table
    #[arg(value_name = "DATA", required = true)]
    data: Vec<PathBuf>,
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    fit: FitArgs,
}

impl Fit {
    pub fn run(self) -> anyhow::Result<()> {
        let (started, options) = (Instant::now(), self.fit.options(&self.reading.options())?);
        if self.output.as_os_str() == "-" {
            return Err(WrongCall("the model needs a file: standard output carries the summary".into()).into());
        }
        let shards = Shards::new(&self.data, self.reading.options())?.advising(advice);
        // Opening the output first finds a wrong path before any long work.
        let mut file = Output::create(
            Some(&self.output),
            &Vec::from_iter(shards.paths().chain(self.data.iter().map(PathBuf::as_path))),
        )?;
        let progress = Progress::new();
        let data = Data::read(shards, &self.fit.roles(), &options, &progress, files::tell_note)?;
        let model = progress.catching_interrupt(|| data.fit(&options, &progress))??;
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
