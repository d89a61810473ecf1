//! What each mechanism of the adaptive method is worth: the same fits with one of them switched off.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use opticom::{Dataset, Folds, Model, Options, Roles, Score, Table, Tuning, fit, with_threads};
use rayon::prelude::*;

use crate::friedman::Friedman;
use crate::report::{self, say};

#[derive(clap::Args)]
pub struct Args {
    /// CSV files, each with its target in the last column
    folder: PathBuf,
    /// Run only the rows whose name contains one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
}

type Change = fn(&mut Tuning);

/// The first changes nothing but the seed, and shows what chance does to the figures.
const ABLATIONS: &[(&str, Change)] = &[
    ("nothing (another seed)", |_| {}),
    ("the test of evidence", |t| (t.search.significance, t.search.steep_significance) = (0.0, 0.0)),
    ("the stricter test of steep grids", |t| t.search.steep_significance = t.search.significance),
    ("polynomials", |t| t.search.polynomial_work = 0.0),
    ("the series", |t| t.series_rows = 0),
    ("the learned link", |t| t.search.link_gain = f64::INFINITY),
    ("steps", |t| t.steps = false),
    ("the discount of near copies", |t| t.search.novel_share = 0.0),
    ("screening for interactions", |t| t.search.screen_work = 0.0),
    ("wide grids", |t| t.search.wide_work = 0.0),
    ("pruning of wide grids", |t| t.search.wide_pruning = 0.0),
    ("averaged searches", |t| t.search.averaged_rows = 0),
    ("short steps", |t| t.search.step = 1.0),
    ("ranking by cost", |t| t.search.cost_power = 0.0),
    ("ranking by size", |t| t.search.size_power = 0.0),
    ("recent gains", |t| t.search.recent_share = 0.0),
    ("the discount of siblings", |t| t.search.sibling_power = 0.0),
    ("jitter", |t| t.search.jitter = 0.0),
    ("added inputs", |t| t.search.additions = 0),
    ("smooth versions", |t| t.search.smoothing_significance = f64::INFINITY),
    ("the log link", |t| t.log_skewness = f64::INFINITY),
    ("views by rank", |t| t.rank_share = 0.0),
    ("magnified views", |t| t.magnified_inputs = 0),
    ("the fence", |t| t.fence = f64::INFINITY),
    ("margins", |t| t.held_inputs = usize::MAX),
];

/// Small tables are split several times, until about this many rows have been learned from.
const ROWS: usize = 6000;
const FOLDS: Folds = Folds { count: 5, repeats: 1 };
/// The rows on which prediction is timed.
const TIMED_ROWS: usize = 10_000;

/// A table's training and test rows, for each split.
struct Splits {
    name: String,
    parts: Vec<[Dataset<'static>; 2]>,
}

impl Splits {
    fn read(path: &Path) -> Result<Self> {
        let data = Dataset::read(path, &Roles::default())?;
        let folds = FOLDS.assign(&data, &Options { independent: true, ..Options::default() }, 0)?;
        let rows = |fold: usize, is_test: bool| {
            Vec::from_iter((0..data.rows()).filter(|&row| (folds[row] == fold) == is_test))
        };
        let part = |fold: usize| [false, true].map(|is_test| data.select(&rows(fold, is_test)));
        let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, parts: (0..(ROWS / data.rows()).clamp(1, FOLDS.count)).map(part).collect() })
    }

    /// The RMSE, and the seconds of fitting and of predicting on one thread.
    fn measure(&self, options: &Options) -> Result<[f64; 3]> {
        let [mut squares, mut fitting, mut predicting] = [0.0; 3];
        for [training, test] in &self.parts {
            let start = Instant::now();
            let model = fit(training, options)?;
            fitting += start.elapsed().as_secs_f64();
            squares += Score::new(&model.predict(&test.inputs)?.values, &test.target, None).mse();
            let many = test.inputs.select(&Vec::from_iter((0..TIMED_ROWS).map(|row| row % test.rows())));
            predicting += (0..3).map(|_| seconds_to_predict(&model, &many)).fold(f64::INFINITY, f64::min);
        }
        Ok([squares.sqrt(), fitting, predicting])
    }
}

fn seconds_to_predict(model: &Model, rows: &Table) -> f64 {
    let start = Instant::now();
    std::hint::black_box(model.predict(rows).is_ok());
    start.elapsed().as_secs_f64()
}

/// The errors of the values and of the gradient against Friedman's noise-free functions.
fn smooth_errors(options: &Options) -> Result<[f64; 2]> {
    let one = |(set, seed): (Friedman, u64)| {
        let (model, test) = (fit(&set.sample(20_000, seed).dataset()?, options)?, set.test_sample(2000, seed));
        let value = Score::new(&model.predict(&test.inputs()?)?.values, &test.exact, None).rmse();
        Ok([value, set.gradient_error(&model, &test)?])
    };
    let sets = [Friedman::One, Friedman::Two, Friedman::Three];
    let errors: Vec<[f64; 2]> = Vec::from_iter(sets.into_iter().flat_map(|set| (0..3).map(move |seed| (set, seed))))
        .into_par_iter()
        .map(one)
        .collect::<Result<_>>()?;
    Ok([0, 1].map(|i| geometric_mean(errors.iter().map(|own| own[i]))))
}

fn geometric_mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len() as f64;
    (numbers.map(f64::ln).sum::<f64>() / count).exp()
}

pub fn run(args: &Args) -> Result<()> {
    let entries = std::fs::read_dir(&args.folder).with_context(|| format!("cannot list {}", args.folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| [".csv", ".csv.gz"].iter().any(|end| path.to_string_lossy().ends_with(end)));
    paths.sort();
    ensure!(!paths.is_empty(), "{} has no CSV file", args.folder.display());
    let tables = paths.iter().map(|path| Splits::read(path)).collect::<Result<Vec<_>>>()?;
    let measure = |options: &Options| {
        // Each table gets a thread of its own, which waits for the table's pool and so takes no other work.
        let share = |first: usize, step: usize| {
            let own = tables.iter().enumerate().skip(first).step_by(step);
            with_threads(Some(1), || {
                own.map(|(i, table)| Ok((i, table.measure(options)?))).collect::<Result<Vec<_>>>()
            })?
        };
        let shares = rayon::broadcast(|thread| share(thread.index(), thread.num_threads()));
        let mut figures = shares.into_iter().collect::<Result<Vec<_>>>()?.concat();
        figures.sort_by_key(|&(table, _)| table);
        anyhow::Ok((Vec::from_iter(figures.into_iter().map(|(_, own)| own)), smooth_errors(options)?))
    };

    say(&format!(
        "Ratios to the default fit: geometric means over {} tables, and over Friedman's sets.\n",
        tables.len()
    ))?;
    let titles = ["RMSE", "On the worst table", "Fit time", "Prediction time", "Friedman, values", "gradients"];
    let widths = [5, 32, 0, 0, 0, 0];
    let table =
        report::Table::start(&[&[("Without", 32)], &Vec::from_iter(titles.into_iter().zip(widths))[..]].concat())?;
    let (usual, usual_smooth) = measure(&Options::default())?;
    for (position, (name, change)) in ABLATIONS.iter().enumerate() {
        if !(args.only.is_empty() || args.only.iter().any(|part| name.contains(part))) {
            continue;
        }
        let mut options = Options { seed: u64::from(position == 0), ..Options::default() };
        change(&mut options.tuning);
        let (figures, smooth) = measure(&options)?;
        let ratios = |i: usize| figures.iter().zip(&usual).map(move |(own, usual)| own[i] / usual[i]);
        let (worst, on) = ratios(0).zip(&tables).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a table");
        let errors = [(*name).into(), format!("{:.3}", geometric_mean(ratios(0))), format!("{worst:.2} {}", on.name)];
        let rest = [
            geometric_mean(ratios(1)),
            geometric_mean(ratios(2)),
            smooth[0] / usual_smooth[0],
            smooth[1] / usual_smooth[1],
        ];
        table.row(errors.into_iter().chain(rest.map(|ratio| format!("{ratio:.2}"))))?;
    }
    Ok(())
}
