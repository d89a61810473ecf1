//! Excel workbooks. A sheet is turned into CSV, row for row, so that titles, headers and cells follow the same rules.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use chrono::NaiveDate;

use super::{Opened, delimited};
use crate::cells::decimal_shown;
use crate::limits::{WORKBOOK_BYTES, check_columns};
use crate::source::Bytes;
use crate::text::Lines;
use crate::{Cause, Note, ReadError, ReadOptions, Remedy, format_time};

/// Excel's own limit. It bounds what a false row number costs.
const MAX_ROWS: u32 = 1 << 20;
/// What stands for any cell with an error.
const ERROR: &str = "#N/A";
/// A column whose times are all below this many days counts hours from midnight, as 24:00 and 25:30 do.
const CLOCK_DAYS: f64 = 2.0;

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn open(bytes: Bytes, options: &ReadOptions) -> Result<Opened, ReadError> {
    let file = bytes.into_file()?;
    let stored = file.metadata()?.len();
    check_unpacked_size(&file, stored)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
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
        let csv = sheet_as_csv(&mut workbook, name, stored)?;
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
    Ok(Opened { null: Some(ERROR), ..opened })
}

fn damaged(error: impl std::fmt::Display) -> Cause {
    Cause::Format(format!("cannot read the file as xlsx: {error}"))
}

/// Unpacks every part once without keeping it, because the sizes that an archive declares may be false.
fn check_unpacked_size(file: &File, stored: u64) -> Result<(), Cause> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()).map_err(damaged)? {
            unpacked += read;
            WORKBOOK_BYTES.check(stored, unpacked)?;
        }
    }
    Ok(())
}

/// The cells of a sheet as text.
#[derive(Default)]
struct Sheet {
    text: Vec<u8>,
    /// The row, the column and the bytes of each cell.
    cells: Vec<(u32, u32, Content)>,
    /// The columns that have a date.
    dated: BTreeSet<u32>,
}

#[derive(Clone)]
enum Content {
    Text(std::ops::Range<usize>),
    /// Its meaning depends on the column.
    Time(ExcelDateTime),
}

fn sheet_as_csv(workbook: &mut Workbook, name: &str, stored: u64) -> Result<Vec<u8>, ReadError> {
    let merged = workbook.merge_cells_by_sheet_name(name).map_err(damaged)?;
    let (mut reader, mut sheet) = (workbook.worksheet_cells_reader(name).map_err(damaged)?, Sheet::default());
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        sheet.add(cell.get_position(), cell.get_value())?;
        WORKBOOK_BYTES.check(stored, sheet.text.len() as u64)?;
    }
    sheet.cells.sort_by_key(|&(row, column, _)| (row, column));
    sheet.fill(&merged, stored)?;

    let width = sheet.cells.iter().map(|cell| cell.1).max().unwrap_or(0);
    let (mut csv, mut next_row) = (Vec::new(), 0);
    for cells in sheet.cells.chunk_by(|a, b| a.0 == b.0) {
        csv.resize(csv.len() + (cells[0].0 - std::mem::replace(&mut next_row, cells[0].0 + 1)) as usize, b'\n');
        let mut last = 0;
        for (_, column, content) in cells {
            csv.resize(csv.len() + (column - std::mem::replace(&mut last, *column)) as usize, b',');
            match content {
                Content::Text(bytes) => csv.extend_from_slice(&sheet.text[bytes.clone()]),
                Content::Time(time) => write_time(&mut csv, time, sheet.dated.contains(column))?,
            }
            WORKBOOK_BYTES.check(stored, csv.len() as u64)?;
        }
        csv.resize(csv.len() + (width - last) as usize, b',');
        csv.push(b'\n');
    }
    Ok(csv)
}

impl Sheet {
    fn add(&mut self, (row, column): (u32, u32), cell: &DataRef) -> Result<(), Cause> {
        check_columns(column as usize + 1)?;
        if row >= MAX_ROWS {
            return Err(damaged("a cell lies below the last row"));
        }
        // A line break inside a cell would shift the lines in messages away from the sheet's rows.
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "));
        let (start, out) = (self.text.len(), &mut self.text);
        match cell {
            DataRef::Int(number) => write!(out, "{number}"),
            DataRef::Float(number) => write_number(out, *number),
            DataRef::Bool(flag) => write!(out, "{flag}"),
            DataRef::SharedString(text) => write!(out, "{}", quoted(text)),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                write!(out, "{}", quoted(text))
            }
            DataRef::Error(_) => write!(out, "{ERROR}"),
            DataRef::DateTime(time) => {
                self.dated.extend((time.as_f64() >= CLOCK_DAYS).then_some(column));
                self.cells.push((row, column, Content::Time(*time)));
                return Ok(());
            }
            DataRef::Empty => return Ok(()),
        }?;
        self.cells.push((row, column, Content::Text(start..self.text.len())));
        Ok(())
    }

    /// Repeats each merged cell in the rows below it. Beside it, it would turn a title into a header.
    fn fill(&mut self, merged: &[Dimensions], stored: u64) -> Result<(), Cause> {
        let (known, last_row) = (self.cells.len(), self.cells.last().map_or(0, |cell| cell.0));
        for &Dimensions { start: (top, column), end: (bottom, _) } in merged {
            let Ok(first) = self.cells[..known].binary_search_by_key(&(top, column), |cell| (cell.0, cell.1)) else {
                continue;
            };
            let content = self.cells[first].2.clone();
            self.cells.extend((top + 1..=bottom.min(last_row)).map(|row| (row, column, content.clone())));
            WORKBOOK_BYTES.check(stored, size_of_val(&self.cells[known..]) as u64)?;
        }
        // A cell that a merge hides may have a value of its own, which stays.
        self.cells.sort_by_key(|&(row, column, _)| (row, column));
        self.cells.dedup_by_key(|&mut (row, column, _)| (row, column));
        Ok(())
    }
}

/// 1.234 gets a fourth decimal, or text with decimal commas elsewhere in the sheet would make it a thousand.
fn write_number(out: &mut Vec<u8>, number: f64) -> io::Result<()> {
    let digits = number.to_string();
    let is_ambiguous = digits.contains('.') && decimal_shown(digits.as_bytes()).is_none();
    write!(out, "{digits}{}", if is_ambiguous { "0" } else { "" })
}

/// Excel counts days. A duration becomes seconds, and a time of day has no date.
fn write_time(out: &mut Vec<u8>, time: &ExcelDateTime, is_dated: bool) -> io::Result<()> {
    let days = time.as_f64();
    let seconds = (days * 86_400e3).round() / 1e3;
    if time.is_duration() || !(0.0..3e6).contains(&days) {
        return write_number(out, seconds);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    match NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()).filter(|_| is_dated && days >= 1.0) {
        Some(date) if days.fract() == 0.0 => write!(out, "{date}"),
        Some(date) => write!(out, "{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
        None if seconds < 86_400.0 => write!(out, "{hour:02}:{minute:02}:{second:02}.{milli:03}"),
        None => write!(out, "{}", format_time(seconds)),
    }
}
