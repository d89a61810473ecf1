//! What a user can do about a table that was refused or may have been misread.

/// The setting that would help. Each front end words it with its own names, which the library does not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// Leave the column out.
    Ignore,
    /// Read the column as labels.
    Categorical,
    /// Correct the cell or declare it missing, or read its column as labels or not at all.
    CorrectCell,
    /// Read the column as numbers.
    Numeric,
    /// Predict another column.
    Target,
    /// Name the decimal mark.
    Decimal,
    /// Name the order of day, month and year.
    DateOrder,
    /// Name the text's encoding.
    Encoding,
    /// Say that the text is UTF-16, if it is.
    Utf16,
    /// Name the worksheet.
    Sheet,
}
