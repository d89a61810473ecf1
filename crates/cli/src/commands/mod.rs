//! One file a command: its arguments, and a `run` that calls the library and prints.

mod completions;
mod cv;
mod explain;
mod export;
mod fit;
mod inspect;
mod predict;
mod score;
mod simulate;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Learn a model from a table, and print a summary
    Fit(fit::Fit),
    /// Predict each row of a table, as CSV
    Predict(predict::Predict),
    /// Measure a model's error on a table with known targets
    Score(score::Score),
    /// Estimate a fit's error by cross-validation
    Cv(cv::Cv),
    /// Show a model's inputs, grids and fit report
    Inspect(inspect::Inspect),
    /// Show what a model has learned: importances, effects, Sobol indices, interactions
    Explain(explain::Explain),
    /// Write a model as C or JSON
    Export(export::Export),
    /// Run a model with lags freely on its own outputs
    Simulate(simulate::Simulate),
    /// Print a script that completes opticom's commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fit(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Score(command) => command.run(),
            Self::Cv(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
