//! `opticom fit`

use std::path::PathBuf;
use std::time::Instant;

use bytesize::ByteSize;
use opticom::stream::{Data, Shards};
use opticom::{Monitor, Options};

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
    /// A table on which to stop the search and to measure the estimate; it is not learned from [default: held-out rows]
    #[arg(long, value_name = "FILE")]
    valid: Option<PathBuf>,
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
        // Finding the validation rows and opening the output show a wrong path before any long work.
        let valid = self.valid.as_ref().map(|path| Shards::new([path], self.reading.options())).transpose()?;
        if valid.as_ref().is_some_and(|own| own.count() > 1) {
            return Err(WrongCall("the validation rows must be in one file".into()).into());
        }
        let inputs = valid.iter().chain([&shards]).flat_map(Shards::paths);
        let inputs = Vec::from_iter(inputs.chain(self.data.iter().map(PathBuf::as_path)));
        let mut file = Output::create(Some(&self.output), &inputs)?;
        let (roles, progress) = (self.fit.roles(), Progress::new());
        let data = Data::read(shards, &roles, &options, &progress, files::tell_note)?;
        let fit = |options: &Options, monitor: &dyn Monitor| data.fit(options, monitor);
        let model = progress.catching_interrupt(|| match &valid {
            None => fit(&options, &progress),
            Some(valid) => opticom::fit_validated(&options, &progress, fit, |model| {
                let reader = valid.open_for(model).next().expect("there is one file")?;
                opticom::read_validation(model, files::noted(reader), roles.weights.as_deref())
            }),
        })??;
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
