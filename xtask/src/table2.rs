//! Table 2 of Garcke (2006): errors and times on Friedman's sets.

use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;
use opticom::{Dataset, Model, Options, Score, fit};

use crate::friedman::Friedman;
use crate::report::{Methods, Table, say, significant};

const TEST_ROWS: usize = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// The number of training rows
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(3..))]
    n: u32,
    /// The sets to run [default: all]
    #[arg(long, value_delimiter = ',')]
    sets: Vec<Friedman>,
    #[command(flatten)]
    methods: Methods,
    /// The seed of the rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// The paper's level, and its test MSE (seconds) for opticom, the SVM and MARS, from 100,000 rows.
fn published(set: Friedman) -> (u8, [&'static str; 3]) {
    match set {
        Friedman::One => (3, ["1.340 (2872)", "1.148 (23604)", "1.205 (10.4)"]),
        Friedman::OneWithoutNoiseInputs => (5, ["1.040 (953.2)", "", ""]),
        Friedman::Two => (3, ["15460 (35)", "15400 (3151)", "15770 (16.9)"]),
        Friedman::Three => (4, ["0.01333 (89)", "0.02747 (16862)", "0.01445 (3.6)"]),
    }
}

pub fn run(args: &Args) -> Result<()> {
    say(&format!(
        "{} training rows and {TEST_ROWS} test rows. Excess MSE is against the noise-free function.",
        args.n
    ))?;
    say("'Seconds' includes the choice of lambda, and 'refit' is one fit with that lambda given.")?;
    say("The last three columns are the paper's test MSE (seconds), from 100,000 rows on a Pentium 4.\n")?;
    let ours = [("set", 14), ("method", 8), ("level", 0), ("lambda", 0), ("test MSE", 0), ("excess MSE", 0)];
    let rest = [("seconds", 0), ("refit", 6), ("paper's opticom", 0), ("SVM", 15), ("MARS", 13)];
    let table = Table::start(&[&ours[..], &rest].concat())?;
    for &set in if args.sets.is_empty() { Friedman::value_variants() } else { &args.sets } {
        let (training, test) = (set.sample(args.n as usize, args.seed), set.test_sample(TEST_ROWS, args.seed));
        let (data, (level, theirs)) = (training.dataset()?, published(set));
        for (position, method) in args.methods.methods.iter().enumerate() {
            let options = method.options(Some(level));
            let (model, seconds) = timed_fit(&data, &options)?;
            let [mut level, mut lambda, mut refit] = [const { String::new() }; 3];
            if let Some(paper) = &model.report.paper {
                (level, lambda) = (paper.level.to_string(), format!("{:.0e}", paper.lambda));
                refit = timed_fit(&data, &Options { lambda: Some(paper.lambda), ..options })?.1;
            }
            let predictions = model.predict(&test.inputs()?)?.values;
            let mse = |targets: &[f64]| Score::new(&predictions, targets, None).mse();
            let (error, excess) = (significant(mse(&test.noisy), 4), significant(mse(&test.exact), 3));
            let cells = [set.name(), method.name().to_owned(), level, lambda, error, excess, seconds, refit];
            table.row(cells.into_iter().chain(theirs.map(|cell| if position == 0 { cell } else { "" }.to_owned())))?;
            model.report.notes.iter().for_each(|note| eprintln!("note: {note}"));
        }
    }
    Ok(())
}

fn timed_fit(data: &Dataset, options: &Options) -> Result<(Model, String)> {
    let start = Instant::now();
    Ok((fit(data, options)?, significant(start.elapsed().as_secs_f64(), 2)))
}
