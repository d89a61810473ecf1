//! Numbers as programs and spreadsheets write them.

use crate::Decimal;

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
const FOOTNOTE_MARKS: [char; 4] = ['*', '#', '†', '‡'];
/// Beside the other decimal mark, these may separate thousands.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Reads `-1.5e3`, and also `1,234.5`, `(12)`, `$3`, `4 €`, `5%` (as 0.05) and Fortran's `1.5D+03`. NaN is no number.
pub(crate) fn parse_number(cell: &[u8], decimal: Decimal) -> Option<f64> {
    match fast_float2::parse::<f64, _>(cell) {
        Ok(number) if number.is_nan() => None,
        Ok(number) if decimal == Decimal::Point || !cell.contains(&b'.') => Some(number),
        _ if cell.first().is_none_or(u8::is_ascii_alphabetic) => None,
        _ => parse_formatted(str::from_utf8(cell).ok()?, decimal),
    }
}

/// Whether either decimal mark reads it.
pub(crate) fn is_number(cell: &[u8]) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| parse_number(cell, decimal).is_some())
}

/// `true` is 1 and `false` is 0, in any letter case.
pub(crate) fn parse_flag(cell: &[u8]) -> Option<f64> {
    [(&b"false"[..], 0.0), (b"true", 1.0)].iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|flag| flag.1)
}

/// The decimal mark of a number that only one of them can read: `1.5` or `1,5`, but neither `15` nor `1,500`.
pub(crate) fn decimal_shown(cell: &[u8]) -> Option<Decimal> {
    match (parse_number(cell, Decimal::Point), parse_number(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

fn parse_formatted(text: &str, decimal: Decimal) -> Option<f64> {
    let (point, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let bare = |text| str::trim_matches(text, |c: char| c.is_whitespace() || CURRENCIES.contains(&c));
    // A spreadsheet's accounting format writes zero as a currency and a dash.
    if text.contains(CURRENCIES) && bare(text) == "-" {
        return Some(0.0);
    }
    let text = bare(text.trim_end_matches(FOOTNOTE_MARKS));
    let negated = text.strip_prefix(MINUS_SIGNS).or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let negated = negated.or_else(|| text.strip_suffix('-').filter(|digits| digits.contains(point)));
    let text = bare(negated.or_else(|| text.strip_prefix('+')).unwrap_or(text));
    let percent = text.strip_suffix('%');
    let text = percent.map_or(text, str::trim_end);

    let is_group_mark = |c: char| c == thousands || GROUP_MARKS.contains(&c);
    let (whole, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !is_group_mark(c)).unwrap_or(text.len()));
    let mut groups = whole.split(is_group_mark);
    let mut plain = String::with_capacity(text.len() + 4);
    plain.push_str(groups.next()?);
    let may_group = (1..=3).contains(&plain.len()) && !plain.starts_with('0');
    for group in groups {
        plain.push_str((may_group && group.len() == 3).then_some(group)?);
    }
    match rest.strip_prefix(point) {
        Some(fraction) => {
            plain.push('.');
            plain.extend(fraction.chars().map(|c| if c == 'D' { 'e' } else { c }));
        }
        None if rest.is_empty() || rest.starts_with(['e', 'E']) => plain.push_str(rest),
        None => return None,
    }
    // An exponent, unlike a division, rounds only once.
    plain.push_str(percent.map_or("", |_| "e-2"));
    fast_float2::parse(plain).ok().map(|number: f64| if negated.is_some() { -number } else { number })
}
