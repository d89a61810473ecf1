//! `opticom explain`

use std::path::{Path, PathBuf};

use anyhow::Context;
use opticom::explain::{Explanation, explain_weighted, html_report, waterfalls};
use opticom::io::{Want, sample_with_lines};
use opticom::{Column, Model, Table};

use crate::args::ReadArgs;
use crate::output::{self, Output};
use crate::{WrongCall, files};

/// The inputs and the interactions that the text lists.
const LISTED: [usize; 2] = [30, 5];

/// A table with more cells is sampled. It keeps at least half as many, or [`FEWEST_ROWS`].
const MOST_CELLS: usize = 1 << 22;
const FEWEST_ROWS: usize = 4096;

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// The model file
    model: PathBuf,
    /// Rows on which to measure the errors and the importances; - for standard input
    data: Option<PathBuf>,
    /// The column of row weights in DATA
    #[arg(long, value_name = "COL", requires = "data")]
    weights: Option<String>,
    /// The lines of DATA that get a waterfall, such as 2,17 [default: the three worst predicted]
    #[arg(long, value_name = "N,N", value_delimiter = ',', requires = "data")]
    lines: Vec<u64>,
    /// Write a self-contained HTML report
    #[arg(short, long, value_name = "REPORT.html")]
    output: Option<PathBuf>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// The seed of the sampling
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Explain {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs: Vec<&Path> = self.data.iter().chain([&self.model]).map(PathBuf::as_path).collect();
        let report = self.output.as_deref().map(|path| Output::create(Some(path), &inputs)).transpose()?;
        let is_printed = report.as_ref().is_some_and(|report| !report.is_file());
        if is_printed && self.json {
            return Err(WrongCall("standard output cannot carry both the report and the JSON".into()).into());
        }
        let model = files::load_model(&self.model)?;
        let table = self.data.as_deref().map(|path| self.read(path, &model)).transpose()?;
        let column = table.as_ref().zip(self.weights.as_ref()).map(|(table, name)| table.column(name)).transpose()?;
        let numbers = |column: &Column| {
            let weights = column.values.to_numbers();
            weights.with_context(|| format!("column {:?} is the weights, and must hold numbers", column.name))
        };
        let weights = column.map(numbers).transpose()?;
        let mut explanation = explain_weighted(&model, table.as_ref(), weights.as_deref(), self.seed)?;
        if let Some(table) = table.as_ref().filter(|_| !self.lines.is_empty()) {
            let row_on = |&line: &u64| {
                let row = (0..table.rows()).find(|&row| table.lines.line(row) == line);
                row.with_context(|| format!("no row of the table starts on line {line}"))
            };
            let rows = self.lines.iter().map(row_on).collect::<anyhow::Result<Vec<_>>>()?;
            explanation.waterfalls = waterfalls(&model, table, &rows, self.seed)?;
        }
        if table.is_some() && explanation.quality.is_none() && explanation.classification.is_none() {
            output::tell("note", format_args!("the table has no values of {:?}, so no error is shown", model.target));
        }
        if let Some(mut report) = report {
            report.write(html_report(&model, &explanation).as_bytes())?;
            report.finish()?;
        }
        match (self.json, is_printed) {
            (true, _) => output::print_json(&serde_json::to_value(&explanation)?),
            (false, false) => output::print(&text(&explanation)),
            (false, true) => Ok(()),
        }
    }

    fn read(&self, path: &Path, model: &Model) -> anyhow::Result<Table<'static>> {
        let mut reader = files::open_with(path, &self.reading.options(), model)?;
        reader.want_inputs(model)?;
        for name in model.targets() {
            reader.position(name).into_iter().for_each(|target| reader.want(target, model.target_want()));
        }
        if let Some(name) = &self.weights {
            reader.want(reader.position(name)?, Want::Numbers);
        }
        let most = MOST_CELLS / (model.inputs.len() + 1);
        let (table, rows) = sample_with_lines(
            reader.batches()?.with_lags(&model.lags),
            most.max(2 * FEWEST_ROWS).saturating_add(self.lines.len()),
            &self.lines,
            self.seed,
        )?;
        if (table.rows() as u64) < rows {
            output::tell("note", format_args!("measured on a sample of {} of the {rows} rows", table.rows()));
        }
        Ok(table)
    }
}

fn text(explanation: &Explanation) -> String {
    let percent = |share: f64| format!("{:5.1} %", 100.0 * share);
    let header = |names: &[&str]| vec![names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>()];
    let mut inputs: Vec<_> = explanation.inputs.iter().collect();
    inputs.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    let mut rows = header(&["input", "importance", "Sobol first", "Sobol total"]);
    for input in inputs.iter().take(LISTED[0]) {
        let shares = [input.importance, input.sobol_first, input.sobol_total].map(percent);
        rows.push([input.name.clone()].into_iter().chain(shares).collect());
    }
    let mut text = output::aligned(&rows);
    if inputs.len() > LISTED[0] {
        text += &format!("and {} more\n", inputs.len() - LISTED[0]);
    }
    if !explanation.interactions.is_empty() {
        let pairs = explanation.interactions.iter().take(LISTED[1]);
        let mut rows = header(&["interaction", "strength"]);
        rows.extend(pairs.map(|pair| vec![pair.inputs.join(" × "), percent(pair.strength)]));
        text += &format!("\n{}", output::aligned(&rows));
    }
    let error = 100.0 * inputs.iter().map(|input| input.sobol_error).fold(0.0, f64::max);
    format!(
        "{text}\nImportance is the share of what the model explains on real rows. The other shares assume\n\
         {}, and have a standard error of up to {error:.1} points.\n",
        explanation.measure
    )
}
