//! One file a command: its arguments, and a `run` that calls the library and prints.

mod completions;
mod cv;
mod fit;
mod inspect;
mod predict;
mod score;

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
            Self::Completions(command) => command.run(),
        }
    }
}
