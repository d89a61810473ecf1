//! Installs the committed tree in every way that a user might, outside the checkout, and runs the main job with each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;

use crate::command::{cargo, command, run, target};
use crate::python::Environment;

const PYTHON_JOB: &str = include_str!("install/job.py");
const LIBRARY_JOB: &str = include_str!("install/library.rs");
const GRID_JOB: &str = include_str!("install/grid.rs");

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Route {
    /// pip install of a built wheel
    Wheel,
    /// pip install of the source distribution
    Sdist,
    /// pip install git+file://…
    PipGit,
    /// cargo install --git file://…
    CargoGit,
    /// A new Cargo project that depends on opticom
    Library,
    /// A new Cargo project that depends on opticom-grid alone
    Grid,
}

#[derive(clap::Args)]
pub struct Args {
    /// The routes to check
    #[arg(long, value_delimiter = ',', default_value = "wheel,sdist,pip-git,cargo-git,library,grid")]
    routes: Vec<Route>,
    /// Compile with full optimisation, as users do, which takes several times as long
    #[arg(long)]
    optimised: bool,
}

/// A temporary folder with a clone of the repository.
struct Site<'a> {
    folder: &'a Path,
    clone: PathBuf,
    url: String,
    optimised: bool,
}

pub fn run_all(args: &Args) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let clone = folder.path().join("clone");
    run(command("git").args(["clone", "--quiet", "."]).arg(&clone))?;
    fs::copy(clone.join("examples/houses.csv"), folder.path().join("houses.csv"))?;
    let site =
        Site { folder: folder.path(), url: format!("file://{}", clone.display()), clone, optimised: args.optimised };
    for &route in &args.routes {
        site.check(route).with_context(|| format!("the route {route:?} is broken"))?;
        eprintln!("{route:?}: works\n");
    }
    Ok(())
}

impl Site<'_> {
    fn check(&self, route: Route) -> anyhow::Result<()> {
        match route {
            Route::Wheel => self.pip_install(self.distribution("wheel", "-abi3-")?),
            Route::Sdist => self.pip_install(self.distribution("sdist", ".tar.gz")?),
            Route::PipGit => self.pip_install(format!("git+{}", self.url).into()),
            Route::CargoGit => {
                self.run(cargo("install --locked --root installed opticom-cli --git").arg(&self.url))?;
                self.run_command(|| command(self.folder.join("installed/bin/opticom")))
            }
            Route::Library => self.depend_on("opticom", LIBRARY_JOB),
            Route::Grid => self.depend_on("opticom-grid", GRID_JOB),
        }
    }

    /// All builds share one target folder, so that other people's crates compile once.
    fn run(&self, command: &mut Command) -> anyhow::Result<()> {
        command.envs((!self.optimised).then_some(("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")));
        // The checkout's Cargo configuration sets the second, which a user's shell does not have.
        command.env_remove("PYTHONPATH").env_remove("PYO3_BUILD_EXTENSION_MODULE");
        run(command.env("CARGO_TARGET_DIR", target().join("install")).current_dir(self.folder))
    }

    /// Builds a wheel or a source distribution, whose name must have `mark` in it.
    fn distribution(&self, kind: &str, mark: &str) -> anyhow::Result<PathBuf> {
        let builder = Environment::create(self.folder.join("builder"))?;
        self.run(&mut builder.module("pip install --quiet build"))?;
        self.run(builder.module(&format!("build --{kind} --outdir {kind}")).arg(&self.clone))?;
        let files = fs::read_dir(self.folder.join(kind))?.collect::<Result<Vec<_>, _>>()?;
        ensure!(
            files.len() == 1 && files[0].file_name().to_string_lossy().contains(mark),
            "expected one *{mark}* file"
        );
        Ok(files[0].path())
    }

    fn pip_install(&self, source: PathBuf) -> anyhow::Result<()> {
        let user = Environment::create(self.folder.join("user"))?;
        self.run(user.module("pip install --quiet --no-compile").arg(source))?;
        self.run_command(|| user.program("opticom"))?;
        fs::write(self.folder.join("job.py"), PYTHON_JOB)?;
        self.run(user.program("python").arg("job.py"))
    }

    fn run_command(&self, opticom: impl Fn() -> Command) -> anyhow::Result<()> {
        let lines = [
            "fit houses.csv --effort fast -o houses.opticom",
            "predict houses.opticom houses.csv -o prices.csv",
            "score houses.opticom houses.csv",
        ];
        lines.into_iter().try_for_each(|line| self.run(opticom().args(line.split(' '))))?;
        let count = |name| fs::read_to_string(self.folder.join(name)).map(|text| text.lines().count());
        ensure!(count("prices.csv")? == count("houses.csv")?, "there is not one prediction for each row");
        Ok(fs::remove_file(self.folder.join("prices.csv"))?)
    }

    fn depend_on(&self, dependency: &str, main: &str) -> anyhow::Result<()> {
        let project = format!("uses-{dependency}");
        let manifest = format!("--manifest-path {project}/Cargo.toml");
        self.run(&mut cargo(&format!("new --vcs none {project}")))?;
        self.run(cargo(&format!("add {manifest} {dependency} --git")).arg(&self.url))?;
        fs::write(self.folder.join(project).join("src/main.rs"), main)?;
        self.run(&mut cargo(&format!("run --release {manifest}")))
    }
}
