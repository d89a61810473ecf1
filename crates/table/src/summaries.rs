//! Recognises the rows that sum up others: totals, subtotals and averages.
//!
//! A label alone proves nothing, since a supplier may be called Total. So a row's numbers must agree with the sums or the
//! means of the rows above it, more closely than chance would make them. A label only lowers the bar.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ndarray::{ArrayView1, Axis, aview1, s};

use crate::{Column, Values};

/// The numeric columns that are compared at each side of a table.
const SIDE_COLUMNS: usize = 4;
/// The most rows of a summary at the end.
const LAST_ROWS: usize = 10;
/// A subtotal covers the rows since the start, or since one of this many earlier summaries.
const SECTIONS: usize = 256;
/// The largest chance of an accidental match, with a label and without.
const LABELLED_CHANCE: f64 = 0.02;
const BARE_CHANCE: f64 = 1e-3;

const WORDS: &str = "all average averages avg count max maximum mean means median min minimum overall sd std stdev \
    subtotal subtotals sum sums total totals durchschnitt ergebnis gesamt gesamtergebnis gesamtsumme insgesamt mittel \
    mittelwert summe zwischensumme ensemble moyenne somme media média promedio soma somma suma totale totales gemiddelde \
    totaal razem summa totalt toplam всего итого среднее 合計 合计 平均 总计 総計 小計 小计 합계";

/// Whether a short label has a word like "total" or "average".
pub fn is_summary_label(label: &str) -> bool {
    static KNOWN: std::sync::LazyLock<foldhash::HashSet<&str>> =
        std::sync::LazyLock::new(|| WORDS.split(' ').collect());
    let is_known = |word: &str| word.len() > 1 && KNOWN.contains(word.to_lowercase().as_str());
    label.len() <= 60 && label.split(|c: char| !c.is_alphanumeric()).take(6).any(is_known)
}

/// One column's values in some rows.
#[derive(Debug, Clone, Copy)]
struct Totals {
    sum: f64,
    count: f64,
    min: f64,
    max: f64,
}

impl Totals {
    const NONE: Self = Self { sum: 0.0, count: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    fn of(numbers: ArrayView1<f64>) -> Self {
        let Some(numbers) = numbers.as_slice() else {
            let pieces = numbers.axis_chunks_iter(Axis(0), 4096).map(|piece| Self::of(aview1(&piece.to_vec())));
            return pieces.fold(Self::NONE, Self::and);
        };
        let (eights, rest) = numbers.as_chunks::<8>();
        // Eight running totals vectorise. Comparisons with NaN are false, so a missing value changes nothing.
        let [mut sum, mut count, mut min, mut max] = [0.0, 0.0, Self::NONE.min, Self::NONE.max].map(|start| [start; 8]);
        let last = std::array::from_fn(|i| rest.get(i).copied().unwrap_or(f64::NAN));
        for eight in eights.iter().chain([&last]) {
            for (i, &x) in eight.iter().enumerate() {
                sum[i] += if x.is_nan() { 0.0 } else { x };
                count[i] += if x.is_nan() { 0.0 } else { 1.0 };
                min[i] = if x < min[i] { x } else { min[i] };
                max[i] = if x > max[i] { x } else { max[i] };
            }
        }
        (0..8).map(|i| Self { sum: sum[i], count: count[i], min: min[i], max: max[i] }).fold(Self::NONE, Self::and)
    }

    fn and(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { sum: self.sum + other.sum, count: self.count + other.count, min, max }
    }
}

/// What is known of some rows without any summary.
#[derive(Debug, Clone)]
pub struct ColumnTotals(Vec<Totals>);

impl ColumnTotals {
    /// Those of all rows, unless a label says that one could be a summary.
    pub fn unless_labelled(columns: &[Column], rows: usize) -> Option<Self> {
        let columns = Vec::from_iter(columns);
        labelled_rows(&columns).is_empty().then(|| Self::of(&compared(&columns), 0..rows))
    }

    fn of(columns: &[ArrayView1<f64>], rows: Range<usize>) -> Self {
        Self(columns.iter().map(|column| Totals::of(column.slice(s![rows.clone()]))).collect())
    }
}

/// Follows the batches of one table in their order.
#[derive(Debug, Default)]
pub struct Summaries {
    /// Of all ordinary rows so far.
    totals: Vec<Totals>,
    /// The same at each earlier summary.
    sections: Vec<Vec<Totals>>,
    /// Labels like "Total" that an ordinary row has had.
    ordinary: BTreeSet<String>,
    /// The numbers of the table's first row, and whether its label is a summary's.
    first: Option<(Vec<f64>, bool)>,
}

impl Summaries {
    /// Takes rows that need no look.
    pub fn add(&mut self, ColumnTotals(new): ColumnTotals) {
        self.totals.resize(new.len(), Totals::NONE);
        self.totals.iter_mut().zip(new).for_each(|(own, new)| *own = own.and(new));
    }

    /// The next batch's rows that sum up earlier ones. If it is the table's last, `end` is the number of its last rows
    /// that have a summary's label in a column that was not read.
    pub fn find(&mut self, columns: &[&Column], rows: usize, end: Option<usize>) -> Vec<usize> {
        let (numbers, mut labels) = (compared(columns), labelled_rows(columns));
        (rows.saturating_sub(end.unwrap_or(0))..rows).for_each(|row| _ = labels.entry(row).or_default());
        let values = |row: usize| Vec::from_iter(numbers.iter().map(|column| column[row]));
        if self.first.is_none() && rows > 0 {
            self.first = Some((values(0), labels.contains_key(&0)));
        }
        let last = end.map_or(rows, |_| rows.saturating_sub(LAST_ROWS))..rows;
        let (mut found, mut next) = (Vec::new(), 0);
        for row in BTreeSet::from_iter(labels.keys().copied().chain(last.clone())) {
            let label = labels.get(&row).filter(|label| !self.ordinary.contains(**label));
            if label.is_none() && !last.contains(&row) {
                continue;
            }
            self.add(ColumnTotals::of(&numbers, next..row));
            let ends_table = last.contains(&row) && (row..rows).all(|row| labels.contains_key(&row));
            let follows = row > 0 && found.last() == Some(&(row - 1));
            let chance = |statistics| self.chance(&values(row), statistics);
            let is_summary = match (label.is_some(), ends_table, follows) {
                (true, true, true) => true,
                // Its sums stand in columns that were not read.
                (true, true, _) if !numbers.is_empty() && values(row).iter().all(|value| value.is_nan()) => true,
                (true, true, _) => chance(Statistics::Any) < LABELLED_CHANCE,
                (true, ..) => chance(Statistics::SumsAndMeans) < LABELLED_CHANCE,
                (_, _, true) => chance(Statistics::SumsAndMeans) < BARE_CHANCE,
                _ => chance(Statistics::LargeSums) < BARE_CHANCE,
            };
            next = row + usize::from(is_summary);
            if is_summary {
                found.push(row);
                self.sections.drain(..self.sections.len().saturating_sub(SECTIONS));
                self.sections.push(self.totals.clone());
            } else {
                self.ordinary.extend(label.filter(|label| !label.is_empty()).map(|&label| label.to_owned()));
            }
        }
        self.add(ColumnTotals::of(&numbers, next..rows));
        found
    }

    /// Whether the table's first row has the sums of all others. It is known after the last batch.
    pub fn is_first_a_total(&self) -> bool {
        let Some((values, is_labelled)) = &self.first else { return false };
        let of_cell = |(&value, all): (&f64, &Totals)| {
            let (others, tolerance) = (all.sum - value, sum_tolerance(value, all.count));
            let is_extreme = all.count > 5.0 && (value == all.max || value == all.min);
            (is_extreme && (value - others).abs() <= tolerance)
                .then(|| 2.0 * tolerance.max(rounding(value)) / value.abs())
        };
        let cells = values.iter().zip(&self.totals).filter(|(value, all)| !value.is_nan() && all.min < all.max);
        joint_chance(cells.map(of_cell)) < if *is_labelled { LABELLED_CHANCE } else { BARE_CHANCE / 100.0 }
    }

    /// The chance that an ordinary row agrees as well with the statistics of some section.
    fn chance(&self, values: &[f64], statistics: Statistics) -> f64 {
        let of_section = |start: Option<&Vec<Totals>>| {
            let cells = values.iter().zip(&self.totals).enumerate();
            let telling = cells.filter(|(_, (value, all))| !value.is_nan() && (all.min < all.max || all.sum != 0.0));
            joint_chance(telling.map(|(column, (&value, all))| {
                let before = start.map_or(Totals::NONE, |start| start[column]);
                statistics.chance(value, Totals { sum: all.sum - before.sum, count: all.count - before.count, ..*all })
            }))
        };
        self.sections.iter().map(Some).chain([None]).map(of_section).fold(1.0, f64::min)
    }
}

/// What a row's numbers are compared with.
#[derive(Clone, Copy, PartialEq)]
enum Statistics {
    /// Sums that lie far above any single value.
    LargeSums,
    SumsAndMeans,
    /// Also extremes, counts, and anything nearly as large as a large sum: some rows may have been withheld.
    Any,
}

impl Statistics {
    /// The chance of a match as close, or `None` without one.
    fn chance(self, value: f64, Totals { sum, count, min, max }: Totals) -> Option<f64> {
        let (tolerance, is_large) = (sum_tolerance(value, count), value.abs() > 2.0 * max.abs().max(min.abs()));
        let by_chance = 2.0 * tolerance.max(rounding(value)) / value.abs();
        let within = |statistic: f64, tolerance: f64| {
            ((value - statistic).abs() <= tolerance)
                .then(|| (2.0 * tolerance.max(rounding(value)) / (max - min)).min(1.0))
        };
        match self {
            _ if count < 2.0 => None,
            _ if is_large && count >= 5.0 && (value - sum).abs() <= tolerance => Some(0.01 * by_chance),
            Self::LargeSums => None,
            Self::Any if is_large && count >= 5.0 && value / sum > 0.9 => Some(1e-3),
            _ if (value < min || value > max) && (value - sum).abs() <= tolerance => Some(0.5 * by_chance),
            _ => {
                let others = [min, max, count].into_iter().filter(|_| self == Self::Any);
                let rounded = [sum / count].into_iter().chain(others).find_map(|own| within(own, rounding(value)));
                rounded.or_else(|| within(sum, tolerance))
            }
        }
    }
}

/// Cells that match nothing count against a row, but a summary may have a few of other kinds.
fn joint_chance(cells: impl Iterator<Item = Option<f64>>) -> f64 {
    let add = |(chance, misses): (f64, i32), cell: Option<f64>| {
        cell.map_or((chance, misses + 1), |own| (chance * own, misses))
    };
    let (chance, misses) = cells.fold((1.0, 0), add);
    chance * 10_f64.powi(misses.min(2))
}

/// Half a unit of the last digit.
fn rounding(value: f64) -> f64 {
    let is_whole = |scale: &f64| ((value * scale).round() - value * scale).abs() <= 1e-9 * (value * scale).abs();
    0.500_001 / (0..15).map(|digits| 10_f64.powi(digits)).find(is_whole).unwrap_or(1e15)
}

/// The terms may have been rounded after they were added.
fn sum_tolerance(value: f64, terms: f64) -> f64 {
    (rounding(value) * terms.sqrt()).min(0.01 * value.abs()).max(1e-4 * value.abs())
}

fn compared<'a>(columns: &[&'a Column]) -> Vec<ArrayView1<'a, f64>> {
    let numeric = |column: &&'a Column| matches!(column.values, Values::Numeric(_)).then(|| column.values.numbers());
    let mut numbers: Vec<_> = columns.iter().filter_map(numeric).flatten().collect();
    if numbers.len() > 2 * SIDE_COLUMNS {
        numbers.drain(SIDE_COLUMNS..numbers.len() - SIDE_COLUMNS);
    }
    numbers
}

/// The rows with a summary's label, which stands in one of the first columns.
fn labelled_rows<'a>(columns: &[&'a Column]) -> BTreeMap<usize, &'a str> {
    let mut rows = BTreeMap::new();
    for column in columns.iter().take(SIDE_COLUMNS) {
        let Values::Categorical(labels) = &column.values else { continue };
        let suspects: Vec<bool> = labels.names.iter().map(|name| is_summary_label(name)).collect();
        if suspects.contains(&true) {
            let is_suspect = |&row: &usize| suspects.get(labels.codes[row] as usize) == Some(&true);
            rows.extend((0..labels.codes.len()).filter(is_suspect).filter_map(|row| Some((row, labels.get(row)?))));
        }
    }
    rows
}
