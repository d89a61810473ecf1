//! `opticom cv`

use opticom::Folds;

use super::score::{KEYS, score_cells, score_json};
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
        let data = files::read_dataset(&self.data, &self.fit.roles(), &progress)?;
        let result = opticom::cross_validate_watched(&data, &options, folds, &progress)?;
        drop(progress);
        for skipped in data.skipped_columns() {
            output::tell("note", format_args!("skipped column {:?}: {}", skipped.name, skipped.reason));
        }
        result.notes.iter().for_each(|note| output::tell("note", note));
        if self.json {
            let mut json = score_json(&result.pooled);
            json["target"] = data.target_name().into();
            json["folds"] = result.folds.iter().map(score_json).collect();
            return output::print_json(&json);
        }
        let row = |name: String, cells: [String; 5]| [name].into_iter().chain(cells).collect();
        let name = |fold: usize| match folds.repeats {
            1 => (fold + 1).to_string(),
            _ => format!("{}.{}", fold / folds.count + 1, fold % folds.count + 1),
        };
        let mut rows = vec![row("fold".to_owned(), KEYS.map(str::to_owned))];
        rows.extend(result.folds.iter().enumerate().map(|(fold, score)| row(name(fold), score_cells(score))));
        rows.push(row("pooled".to_owned(), score_cells(&result.pooled)));
        output::print(&format!("Target  {}\n\n{}", output::plain(data.target_name()), output::aligned(&rows)))
    }
}
