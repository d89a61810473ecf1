//! One table as people and programs save it.

use std::io::Write;

use opticom_io::{Header, ReadOptions};

use crate::{CLEAN, CLEAN_SHOWN, assert_refused, read, read_with, try_read};

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(row, line)| change(row, line) + "\n").collect()
}

fn each_field(delimiter: &str, change: impl Fn(&str) -> String) -> String {
    each_line(|_, line| line.split(',').map(&change).collect::<Vec<_>>().join(delimiter))
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_variant_gives_the_clean_table() {
    let quoted = |field: &str| format!("\"{field}\"");
    let or_else =
        |missing: &'static str| each_field(",", move |field| if field.is_empty() { missing } else { field }.to_owned());
    let indexed = |name: &'static str| {
        each_line(move |row, line| if row == 0 { format!("{name}{line}") } else { format!("\"{row}\",{line}") })
    };
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let variants = [
        ("clean", CLEAN.to_owned()),
        ("byte-order mark", format!("\u{feff}{CLEAN}")),
        ("CRLF", CLEAN.replace('\n', "\r\n")),
        ("CR", CLEAN.replace('\n', "\r")),
        ("no last line end", CLEAN.trim_end().to_owned()),
        ("tabs", CLEAN.replace(',', "\t")),
        ("bars", CLEAN.replace(',', "|")),
        ("semicolons", CLEAN.replace(',', ";")),
        ("decimal commas", german.clone()),
        ("decimal commas and tabs", german.replace(';', "\t")),
        ("thousands points", german.replace("1234,5", "1.234,5")),
        ("thousands spaces", german.replace("1234,5", "1\u{a0}234,5")),
        ("thousands commas", CLEAN.replace("1234.5", "\"1,234.5\"")),
        ("quoted decimal commas", each_field(",", |field| quoted(&field.replace('.', ",")))),
        ("quotes", each_field(",", quoted)),
        ("padding", each_field(" ,  ", str::to_owned)),
        ("padded quotes", each_field(" , ", quoted)),
        (
            "blanks",
            each_field(
                " \t ",
                |field| if field.contains(' ') || field.is_empty() { quoted(field) } else { field.into() },
            ),
        ),
        ("title", format!("Prices in spring\n\n{CLEAN}")),
        ("title with separators", format!("Prices,,,\n,,,\n{CLEAN}")),
        ("export details", format!("Report: prices\nExported,2024-05-01\nRows,3\n\n{CLEAN}")),
        ("group names", format!("When,Where,Figures,Figures\n{CLEAN}")),
        ("units", CLEAN.replacen('\n', "\n,,m2,EUR\n", 1)),
        ("one unit", CLEAN.replacen('\n', "\n,,,$\n", 1)),
        ("comments", format!("# made by a logger\n{CLEAN}# end\n")),
        ("code fence", format!("```csv\n{CLEAN}```\n")),
        ("Excel's delimiter line", format!("sep=;\n{german}")),
        ("empty rows", CLEAN.replace('\n', "\n\n  \n,,,\n")),
        ("trailing separator", CLEAN.replace('\n', ",\n")),
        (
            "trailing separator below the header",
            each_line(|row, line| format!("{line}{}", if row > 0 { "," } else { "" })),
        ),
        ("leading separator", each_line(|_, line| format!(",{line}"))),
        ("remark beside the table", each_line(|row, line| format!("{line},{}", if row == 1 { "check" } else { "" }))),
        ("unnamed index", indexed(",")),
        ("unnamed index off the corner", indexed(",").lines().map(|line| format!(",{line}\n")).collect()),
        ("R's row names", indexed("")),
        ("NA", or_else("NA")),
        ("question mark", or_else("?")),
        ("null", or_else("NULL")),
        ("Excel's #N/A", or_else("#N/A")),
    ];
    for (variant, text) in variants {
        let table = try_read("t.csv", &text).unwrap_or_else(|error| panic!("{variant}: {error}"));
        assert_eq!(crate::shown(&table), CLEAN_SHOWN, "{variant}");
    }
}

#[test]
fn encodings_and_compression_are_undone() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    assert_eq!(read("t.csv", utf16(u16::to_le_bytes)), CLEAN_SHOWN);
    assert_eq!(read("t.csv", utf16(u16::to_be_bytes)), CLEAN_SHOWN);
    assert_refused("t.csv", &utf16(u16::to_le_bytes)[2..], "t.csv: the file is not UTF-8 text");

    let latin: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert_refused("t.csv", &latin, "t.csv:3: column 2 (\"city\"): \"K\u{fffd}ln\" is not UTF-8");
    let options = ReadOptions { encoding: Some("windows-1252".into()), ..ReadOptions::default() };
    assert_eq!(read_with("t.csv", latin, &options), CLEAN_SHOWN);

    let members = [gzip(&CLEAN[..30]), gzip(&CLEAN[30..])].concat();
    assert_eq!(read("T.CSV.GZ", &members), CLEAN_SHOWN);
    assert_refused("t.csv.gz", &members[..members.len() - 9], "t.csv.gz: cannot unpack the file");
    #[cfg(feature = "zstd")]
    {
        let packed = zstd::encode_all(CLEAN.as_bytes(), 1).unwrap();
        assert_eq!(read("t.csv.zst", &packed), CLEAN_SHOWN);
        assert_refused("t.csv.zst", &packed[..packed.len() - 9], "t.csv.zst: cannot unpack the file");
    }
}

#[test]
fn headers_are_told_from_rows() {
    assert_eq!(read("t.txt", " 1  2.5\ta\n 3  4   b\n"), ["x1: 1 3", "x2: 2.5 4", "x3: 'a' 'b'"]);
    assert_eq!(read("t.txt", "1,5 2,5\n3,5 4,25\n"), ["x1: 1.5 3.5", "x2: 2.5 4.25"]);
    assert_eq!(read("t.csv", "1,,3\n4,5,6\n7,8,9\n"), ["x1: 1 4 7", "x2: _ 5 8", "x3: 3 6 9"]);
    assert_eq!(read("t.txt", "# from a run\n# a b\n1 2\n3 4\n"), ["a: 1 3", "b: 2 4"]);
    assert_eq!(read("t.csv", "# a,b\n1,2\n3,4\n"), ["a: 1 3", "b: 2 4"]);
    assert_eq!(read("t.csv", "# of rooms,b\n1,2\n3,4\n"), ["# of rooms: 1 3", "b: 2 4"]);
    assert_eq!(read("t.csv", "0,1,2\n5,3,1\n4,4,2\n"), ["0: 5 4", "1: 3 4", "2: 1 2"]);
    assert_eq!(read("t.csv", "400,410,y\n5,3,1\n4,4,2\n"), ["400: 5 4", "410: 3 4", "y: 1 2"]);
    assert_eq!(read("t.csv", "land,2019,2020,2021\na,5,3,1\nb,4,4,2\n")[..2], ["land: 'a' 'b'", "2019: 5 4"]);
    assert_eq!(read("t.csv", "a,b\nx,y\n"), ["a: 'x'", "b: 'y'"]);
    assert_eq!(read("t.csv", "a,b\n"), ["a: ", "b: "]);
    assert_eq!(read("t.csv", "a,b\nNA,NA\n"), ["a: _", "b: _"]);
    assert_eq!(read("t.csv", "a,b\n1,NA\n"), ["a: 1", "b: _"]);
    assert_eq!(read("t.csv", "a,b\nword,\n"), ["a: 'word'", "b: _"]);
    assert_eq!(read("t.tsv", "store id\ty\nStore 12\t1\nStore 13\t2\n"), ["store id: 'Store 12' 'Store 13'", "y: 1 2"]);
    let with = |header| ReadOptions { header: Some(header), ..ReadOptions::default() };
    assert_eq!(read_with("t.csv", "9,9\n7,3\n1,2\n", &with(Header::Line(2))), ["7: 1", "3: 2"]);
    assert_eq!(read_with("t.csv", "a,b\nc,d\n", &with(Header::Absent)), ["x1: 'a' 'c'", "x2: 'b' 'd'"]);
}

#[test]
fn a_single_column_is_not_split() {
    assert_eq!(read("t.csv", "living area\n1\n\"\"\n2.5\n"), ["living area: 1 _ 2.5"]);
    assert_eq!(read("t.csv", "city\nNew York\nSan Jose\n"), ["city: 'New York' 'San Jose'"]);
    assert_eq!(read("t.csv", "home city\nNew York\nSan Jose\n"), ["home city: 'New York' 'San Jose'"]);
    assert_eq!(read("t.csv", "when\n2024-01-01 10:00\n2024-01-02 11:00\n").len(), 1);
    assert_refused("t.csv", "x\n1,5\n2,5\n", "t.csv:2: the table has 1 column");
}

#[test]
fn broken_rows_are_refused_with_their_line() {
    assert_refused("t.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "t.csv:3: the table has 3 columns, but this row has 2");
    assert_refused("t.csv", "a,b,c\n1,x,3\n4,y,z,5\n6,x,8\n", "t.csv:3: the table has 3 columns, but this row has 4");
    assert_refused("t.csv", "a,b\n1,2,3\n4,5,6\n", "t.csv:2: the table has 2 columns, but this row has 3");
    assert_refused("t.csv", "a,b,c\n1,2\n4,5\n", "t.csv:2: the table has 3 columns, but this row has 2");
    assert_refused("t.csv", "a,b\n1,x\n2,\"y\n3,z\n", "t.csv:3: a quote opens here and does not close");
    assert_refused("t.csv", "a,b\n1,x\n2,\"y\n3,\"z\n4,x\n", "t.csv:3: a quote opens here and does not close");
    assert_refused("t.csv", "\n \n", "t.csv: the file has no rows");
}

#[test]
fn rows_know_their_lines() {
    let table = try_read("t.csv", "title\n\na,b\n1,\"two\nlines\"\n\n2,5\" nail\n3,x\n").unwrap();
    assert_eq!([0, 1, 2].map(|row| table.lines.line(row)), [4, 7, 8]);
    assert_eq!(crate::shown(&table)[1], "b: 'two\nlines' '5\" nail' 'x'");
}
