//! The residuals along one column, among the rows that meet a rule's other conditions.

use super::FEWEST_ROWS;
use super::column::{Column, Cut, Tally};

/// A jump is measured between the nearest rows that give it so many standard errors.
const SIGNIFICANCE: f64 = 6.0;
/// There it must have this share of its size between four times as many. A slope has a quarter.
const SHARPNESS: f64 = 0.7;

pub(super) struct Profile {
    /// Each value with its residual, sorted unless they are labels.
    rows: Vec<(f32, f32)>,
    missing: Tally,
    has_labels: bool,
}

fn tally<'a>(rows: impl IntoIterator<Item = &'a (f32, f32)>) -> Tally {
    let mut tally = Tally::default();
    rows.into_iter().for_each(|row| tally.add(row.1));
    tally
}

impl Profile {
    /// `context` is 1 for the rows that count.
    pub fn new(column: &Column, context: &[f32], residuals: &[f32]) -> Self {
        let (mut rows, mut count, mut missing) = (vec![(0.0, 0.0); context.len() + 1], 0, Tally::default());
        for row in column.order().iter().map(|&row| row as usize) {
            rows[count] = (column.values[row], residuals[row]);
            count += usize::from(context[row] > 0.0);
        }
        rows.truncate(count);
        if column.order().len() < context.len() {
            let blanks = (0..context.len()).filter(|&row| context[row] > 0.0 && column.values[row].is_nan());
            blanks.for_each(|row| missing.add(residuals[row]));
        }
        Self { rows, missing, has_labels: column.has_labels }
    }

    fn below(&self, cut: &Cut) -> usize {
        self.rows.partition_point(|row| row.0 <= cut.at)
    }

    pub fn gain(&self, cut: &Cut) -> f64 {
        let first = if self.has_labels { self.rows.partition_point(|row| row.0 < cut.at) } else { 0 };
        tally(&self.rows).gain(tally(&self.rows[first..self.below(cut)]))
    }

    /// Moves a cut through numbers to where it gains most. Missing values join the side that they resemble.
    pub fn moved(&self, mut cut: Cut) -> Cut {
        let (all, mut below, mut best) = (tally(&self.rows), Tally::default(), 0.0);
        for pair in self.rows.windows(2).filter(|_| !self.has_labels) {
            below.add(pair[0].1);
            if pair[0].0 < pair[1].0 && all.gain(below) > best {
                let [low, high] = [below, all.without(below)].map(|side| (side.mean() - self.missing.mean()).abs());
                (best, cut) = (all.gain(below), Cut { at: pair[0].0, missing_above: high < low, ..cut });
            }
        }
        cut
    }

    /// Whether the residuals jump at the cut, and do not merely rise across it. Rows that cluster seem to vary less
    /// than they do, so no side counts as having under half of the `noise`.
    pub fn is_sharp(&self, cut: &Cut, noise: f64) -> bool {
        let (at, len) = (self.below(cut), self.rows.len());
        let window = |rows: usize| [&self.rows[at.saturating_sub(rows)..at], &self.rows[at..len.min(at + rows)]];
        let jump = |rows: usize| tally(window(rows)[1]).mean() - tally(window(rows)[0]).mean();
        let variance = |side: &[(f32, f32)]| {
            let (mean, count) = (tally(side).mean(), side.len() as f64);
            (side.iter().map(|row| (f64::from(row.1) - mean).powi(2)).sum::<f64>() / (count - 1.0)).max(noise / 2.0)
                / count
        };
        let is_measured =
            |&rows: &usize| jump(rows).powi(2) > SIGNIFICANCE.powi(2) * window(rows).map(variance).iter().sum::<f64>();
        let mut sizes = std::iter::successors(Some(FEWEST_ROWS), |rows| Some(2 * rows)).take_while(|&rows| rows < len);
        self.has_labels
            || sizes.find(is_measured).is_some_and(|rows| {
                let are_levels = window(rows).iter().all(|side| side[0].0 == side[side.len() - 1].0);
                let is_local = 4 * rows <= at.max(len - at) && step_beats_line(window(2 * rows));
                (are_levels || is_local) && jump(rows) / jump(4 * rows) >= SHARPNESS
            })
    }

    /// Whether a step at the cut fits better than a line, on the rows nearest to it that a smaller side has.
    pub fn is_more_like_a_step(&self, cut: &Cut) -> bool {
        let (below, above) = self.rows.split_at(self.below(cut));
        let rows = 2 * below.len().min(above.len());
        step_beats_line([&below[below.len().saturating_sub(rows)..], &above[..rows.min(above.len())]])
    }

    /// Whether the rows next to the cut have values of their own, as those of a continuous input do.
    pub fn is_continuous(&self, cut: &Cut) -> bool {
        let at = self.below(cut);
        let near = &self.rows[at.saturating_sub(FEWEST_ROWS)..self.rows.len().min(at + FEWEST_ROWS)];
        near.chunk_by(|a, b| a.0 == b.0).count() > FEWEST_ROWS
    }
}

fn step_beats_line([below, above]: [&[(f32, f32)]; 2]) -> bool {
    let (rows, all) = (below.iter().chain(above), tally(below.iter().chain(above)));
    let centre = rows.clone().map(|row| f64::from(row.0)).sum::<f64>() / all.0;
    let [product, square] = rows.fold([0.0; 2], |[product, square], &(x, residual)| {
        [product + (f64::from(x) - centre) * f64::from(residual), square + (f64::from(x) - centre).powi(2)]
    });
    all.gain(tally(below)) * square >= product * product
}
