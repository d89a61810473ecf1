//! The cycles of a time: its hour, its weekday and its day of the year.

const DAY: f64 = 86_400.0;

/// A period of the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cycle {
    /// The share of the day that has passed.
    Day,
    /// The weekday, from 0 for Monday to 6 for Sunday. It is a label.
    Week,
    /// The share of the mean Gregorian year that has passed. That starts within two days of 1 January.
    Year,
}

impl Cycle {
    /// All of them, shortest first.
    pub const ALL: [Self; 3] = [Self::Day, Self::Week, Self::Year];

    /// What a reader calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "hour",
            Self::Week => "weekday",
            Self::Year => "day of the year",
        }
    }

    /// Its length in seconds.
    pub fn period(self) -> f64 {
        match self {
            Self::Day => DAY,
            Self::Week => 7.0 * DAY,
            Self::Year => 365.2425 * DAY,
        }
    }

    /// The coordinate of so many seconds since 1970, which began on a Thursday.
    #[inline]
    pub fn coordinate(self, seconds: f64) -> f64 {
        let rest = |x: f64, period: f64| x - (x / period).floor() * period;
        match self {
            Self::Week => rest((seconds / DAY).floor() + 3.0, 7.0),
            Self::Day | Self::Year => rest(seconds, self.period()) / self.period(),
        }
    }

    /// The coordinate's derivative by the seconds.
    pub fn slope(self) -> f64 {
        if self == Self::Week { 0.0 } else { self.period().recip() }
    }
}
