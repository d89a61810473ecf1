//! Dates, timestamps and times of day, as seconds since 1970-01-01 00:00 UTC. A time without a zone counts as UTC.

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveTime, Weekday};

/// The first of the hundred years that two digits stand for, unless a column says otherwise.
pub const FIRST_YEAR: i32 = 1940;

/// The order of the numbers in a date that does not start with four digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
    /// 24/01/31
    YearFirst,
}

/// What else a cell that reads as a time could be. Only its column can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// `1.2.10` may be a version or a code.
    Version,
    /// `Jan-15` may be a day.
    Day,
    /// `2010/11` may be a season.
    Season,
}

/// What a cell means under each [`DateOrder`]. At least one is set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Readings<T = f64> {
    /// By the order's position.
    pub times: [Option<T>; 3],
    /// The two digits that are the year if it comes last, and those that are if it comes first.
    pub short_years: [Option<u8>; 2],
    /// Set if it may be no time at all.
    pub doubt: Option<Doubt>,
}

impl<T: Copy + PartialEq> Readings<T> {
    /// A time that all orders read alike.
    pub fn certain(time: Option<T>, short_year: Option<u8>) -> Self {
        Self { times: [time; 3], short_years: [short_year, None], doubt: None }
    }

    /// The time under the given order. Without one, it is the only reading that has the year last.
    pub fn under(self, order: Option<DateOrder>) -> Option<T> {
        match (order, self.times) {
            (Some(DateOrder::YearFirst), _) if self.short_years[1].is_none() => self.under(None),
            (Some(order), times) => times[order as usize],
            (None, [Some(a), Some(b), _]) => (a == b).then_some(a),
            (None, [a, b, _]) => a.or(b),
        }
    }
}

/// Reads a date, a date with a time and an optional zone, a time of day, or the start of a period such as `2015Q1`. A year
/// of two digits is one of the hundred from `first_year` on.
pub fn parse_time(cell: &[u8], first_year: i32) -> Option<Readings> {
    if !(4..=48).contains(&cell.len()) || !cell.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let text = str::from_utf8(cell).ok()?;
    if let (Some(b'T'), true) =
        (cell.get(8), cell.len() >= 15 && cell[..15].iter().filter(|c| c.is_ascii_digit()).count() == 14)
    {
        // ISO 8601's basic form, 20240131T083000.
        let [year, month, day, minute, rest] = [0..4, 4..6, 6..11, 11..13, 13..text.len()].map(|part| &text[part]);
        return parse_time(format!("{year}-{month}-{day}:{minute}:{rest}").as_bytes(), first_year);
    }
    let years = Years(first_year);
    let with_clock = |mut scanner: Scanner, dates: Readings<i64>| {
        scanner.skip(&['T', ' ', ',', '_']);
        let (seconds, nanoseconds) = if scanner.0.is_empty() { (0, 0) } else { scanner.clock()? };
        let times = dates.times.map(|date| date.map(|date| join_seconds(date + seconds, nanoseconds)));
        let is_time = scanner.0.is_empty() && times.iter().any(Option::is_some);
        is_time.then_some(Readings { times, short_years: dates.short_years, doubt: dates.doubt })
    };
    let mut scanner = Scanner(text);
    (scanner.date(years).and_then(|dates| with_clock(scanner, dates)))
        .or_else(|| text.contains(':').then(|| with_clock(Scanner(text), Readings::certain(Some(0), None)))?)
        .or_else(|| with_clock(Scanner(""), Scanner(text).period(years)?))
}

/// The year in which a time lies.
pub fn year_of(seconds: f64) -> Option<i32> {
    Some(DateTime::from_timestamp(seconds as i64, 0)?.year())
}

/// The year that ends with two digits, among the hundred from `first_year` on.
pub fn full_year(digits: i32, first_year: i32) -> i32 {
    first_year + (digits - first_year).rem_euclid(100)
}

/// Every format joins the two parts here, so that all round alike.
pub fn join_seconds(seconds: i64, nanoseconds: i64) -> f64 {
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

    /// Midnight of the date.
    fn date(&mut self, years: Years) -> Option<Readings<i64>> {
        const GAPS: [char; 5] = [' ', '-', '/', '.', ','];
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
            return Some(Readings::certain(years.midnight(year, month_number(name)?, day), short_year(year)));
        }
        let first = self.digits();
        // SAS and Stata write 31JAN2024.
        let mark = self.eat(&GAPS[..4]).unwrap_or(' ');
        let name = self.letters();
        let (second, month) = if name.is_empty() {
            let second = self.digits();
            self.eat(&[mark]).filter(|&mark| mark != ' ')?;
            (second, second.parse().ok()?)
        } else {
            self.skip(&GAPS);
            (name, month_number(name)?)
        };
        let third = self.digits();
        let year_first = years.midnight(first, month, third);
        if first.len() == 4 {
            return Some(Readings::certain(year_first, None));
        }
        let day_first = years.midnight(third, month, first);
        let is_day_first = mark == '.' || !name.is_empty();
        let month_first = if is_day_first { day_first } else { years.midnight(third, first.parse().ok()?, second) };
        let is_short = third.len() == 1 || (mark != '/' && third.len() == 2 && first.len() + second.len() < 4);
        Some(Readings {
            times: [day_first, month_first, year_first],
            short_years: [short_year(third), short_year(first).filter(|_| third.len() <= 2)],
            doubt: (is_short && name.is_empty()).then_some(Doubt::Version),
        })
    }

    /// The first midnight of a half year, a quarter, a month or an ISO week, if that is all of the text.
    fn period(&mut self, years: Years) -> Option<Readings<i64>> {
        const GAPS: [char; 5] = [' ', '-', '/', '\'', ':'];
        let first = self.digits();
        let mark = self.eat(&GAPS);
        let letters = self.letters();
        self.skip(&GAPS[..4]);
        let second = self.digits();
        self.skip(&GAPS[..4]);
        let (year, number) = match (first, second, self.digits()) {
            ("", year, "") => (year, ""),
            ("", number, year) => (year, number),
            (year, number, "") if year.len() == 4 => (year, number),
            (number, year, "") => (year, number),
            _ => return None,
        };
        let whole =
            years.year(year).filter(|year| self.0.is_empty() && number.len() <= 2 && (1500..2200).contains(year))?;
        let of_months =
            |months: u32| NaiveDate::from_ymd_opt(whole, number.parse::<u32>().ok()?.checked_sub(1)? * months + 1, 1);
        let date = match (letters, year.len()) {
            ("Q" | "q", _) => of_months(3),
            ("H" | "S", 4) => of_months(6),
            ("M" | "m", 4) => of_months(1),
            ("W" | "w", 4) => NaiveDate::from_isoywd_opt(whole, number.parse().ok()?, Weekday::Mon),
            ("", 4) if matches!(mark, Some('-' | '/')) => of_months(1),
            (name, _) if number.is_empty() => NaiveDate::from_ymd_opt(whole, month_number(name)?, 1),
            _ => None,
        };
        let doubt = match (letters, number) {
            ("", _) if year == first && number.len() == 2 && number.parse() == Ok((whole + 1) % 100) => {
                Some(Doubt::Season)
            }
            (_, "") if year.len() == 2 => Some(Doubt::Day),
            _ => None,
        };
        Some(Readings { doubt, ..Readings::certain(date.map(midnight), short_year(year)) })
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

/// Reads years, given the first that two digits may stand for.
#[derive(Clone, Copy)]
struct Years(i32);

impl Years {
    fn year(self, digits: &str) -> Option<i32> {
        match digits.len() {
            4 => digits.parse().ok(),
            _ => Some(full_year(short_year(digits)?.into(), self.0)),
        }
    }

    fn midnight(self, year: &str, month: u32, day: &str) -> Option<i64> {
        let day = day.parse().ok().filter(|_| day.len() <= 2)?;
        NaiveDate::from_ymd_opt(self.year(year)?, month, day).map(midnight)
    }
}

fn short_year(digits: &str) -> Option<u8> {
    (digits.len() == 2).then(|| digits.parse().ok())?
}

fn month_number(name: &str) -> Option<u32> {
    if name.eq_ignore_ascii_case("sept") { Some(9) } else { Some(name.parse::<Month>().ok()?.number_from_month()) }
}

fn midnight(date: NaiveDate) -> i64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp()
}
