//! Tells the targets that mean "missing" from those that are merely far from the rest.
//!
//! A code is far from all other targets, and is either all nines or the column's only negative value. How often it
//! occurs plays no part. Any other target is kept, however large.

use crate::Tuning;
use crate::rows::{Extreme, Extremes};

/// The values that a note names.
const NAMED: usize = 3;

pub(crate) struct Codes {
    found: Vec<Extreme>,
    /// Values that the user has declared.
    declared: Vec<f64>,
    far: Vec<Extreme>,
    /// Those of the other targets.
    pub extremes: Extremes,
}

impl Codes {
    /// `targets` are a sample, and `extremes` those of all rows. `declared` replaces the choice.
    pub fn new(targets: &[f64], extremes: &Extremes, declared: Option<&[f64]>) -> Self {
        let mut sorted =
            Vec::from_iter(targets.iter().chain(extremes.0.iter().flatten().map(|end| &end.value)).copied());
        sorted.sort_unstable_by(f64::total_cmp);
        let codes = declared.map_or_else(|| find(&sorted, extremes), <[f64]>::to_vec);
        let (mut found, mut kept) = (Vec::<Extreme>::new(), extremes.clone());
        for end in &mut kept.0 {
            let own: Vec<Extreme> = end.extract_if(.., |extreme| codes.contains(&extreme.value)).collect();
            found.extend(Vec::from_iter(own.into_iter().filter(|a| found.iter().all(|b| a.value != b.value))));
        }

        sorted.retain(|target| !codes.contains(target));
        sorted.dedup();
        let decile = |tenths: usize| sorted.get(sorted.len().saturating_sub(1) * tenths / 10).copied().unwrap_or(0.0);
        let (low, high) = (decile(1), decile(9));
        let is_far =
            |extreme: &&Extreme| (low - extreme.value).max(extreme.value - high) > Tuning::FAR_TARGET * (high - low);
        let far = kept.0.iter().rev().flat_map(|end| end.iter().take_while(is_far)).filter(|_| low < high);
        Self { found, declared: declared.unwrap_or_default().to_vec(), far: far.cloned().collect(), extremes: kept }
    }

    pub fn values(&self) -> Vec<f64> {
        let found = self.found.iter().map(|code| code.value).filter(|code| !self.declared.contains(code));
        found.chain(self.declared.iter().copied()).collect()
    }

    /// The rows that have a code.
    pub fn rows(&self) -> u64 {
        self.found.iter().map(|code| code.rows).sum()
    }

    /// The first lines of each code, in rising order.
    pub fn lines(&self) -> Vec<u64> {
        let mut lines: Vec<u64> = self.found.iter().flat_map(|code| code.lines.iter().copied()).collect();
        lines.sort_unstable();
        lines
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let code = |Extreme { value, rows, .. }: &Extreme| {
            format!("the target {value} was taken as a code for a missing value, on {rows} of the rows")
        };
        let named = self.far.iter().take(NAMED).map(|far| format!("{} on line {}", far.value, far.lines[0]));
        let (named, more) = (Vec::from_iter(named).join(", "), if self.far.len() > NAMED { ", and more" } else { "" });
        let far = (!named.is_empty()).then(|| format!("targets far from the rest were kept: {named}{more}"));
        self.found.iter().map(code).chain(far)
    }
}

/// At each end, the innermost of the outermost values that look like codes and lie beyond a gap, and all outside it.
fn find(sorted: &[f64], extremes: &Extremes) -> Vec<f64> {
    let low = &extremes.0[0];
    let is_only_negative =
        |value: f64| value < 0.0 && low[0].value == value && low.get(1).is_some_and(|e| e.value >= 0.0);
    let is_all_nines = |value: f64| value.abs().to_string().bytes().all(|digit| digit == b'9' || digit == b'.');
    let suspects = extremes.0.each_ref().map(|end| {
        Vec::from_iter(end.iter().map(|e| e.value).take_while(|&value| is_all_nines(value) || is_only_negative(value)))
    });
    let of_end = |(end, sign): (usize, f64)| {
        let is_beyond_a_gap = |&position: &usize| {
            let code = suspects[end][position];
            let is_other = |&target: &f64| sign * target > sign * code && !suspects[1 - end].contains(&target);
            let mut others: Vec<f64> = sorted.iter().copied().filter(is_other).collect();
            if sign < 0.0 {
                others.reverse();
            }
            let Some((&nearest, &decile)) = others.first().zip(others.get(others.len() / 10)) else { return false };
            others.dedup();
            let span =
                (others[Tuning::OUTER_VALUES.min(others.len()) - 1] - nearest).abs().max((decile - nearest).abs());
            span > 0.0 && (nearest - code).abs() > span
        };
        let count = (0..suspects[end].len()).rfind(is_beyond_a_gap).map_or(0, |position| position + 1);
        suspects[end][..count].to_vec()
    };
    [(0, 1.0), (1, -1.0)].into_iter().flat_map(of_end).collect()
}
