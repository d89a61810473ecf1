//! Categorical columns, and which spellings are one label.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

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

    /// Merges labels that differ only in blanks, in how accents are encoded, as `1.0` from `1`, or as `male` and `MALE`
    /// from `Male`. A blank one is missing.
    #[must_use]
    pub fn tidied(mut self) -> Self {
        let mut names: Vec<Cow<str>> = self.names.iter().map(|name| tidy(name)).collect();
        unify_case(&mut names, &self.codes);
        if names.iter().zip(&self.names).any(|(new, old)| new.is_empty() || new != old) {
            let merged: Self = names.iter().map(|name| Some(name).filter(|name| !name.is_empty())).collect();
            self.codes
                .iter_mut()
                .for_each(|code| *code = merged.codes.get(*code as usize).copied().unwrap_or(Self::MISSING));
            self.names = merged.names;
        }
        self
    }
}

/// Gives each word its commonest spelling. Case stays where it may carry meaning: in symbols of one or two letters, and
/// in a column that has a spelling like `aB` beside another, as genotypes and random codes do.
fn unify_case(names: &mut [Cow<str>], codes: &[u32]) {
    let is_word =
        |name: &str| name.chars().filter(|c| c.is_alphabetic()).count() > 2 || name.eq_ignore_ascii_case("no");
    let is_regular =
        |word: &str| !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    let words =
        names.iter().enumerate().filter(|(_, name)| is_word(name) && !name.contains(|c: char| c.is_ascii_digit()));
    let mut folded: Vec<(String, usize)> = words.map(|(code, name)| (fold_word(name), code)).collect();
    folded.sort_unstable();
    let twins: Vec<_> = folded.chunk_by(|a, b| a.0 == b.0).filter(|spellings| spellings.len() > 1).collect();
    let all_regular =
        twins.iter().copied().flatten().all(|&(_, code)| names[code].split([' ', '-', '_']).all(is_regular));
    if twins.is_empty() || !all_regular {
        return;
    }
    let mut counts = vec![0_usize; names.len()];
    codes.iter().filter(|&&code| code != Labels::MISSING).for_each(|&code| counts[code as usize] += 1);
    for spellings in twins {
        let codes = || spellings.iter().map(|&(_, code)| code);
        let commonest = codes().max_by_key(|&code| (counts[code], &names[code])).map(|code| names[code].clone());
        codes().for_each(|code| names[code] = commonest.clone().unwrap_or_default());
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

/// A word without its letter case and its full stop.
fn fold_word(word: &str) -> String {
    fold(word.trim_end_matches('.'))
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

/// What a cell's text is to a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LabelMatch {
    /// The training label at this position.
    Known(usize),
    /// A label that training never saw.
    Unseen,
    /// No label.
    Missing,
}

/// Looks each name up among the `known` labels, which are sorted by their bytes. One that training spelled otherwise,
/// in another letter case or as another form of the same number, still finds its label if only one fits.
pub fn find_labels(known: &[String], names: &[String]) -> Vec<LabelMatch> {
    let loose = |label: &str| match label.parse::<f64>() {
        // Longer whole numbers are codes that `f64` cannot tell apart.
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => fold_word(label),
    };
    let loosely = LazyCell::new(|| index(known.iter().map(|label| loose(label))));
    let find = |name: &String| match tidy(name) {
        name if name.is_empty() => LabelMatch::Missing,
        name => (known.binary_search_by(|label| label.as_str().cmp(&name)).ok())
            .or_else(|| *loosely.get(&loose(&name))?)
            .map_or(LabelMatch::Unseen, LabelMatch::Known),
    };
    names.iter().map(find).collect()
}
