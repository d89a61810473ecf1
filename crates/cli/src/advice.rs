//! The library's remedies, as options of the command.

use opticom::Remedy;
use opticom::io::ReadError;

pub(crate) fn advice(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::Ignore => "leave the column out with --ignore",
        Remedy::Categorical => "if the column has labels, fit with --categorical",
        Remedy::CorrectCell => "correct it, or pass the column to --categorical or --ignore, or the cell to --missing",
        Remedy::Numeric => "--numeric reads it as numbers",
        Remedy::Target => "--target picks another",
        Remedy::Decimal => "pass --decimal point or --decimal comma",
        Remedy::DateOrder => "pass --dates dmy, mdy or ymd",
        Remedy::Encoding => "save the file as UTF-8, or name its encoding, as in --encoding windows-1252",
        Remedy::Utf16 => "if it is UTF-16, pass --encoding utf-16le",
        Remedy::Sheet => "--sheet picks another",
    }
}

/// An error's message, and then the option that would help.
pub(crate) fn advised(error: &anyhow::Error) -> String {
    let remedy = (error.downcast_ref().and_then(opticom::Error::remedy))
        .or_else(|| error.downcast_ref().and_then(ReadError::remedy));
    remedy.map_or_else(|| error.to_string(), |remedy| format!("{error}; {}", advice(remedy)))
}
