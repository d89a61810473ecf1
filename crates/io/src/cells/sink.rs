//! Where a block pours the cells of one column.

use foldhash::HashMap;
use opticom_table::{Labels, Values};

use super::{Rule, Survey, format_time, is_missing, is_missing_number, parse_flag, parse_number, parse_time};
use crate::{Cause, DateOrder, Decimal, Remedy, Want};

/// A cell of a format that stores types.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "arrow"), expect(dead_code))]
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
pub(crate) struct Sink {
    pub rule: Rule,
    /// Takes the cells of a skipped column.
    pub survey: Option<Box<Survey>>,
    numbers: Vec<f64>,
    codes: Vec<u32>,
    known: HashMap<Box<[u8]>, u32>,
    names: Vec<String>,
}

impl Sink {
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            survey: None,
            numbers: Vec::new(),
            codes: Vec::new(),
            known: HashMap::default(),
            names: Vec::new(),
        }
    }

    /// Whether cells would be thrown away.
    pub fn is_idle(&self) -> bool {
        matches!(self.rule, Rule::Skip | Rule::Blank) && self.survey.is_none()
    }

    pub fn reserve(&mut self, rows: usize) {
        match self.rule {
            Rule::Numbers { .. } | Rule::Times(_) => self.numbers.reserve(rows),
            Rule::Labels | Rule::Text => self.codes.reserve(rows),
            Rule::Skip | Rule::Blank => {}
        }
    }

    /// Takes the number at the start of `text` if `delimiter` or a line end follows it, and returns its length.
    /// This spares plain numbers a separate search for the end of their field.
    #[inline(always)]
    pub fn push_prefix(&mut self, text: &[u8], delimiter: u8) -> Option<usize> {
        let Rule::Numbers { decimal: Some(Decimal::Point), .. } = self.rule else { return None };
        let (number, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        let length = length + usize::from(text.get(length) == Some(&b'\r'));
        let next = *text.get(length)?;
        ((next == delimiter || next == b'\n') && number.is_finite()).then(|| {
            self.numbers.push(number);
            length
        })
    }

    /// Takes a cell without padding.
    pub fn push(&mut self, cell: &[u8]) -> Result<(), Cause> {
        match self.rule {
            Rule::Skip | Rule::Blank => self.survey.iter_mut().for_each(|survey| survey.add(cell)),
            Rule::Numbers { decimal, want } => self.numbers.push(read_number(cell, decimal, want)?),
            Rule::Times(order) => self.numbers.push(read_time(cell, order)?),
            Rule::Labels | Rule::Text => {
                let code = self.known.get(cell).copied().map_or_else(|| self.add_label(cell), Ok)?;
                self.codes.push(code);
            }
        }
        Ok(())
    }

    /// Takes a typed cell. One of another type than the column's counts as its text.
    #[inline]
    pub fn push_typed(&mut self, cell: Cell) -> Result<(), Cause> {
        match (cell, self.rule) {
            (Cell::Text(text), _) => return self.push(text),
            (_, Rule::Skip | Rule::Blank) if self.survey.is_none() => {}
            (Cell::Number(number), Rule::Numbers { .. }) if !number.is_infinite() => self.numbers.push(number),
            (Cell::Integer(number), Rule::Numbers { .. }) => {
                self.numbers.push(i64::try_from(number).map_or_else(|_| number as f64, |short| short as f64));
            }
            (Cell::Flag(flag), Rule::Numbers { .. }) => self.numbers.push(u8::from(flag).into()),
            (Cell::Time(seconds), Rule::Times(_)) => self.numbers.push(seconds),
            (Cell::Number(number), _) if number.is_nan() => return self.push(b""),
            (Cell::Number(number), _) => return self.push(number.to_string().as_bytes()),
            (Cell::Integer(number), _) => return self.push(number.to_string().as_bytes()),
            (Cell::Flag(flag), _) => return self.push(flag.to_string().as_bytes()),
            (Cell::Time(seconds), _) => return self.push(format_time(seconds).as_bytes()),
        }
        Ok(())
    }

    fn add_label(&mut self, cell: &[u8]) -> Result<u32, Cause> {
        let mut code = Labels::MISSING;
        if self.rule == Rule::Text || !is_missing(cell) {
            code = self.names.len() as u32;
            self.names.push(utf8(cell)?.to_owned());
        }
        self.known.insert(cell.into(), code);
        Ok(code)
    }

    pub fn finish(self, rows: usize) -> Option<Values<'static>> {
        match self.rule {
            Rule::Skip => None,
            Rule::Blank => Some(Values::from(vec![f64::NAN; rows])),
            Rule::Numbers { .. } => Some(Values::from(self.numbers)),
            Rule::Times(_) => Some(Values::Time(ndarray::Array1::from(self.numbers).into())),
            Rule::Labels | Rule::Text => Some(Values::Categorical(Labels { names: self.names, codes: self.codes })),
        }
    }
}

pub(crate) fn utf8(cell: &[u8]) -> Result<&str, Cause> {
    str::from_utf8(cell).map_err(|_| Cause::cell_with(cell, "is not UTF-8", Some(Remedy::Encoding)))
}

fn read_number(cell: &[u8], decimal: Option<Decimal>, want: Want) -> Result<f64, Cause> {
    let either = || (parse_number(cell, Decimal::Point), parse_number(cell, Decimal::Comma));
    let number = match decimal {
        Some(decimal) => parse_number(cell, decimal),
        None => match either() {
            (Some(point), Some(comma)) if point != comma => {
                return Err(Cause::cell_with(cell, "may have decimals or thousands", Some(Remedy::Decimal)));
            }
            (point, comma) => point.or(comma),
        },
    };
    let (problem, remedy) = match number.or_else(|| parse_flag(cell)) {
        Some(number) if number.is_finite() => return Ok(number),
        Some(_) => ("is infinite", None),
        None if is_missing_number(cell) => return Ok(f64::NAN),
        None if either() != (None, None) => ("has another decimal mark than the rest of the file", None),
        None if want == Want::Target => ("is not a number, and this column is the target", Some(Remedy::Target)),
        None => ("is not a number", (want == Want::Any).then_some(Remedy::CorrectCell)),
    };
    Err(Cause::cell_with(cell, problem, remedy))
}

fn read_time(cell: &[u8], order: Option<DateOrder>) -> Result<f64, Cause> {
    let (problem, remedy) = match parse_time(cell).map(|readings| readings.under(order)) {
        Some(Some(seconds)) => return Ok(seconds),
        Some(None) if order.is_some() => ("has day and month in another order than the rest of the column", None),
        Some(None) => ("may have the day or the month first", Some(Remedy::DateOrder)),
        None if is_missing_number(cell) => return Ok(f64::NAN),
        None => ("is not a date or a time like 2024-01-31 08:30", Some(Remedy::Categorical)),
    };
    Err(Cause::cell_with(cell, problem, remedy))
}
