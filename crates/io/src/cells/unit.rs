//! Numbers with a unit, such as `12.5 kg`.

use super::is_number;

/// The units that can be told from a word or a code by their spelling alone, in lower case.
const KNOWN: &str = "amp atm bar bhp bpm btu cal cc cm day db deg degc degf degree ft g gal gb ghz h ha hour hp hpa hr hz in \
    inch k kb kcal kg khz kj km kmh kmpl kn knot kpa kph kt kv kw kwh l lb m ma mb mbar mg mhz mi mile min ml mm mol month mpa \
    mpg mph ms mv mw mwh nm ohm oz pa pcs percent ppb ppm psi rad rpm s sec sqft sqm t tb ton tonne utc v w week yd year yr";
const CURRENCIES: &str = "AUD BRL CAD CHF CNY CZK DKK EUR GBP INR JPY MXN NOK PLN R$ Rp Rs Rs. SEK US$ USD ZAR kr";
const SIGNS: [char; 8] = ['°', '%', '‰', '"', '″', '′', '/', 'µ'];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Quantity<'a> {
    pub number: &'a [u8],
    pub unit: &'a str,
    /// Whether no blank parts them.
    pub is_attached: bool,
}

impl<'a> Quantity<'a> {
    /// A number and then one or two words, or a currency and then a number.
    pub fn parse(cell: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(cell).ok().filter(|text| text.len() <= 48)?;
        let starts_unit = |c: char| c.is_alphabetic() || SIGNS.contains(&c);
        let (number, unit) = if text.starts_with(starts_unit) {
            let (unit, number) = text.split_at(text.find(|c: char| c.is_ascii_digit() || c == '-')?);
            CURRENCIES.split(' ').any(|known| known == unit.trim()).then_some((number, unit))?
        } else {
            let is_exponent = |at: usize| matches!(cell[at..], [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..]);
            text.split_at(text.match_indices(starts_unit).find(|&(at, _)| !is_exponent(at))?.0)
        };
        let (digits, name) = (number.trim(), unit.trim());
        let is_padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_attached = digits.len() + name.len() == text.len();
        let is_unit = name.split(' ').count() <= 2 && (is_known(name) || !name.contains(|c: char| c.is_ascii_digit()));
        (is_unit && !is_padded && is_number(digits.as_bytes())).then_some(Self {
            number: digits.as_bytes(),
            unit: name,
            is_attached,
        })
    }

    /// Whether it may as well be a code like `12B`.
    pub fn is_like_code(&self) -> bool {
        self.is_attached && matches!(self.unit.as_bytes(), [b'A'..=b'Z']) && self.number.iter().all(u8::is_ascii_digit)
    }
}

/// Whether two spellings differ only in a plural, a full stop or letter case. That of a prefix `M` counts.
pub(crate) fn is_same_unit(a: &str, b: &str) -> bool {
    let is_mega = |unit: &str| unit.len() <= 3 && unit.starts_with('M');
    a == b || (stem(a) == stem(b) && is_mega(a) == is_mega(b))
}

fn stem(unit: &str) -> String {
    let unit = unit.trim_end_matches('.').to_lowercase();
    unit.strip_suffix('s').filter(|stem| stem.len() > 1 && !stem.ends_with('/')).unwrap_or(&unit).to_owned()
}

/// Whether a word is a common unit, a power of one, or has a sign that only units have.
pub(crate) fn is_known(word: &str) -> bool {
    let stem = stem(word.trim_end_matches(['2', '3', '²', '³', '^']));
    let is_listed = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(&stem) || known == word);
    let is_composed = word.contains(SIGNS)
        && !word
            .split('/')
            .any(|part| part.starts_with(|c: char| c.is_ascii_digit()) && !part.contains(char::is_alphabetic));
    is_listed(KNOWN) || is_listed(CURRENCIES) || is_composed
}
