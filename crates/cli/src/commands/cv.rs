//! `opticom cv`

use opticom::Folds;
use opticom::stream::{Data, Shards};

use super::score::{cell, each_target, figures, score_json};
use crate::advice::advice;
use crate::args::{DataArgs, FitArgs};
use crate::progress::Progress;
use crate::{files, output};

#[derive(clap::Args)]
pub(crate) struct Cv {
    /// The parts of the table; each is predicted by a fit to the others
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// The number of different splits
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    fit: FitArgs,
}

impl Cv {
    pub fn run(self) -> anyhow::Result<()> {
        let (options, progress) = (self.fit.options(&self.data.options())?, Progress::new());
        let folds = Folds { count: self.folds as usize, repeats: self.repeats as usize };
        let shards = Shards::new([&self.data.path], self.data.options())?.advising(advice);
        let data = Data::read(shards, &self.fit.roles(), &options, &progress, files::tell_note)?;
        let result = data.cross_validate(&options, folds, &progress)?;
        drop(progress);
        for skipped in &result.skipped_columns {
            output::tell("note", format_args!("skipped column {:?}: {}", skipped.name, skipped.reason));
        }
        result.notes.iter().for_each(|note| output::tell("note", note));
        let targets = Vec::from_iter(result.targets.iter().map(String::as_str));
        if self.json {
            let mut json = score_json(&result.pooled, &targets);
            json["target"] = targets[0].into();
            json["folds"] = result.folds.iter().map(|score| score_json(score, &targets)).collect();
            return output::print_json(&json);
        }
        let name = |fold: usize| match folds.repeats {
            1 => (fold + 1).to_string(),
            _ => format!("{}.{}", fold / folds.count + 1, fold % folds.count + 1),
        };
        let table = |(position, target): (usize, &&str)| {
            let of = |score| figures(&each_target(score)[position]).into_iter();
            let row = |name: String, score| [name].into_iter().chain(of(score).map(|own| cell(&own.1))).collect();
            let mut rows =
                vec![["fold"].into_iter().chain(of(&result.pooled).map(|own| own.0)).map(str::to_owned).collect()];
            rows.extend(result.folds.iter().enumerate().map(|(fold, score)| row(name(fold), score)));
            rows.push(row("pooled".to_owned(), &result.pooled));
            format!("Target  {}\n\n{}", output::plain(target), output::aligned(&rows))
        };
        output::print(&Vec::from_iter(targets.iter().enumerate().map(table)).join("\n"))
    }
}
