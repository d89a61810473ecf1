//! `opticom._native`: passes Python's arrays and settings to the library, and its results back.
//!
//! Users see only the package in `python/opticom`. `_native.pyi` there declares what this module exports.

mod error;
mod fit;
mod frame;
mod model;
mod parts;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{fit::fit, frame::Frame, model::Model, parts::Steps};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| opticom_cli::run(args))
    }

    /// Writes a file whole or not at all.
    #[pyfunction]
    fn write_file(py: Python, path: std::path::PathBuf, bytes: &[u8]) -> PyResult<()> {
        py.detach(|| opticom::io::OutputFile::save(&path, bytes))
            .map_err(|error| crate::error::file_error(&error.cause, &path))
    }
}
