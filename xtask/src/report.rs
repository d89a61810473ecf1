//! What the result tables share: the methods that they compare, and how they print.

use std::io::{self, Write};

use clap::ValueEnum;
use opticom::{Method, Options};

/// A method under comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Contender {
    /// The classical combination technique
    #[value(alias = "classical")]
    Ct,
    /// The optimised combination technique
    Opticom,
    /// The adaptive method, with no settings
    Adaptive,
}

/// The `--methods` flag.
#[derive(clap::Args)]
pub struct Methods {
    /// The methods to run
    #[arg(long, value_delimiter = ',', default_value = "ct,opticom,adaptive")]
    pub methods: Vec<Contender>,
}

impl Contender {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ct => "ct",
            Self::Opticom => "opticom",
            Self::Adaptive => "adaptive",
        }
    }

    /// The paper's methods take `level` if there is one. λ is always chosen within the training rows.
    pub fn options(self, level: Option<u8>) -> Options {
        let (method, level) = match self {
            Self::Ct => (Method::Classical, level),
            Self::Opticom => (Method::Opticom, level),
            Self::Adaptive => (Method::Adaptive, None),
        };
        Options { method: Some(method), level, ..Options::default() }
    }
}

/// Prints a line. Unlike `println!`, it returns an error once the reader has gone.
pub fn say(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// A Markdown table that is printed row by row.
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    /// Prints the header, from each column's title and least width. The first column is text, the others numbers.
    pub fn start(columns: &[(&str, usize)]) -> io::Result<Self> {
        let table = Self { widths: columns.iter().map(|&(title, width)| width.max(title.chars().count())).collect() };
        table.row(columns.iter().map(|&(title, _)| title.to_owned()))?;
        let rule = |(column, &width): (usize, &usize)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
        table.row(table.widths.iter().enumerate().map(rule))?;
        Ok(table)
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) -> io::Result<()> {
        let pad = |(column, (cell, &width)): (usize, (String, &usize))| match column {
            0 => format!("{cell:<width$}"),
            _ => format!("{cell:>width$}"),
        };
        say(&format!("| {} |", Vec::from_iter(cells.into_iter().zip(&self.widths).enumerate().map(pad)).join(" | ")))
    }
}

/// A number with at least this many significant digits, and no exponent.
pub fn significant(number: f64, digits: i32) -> String {
    let before_point = if number.is_normal() { number.abs().log10().floor() as i32 + 1 } else { 1 };
    format!("{number:.*}", (digits - before_point).max(0) as usize)
}
