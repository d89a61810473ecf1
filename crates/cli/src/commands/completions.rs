//! `opticom completions`

use clap::CommandFactory;

use crate::Cli;
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(opticom completions bash)")]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "opticom", &mut script);
        Ok(Output::Stdout.write(&script)?)
    }
}
