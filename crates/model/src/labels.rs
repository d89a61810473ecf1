//! Categorical columns, and which spellings are one label.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::CategoricalInput;
use crate::names::{fold, index};

/// A categorical column: each row holds the index of its name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    /// The distinct labels, in any order.
    pub names: Vec<String>,
    /// One index into `names` a row, or [`Labels::MISSING`].
    pub codes: Vec<u32>,
}

impl Labels {
    /// The code of a row without a label.
    pub const MISSING: u32 = u32::MAX;

    /// The label of a row, if it has one.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// Numbers as labels, in their shortest spelling. NaN is missing.
    pub fn from_numbers(numbers: impl IntoIterator<Item = f64>) -> Self {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let mut code = |number: f64| {
            *known.entry(number.to_bits()).or_insert_with(|| {
                names.push(number.to_string());
                names.len() as u32 - 1
            })
        };
        let codes = numbers.into_iter().map(|x| if x.is_nan() { Self::MISSING } else { code(x + 0.0) }).collect();
        Self { names, codes }
    }

    /// Merges labels that differ only in blanks, in how accents are encoded, or as `1.0` from `1`. A blank one is missing.
    #[must_use]
    pub fn tidied(mut self) -> Self {
        if self.names.iter().any(|name| name.is_empty() || tidy(name) != **name) {
            let merged: Self = self.names.iter().map(|name| Some(tidy(name)).filter(|name| !name.is_empty())).collect();
            self.codes
                .iter_mut()
                .for_each(|code| *code = merged.codes.get(*code as usize).copied().unwrap_or(Self::MISSING));
            self.names = merged.names;
        }
        self
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<S>>>(rows: I) -> Self {
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let mut code = |name: &str| {
            known.get(name).copied().unwrap_or_else(|| {
                let code = names.len() as u32;
                names.push(name.to_owned());
                known.insert(name.to_owned(), code);
                code
            })
        };
        let codes = rows.into_iter().map(|row| row.map_or(Self::MISSING, |name| code(name.as_ref()))).collect();
        Self { names, codes }
    }
}

fn tidy(label: &str) -> Cow<'_, str> {
    let is_integer = |text: &str| text.parse::<i128>().is_ok();
    match label.trim().split_once('.') {
        Some((whole, zeros)) if is_integer(whole) && zeros.bytes().all(|digit| digit == b'0') => whole.into(),
        _ if label.bytes().all(|byte| byte.is_ascii_graphic()) => label.into(),
        _ => {
            let words = label.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join(" ").nfc().collect::<String>().into()
        }
    }
}

impl CategoricalInput {
    /// The [code](Self::code) of each name. One that training spelled otherwise, in another letter case or as another
    /// form of the same number, still finds its label if only one fits.
    pub fn codes(&self, names: &[String]) -> Vec<f64> {
        let loose = |label: &str| match label.parse::<f64>() {
            // Longer whole numbers are codes that `f64` cannot tell apart.
            Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
            _ => fold(label),
        };
        let known = LazyCell::new(|| index(self.labels.iter().map(|label| loose(label))));
        let code = |name: &String| match tidy(name) {
            name if name.is_empty() => f64::NAN,
            name => match self.code(&name) {
                Self::UNSEEN => known.get(&loose(&name)).copied().flatten().map_or(Self::UNSEEN, |label| label as f64),
                code => code,
            },
        };
        names.iter().map(code).collect()
    }
}
