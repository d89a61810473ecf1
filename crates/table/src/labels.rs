//! Categorical columns.

use std::collections::HashMap;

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
        Self::spelled(numbers, number_label)
    }

    pub(crate) fn spelled(numbers: impl IntoIterator<Item = f64>, spell: fn(f64) -> String) -> Self {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let mut code = |number: f64| {
            *known.entry(number.to_bits()).or_insert_with(|| {
                names.push(spell(number));
                names.len() as u32 - 1
            })
        };
        let codes = numbers.into_iter().map(|x| if x.is_nan() { Self::MISSING } else { code(x + 0.0) }).collect();
        Self { names, codes }
    }

    /// The number of rows with each name.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.codes.iter().filter(|&&code| code != Self::MISSING).for_each(|&code| counts[code as usize] += 1);
        counts
    }
}

/// From here on, not every whole number is a double.
pub(crate) const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// A floating-point number as a label. A fraction that single precision holds is spelled as that would, since it was
/// probably stored so. A number that may have lost digits gets an exponent.
pub fn number_label(number: f64) -> String {
    match number as f32 {
        _ if number.abs() >= EXACT_INTEGERS => format!("{number:e}"),
        single if f64::from(single) == number && (number.fract() != 0.0 || number == 0.0) => (single + 0.0).to_string(),
        _ => number.to_string(),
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
