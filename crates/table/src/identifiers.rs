//! Recognises the columns that only tell rows apart: identifiers, free text and row counters.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::Spellings;

/// With fewer rows, distinct values prove nothing.
const MIN_ROWS: usize = 10;
/// A counter may have this many numbers for each row, since the table may be a sample of the one that it counted.
const NUMBERS_PER_ROW: f64 = 10.0;

/// A column that was left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkippedColumn {
    /// Its name.
    pub name: String,
    /// Why, such as "constant".
    pub reason: String,
}

impl SkippedColumn {
    /// A column whose labels [are identifiers](are_identifiers).
    pub fn identifiers(name: String) -> Self {
        Self { name, reason: "identifier or free text".into() }
    }

    /// A column that [counts rows](counts_rows).
    pub fn row_counter(name: String) -> Self {
        Self { name, reason: "identifier".into() }
    }
}

/// Whether nine labelled rows in ten have a label that no other row has. That share estimates the chance that a new
/// row's label is unseen (Good and Turing). It needs the counts of all rows: in a sample, more labels occur once.
pub fn are_identifiers(spellings: &Spellings) -> bool {
    let rows: usize = spellings.label_counts().sum();
    rows >= MIN_ROWS && 10 * spellings.label_counts().filter(|&count| count == 1).count() >= 9 * rows
}

/// Whether a numeric column counts rows, and its name says so: its numbers are whole and distinct, and their range has
/// one to ten of them for each row.
///
/// `sample` has some or all of the cells, and may have NaN. `range` and `rows` are those of all rows with a value.
pub fn counts_rows(name: &str, sample: impl IntoIterator<Item = f64>, [low, high]: [f64; 2], rows: u64) -> bool {
    let numbers_per_row = (high - low + 1.0) / rows as f64;
    if rows < MIN_ROWS as u64 || !(1.0..=NUMBERS_PER_ROW).contains(&numbers_per_row) || !is_counter_name(name) {
        return false;
    }
    let mut sorted: Vec<f64> = sample.into_iter().filter(|number| !number.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.iter().chain(&[low, high]).all(|number| number.fract() == 0.0) && sorted.is_sorted_by(|a, b| a < b)
}

/// [`counts_rows`] for a whole column. Its cells are read only if the name fits.
pub(crate) fn is_row_counter(name: &str, numbers: ArrayView1<f64>) -> bool {
    let present = || numbers.iter().copied().filter(|number| !number.is_nan());
    let range = || present().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)]);
    is_counter_name(name) && counts_rows(name, present(), range(), present().count() as u64)
}

/// The words of a name, in lower case: `CustomerID` and `customer_id` both give `customer`, `id`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, next) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((previous.is_lowercase() && next.is_uppercase()).then_some(' '));
        spaced.extend(next.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn is_counter_name(name: &str) -> bool {
    const NAMES: &str = "index idx row rowid rowname rownames rownum rownumber rowno no nr key serial serialno";
    let words = words(name);
    let joined = words.concat();
    // pandas calls the index that it reads back `Unnamed: 0`, and the next one `Unnamed: 0.1`.
    let is_unnamed = joined.is_empty() || joined.starts_with("unnamed0");
    is_unnamed || NAMES.split(' ').any(|name| name == joined) || words.iter().any(|word| word == "id")
}
