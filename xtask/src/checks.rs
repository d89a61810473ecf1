//! The tests and the linters, for Rust and Python.

use crate::command::{cargo, run, target};
use crate::python::Environment;

#[derive(clap::Args)]
pub struct TestArgs {
    /// Run only the Python tests
    #[arg(long)]
    python: bool,
    /// Also run the test that shows the report in chromium, which must be on the PATH
    #[arg(long, conflicts_with = "python")]
    browser: bool,
    /// Also run the tests of Dask and of scikit-learn's contract with the lowest versions that the package allows
    #[arg(long)]
    lowest: bool,
    /// Arguments for pytest, after --
    #[arg(last = true)]
    pytest: Vec<String>,
}

fn environment() -> anyhow::Result<Environment> {
    Environment::with_groups("checks", &["test", "lint"])
}

pub fn test(args: &TestArgs) -> anyhow::Result<()> {
    let python = environment()?;
    // With the tests among the targets, the extension module shares their features, and so their compiled crates.
    run(&mut cargo("build --workspace --lib --tests"))?;
    if !args.python {
        run(&mut cargo("test --workspace"))?;
    }
    if args.browser {
        run(&mut cargo("test --workspace --tests a_browser_ -- --ignored"))?;
    }
    python.add_opticom(&target().join("debug"))?;
    run(python.module("pytest -q").args(&args.pytest))?;
    if args.lowest {
        let python = Environment::lowest()?;
        python.add_opticom(&target().join("debug"))?;
        run(python.module("pytest -q python/tests/test_dask.py python/tests/test_sklearn.py").args(&args.pytest))?;
    }
    Ok(())
}

pub fn lint() -> anyhow::Result<()> {
    let python = environment()?;
    run(&mut cargo("fmt --all --check"))?;
    ["ruff check", "ruff format --check", "mypy"].into_iter().try_for_each(|words| run(&mut python.module(words)))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    // The workspace turns every feature on, and a user of one crate may have none.
    run(&mut cargo("clippy -p opticom-combine -p opticom-io -- -D warnings"))?;
    run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    run(&mut cargo(
        "package --workspace --exclude xtask --exclude opticom-benchmarks --exclude opticom-python --no-verify --allow-dirty",
    ))
}
