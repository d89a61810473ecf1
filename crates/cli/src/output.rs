//! Results go to standard output or a file, and everything else to standard error. Printing never panics.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use opticom::io::{OutputFile, WriteError};
use same_file::Handle;

use crate::WrongCall;

/// Where a command's result goes.
pub(crate) enum Output {
    Stdout,
    File(OutputFile),
}

impl Output {
    /// The file at `path`, unless that is one of the command's `inputs`. No path, or `-`, is standard output.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> anyhow::Result<Self> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else { return Ok(Self::Stdout) };
        // Opening a named pipe to identify it would block, or cut off its writer.
        let identity = |path: &Path| match path.to_str() {
            Some("-") => Handle::stdin().ok(),
            _ => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
        };
        if identity(path).is_some_and(|output| inputs.iter().any(|input| identity(input).as_ref() == Some(&output))) {
            return Err(
                WrongCall(format!("the output {} is also an input; choose another path", path.display())).into()
            );
        }
        Ok(Self::File(OutputFile::create(path)?))
    }

    pub fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Stdout => {
                let mut stdout = io::stdout().lock();
                let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
                written.map_err(|cause| WriteError { path: "standard output".into(), cause })
            }
        }
    }

    pub fn finish(self) -> Result<(), WriteError> {
        if let Self::File(file) = self { file.finish() } else { Ok(()) }
    }
}

pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    Ok(Output::Stdout.write(text.as_bytes())?)
}

pub(crate) fn print_json(json: &serde_json::Value) -> anyhow::Result<()> {
    print(&format!("{json:#}\n"))
}

/// Writes a note or an error to standard error.
pub(crate) fn tell(kind: &str, message: impl Display) {
    writeln!(io::stderr(), "{kind}: {}", plain(&message.to_string())).ok();
}

/// Text from the data with its control characters spelled out, so that it cannot steer the terminal.
pub(crate) fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Rows of cells as left-aligned columns.
pub(crate) fn aligned(rows: &[Vec<String>]) -> String {
    const WIDEST: usize = 40;
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).map(|width| width.min(WIDEST)).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

/// Six significant digits.
pub(crate) fn rounded(number: f64) -> String {
    significant(number, 6)
}

pub(crate) fn significant(number: f64, digits: usize) -> String {
    let short: f64 = format!("{number:.0$e}", digits - 1).parse().unwrap_or(number);
    if short == 0.0 || (1e-4..1e9).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}

/// "1 row", "2 rows".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
