//! CSV text whose numbers read back exactly, and whose text stays text in a spreadsheet.

/// Rows of CSV in memory.
#[derive(Debug, Clone, Default)]
pub struct CsvText {
    bytes: Vec<u8>,
    in_row: bool,
}

impl CsvText {
    /// Adds the shortest digits that read back to `number`, or an empty field for NaN.
    pub fn number(&mut self, number: f64) {
        self.start_field();
        if !number.is_nan() {
            self.bytes.extend_from_slice(zmij::Buffer::new().format(number).as_bytes());
        }
    }

    /// Adds text. An apostrophe goes before any that a spreadsheet would run as a formula; a plain number needs none.
    pub fn text(&mut self, text: &str) {
        self.start_field();
        let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        let guard = if is_formula && !text.parse().is_ok_and(f64::is_finite) { "'" } else { "" };
        // Some spreadsheets split at semicolons and tabs, which would start a new, unguarded cell.
        if text.contains([',', ';', '"', '\t', '\r', '\n']) {
            self.bytes.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
        } else {
            self.bytes.extend(guard.bytes().chain(text.bytes()));
        }
    }

    /// Ends the row.
    pub fn end_row(&mut self) {
        self.bytes.push(b'\n');
        self.in_row = false;
    }

    /// The text so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn start_field(&mut self) {
        if std::mem::replace(&mut self.in_row, true) {
            self.bytes.push(b',');
        }
    }
}
