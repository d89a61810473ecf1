//! Which spellings are one label, and which stand for none.
//!
//! Every decision reads only how often each spelling occurs. So it is the same for a table in memory and for one that
//! was counted in parts, in any order.

use std::borrow::Cow;
use std::cell::LazyCell;

use unicode_normalization::UnicodeNormalization;

use crate::Labels;
use crate::labels::{EXACT_INTEGERS, number_label};
use crate::names::{fold, index};
use crate::time::{FIRST_YEAR, parse_time};

/// What programs write for a missing value. Letter case counts, because `Na` is sodium.
pub const MISSING_MARKS: [&str; 11] = ["NA", "N/A", "n/a", "?", "null", "NULL", "NaN", "nan", "#N/A", "<NA>", "\\N"];

/// The share of a word's rows that may be typed in another case by accident.
const SLIP_RATE: f64 = 0.05;
/// A spelling is a label if its count lies this many standard deviations above what typing explains.
const DEVIATIONS: f64 = 3.0;

/// How often each spelling occurs in a whole column of labels.
#[derive(Debug, Clone)]
pub struct Spellings<'a> {
    /// The distinct spellings.
    pub names: &'a [String],
    /// The rows with each.
    pub counts: Vec<usize>,
    /// The rows with an empty cell.
    pub blank_rows: usize,
    /// See [`Table::has_missing_marks`](crate::Table::has_missing_marks).
    pub has_missing_marks: bool,
}

impl<'a> Spellings<'a> {
    /// Counts a column.
    pub fn of(labels: &'a Labels, has_missing_marks: bool) -> Self {
        let counts = labels.counts();
        let blank_rows = labels.codes.len() - counts.iter().sum::<usize>();
        Self { names: &labels.names, counts, blank_rows, has_missing_marks }
    }

    /// The label of each spelling, as a column with one row a spelling.
    ///
    /// Spellings are merged if they differ only in blanks, in how accents are encoded, as `1.0` from `1`, or in a letter
    /// case that typing explains. A blank one is missing, and so is a missing mark, unless the column uses it as a label.
    pub fn merged(&self) -> Labels {
        let tidied: Labels = self.names.iter().map(|name| Some(tidy(name)).filter(|name| !name.is_empty())).collect();
        let (mut counts, mut blank_rows) = (vec![0; tidied.names.len()], self.blank_rows);
        for (&code, &count) in tidied.codes.iter().zip(&self.counts) {
            *counts.get_mut(code as usize).unwrap_or(&mut blank_rows) += count;
        }
        let mut labels: Vec<Option<&str>> = tidied.names.iter().map(|name| Some(name.as_str())).collect();
        if self.has_missing_marks {
            for mark in missing_marks(&tidied.names, &counts, blank_rows) {
                (labels[mark], counts[mark]) = (None, 0);
            }
        }
        for (variant, usual) in case_variants(&tidied.names, &counts) {
            labels[variant] = labels[usual];
        }
        tidied.codes.iter().map(|&code| *labels.get(code as usize)?).collect()
    }

    /// The rows of each spelling that cannot stand for a missing value.
    pub(crate) fn label_counts(&self) -> impl Iterator<Item = usize> {
        let is_label = |name: &str| !(self.has_missing_marks && is_missing_mark(name));
        self.names.iter().zip(&self.counts).filter(move |(name, _)| is_label(name)).map(|(_, &count)| count)
    }
}

impl Labels {
    /// The column with its spellings [merged](Spellings::merged). Missing marks count as labels.
    #[must_use]
    pub fn tidied(self) -> Self {
        let merged = Spellings::of(&self, false).merged();
        self.recoded(merged)
    }

    /// `labels` has one row for each of this column's names.
    pub(crate) fn recoded(mut self, labels: Self) -> Self {
        self.codes.iter_mut().for_each(|code| *code = *labels.codes.get(*code as usize).unwrap_or(&Self::MISSING));
        Self { names: labels.names, ..self }
    }
}

fn is_missing_mark(name: &str) -> bool {
    MISSING_MARKS.contains(&name)
}

/// The marks that do stand for missing values. One in capitals, like the region `NA`, could be a code. It is a label if
/// most other rows have codes of its length, or if the column says "missing" by empty cells and by nothing else.
fn missing_marks(names: &[String], counts: &[usize], blank_rows: usize) -> Vec<usize> {
    let (marks, others): (Vec<usize>, Vec<usize>) = (0..names.len()).partition(|&name| is_missing_mark(&names[name]));
    let is_code = |name: usize| names[name].bytes().all(|byte| byte.is_ascii_uppercase());
    let is_label = |mark: usize| {
        let alike = others.iter().filter(|&&other| is_code(other) && names[other].len() == names[mark].len());
        let [alike_rows, rows]: [usize; 2] =
            [alike.map(|&other| counts[other]).sum(), others.iter().map(|&other| counts[other]).sum()];
        let is_alone = marks.iter().all(|&other| other == mark || counts[other] == 0);
        is_code(mark) && (2 * alike_rows > rows || (blank_rows > 0 && is_alone))
    };
    marks.iter().copied().filter(|&mark| !is_label(mark)).collect()
}

/// The spellings that are a word typed in another case, each with the word's commonest spelling.
///
/// How people type does not depend on what they type. So a word's other spellings are variants if they are no commoner
/// than those of the column's other words, give or take a few slips. `AAA` and `Aaa` beside a uniform `BBB` are not.
///
/// Case always stays where it is known to carry meaning: in symbols of one or two letters, in codes with digits, and in
/// a column that has a spelling like `aB` beside another, as genotypes and random codes do.
fn case_variants(names: &[String], counts: &[usize]) -> Vec<(usize, usize)> {
    let is_word = |name: &str| {
        let is_long = name.chars().filter(|c| c.is_alphabetic()).count() > 2 || name.eq_ignore_ascii_case("no");
        is_long && !name.contains(|c: char| c.is_ascii_digit())
    };
    let is_regular =
        |word: &str| !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    let spellings = (0..names.len()).filter(|&name| counts[name] > 0 && is_word(&names[name]));
    let mut folded: Vec<(String, usize)> = spellings.map(|name| (fold_word(&names[name]), name)).collect();
    // A word's commonest spelling comes last.
    folded.sort_unstable_by(|(a, i), (b, j)| (a, counts[*i], &names[*i]).cmp(&(b, counts[*j], &names[*j])));
    let varied: Vec<_> = folded.chunk_by(|a, b| a.0 == b.0).filter(|word| word.len() > 1).collect();
    if !varied.iter().copied().flatten().all(|&(_, name)| names[name].split([' ', '-', '_']).all(is_regular)) {
        return Vec::new();
    }
    let rows = |spellings: &[(String, usize)]| spellings.iter().map(|&(_, name)| counts[name] as f64).sum::<f64>();
    let unusual_rows = |word: &[(String, usize)]| rows(&word[..word.len() - 1]);
    let (all_rows, all_unusual) = (rows(&folded), varied.iter().map(|word| unusual_rows(word)).sum::<f64>());
    let mut variants = Vec::new();
    for word in varied {
        let rate_elsewhere = (all_unusual - unusual_rows(word)) / (all_rows - rows(word)).max(1.0);
        let expected = (rate_elsewhere + SLIP_RATE) * rows(word);
        if unusual_rows(word) <= expected + DEVIATIONS * (expected + 1.0).sqrt() {
            variants.extend(word.iter().map(|&(_, name)| (name, word[word.len() - 1].1)));
        }
    }
    variants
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
/// in another letter case or as another form of the same number or time, still finds its label if only one fits. A missing
/// mark is missing unless it is a known label.
pub fn find_labels(known: &[String], names: &[String]) -> Vec<LabelMatch> {
    let by_value = LazyCell::new(|| index(known.iter().map(|label| value_key(label))));
    let by_double = LazyCell::new(|| index(known.iter().map(|label| label.parse().map(f64::to_bits).ok())));
    // Two long codes that round to one double are the same only if one was written as a double.
    let rounded = |name: &str| {
        let label = (*by_double.get(&Some(name.parse::<f64>().ok()?.to_bits()))?)?;
        (!is_digits(name) || !is_digits(&known[label])).then_some(label)
    };
    let find = |name: &String| {
        let name = tidy(name);
        match known.binary_search_by(|label| label.as_str().cmp(&name)) {
            Ok(label) => LabelMatch::Known(label),
            Err(_) if name.is_empty() || is_missing_mark(&name) => LabelMatch::Missing,
            Err(_) => {
                let label = by_value.get(&value_key(&name)).copied().unwrap_or_else(|| rounded(&name));
                label.map_or(LabelMatch::Unseen, LabelMatch::Known)
            }
        }
    };
    names.iter().map(find).collect()
}

fn is_digits(label: &str) -> bool {
    label.trim_start_matches(['+', '-']).bytes().all(|byte| byte.is_ascii_digit())
}

/// One spelling for all forms of a word, a number, a truth value or a time.
fn value_key(label: &str) -> String {
    let time = || parse_time(label.as_bytes(), FIRST_YEAR).filter(|readings| readings.doubt.is_none())?.under(None);
    match label.parse::<f64>().ok().or_else(time) {
        Some(number) if number.abs() < EXACT_INTEGERS => number_label(number),
        // All digits count in a long code.
        Some(_) if is_digits(label) => label.trim_start_matches(['+', '0']).to_owned(),
        Some(number) if number.is_finite() => format!("{number:.0}"),
        _ => match fold_word(label) {
            word if word == "true" || word == "false" => u8::from(word == "true").to_string(),
            word => word,
        },
    }
}
