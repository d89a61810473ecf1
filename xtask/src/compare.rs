//! Runs the scripts under `benchmarks/` that compare a release build with other libraries.

use crate::command::{cargo, run, target};
use crate::python::Environment;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run_script(script: &str, args: &Args) -> anyhow::Result<()> {
    let python = Environment::with_groups("peers", &["peers"])?;
    run(&mut cargo("build --release -p opticom-python -p opticom-cli -p opticom-benchmarks"))?;
    python.add_opticom(&target().join("release"))?;
    let mut module = python.module(&format!("benchmarks.compare.{script}"));
    // The user's paths start from where the user is.
    let paths = module.get_envs().filter(|(name, _)| *name == "PYTHONPATH").filter_map(|(_, path)| path);
    let paths = std::env::join_paths(paths.chain([crate::root().as_os_str()]))?;
    module.env("PYTHONPATH", paths).env("CARGO_TARGET_DIR", target()).current_dir(".");
    run(module.args(&args.words))
}
