//! Weka's attribute-relation format: declared attributes, then dense or sparse rows.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Block, Declared, Opened, Poured, sparse};
use crate::cells::{Pattern, Sink, is_number, utf8};
use crate::limits::Consumed;
use crate::text::{Dialect, Fields, Lines, Text};
use crate::{Cause, DateOrder, ReadError, Want, limits};

const COMMAS: Dialect = Dialect { delimiter: b',', arff: true };
const BLANKS: Dialect = Dialect { delimiter: b' ', arff: true };
/// The name of the column that holds the rows' own weights.
const WEIGHTS: &str = "{weight}";

pub(super) fn is_arff(head: &[u8]) -> bool {
    first_statement(head)
        .is_some_and(|line| ["@relation", "@attribute"].iter().any(|word| after_keyword(line, word).is_some()))
}

fn is_statement(line: &[u8]) -> bool {
    line.trim_ascii().first().is_some_and(|&first| first != b'%')
}

fn first_statement(text: &[u8]) -> Option<&[u8]> {
    text.split(|&byte| byte == b'\n').find(|line| is_statement(line)).map(<[u8]>::trim_ascii)
}

fn after_keyword<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.trim_ascii().split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword.as_bytes()).then_some(rest.trim_ascii())
}

/// A line's row and its weight, without any comment. Quotes hide the marks of both.
fn split(line: &[u8]) -> (&[u8], Option<&[u8]>) {
    let (mut quote, mut is_escaped, mut brace, mut end) = (None, false, None, line.len());
    for (position, &byte) in line.iter().enumerate() {
        let starts_field = || line[..position].last().is_none_or(|before| b", \t{".contains(before));
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' if quote.is_some() => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|&quote| quote != byte),
            b'"' | b'\'' if starts_field() => quote = Some(byte),
            b'{' => brace = Some(position),
            b'%' => {
                end = position;
                break;
            }
            _ => {}
        }
    }
    let before = brace.map(|brace| line[..brace].trim_ascii()).filter(|row| !row.is_empty());
    match (before, brace.map(|brace| line[brace..end].trim_ascii())) {
        (Some(row), Some([b'{', weight @ .., b'}'])) if is_number(weight.trim_ascii()) => {
            (row.strip_suffix(b",").unwrap_or(row).trim_ascii(), Some(weight.trim_ascii()))
        }
        _ => (line[..end].trim_ascii(), None),
    }
}

#[derive(Default)]
struct Attributes {
    names: Vec<String>,
    declared: Vec<Declared>,
    /// What a sparse row leaves out: zero, which for a nominal attribute is its first label.
    zeros: Vec<Vec<u8>>,
    dates: Option<DateOrder>,
}

pub(super) fn open(mut lines: Lines, consumed: &Consumed, again: Option<sparse::Again>) -> Result<Opened, ReadError> {
    let (mut attributes, mut in_header) = (Attributes::default(), true);
    while in_header {
        let header_lines = |text: &[u8]| {
            let mut ended = false;
            let lines = text.split_inclusive(|&byte| byte == b'\n');
            lines
                .take_while(|line| !std::mem::replace(&mut ended, after_keyword(line, "@data").is_some()))
                .map(<[u8]>::len)
                .sum()
        };
        let text = lines.next(header_lines)?.ok_or_else(|| Cause::format("the ARFF header does not end with @data"))?;
        for (line, number) in text.lines().filter(|(line, _)| is_statement(line)) {
            in_header = after_keyword(line, "@data").is_none();
            match after_keyword(line, "@attribute") {
                Some(attribute) => attributes.add(attribute).map_err(|cause| cause.at(number))?,
                None if !in_header || after_keyword(line, "@relation").is_some() => {}
                None => return Err(Cause::cell(line, "is not @relation, @attribute or @data").at(number)),
            }
        }
    }
    let Attributes { mut names, mut declared, zeros, dates } = attributes;
    if names.is_empty() {
        return Err(Cause::format("the ARFF header declares no attribute").into());
    }
    // The first row with a weight may be anywhere.
    let mut has_weights = false;
    lines = sparse::scan(lines, consumed, again, |text| {
        has_weights =
            has_weights || (text.bytes.contains(&b'{') && text.lines().any(|(line, _)| split(line).1.is_some()));
        Ok(())
    })?;
    let has_blanks = first_statement(lines.head()?)
        .map(split)
        .is_some_and(|(row, _)| !row.contains(&b',') && !row.starts_with(b"{"));
    let (dialect, zeros) = (if has_blanks && names.len() > 1 { BLANKS } else { COMMAS }, Arc::new(zeros));
    let blocks = sparse::blocks(lines, names.len(), move |text| Rows { text, dialect, zeros: zeros.clone() });
    let weights = has_weights.then_some(names.len());
    if has_weights {
        names.push(WEIGHTS.to_owned());
        declared.push(Declared::Type(Want::Numbers));
    }
    let mut opened = Opened { weights, ..Opened::new(names, declared, blocks) };
    (opened.spelling.dates, opened.null) = (dates, Some("?"));
    Ok(opened)
}

impl Attributes {
    fn add(&mut self, declaration: &[u8]) -> Result<(), Cause> {
        let unclosed = |error: ReadError| *error.cause;
        // The brace may follow the name directly, and Weka reads past it as past a blank.
        let brace =
            declaration.iter().position(|&byte| byte == b'{').filter(|_| !matches!(declaration, [b'\'' | b'"', ..]));
        let (before, after) = declaration.split_at(brace.unwrap_or(declaration.len()));
        let line = [before, b" ", after, b"\n"].concat();
        let mut fields = Fields::new(&line, BLANKS, 0);
        let name = utf8(fields.field().map_err(unclosed)?.0)?.to_owned();
        let kind = fields.rest().trim_ascii();
        let is = |keyword| after_keyword(kind, keyword).is_some();
        let (declared, zero) = if let (Some(b'{'), Some(end)) = (kind.first(), memchr::memrchr(b'}', kind)) {
            let labels = [&kind[1..end], b"\n"].concat();
            (Declared::Type(Want::Labels), Fields::new(&labels, COMMAS, 0).field().map_err(unclosed)?.0.to_vec())
        } else if is("numeric") || is("real") || is("integer") {
            (Declared::Type(Want::Numbers), b"0".to_vec())
        } else if is("string") {
            (Declared::Text, Vec::new())
        } else if let Some(pattern) = after_keyword(kind, "date") {
            self.dates = match pattern.iter().find(|letter| b"yMd".contains(letter)) {
                Some(b'd') => Some(DateOrder::DayFirst),
                Some(b'M') => Some(DateOrder::MonthFirst),
                _ => self.dates,
            };
            let line = [pattern, b"\n"].concat();
            let mut fields = Fields::new(&line, BLANKS, 0);
            let quoted = matches!(pattern, [b'"' | b'\'', ..])
                .then(|| fields.field().map(|field| field.0))
                .transpose()
                .map_err(unclosed)?;
            let pattern =
                Some(utf8(quoted.unwrap_or(split(pattern).0))?).filter(|own| !own.is_empty()).and_then(Pattern::new);
            (pattern.map_or(Declared::Type(Want::Times), Declared::Times), b"1970-01-01T00:00Z".to_vec())
        } else {
            return Err(Cause::cell(declaration, "is not a name followed by numeric, string, date or {labels}"));
        };
        self.names.push(name);
        self.declared.push(declared);
        self.zeros.push(zero);
        limits::check_columns(self.names.len())
    }
}

struct Rows {
    text: Text,
    dialect: Dialect,
    zeros: Arc<Vec<Vec<u8>>>,
}

impl Block for Rows {
    fn pour(&self, sinks: &mut [Sink]) -> Result<Poured, ReadError> {
        let (sinks, weights) = sinks.split_at_mut(self.zeros.len());
        let (mut poured, mut rows) = (Poured::default(), Cow::Borrowed(&self.text.bytes));
        if !weights.is_empty() || rows.contains(&b'%') {
            rows = Cow::Owned(Vec::new());
            for (line, number) in self.text.lines() {
                let (row, weight) = split(line);
                rows.to_mut().extend(row.iter().chain(b"\n"));
                if let Some(sink) = weights.first_mut().filter(|_| !matches!(row, [] | [0x1a])) {
                    sink.push(weight.unwrap_or(b"1")).map_err(|cause| cause.in_cell(number, sinks.len()))?;
                }
            }
        }
        let mut fields = Fields::new(&rows, self.dialect, self.text.first_line);
        while !fields.rest().is_empty() {
            let line = fields.line;
            match fields.rest_of_line().trim_ascii() {
                [] | [0x1a] => fields.skip_line(),
                [b'{', .., b'}'] => self.pour_sparse(&mut fields, sinks).map(|()| poured.add_row(line))?,
                [b'{', ..] => return Err(Cause::format("a sparse row must end with }").at(line)),
                _ => match fields.pour_row(sinks)? {
                    None => poured.add_row(line),
                    Some(length) => return Err(Cause::fields(sinks.len(), length).at(line)),
                },
            }
        }
        Ok(poured)
    }

    fn bytes(&self) -> usize {
        self.text.bytes.len()
    }

    fn rows(&self) -> usize {
        self.text.lines
    }
}

impl Rows {
    /// Reads `{1 x, 3 'y z'}`, whose indices start at 0 and rise.
    fn pour_sparse(&self, fields: &mut Fields, sinks: &mut [Sink]) -> Result<(), ReadError> {
        let (line, columns, mut next) = (fields.line, sinks.len(), 0);
        let mut push =
            |column: usize, cell: &[u8]| sinks[column].push(cell).map_err(|cause| cause.in_cell(line, column));
        fields.skip_padding();
        fields.position += 1;
        let mut ended = fields.rest_of_line().trim_ascii() == b"}";
        if ended {
            fields.skip_line();
        }
        while !ended {
            fields.skip_padding();
            let digits = fields.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
            let index = utf8(&fields.rest()[..digits])?.parse().ok().filter(|index| (next..columns).contains(index));
            let Some(index) = index.filter(|_| matches!(fields.rest().get(digits), Some(b' ' | b'\t'))) else {
                let fault = format!("a sparse row needs pairs of index and value, with rising indices below {columns}");
                return Err(Cause::Format(fault).at(line));
            };
            fields.position += digits;
            (next..index).try_for_each(|column| push(column, &self.zeros[column]))?;
            let cell;
            (cell, ended) = fields.field()?;
            push(index, cell.strip_suffix(b"}").filter(|_| ended).map_or(cell, <[u8]>::trim_ascii))?;
            next = index + 1;
        }
        (next..columns).try_for_each(|column| push(column, &self.zeros[column]))
    }
}
