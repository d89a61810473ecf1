//! The library's errors and panics as ordinary Python exceptions.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use opticom::Remedy;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub(crate) fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A `ValueError` that ends with what to do about it, in the estimator's terms.
pub(crate) fn advised_error(error: impl Display, remedy: Option<Remedy>) -> PyErr {
    let advice = match remedy {
        Some(Remedy::Ignore) => "drop the column from X",
        Some(Remedy::Categorical) => "if the column has labels, name it in the parameter `categorical`",
        Some(Remedy::CorrectCell) => "correct it, or name the column in the parameter `categorical`",
        Some(Remedy::Decimal | Remedy::Numeric) => "convert the column to numbers",
        Some(Remedy::DateOrder) => "convert the column to dates",
        Some(Remedy::Encoding) => "decode the column to text",
        // These concern files.
        Some(Remedy::Target | Remedy::Utf16 | Remedy::Sheet) | None => return value_error(error),
    };
    value_error(format!("{error}; {advice}"))
}

/// `FileNotFoundError` and its relatives, with the file's name.
pub(crate) fn file_error(error: &std::io::Error, path: &Path) -> PyErr {
    match error.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => PyOSError::new_err((number, error.kind().to_string(), path.as_os_str().to_owned())),
        None => std::io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
    }
}

/// Turns a panic into a `RuntimeError`. PyO3's own `PanicException` would pass by `except Exception`.
pub(crate) fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(PyRuntimeError::new_err(format!("a bug in opticom: {}", message.unwrap_or("unknown panic"))))
    })
}
