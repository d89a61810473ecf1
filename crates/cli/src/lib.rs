//! The opticom command, as a library that another program can embed. It parses, calls and prints.

mod advice;
mod args;
mod commands;
mod extras;
mod files;
mod output;
mod progress;
pub mod summary;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;
use opticom::io::WriteError;

pub use crate::args::{BASES, EFFORTS, EXTRAPOLATIONS, LOSSES, METHODS};
use crate::commands::Command;

const EXAMPLES: &str = "\
Examples:
  opticom fit houses.csv --target price -o houses.opticom
  opticom predict houses.opticom new.csv --keep id -o prices.csv
  opticom explain houses.opticom houses.csv -o report.html
  opticom cv houses.csv --target price";

/// Regression on sparse grids: fit a table, then predict from it.
#[derive(Parser)]
#[command(name = "opticom", bin_name = "opticom", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096), display_order = 900)]
    threads: Option<u16>,
}

/// A call that is wrong whatever the files hold.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

/// Runs a command line, whose first word is the program's name, and returns the exit status: 0 when done, 1 if the
/// input or the fit failed, and 2 for a wrong call.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(message) => {
            // Nobody is left to tell if printing fails.
            message.print().ok();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    let outcome = opticom::with_threads(cli.threads.map(usize::from), || cli.command.run());
    let Err(error) = outcome.unwrap_or_else(|error| Err(error.into())) else { return 0 };
    if error.downcast_ref::<WriteError>().is_some_and(|error| error.cause.kind() == ErrorKind::BrokenPipe) {
        return 0;
    }
    output::tell("error", advice::advised(&error));
    if error.is::<WrongCall>() { 2 } else { 1 }
}
