//! Where a block pours the cells of one column.

use foldhash::HashMap;
use opticom_table::{Labels, Sparse, Values};

use super::unit::{Quantity, is_same_unit};
use super::{Missing, Reading, Rule, Survey, parse_flag, parse_number};
use crate::{Cause, DateOrder, Decimal, Remedy, Want};

/// A cell of a format that stores types.
#[derive(Debug, Clone, Copy)]
#[cfg(feature = "arrow")]
pub(crate) enum Cell<'a> {
    Text(&'a [u8]),
    Number(f64),
    Integer(i128),
    Flag(bool),
    /// Seconds since 1970.
    Time(f64),
}

/// Collects one column of one block.
#[derive(Debug)]
pub(crate) struct Sink<'a> {
    /// That of the reading, where the loop over a row finds it at once.
    rule: Rule,
    reading: &'a Reading,
    /// Takes the cells of a skipped column.
    pub survey: Option<Box<Survey>>,
    missing: &'a Missing,
    numbers: Vec<f64>,
    /// Boxed, so that the sinks of a wide row of numbers fit in the cache.
    labels: Option<Box<LabelSink>>,
    /// Set if the column stays sparse.
    gaps: Option<Box<Gaps>>,
}

/// The cells that a sparse column leaves out.
#[derive(Debug, Default)]
struct Gaps {
    count: usize,
    /// The row of each number that came before the last of them.
    rows: Vec<u32>,
}

impl Gaps {
    /// Gives their rows to the first so many numbers.
    fn place(&mut self, numbers: usize) {
        self.rows.extend((self.rows.len()..numbers).map(|position| (position + self.count) as u32));
    }
}

#[derive(Debug, Default)]
struct LabelSink {
    labels: Labels,
    known: HashMap<Box<[u8]>, u32>,
}

impl LabelSink {
    fn push(&mut self, cell: &[u8], is_missing: impl FnOnce() -> bool) -> Result<(), Cause> {
        let code = match self.known.get(cell) {
            Some(&code) => code,
            None => {
                let mut code = Labels::MISSING;
                if !is_missing() {
                    code = self.labels.names.len() as u32;
                    self.labels.names.push(utf8(cell)?.to_owned());
                }
                self.known.insert(cell.into(), code);
                code
            }
        };
        self.labels.codes.push(code);
        Ok(())
    }
}

impl<'a> Sink<'a> {
    pub fn new(reading: &'a Reading, missing: &'a Missing) -> Self {
        Self { rule: reading.rule, reading, survey: None, missing, numbers: Vec::new(), labels: None, gaps: None }
    }

    /// Whether cells would be thrown away.
    pub fn is_idle(&self) -> bool {
        matches!(self.rule, Rule::Skip | Rule::Blank) && self.survey.is_none()
    }

    /// Forgets the cells so far. A survey keeps them, as counting some twice hardly moves its verdict.
    pub fn rewind(&mut self) {
        (self.numbers, self.labels) = (Vec::new(), None);
    }

    /// Makes a column of numbers store only the cells that are pushed one by one.
    pub fn keep_sparse(&mut self) {
        self.gaps = matches!(self.rule, Rule::Numbers { .. } | Rule::Blank).then(Box::default);
    }

    /// Takes the cells that a sparse format has left out.
    pub fn push_zeros(&mut self, count: usize) -> Result<(), Cause> {
        match self.rule {
            _ if let Some(gaps) = &mut self.gaps => {
                gaps.place(self.numbers.len());
                gaps.count += count;
            }
            Rule::Numbers { .. } => self.numbers.resize(self.numbers.len() + count, 0.0),
            _ if self.is_idle() => {}
            _ => (0..count).try_for_each(|_| self.push(b"0"))?,
        }
        Ok(())
    }

    pub fn reserve(&mut self, rows: usize) {
        match self.rule {
            _ if self.gaps.is_some() => {}
            Rule::Numbers { .. } | Rule::Times { .. } => self.numbers.reserve(rows),
            Rule::Labels | Rule::Text => self.labels.get_or_insert_default().labels.codes.reserve(rows),
            Rule::Skip | Rule::Blank | Rule::Refused(_) => {}
        }
    }

    /// Takes the number at the start of `text` if `delimiter` or a line end follows it, and returns its length.
    /// This spares plain numbers a separate search for the end of their field.
    #[inline(always)]
    pub fn push_prefix(&mut self, text: &[u8], delimiter: u8) -> Option<usize> {
        let survey = match self.rule {
            Rule::Numbers { decimal: Some(Decimal::Point), .. } => None,
            _ => Some(self.survey.as_mut().filter(|_| !self.missing.is_given())?),
        };
        let (number, digits) = match *text {
            [digit @ b'0'..=b'9', next, ..] if next == delimiter => (f64::from(digit - b'0'), 1),
            _ => fast_float2::parse_partial::<f64, _>(text).ok()?,
        };
        let length = digits + usize::from(text.get(digits) == Some(&b'\r'));
        let next = *text.get(length)?;
        if !((next == delimiter || next == b'\n') && number.is_finite()) {
            return None;
        }
        match survey {
            Some(survey) => survey.add_number(&text[..digits], true),
            None => self.numbers.push(number),
        }
        Some(length)
    }

    /// Takes a cell without padding.
    pub fn push(&mut self, cell: &[u8]) -> Result<(), Cause> {
        let Self { missing, reading, .. } = *self;
        match self.rule {
            Rule::Skip | Rule::Blank => self.survey.iter_mut().for_each(|survey| survey.add(cell, reading, missing)),
            Rule::Numbers { .. } | Rule::Times { .. } if missing.is_listed(cell) => self.numbers.push(f64::NAN),
            Rule::Numbers { decimal, want } => self.numbers.push(read_number(cell, decimal, want, reading, missing)?),
            Rule::Times { order, first_year } => {
                self.numbers.push(read_time(cell, order, first_year, reading, missing)?)
            }
            Rule::Refused(_) if missing.is_mark_among_values(cell) => self.numbers.push(f64::NAN),
            Rule::Refused(refusal) => return Err(Cause::cell_with(cell, refusal.problem().0, refusal.problem().1)),
            Rule::Labels => self.labels.get_or_insert_default().push(cell, || missing.is_mark(cell))?,
            Rule::Text => self.labels.get_or_insert_default().push(cell, || false)?,
        }
        Ok(())
    }

    /// Takes a typed cell. One of another type than the column's counts as its text.
    #[cfg(feature = "arrow")]
    #[inline]
    pub fn push_typed(&mut self, cell: Cell) -> Result<(), Cause> {
        use opticom_table::number_label;
        use opticom_table::time::format_time;

        match (cell, self.rule) {
            (Cell::Text(text), _) => return self.push(text),
            (_, Rule::Skip | Rule::Blank) if self.survey.is_none() => {}
            (Cell::Number(number), Rule::Numbers { .. }) if !number.is_infinite() => self.numbers.push(number),
            (Cell::Integer(number), Rule::Numbers { .. }) => {
                self.numbers.push(i64::try_from(number).map_or_else(|_| number as f64, |short| short as f64));
            }
            (Cell::Flag(flag), Rule::Numbers { .. }) => self.numbers.push(u8::from(flag).into()),
            (Cell::Time(seconds), Rule::Times { .. }) => self.numbers.push(seconds),
            (Cell::Number(number), _) if number.is_nan() => return self.push(b""),
            (Cell::Number(number), _) => return self.push(number_label(number).as_bytes()),
            (Cell::Integer(number), _) => return self.push(number.to_string().as_bytes()),
            (Cell::Flag(flag), _) => return self.push(flag.to_string().as_bytes()),
            (Cell::Time(seconds), _) => return self.push(format_time(seconds).as_bytes()),
        }
        Ok(())
    }

    pub fn finish(mut self, rows: usize) -> Option<Values<'static>> {
        match self.rule {
            Rule::Skip => None,
            _ if let Some(gaps) = &mut self.gaps => {
                let mut fill = [if self.rule == Rule::Blank { f64::NAN } else { 0.0 }];
                gaps.place(self.numbers.len());
                [&mut self.numbers[..], &mut fill].into_iter().for_each(|own| self.missing.blank_numbers(own));
                Some(Values::Sparse(
                    Sparse::new(rows, &gaps.rows, &self.numbers).expect("the rows rise").with_fill(fill[0]),
                ))
            }
            Rule::Blank => Some(Values::from(vec![f64::NAN; rows])),
            Rule::Numbers { .. } => {
                self.missing.blank_numbers(&mut self.numbers);
                Some(Values::from(self.numbers))
            }
            Rule::Times { .. } | Rule::Refused(_) => {
                self.missing.blank_times(&mut self.numbers);
                Some(Values::Time(ndarray::Array1::from(self.numbers).into()))
            }
            Rule::Labels | Rule::Text => Some(Values::Categorical(self.labels.unwrap_or_default().labels)),
        }
    }
}

pub(crate) fn utf8(cell: &[u8]) -> Result<&str, Cause> {
    str::from_utf8(cell).map_err(|_| Cause::cell_with(cell, "is not UTF-8", Some(Remedy::Encoding)))
}

fn read_number(
    cell: &[u8],
    decimal: Option<Decimal>,
    want: Want,
    reading: &Reading,
    missing: &Missing,
) -> Result<f64, Cause> {
    if let Some(unit) = &reading.unit
        && let Some(quantity) = Quantity::parse(cell).filter(|_| !missing.is_mark(cell))
    {
        if !is_same_unit(quantity.unit, unit) {
            return Err(Cause::Format(format!(
                "{:?} has another unit than {unit:?}; convert the column to one unit",
                String::from_utf8_lossy(cell)
            )));
        }
        return read_number(quantity.number, decimal, want, &Reading::new(reading.rule), missing);
    }
    let either = || (parse_number(cell, Decimal::Point), parse_number(cell, Decimal::Comma));
    let number = match decimal {
        Some(decimal) => parse_number(cell, decimal),
        None => match either() {
            (Some(point), Some(comma)) if point != comma && !missing.is_mark(cell) => {
                return Err(Cause::cell_with(cell, "may have decimals or thousands", Some(Remedy::Decimal)));
            }
            (point, comma) => point.or(comma),
        },
    };
    let (problem, remedy) = match number.or_else(|| parse_flag(cell)) {
        Some(number) if number.is_finite() => return Ok(number),
        _ if missing.is_mark_among_values(cell) => return Ok(f64::NAN),
        Some(_) => ("is infinite", None),
        None if either() != (None, None) => ("has another decimal mark than the rest of the file", None),
        None if want == Want::Target => ("is not a number, and this column is the target", Some(Remedy::Target)),
        None => ("is not a number", (want == Want::Any).then_some(Remedy::CorrectCell)),
    };
    Err(Cause::cell_with(cell, problem, remedy))
}

fn read_time(
    cell: &[u8],
    order: Option<DateOrder>,
    first_year: i32,
    reading: &Reading,
    missing: &Missing,
) -> Result<f64, Cause> {
    let (problem, remedy) = match reading.time(cell, first_year).map(|readings| readings.under(order)) {
        Some(Some(seconds)) => return Ok(seconds),
        Some(None) if order.is_some() => ("has day and month in another order than the rest of the column", None),
        Some(None) => ("may have the day or the month first", Some(Remedy::DateOrder)),
        None if missing.is_mark_among_values(cell) => return Ok(f64::NAN),
        None => ("is not a date or a time like 2024-01-31 08:30", Some(Remedy::Categorical)),
    };
    Err(Cause::cell_with(cell, problem, remedy))
}
