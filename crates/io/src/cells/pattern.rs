//! A date pattern of Java's `SimpleDateFormat`, as ARFF declares it.

use chrono::format::{Item, Parsed, StrftimeItems};
use opticom_table::time::{Readings, full_year, join_seconds};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pattern(Vec<Item<'static>>);

impl Pattern {
    /// `None` if it has a letter without a counterpart in `strftime`.
    pub fn new(java: &str) -> Option<Self> {
        let mut format = String::new();
        for (position, part) in java.replace('%', "%%").split('\'').enumerate() {
            for run in Vec::from_iter(part.chars()).chunk_by(|a, b| a == b) {
                if position % 2 == 1 || !run[0].is_ascii_alphabetic() {
                    format.extend(run);
                    continue;
                }
                format.push_str(match (run[0], run.len()) {
                    ('y', 2) => "%y",
                    ('y', _) => "%Y",
                    ('M' | 'L', ..=2) => "%m",
                    ('M' | 'L', _) => "%B",
                    ('d', _) => "%d",
                    ('D', _) => "%j",
                    ('E', _) => "%A",
                    ('H', _) => "%H",
                    ('h', _) => "%I",
                    ('a', _) => "%p",
                    ('m', _) => "%M",
                    ('s', _) => "%S",
                    ('S', 3) => "%3f",
                    ('X' | 'Z', _) => "%#z",
                    _ => return None,
                });
            }
        }
        StrftimeItems::new(&format).parse_to_owned().ok().map(Self)
    }

    /// Fields that the pattern lacks are those of 1970-01-01 00:00 UTC.
    pub fn parse(&self, cell: &[u8], first_year: i32) -> Option<Readings> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, str::from_utf8(cell).ok()?, self.0.iter()).ok()?;
        let short_year = parsed.year_mod_100();
        // A field that was parsed refuses another value, and stays as it is.
        _ = parsed.set_year(short_year.map_or(1970, |digits| full_year(digits, first_year)).into());
        if parsed.ordinal().is_none() {
            _ = (parsed.set_month(1), parsed.set_day(1));
        }
        _ = (
            parsed.set_ampm(false),
            parsed.set_hour12(12),
            parsed.set_minute(0),
            parsed.set_second(0),
            parsed.set_offset(0),
        );
        let time = parsed.to_datetime().ok()?;
        let seconds = join_seconds(time.timestamp(), time.timestamp_subsec_nanos().into());
        Some(Readings::certain(Some(seconds), short_year.map(|digits| digits as u8)))
    }
}
