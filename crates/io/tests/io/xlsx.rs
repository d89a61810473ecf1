//! Workbooks, written here as the smallest XML that Excel accepts.

use std::io::{Cursor, Write};

use opticom_io::ReadOptions;

use crate::{CLEAN_SHOWN, assert_refused, read, read_with};

/// `cells` are like `B2=text`. A number that starts with `@` has a date format.
fn sheet(rows: &[&[&str]]) -> String {
    let cell = |cell: &&str| {
        let (place, value) = cell.split_once('=').unwrap();
        match value.strip_prefix('@') {
            Some(days) => format!("<c r='{place}' s='1'><v>{days}</v></c>"),
            None if value.parse::<f64>().is_ok() => format!("<c r='{place}'><v>{value}</v></c>"),
            None => format!("<c r='{place}' t='inlineStr'><is><t>{value}</t></is></c>"),
        }
    };
    let rows: String =
        rows.iter().map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>())).collect();
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

fn workbook(first: String, second: String) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id, what, target| format!("<Relationship Id='{id}' Type='{kind}/{what}' Target='{target}'/>");
    let sheets = link("r1", "worksheet", "worksheets/1.xml") + &link("r2", "worksheet", "worksheets/2.xml");
    let names = "<sheet name='First' sheetId='1' r:id='r1'/><sheet name='Second' sheetId='2' r:id='r2'/>";
    let parts = [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link("r1", "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{sheets}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook xmlns:r='{kind}'><sheets>{names}</sheets></workbook>")),
        (
            "xl/styles.xml",
            "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></styleSheet>".to_owned(),
        ),
        ("xl/worksheets/1.xml", first),
        ("xl/worksheets/2.xml", second),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_table_under_a_title_and_off_the_corner_is_found() {
    let prices = sheet(&[
        &["A1=Prices"],
        &["B3=day", "C3=city", "D3=size", "E3=price"],
        &["B4=@45322", "C4=New York", "D4=1234.5", "E4=10"],
        &["B5=@45323", "C5=Köln", "E5=20.25"],
        &["B7=@45366", "D7=-0.5", "E7=30"],
    ]);
    assert_eq!(read("t.xlsx", workbook(sheet(&[&["A1=Cover"]]), prices.clone())), CLEAN_SHOWN);
    let both = workbook(sheet(&[&["A1=a", "B1=b", "C1=c", "D1=d"], &["A2=@45322.75", "B2=1.234", "C2=1,5"]]), prices);
    assert_eq!(read("standard input", &both), ["a: [2024-01-31 18:00:00]", "b: 1.234", "c: 1.5", "d: _"]);
    assert_eq!(
        read_with("t.xlsx", &both, &ReadOptions { sheet: Some("second".into()), ..ReadOptions::default() }),
        CLEAN_SHOWN
    );
    assert_refused("t.xlsx", &both[..both.len() / 2], "t.xlsx: cannot read the file as xlsx");
}

#[test]
fn merged_labels_error_cells_and_the_end_of_a_day() {
    let rows: [&[&str]; 4] = [
        &["A1=kind", "B1=hour", "C1=y"],
        &["A2=oak", "B2=@0.5", "C2=1"],
        &["B3=@1", "C3=9"],
        &["A4=ash", "B4=@0.25", "C4=3"],
    ];
    let cells = sheet(&rows)
        .replace("<c r='C3'><v>9</v>", "<c r='C3' t='e'><v>#DIV/0!</v>")
        .replace("</sheetData>", "</sheetData><mergeCells><mergeCell ref='A2:A3'/></mergeCells>");
    let hours = "hour: [1970-01-01 12:00:00] [1970-01-02] [1970-01-01 06:00:00]";
    assert_eq!(read("t.xlsx", workbook(cells, sheet(&[]))), ["kind: 'oak' 'oak' 'ash'", hours, "y: 1 _ 3"]);
}

#[test]
fn errors_give_the_row_of_the_sheet() {
    let stray = sheet(&[&["A2=a"], &["A3=1"], &["A4=2"], &["A9=oops"]]);
    assert_refused("t.xlsx", workbook(stray, sheet(&[])), "t.xlsx:9: column 1 (\"a\"): \"oops\" is not a number");
}
