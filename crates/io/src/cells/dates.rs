//! What a column's dates say about the order of their numbers and about their century.

use opticom_table::time::{DateOrder, FIRST_YEAR, Readings, full_year, year_of};

use super::rule::{Refusal, Rule};

const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

/// The times of a column under one order.
#[derive(Debug, Default, Clone, Copy)]
struct Series {
    cells: u64,
    sum: f64,
    last: f64,
    /// The sums of the steps forward and of those back.
    rise: f64,
    fall: f64,
}

impl Series {
    fn add(&mut self, time: f64) {
        let step = if self.cells == 0 { 0.0 } else { time - self.last };
        (self.rise, self.fall) = (self.rise + step.max(0.0), self.fall - step.min(0.0));
        (self.cells, self.sum, self.last) = (self.cells + 1, self.sum + time, time);
    }

    fn is_sorted(&self) -> bool {
        self.rise == 0.0 || self.fall == 0.0
    }
}

#[derive(Debug, Default)]
pub(super) struct Dates {
    pub cells: u64,
    series: [Series; 3],
    /// Whether some cell is another day with its month first.
    is_ambiguous: bool,
    /// Bit y is set once a year was written as y: if it comes last, and if it comes first.
    short_years: [u128; 2],
    /// The cells with each [`Doubt`](opticom_table::time::Doubt).
    doubts: [u64; 3],
}

impl Dates {
    pub fn add(&mut self, readings: Readings) {
        self.cells += 1;
        self.series
            .iter_mut()
            .zip(readings.times)
            .for_each(|(series, time)| time.into_iter().for_each(|time| series.add(time)));
        self.is_ambiguous |= matches!(readings.times, [Some(a), Some(b), _] if a != b);
        for (years, year) in self.short_years.iter_mut().zip(readings.short_years) {
            *years |= year.map_or(0, |year| 1 << year);
        }
        readings.doubt.into_iter().for_each(|doubt| self.doubts[doubt as usize] += 1);
    }

    /// Whether the cells only look like times, beside so many `words`.
    pub fn are_labels(&self, words: u64) -> bool {
        let ([versions, days, seasons], years) = (self.doubts, self.short_years[0]);
        let are_days = days > 0 && years >> 32 == 0 && years >> 30 != 0 && years.count_ones() >= 20;
        // Any longer series has a day and a month of two digits.
        let are_versions = versions == self.cells || (versions > 0 && 10 * words > self.cells);
        are_days || are_versions || (seasons == self.cells && seasons + words > 1)
    }

    /// Whether more cells could change the reading. Any year of two digits may move the century of all.
    pub fn is_open(&self, forced: Option<DateOrder>) -> bool {
        self.short_years != [0; 2] || (self.is_ambiguous && forced.is_none() && self.day_or_month().is_none())
    }

    /// Of day and month first, the order that reads more cells.
    pub fn day_or_month(&self) -> Option<DateOrder> {
        let [days, months] = [0, 1].map(|order| self.series[order].cells);
        let is_proved =
            days.min(months) < self.cells && days.max(months) > 0 && self.series[2].cells <= days.max(months);
        is_proved.then_some(if days >= months { DateOrder::DayFirst } else { DateOrder::MonthFirst })
    }

    /// `file` is the order that other columns prove, and `earlier` the span of this column's earlier rows.
    pub fn rule(&self, forced: Option<DateOrder>, file: Option<DateOrder>, earlier: Option<[f64; 2]>) -> Rule {
        let order = match forced.map_or_else(|| self.is_year_first(earlier), |_| Some(false)) {
            Some(true) => Some(DateOrder::YearFirst),
            Some(false) => forced.or(self.day_or_month()).or(file),
            None => return Rule::Refused(Refusal::YearFirstOrLast),
        };
        let is_first = order == Some(DateOrder::YearFirst) && self.short_years[1] != 0;
        let middle = earlier
            .and_then(|[low, high]| year_of(low.midpoint(high)))
            .or_else(|| middle_year(self.short_years[usize::from(is_first)]));
        match middle {
            Some(middle) => Rule::Times { order, first_year: middle - 50 },
            None => Rule::Refused(Refusal::Century),
        }
    }

    /// The first and the last year that had two digits.
    pub fn full_years(&self, order: Option<DateOrder>, first_year: i32) -> Option<[i32; 2]> {
        let digits = self.short_years[usize::from(order == Some(DateOrder::YearFirst))];
        let years = || set_bits(digits).map(|year| full_year(year, first_year));
        Some([years().min()?, years().max()?])
    }

    /// The year comes last unless the dates are much closer together, or to the earlier ones, with the year first.
    fn is_year_first(&self, earlier: Option<[f64; 2]>) -> Option<bool> {
        let possible =
            |order: &DateOrder| Some(self.series[*order as usize]).filter(|series| series.cells == self.cells);
        let Some(first) = possible(&DateOrder::YearFirst).filter(|_| self.short_years[1] != 0) else {
            return Some(false);
        };
        let lasts = || ORDERS[..2].iter().filter_map(possible);
        if let Some([low, high]) = earlier {
            let distance =
                |series: Series| (series.sum / series.cells as f64 - low.midpoint(high)).abs() - (high - low) / 2.0;
            let (own, other) = (distance(first).max(0.0), lasts().map(distance).fold(f64::INFINITY, f64::min).max(0.0));
            if own != other {
                return Some(own < other);
            }
        }
        // Months and years are dated by their first or their last day.
        let starts_periods = self.short_years[1] & !(1 << 1 | 0b1111 << 28) == 0;
        match lasts().min_by(|a, b| (a.rise + a.fall).total_cmp(&(b.rise + b.fall))) {
            None => Some(true),
            Some(last) if starts_periods || last.rise + last.fall <= 2.0 * (first.rise + first.fall) => Some(false),
            Some(last) => (first.is_sorted() && !last.is_sorted() && self.cells >= 10).then_some(true),
        }
    }
}

fn set_bits(years: u128) -> impl Iterator<Item = i32> + Clone {
    (0..100).filter(move |year| years >> year & 1 == 1)
}

/// Years of two digits lie on a circle, which is cut at a wide gap: at 1969 as in POSIX, unless another is twice as wide.
/// Their middle is then put between 1940 and 2039. Without a gap of ten years they may span any centuries.
fn middle_year(years: u128) -> Option<i32> {
    let ends = set_bits(years).cycle().skip(1);
    let gaps = set_bits(years).zip(ends).map(|(before, after)| ((after - before - 1).rem_euclid(100) + 1, after));
    let Some(widest) = gaps.clone().max() else { return Some(FIRST_YEAR + 50) };
    let usual = gaps.clone().find(|&(width, after)| (after - 69).rem_euclid(100) < width && 2 * width >= widest.0);
    let (width, first) = usual.unwrap_or(widest);
    (width >= 10).then(|| full_year(first + (100 - width) / 2, FIRST_YEAR))
}
