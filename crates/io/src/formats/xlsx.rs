//! Excel workbooks. A sheet is turned into CSV, row for row, so that titles, headers and cells follow the same rules.

use std::io::{self, Cursor, Read, Write};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use chrono::NaiveDate;

use super::{Opened, delimited};
use crate::cells::decimal_shown;
use crate::source::Bytes;
use crate::text::Lines;
use crate::{Cause, Note, ReadError, ReadOptions, Remedy, limits};

/// Excel's own limit. It bounds what a false row number costs.
const MAX_ROWS: u32 = 1 << 20;

pub(super) fn open(mut bytes: Bytes, options: &ReadOptions) -> Result<Opened, ReadError> {
    let mut file = Vec::new();
    bytes.stream.read_to_end(&mut file)?;
    check_unpacked_size(&file)?;
    let mut workbook = Xlsx::new(Cursor::new(&file[..])).map_err(damaged)?;
    let worksheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown = worksheets.filter(|sheet| options.sheet.is_some() || sheet.visible == SheetVisible::Visible);
    let mut sheets: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &options.sheet {
        let missing = |_| Cause::Format(format!("there is no sheet {wanted:?}; the sheets are {sheets:?}"));
        sheets =
            vec![sheets[opticom_table::find_name(sheets.iter().map(String::as_str), wanted).map_err(missing)?].clone()];
    }
    let mut found = None;
    for name in &sheets {
        let csv = sheet_as_csv(&mut workbook, name, file.len() as u64)?;
        // A cover sheet has a single column or a single row.
        let is_table = csv.split(|&byte| byte == b'\n').filter(|row| row.contains(&b',')).nth(1).is_some();
        if is_table || (found.is_none() && !csv.is_empty()) {
            found = Some((name, csv));
        }
        if is_table {
            break;
        }
    }
    let (name, csv) = found.ok_or_else(|| Cause::format("the workbook has no cells"))?;
    let mut opened = delimited::open(Lines::new(Box::new(Cursor::new(csv))), Some(b','), options)?;
    if sheets.len() > 1 {
        opened.notes.push(Note { text: format!("read the sheet {name:?}"), remedy: Some(Remedy::Sheet) });
    }
    Ok(opened)
}

fn damaged(error: impl std::fmt::Display) -> Cause {
    Cause::Format(format!("cannot read the file as xlsx: {error}"))
}

/// Unpacks every part once without keeping it, because the sizes that an archive declares may be false.
fn check_unpacked_size(file: &[u8]) -> Result<(), Cause> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()).map_err(damaged)? {
            unpacked += read;
            limits::check_expansion(file.len() as u64, unpacked)?;
        }
    }
    Ok(())
}

fn sheet_as_csv(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, stored: u64) -> Result<Vec<u8>, ReadError> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    // Each row's text and its last column.
    let (mut rows, mut width, mut size) = (Vec::<(Vec<u8>, u32)>::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        if matches!(cell.get_value(), DataRef::Empty) {
            continue;
        }
        limits::check_columns(column as usize + 1)?;
        if row >= MAX_ROWS {
            return Err(damaged("a cell lies below the last row").into());
        }
        rows.resize(rows.len().max(row as usize + 1), (Vec::new(), 0));
        let (text, last) = &mut rows[row as usize];
        if !text.is_empty() && column <= *last {
            return Err(damaged("the cells are out of order").at(u64::from(row) + 1));
        }
        let before = text.len();
        text.resize(before + (column - std::mem::replace(last, column)) as usize, b',');
        write_cell(text, cell.get_value())?;
        (width, size) = (width.max(column), size + (text.len() - before) as u64);
        limits::check_expansion(stored, size)?;
    }
    let mut csv = Vec::new();
    for (text, last) in rows {
        csv.extend_from_slice(&text);
        csv.resize(csv.len() + if text.is_empty() { 0 } else { (width - last) as usize }, b',');
        csv.push(b'\n');
        limits::check_expansion(stored, csv.len() as u64)?;
    }
    Ok(csv)
}

fn write_cell(out: &mut Vec<u8>, cell: &DataRef) -> io::Result<()> {
    // A line break inside a cell would shift the lines in messages away from the sheet's rows.
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "));
    match cell {
        DataRef::Int(number) => write!(out, "{number}"),
        DataRef::Float(number) => write_number(out, *number),
        DataRef::Bool(flag) => write!(out, "{flag}"),
        DataRef::DateTime(time) => write_time(out, time),
        DataRef::SharedString(text) => write!(out, "{}", quoted(text)),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            write!(out, "{}", quoted(text))
        }
        DataRef::Error(error) => write!(out, "{error}"),
        DataRef::Empty => Ok(()),
    }
}

/// 1.234 gets a fourth decimal, or text with decimal commas elsewhere in the sheet would make it a thousand.
fn write_number(out: &mut Vec<u8>, number: f64) -> io::Result<()> {
    let digits = number.to_string();
    let is_ambiguous = digits.contains('.') && decimal_shown(digits.as_bytes()).is_none();
    write!(out, "{digits}{}", if is_ambiguous { "0" } else { "" })
}

/// Excel counts days. A duration becomes seconds, and a time of day has no date.
fn write_time(out: &mut Vec<u8>, time: &ExcelDateTime) -> io::Result<()> {
    let days = time.as_f64();
    if time.is_duration() || !(0.0..3e6).contains(&days) {
        return write_number(out, (days * 86_400e3).round() / 1e3);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()).filter(|_| days >= 1.0);
    match date {
        Some(date) if days.fract() == 0.0 => write!(out, "{date}"),
        Some(date) => write!(out, "{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
        None => write!(out, "{hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}
