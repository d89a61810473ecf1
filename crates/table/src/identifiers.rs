//! Recognises what a table has beside its data: identifiers, free text, row numbers and totals.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::{Column, Labels, Values};

/// With fewer rows, distinct values prove nothing.
const MIN_ROWS: usize = 10;

/// A column that was left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkippedColumn {
    /// Its name.
    pub name: String,
    /// Why, such as "constant".
    pub reason: String,
}

/// Why a column could teach nothing about new rows, if so. `alone` says that there is no other input.
pub(crate) fn reason_to_skip(column: &Column, target: &[f64], alone: bool) -> Option<&'static str> {
    match &column.values {
        _ if target.len() < MIN_ROWS => None,
        Values::Categorical(labels) => is_mostly_unique(labels).then_some("identifier or free text"),
        Values::Numeric(numbers) if numbers.iter().all(|x| x.fract() == 0.0) => {
            if is_identifier_name(&column.name) && is_mostly_distinct(numbers.view()) {
                Some("identifier")
            } else {
                let leaks = !alone && !is_time_name(&column.name) && is_rank_of(numbers.view(), target);
                leaks.then_some("row number of a table sorted by the target")
            }
        }
        Values::Numeric(_) | Values::Time(_) => None,
    }
}

/// Whether nine labelled rows in ten have a label that no other row has. That share estimates the chance that a new
/// row's label is unseen (Good and Turing).
fn is_mostly_unique(labels: &Labels) -> bool {
    let mut counts = vec![0_usize; labels.names.len()];
    labels.codes.iter().filter(|&&code| code != Labels::MISSING).for_each(|&code| counts[code as usize] += 1);
    let present: usize = counts.iter().sum();
    present >= MIN_ROWS && 10 * counts.iter().filter(|&&count| count == 1).count() >= 9 * present
}

fn is_mostly_distinct(numbers: ArrayView1<f64>) -> bool {
    let mut sorted = numbers.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.dedup();
    20 * sorted.len() >= 19 * numbers.len()
}

/// Whether the whole numbers are distinct, fill a third of their range or more, and sort the target without explaining it.
fn is_rank_of(numbers: ArrayView1<f64>, target: &[f64]) -> bool {
    let (low, high) = numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| (low.min(x), high.max(x)));
    if !(target.len() as f64..=3.0 * target.len() as f64).contains(&(high - low + 1.0)) {
        return false;
    }
    let mut ranked = vec![f64::NAN; (high - low) as usize + 1];
    let distinct =
        numbers.iter().zip(target).all(|(x, &y)| std::mem::replace(&mut ranked[(x - low) as usize], y).is_nan());
    let points = || ranked.iter().zip(0_u32..).filter(|(y, _)| !y.is_nan());
    let slopes: Vec<f64> =
        points().zip(points().skip(1)).map(|((y0, x0), (y1, x1))| (y1 - y0) / f64::from(x1 - x0)).collect();
    let is_monotone = slopes.iter().all(|&slope| slope >= 0.0) || slopes.iter().all(|&slope| slope <= 0.0);
    // The gaps between sorted draws are about exponential, so neighbouring slopes differ by as much as their size.
    // Under a law such as y = x² they hardly differ.
    let roughness: f64 = slopes.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    distinct && is_monotone && roughness > 0.5 * slopes.iter().sum::<f64>().abs()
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

fn is_identifier_name(name: &str) -> bool {
    const WHOLE: [&str; 16] = [
        "",
        "index",
        "idx",
        "row",
        "rowid",
        "rowname",
        "rownames",
        "rownum",
        "rownumber",
        "rowno",
        "no",
        "nr",
        "key",
        "serial",
        "serialno",
        "unnamed0",
    ];
    let words = words(name);
    WHOLE.contains(&words.concat().as_str()) || words.iter().any(|word| word == "id")
}

/// A count of time steps is a real input, even if the target only ever rises with it.
fn is_time_name(name: &str) -> bool {
    const UNITS: [&str; 13] =
        ["t", "time", "step", "tick", "epoch", "cycle", "year", "month", "week", "day", "hour", "minute", "age"];
    words(name).iter().any(|word| UNITS.contains(&word.trim_end_matches('s')))
}

/// Whether the last target is the sum of all others, and too large to be one by chance.
pub(crate) fn is_totals_row(target: &[f64]) -> bool {
    let Some((&last, others)) = target.split_last() else { return false };
    let others = || others.iter().filter(|y| !y.is_nan());
    let largest = others().fold(0.0, |largest: f64, y| largest.max(y.abs()));
    others().count() >= MIN_ROWS
        && last.abs() > 3.0 * largest
        && (others().sum::<f64>() - last).abs() <= 1e-4 * last.abs()
}
