//! The text of C definitions.

use std::cell::Cell;
use std::fmt::{Display, Write};
use std::ops::Range;

/// Macros and tables, whose names start with a prefix.
pub(super) struct Source<'a> {
    prefix: &'a str,
    pub is_single: bool,
    pub macros: String,
    pub tables: String,
    /// The largest index that has been written, and whether a number was too large for its type.
    largest: Cell<usize>,
    overflows: Cell<bool>,
}

impl<'a> Source<'a> {
    pub fn new(prefix: &'a str, is_single: bool) -> Self {
        Self {
            prefix,
            is_single,
            macros: String::new(),
            tables: String::new(),
            largest: 0.into(),
            overflows: false.into(),
        }
    }

    pub fn define(&mut self, name: &str, value: impl Display) {
        let _ = writeln!(self.macros, "#define {}_{name} {value}", self.prefix);
    }

    pub fn flag(&mut self, name: &str, is_set: bool) {
        self.define(name, u8::from(is_set));
    }

    /// Adds a line in which `@` stands for the prefix.
    pub fn line(&mut self, text: &str) {
        self.tables.extend([&text.replace('@', self.prefix), "\n"]);
    }

    /// `kind` may have an `@` for the prefix. C has no empty array, so an empty one gets an unused entry.
    pub fn array(&mut self, kind: &str, name: &str, entries: Vec<String>) {
        if entries.is_empty() {
            return self.line(&format!("{kind} @_{name}[1] @_ZEROS;"));
        }
        self.line(&format!("{kind} @_{name}[] = {{"));
        let mut line = 0;
        for entry in entries {
            if line > 0 && line + entry.len() > 114 {
                (self.tables, line) = (std::mem::take(&mut self.tables) + "\n", 0);
            }
            self.tables.extend([if line == 0 { "    " } else { " " }, &entry, ","]);
            line += entry.len() + 2;
        }
        self.tables += "\n};\n";
    }

    pub fn reals(&mut self, name: &str, numbers: &[f64]) {
        let kind = if self.is_single { "static const float" } else { "static const double" };
        self.array(kind, name, numbers.iter().map(|&number| self.real(number)).collect());
    }

    pub fn indices(&mut self, name: &str, indices: &[usize]) {
        self.array("static const @_index", name, indices.iter().map(|&index| self.index(index)).collect());
    }

    /// NaN occurs only in tables, where `template.c` takes the largest number for it.
    pub fn real(&self, number: f64) -> String {
        self.overflows
            .set(self.overflows.get() || (self.is_single && number.is_finite() && (number as f32).is_infinite()));
        match (self.is_single, number) {
            (true, _) if number.is_nan() => "FLT_MAX".to_owned(),
            (true, _) => format!("{:?}f", (number as f32).clamp(f32::MIN, f32::MAX)),
            (false, _) if number.is_nan() => "DBL_MAX".to_owned(),
            (false, _) => format!("{:?}", number.clamp(f64::MIN, f64::MAX)),
        }
    }

    pub fn list(&self, numbers: impl IntoIterator<Item = f64>) -> String {
        Vec::from_iter(numbers.into_iter().map(|number| self.real(number))).join(", ")
    }

    pub fn index(&self, index: usize) -> String {
        self.largest.set(self.largest.get().max(index));
        index.to_string()
    }

    pub fn range(&self, range: Range<usize>) -> String {
        self.index(range.end);
        format!("{{{}, {}}}", range.start, range.len())
    }

    /// The bits that every index fits in.
    pub fn index_bits(&self) -> u32 {
        if self.largest.get() < 1 << 16 { 16 } else { 32 }
    }

    pub fn overflows(&self) -> bool {
        self.overflows.get()
    }
}

/// Adds some entries to a table, and returns their places.
pub(super) fn append<T>(table: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> Range<usize> {
    let start = table.len();
    table.extend(entries);
    start..table.len()
}

/// A string literal. Octal escapes keep quotes, trigraphs and every byte outside ASCII from meaning anything.
pub(super) fn string(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}
