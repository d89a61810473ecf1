//! The Rust column of `cargo xtask timing`: times the library on one table, and prints a name and seconds per line.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use opticom::explain::{Contributor, explain, html_report};
use opticom::model::{Objective, Rows};
use opticom::{Dataset, Effort, Options, Roles, load_model, save_model};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Repeats stop after this long, as in `timing.py`.
const BUDGET: Duration = Duration::from_millis(500);
/// One-row predictions go through this many different rows, so that neither caches nor branch prediction flatter them.
const SINGLE_ROWS: usize = 200;
const LOSSES: [(&str, Objective); 6] = [
    ("fit-poisson", Objective::Poisson),
    ("fit-tweedie", Objective::Tweedie),
    ("fit-gamma", Objective::Gamma),
    ("fit-absolute", Objective::Absolute),
    ("fit-huber", Objective::Huber),
    ("fit-quantile", Objective::Quantile),
];

/// The least time of as many runs as fit the budget.
fn seconds<T, E: Error + Send + Sync + 'static>(mut work: impl FnMut() -> Result<T, E>) -> Outcome<f64> {
    let (started, mut least) = (Instant::now(), Duration::MAX);
    while started.elapsed() < BUDGET {
        let start = Instant::now();
        black_box(work()?);
        least = least.min(start.elapsed());
    }
    Ok(least.as_secs_f64())
}

fn time(table: &str, path: &str, operations: &[String]) -> Outcome<()> {
    let (data, model) = (Dataset::read(std::path::Path::new(table), &Roles::default())?, load_model(path)?);
    let (inputs, fast) = (data.inputs(), Options { effort: Effort::Fast, ..Options::default() });
    for operation in operations {
        let seconds = match operation.as_str() {
            "fit" => seconds(|| opticom::fit(&data, &Options::default()))?,
            "fit-fast" => seconds(|| opticom::fit(&data, &fast))?,
            name if let Some((_, loss)) = LOSSES.into_iter().find(|own| own.0 == name) => {
                seconds(|| opticom::fit(&data, &Options { loss: Some(loss), ..Options::default() }))?
            }
            "predict" => seconds(|| model.predict(inputs))?,
            "one-row" => {
                let rows = Rows::of(&model, inputs)?;
                let rows: Vec<_> = (0..rows.len().min(SINGLE_ROWS)).map(|row| rows.block(row..row + 1)).collect();
                let all = || Ok::<f64, std::fmt::Error>(rows.iter().map(|row| model.predict_row(black_box(row))).sum());
                seconds(all)? / rows.len() as f64
            }
            "gradient" => seconds(|| model.gradient(inputs))?,
            "contributions" => seconds(|| Contributor::new(&model, 0).contributions(inputs))?,
            "explain" => seconds(|| explain(&model, None, 0).map(|explanation| html_report(&model, &explanation)))?,
            "load" => seconds(|| load_model(path))?,
            "save" => seconds(|| save_model(&model, path))?,
            _ => return Err(format!("there is no operation {operation:?}").into()),
        };
        println!("{operation} {seconds}");
    }
    Ok(())
}

fn main() -> Outcome<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [table, model, threads, operations @ ..] = &args[..] else {
        return Err("usage: time-library TABLE MODEL THREADS OPERATION...".into());
    };
    opticom::with_threads(Some(threads.parse()?), || time(table, model, operations))?
}
