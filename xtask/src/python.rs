//! Virtual environments for the tasks that need Python.

use std::collections::HashMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use serde::Deserialize;

use crate::command::{command, run, target};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct PyProject {
    project: Project,
    dependency_groups: HashMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Project {
    dependencies: Vec<String>,
    optional_dependencies: HashMap<String, Vec<String>>,
}

impl PyProject {
    fn read() -> anyhow::Result<Self> {
        Ok(toml::from_str(&fs::read_to_string(crate::root().join("pyproject.toml"))?)?)
    }

    /// The package's dependencies and those of the groups.
    fn requirements(&self, groups: &[&str]) -> anyhow::Result<Vec<String>> {
        let mut wanted = self.project.dependencies.clone();
        for &group in groups {
            wanted.extend_from_slice(self.dependency_groups.get(group).context("a dependency group is missing")?);
        }
        Ok(wanted)
    }
}

pub struct Environment(PathBuf);

impl Environment {
    /// Creates an empty one with the interpreter that `PYTHON` names, or else the system's.
    pub fn create(folder: PathBuf) -> anyhow::Result<Self> {
        let system = if cfg!(windows) { "python" } else { "python3" };
        let python = std::env::var_os("PYTHON").unwrap_or_else(|| system.into());
        run(command(python).args(["-m", "venv", "--clear"]).arg(&folder))?;
        Ok(Self(folder))
    }

    /// The one of that name under `target/python`, with the package's dependencies and those of the groups in
    /// `pyproject.toml`. It is made anew when they change.
    pub fn with_groups(name: &str, groups: &[&str]) -> anyhow::Result<Self> {
        Self::with(name, PyProject::read()?.requirements(groups)?)
    }

    /// The same for the group `lowest`, with the lowest versions of scikit-learn and Dask.
    pub fn lowest() -> anyhow::Result<Self> {
        let file = PyProject::read()?;
        let dask = file.project.optional_dependencies.get("dask").context("the extra dask is missing")?;
        let lowest = file.requirements(&["lowest"])?.into_iter().chain(dask.iter().cloned());
        // Dask needs a later NumPy than the package does.
        let pinned = |wanted: String| if wanted.starts_with("numpy") { wanted } else { wanted.replace(">=", "==") };
        Self::with("lowest", lowest.map(pinned).collect())
    }

    fn with(name: &str, wanted: Vec<String>) -> anyhow::Result<Self> {
        let folder = target().join("python").join(name);
        let (stamp, list) = (folder.join("installed.txt"), wanted.join("\n"));
        if fs::read_to_string(&stamp).is_ok_and(|installed| installed == list) {
            return Ok(Self(folder));
        }
        let environment = Self::create(folder)?;
        run(environment.module("pip install --quiet --no-compile").args(wanted))?;
        fs::write(stamp, list)?;
        Ok(environment)
    }

    /// A program that the environment has.
    pub fn program(&self, name: &str) -> Command {
        command(self.0.join(if cfg!(windows) { "Scripts" } else { "bin" }).join(name))
    }

    /// `python -m` and the given words, with the package that [`Self::add_opticom`] put there.
    pub fn module(&self, words: &str) -> Command {
        let mut python = self.program("python");
        python.env("PYTHONPATH", self.0.join("checkout")).arg("-m").args(words.split_whitespace());
        python
    }

    /// Copies in the package, with the extension module that Cargo has built in `profile`. Unlike `pip install`, this
    /// compiles nothing a second time.
    pub fn add_opticom(&self, profile: &Path) -> anyhow::Result<()> {
        let package = self.0.join("checkout/opticom");
        if package.exists() {
            fs::remove_dir_all(&package)?;
        }
        fs::create_dir_all(&package)?;
        for entry in fs::read_dir(crate::root().join("python/opticom"))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "py") {
                fs::copy(entry.path(), package.join(entry.file_name()))?;
            }
        }
        let library = profile.join(format!("{DLL_PREFIX}opticom_python{DLL_SUFFIX}"));
        let module = package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" });
        fs::copy(&library, module).with_context(|| library.display().to_string())?;
        Ok(())
    }
}
