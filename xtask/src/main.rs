//! The project's chores: `cargo xtask --help` lists them.

mod ablate;
mod checks;
mod command;
mod compare;
mod datasets;
mod figure3;
mod friedman;
#[cfg(test)]
mod imports;
mod install;
mod python;
mod report;
mod table1;
mod table2;

use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Runs the checks, fetches the public data sets and rebuilds the published results.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the Rust tests and the Python tests, the latter in a virtual environment under target/
    Test(checks::TestArgs),
    /// Run rustfmt, clippy, rustdoc, cargo package, ruff and mypy
    Lint,
    /// Install the last commit in every way that a user might, and run the main job with each
    CheckInstall(install::Args),
    /// Compare accuracy and speed with CatBoost, LightGBM, XGBoost, EBM and a neural network
    Peers(compare::Args),
    /// Compare fits to jumps and saturation with boosted trees, and measure what more rows gain
    Shapes(compare::Args),
    /// Compare fits to sparse tables with ridge or logistic regression and LightGBM
    Sparse(compare::Args),
    /// Compare fits to a few runs of smooth functions with a Gaussian process
    Surrogates(compare::Args),
    /// Measure the free runs of dynamic systems, beside polynomial NARX models
    Dynamics(compare::Args),
    /// Count the instructions and the bytes of exported C on an emulated Cortex-M4F
    Controller(compare::Args),
    /// Time every operation through Rust, the command line and Python
    Timing(compare::Args),
    /// Show what each mechanism of the adaptive method is worth, by switching it off
    Ablate(ablate::Args),
    /// Download, verify and prepare the sets that datasets/manifest.toml lists
    ///
    /// Files that the folder named by OPTICOM_MIRROR has are taken from there.
    Fetch(datasets::Choice),
    /// Rebuild Table 1 of the paper: cross-validation on six public sets, by its own protocol and by a stricter one
    BenchTable1(table1::Args),
    /// Rebuild Table 2 of the paper: Friedman's synthetic sets
    Friedman(table2::Args),
    /// Write the rows of one of Friedman's sets as CSV
    FriedmanCsv(friedman::CsvArgs),
    /// Draw Figure 3 of the paper, in which the classical technique diverges
    Figure3(figure3::Args),
}

/// The repository's top folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Test(args) => checks::test(&args),
        Task::Lint => checks::lint(),
        Task::CheckInstall(args) => install::run_all(&args),
        Task::Peers(args) => compare::run_script("peers", &args),
        Task::Shapes(args) => compare::run_script("shapes", &args),
        Task::Sparse(args) => compare::run_script("sparse", &args),
        Task::Surrogates(args) => compare::run_script("surrogates", &args),
        Task::Dynamics(args) => compare::run_script("dynamics", &args),
        Task::Controller(args) => compare::run_script("controller", &args),
        Task::Timing(args) => compare::run_script("timing", &args),
        Task::Ablate(args) => ablate::run(&args),
        Task::Fetch(choice) => datasets::run(&choice),
        Task::BenchTable1(args) => table1::run(&args),
        Task::Friedman(args) => table2::run(&args),
        Task::FriedmanCsv(args) => friedman::write_csv(&args),
        Task::Figure3(args) => figure3::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
