//! Dates, timestamps and times of day, as seconds since 1970-01-01 00:00 UTC. A time without a zone counts as UTC.

use chrono::{DateTime, Month, NaiveDate, NaiveTime, Weekday};

use crate::DateOrder;

/// What a cell means under each order of day and month. At least one is set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Readings {
    pub day_first: Option<f64>,
    pub month_first: Option<f64>,
}

impl Readings {
    /// The time under the given order. Without an order, it is the only possible reading.
    pub fn under(self, order: Option<DateOrder>) -> Option<f64> {
        match (order, self.day_first, self.month_first) {
            (Some(DateOrder::DayFirst), time, _) | (Some(DateOrder::MonthFirst), _, time) => time,
            (None, Some(a), Some(b)) => (a == b).then_some(a),
            (None, a, b) => a.or(b),
        }
    }
}

/// Reads a date, a date with a time and an optional zone, or a time of day.
pub(crate) fn parse_time(cell: &[u8]) -> Option<Readings> {
    if !(4..=48).contains(&cell.len()) || !cell.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let text = str::from_utf8(cell).ok()?;
    if let (Some(b'T'), true) =
        (cell.get(8), cell.len() >= 15 && cell[..15].iter().filter(|c| c.is_ascii_digit()).count() == 14)
    {
        // ISO 8601's basic form, 20240131T083000.
        let [year, month, day, minute, rest] = [0..4, 4..6, 6..11, 11..13, 13..text.len()].map(|part| &text[part]);
        return parse_time(format!("{year}-{month}-{day}:{minute}:{rest}").as_bytes());
    }
    let mut scanner = Scanner(text);
    let dates = scanner.date().or_else(|| {
        scanner = Scanner(text);
        text.contains(':').then_some([Some(0); 2])
    })?;
    scanner.skip(&['T', ' ', ',', '_']);
    let (seconds, nanoseconds) = if scanner.0.is_empty() { (0, 0) } else { scanner.clock()? };
    let [day_first, month_first] = dates.map(|date| date.map(|date| join_seconds(date + seconds, nanoseconds)));
    (scanner.0.is_empty() && day_first.or(month_first).is_some()).then_some(Readings { day_first, month_first })
}

/// Every format joins the two parts here, so that all round alike.
pub(crate) fn join_seconds(seconds: i64, nanoseconds: i64) -> f64 {
    seconds as f64 + nanoseconds as f64 / 1e9
}

/// Seconds since 1970 as `2024-01-31`, or as `2024-01-31 08:30:00` (UTC) unless it is midnight.
pub fn format_time(seconds: f64) -> String {
    match DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) {
        Some(time) if time.time() == NaiveTime::MIN => time.date_naive().to_string(),
        Some(time) => time.naive_utc().to_string(),
        None => seconds.to_string(),
    }
}

/// The text that is still to be read.
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn take(&mut self, belongs: fn(&u8) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        taken
    }

    fn digits(&mut self) -> &'a str {
        self.take(u8::is_ascii_digit)
    }

    fn letters(&mut self) -> &'a str {
        self.take(u8::is_ascii_alphabetic)
    }

    fn skip(&mut self, marks: &[char]) {
        self.0 = self.0.trim_start_matches(marks);
    }

    fn eat(&mut self, marks: &[char]) -> Option<char> {
        let mark = self.0.chars().next().filter(|mark| marks.contains(mark))?;
        self.0 = &self.0[1..];
        Some(mark)
    }

    /// Midnight of the date, read day first and month first.
    fn date(&mut self) -> Option<[Option<i64>; 2]> {
        const GAPS: [char; 5] = [' ', '-', '/', '.', ','];
        let month_number = |name: &str| Some(name.parse::<Month>().ok()?.number_from_month());
        let mut name = self.letters();
        if !name.is_empty() && name.parse::<Weekday>().is_ok() {
            self.skip(&GAPS);
            name = self.letters();
        }
        if !name.is_empty() {
            self.skip(&GAPS);
            let first = self.digits();
            self.skip(&GAPS);
            let (day, year) = if first.len() == 4 { ("1", first) } else { (first, self.digits()) };
            return Some([midnight(year, month_number(name)?, day); 2]);
        }
        let first = self.digits();
        let mark = self.eat(&GAPS[..4])?;
        let name = self.letters();
        if !name.is_empty() {
            self.skip(&GAPS);
            let (day, year) = if first.len() == 4 { (self.digits(), first) } else { (first, self.digits()) };
            return Some([midnight(year, month_number(name)?, day); 2]);
        }
        let second = self.digits();
        if (first.len(), mark, second.len()) == (4, '-', 2) && self.0.is_empty() {
            return Some([midnight(first, second.parse().ok()?, "1"); 2]);
        }
        self.eat(&[mark]).filter(|&mark| mark != ' ')?;
        let third = self.digits();
        let date = |year, month: &str, day| midnight(year, month.parse().ok()?, day);
        match (first.len(), mark) {
            (4, _) => Some([date(first, second, third); 2]),
            // 1.2.10 is a version and 1-2-10 a code.
            (_, '.' | '-') if third.len() == 2 && first.len() + second.len() < 4 => None,
            (_, '.') => Some([date(third, second, first); 2]),
            _ => Some([date(third, second, first), date(third, first, second)]),
        }
    }

    /// Seconds and nanoseconds from midnight UTC.
    fn clock(&mut self) -> Option<(i64, i64)> {
        let sixtieths = |digits: &str| digits.parse::<i64>().ok().filter(|&count| digits.len() == 2 && count <= 60);
        let mut hour = self.digits().parse::<i64>().ok().filter(|&hour| hour <= 24)?;
        self.eat(&[':'])?;
        let mut seconds = 60 * sixtieths(self.digits())?;
        let mut nanoseconds = 0;
        if self.eat(&[':']).is_some() {
            seconds += sixtieths(self.digits())?;
            if self.eat(&['.', ',']).is_some() {
                let digits = self.digits().bytes().chain([b'0'; 9]).take(9);
                nanoseconds = digits.fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
            }
        }
        self.skip(&[' ', '\u{202f}']);
        let mut word = self.letters();
        if let ("AM" | "am" | "PM" | "pm", ..=12) = (word, hour) {
            hour = hour % 12 + if word.starts_with(['P', 'p']) { 12 } else { 0 };
            self.skip(&[' ']);
            word = self.letters();
        }
        // The zones of RFC 5322, and central Europe's.
        hour -= match word {
            "" | "Z" | "z" | "UT" | "UTC" | "GMT" => 0,
            "EDT" => -4,
            "EST" | "CDT" => -5,
            "CST" | "MDT" => -6,
            "MST" | "PDT" => -7,
            "PST" => -8,
            "CET" => 1,
            "CEST" => 2,
            _ => return None,
        };
        self.skip(&[' ']);
        if let Some(sign) = self.eat(&['+', '-']) {
            let (hours, mut minutes) = self.digits().split_at_checked(2)?;
            if minutes.is_empty() {
                minutes = self.eat(&[':']).map_or("00", |_| self.digits());
            }
            // No zone is further out, and 09:00-17:00 is a span.
            let offset = 3600 * sixtieths(hours).filter(|&hours| hours <= 14)? + 60 * sixtieths(minutes)?;
            seconds += if sign == '+' { -offset } else { offset };
        }
        Some((3600 * hour + seconds, nanoseconds))
    }
}

/// Two-digit years run from 1969 to 2068, as in POSIX.
fn midnight(year: &str, month: u32, day: &str) -> Option<i64> {
    let year = match (year.len(), year.parse::<i32>().ok()?) {
        (4, year) => year,
        (2, year) => year + if year < 69 { 2000 } else { 1900 },
        _ => return None,
    };
    let day = day.parse().ok().filter(|_| day.len() <= 2)?;
    Some(NaiveDate::from_ymd_opt(year, month, day)?.and_time(NaiveTime::MIN).and_utc().timestamp())
}
