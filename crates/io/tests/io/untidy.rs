//! Text around and between a table's rows, and rows of unequal length.

use std::sync::{Arc, Mutex};

use opticom_io::{ReadOptions, Source, TableReader, Want};

use crate::{assert_refused, read};

const HEADER: &str = "kind,depth,width,load\n";

fn cells(row: usize) -> (&'static str, [f64; 3]) {
    let number = |step: usize, modulus: usize| (10 + row * step % modulus) as f64 / 4.0;
    (["oak", "ash", "elm"][row % 3], [number(37, 101), number(11, 53), number(29, 211)])
}

fn line(row: usize) -> String {
    let (kind, [depth, width, load]) = cells(row);
    format!("{kind},{depth},{width},{load}\n")
}

fn rows(range: std::ops::Range<usize>) -> String {
    range.map(line).collect()
}

fn clean() -> String {
    format!("{HEADER}{}", rows(0..40))
}

/// The column sums of some rows, over `divisor`.
fn summary(label: &str, range: std::ops::Range<usize>, divisor: f64) -> String {
    let sum = |column: usize| range.clone().map(|row| cells(row).1[column]).sum::<f64>() / divisor;
    format!("{label},{:.2},{:.2},{:.2}\n", sum(0), sum(1), sum(2))
}

fn notes(text: &str) -> String {
    let mut reader = TableReader::open(&Source::bytes("t.csv", text), &ReadOptions::default()).unwrap();
    let notes = Arc::new(Mutex::new(String::new()));
    let heard = notes.clone();
    reader.on_note(move |note| heard.lock().unwrap().push_str(&note.text));
    (0..reader.names().len()).for_each(|column| reader.want(column, Want::Any));
    reader.batches().unwrap().into_table(|_| ()).unwrap();
    notes.lock().unwrap().clone()
}

#[track_caller]
fn assert_clean(text: &str, note: &str) {
    assert_eq!(read("t.csv", text), read("t.csv", clean()), "{text}");
    assert!(notes(text).contains(note), "{}", notes(text));
}

#[test]
fn footers_are_left_out_with_a_note() {
    let footers = [
        "(40 rows)\n",
        "Source,field survey\n",
        "40 rows selected.\n",
        "Source: forestry office, 2021\nAll rights reserved\n",
        "* provisional,,,\n",
        "Note: loads are rounded,,,\nEnd of report",
    ];
    footers.into_iter().for_each(|footer| assert_clean(&(clean() + footer), "line 42 starts text that is not part"));
    assert_clean(&(clean() + "\nExported,2024-05-01\n"), "not part of the table");
    assert_eq!(notes(&clean()), "");
}

#[test]
fn a_cut_row_is_no_footer() {
    for cut in ["oak,12.5,3", "oak,12.", "oak", "oa"] {
        assert_refused("t.csv", clean() + cut, "t.csv:42: the table has 4 columns");
    }
    assert_refused("t.csv", format!("{}out of paper\n{}", clean(), rows(40..45)), "t.csv:42: the table has 4 columns");
}

#[test]
fn totals_and_averages_are_left_out_with_a_note() {
    let (total, mean) = (summary("Total", 0..40, 1.0), summary("Average", 0..40, 40.0));
    for end in [total.clone(), mean.clone(), format!("{total}{mean}"), summary("", 0..40, 1.0), format!("\n{total}")] {
        assert_clean(&(clean() + &end), "left out the totals or averages");
    }
    assert_clean(&format!("{HEADER}{total}{}", rows(0..40)), "on line 2");
    let [first, second] = [0..25, 25..40].map(|range| rows(range.clone()) + &summary("Subtotal", range, 1.0));
    assert_clean(&format!("{HEADER}{first}{second}{total}"), "on lines 27, 43, 44");
}

#[test]
fn a_label_alone_makes_no_total() {
    let suppliers = clean().replace("oak", "Total");
    assert_eq!(read("t.csv", &suppliers)[1..], read("t.csv", clean())[1..]);
    assert!(read("t.csv", clean() + "Total,9.25,4.5,17\n")[3].ends_with(" 17"));
}

#[test]
fn rows_of_units_and_types_are_left_out() {
    for below in [",m,cm,kN\n", "-,[m],[cm],[kN]\n", ",m,cm,kN\nstring,float,float,float\n", "text,double,int,int\n"] {
        assert_clean(&format!("{HEADER}{below}{}", rows(0..40)), "line 2 has no values");
    }
    assert_eq!(read("t.csv", "kind,depth\nclass,mm\noak,1.5\nash,2\n")[1], "depth: 1.5 2");
    assert_refused("t.csv", "kind,depth\noak,1.x5\nash,2\noak,3\n", "t.csv:2: column 2");
}

#[test]
fn joined_files_repeat_their_header() {
    assert_clean(&format!("{HEADER}{}{HEADER}{}", rows(0..15), rows(15..40)), "line 17 repeats the header");
    let part = |range| format!("\u{feff}Logger 7\n\n{HEADER},m,cm,kN\n{}", rows(range));
    assert_clean(&(part(0..15) + &part(15..40)), "repeats the header");
}

#[test]
fn prose_above_aligned_numbers_names_no_column() {
    let aligned = |row| cells(row).1.map(|number| format!("{number:9.2}")).concat() + "\n";
    let numbers: String = (0..40).map(aligned).collect();
    let prose = "Timber tests\nThe beams were loaded until they broke.\n\n  b1 =  0.25  0.01\n\n";
    let expected = read("t.csv", clean());
    assert_eq!(read("t.dat", format!("{prose}Data:  depth   width   load\n{numbers}")), expected[1..]);
    let unnamed = read("t.dat", format!("Measured by hand, in 2020.\nThree columns follow.\n\n{numbers}"));
    assert_eq!(unnamed[0], expected[1].replace("depth", "x1"));
}

#[test]
fn the_last_column_may_be_ragged() {
    let with = |end: fn(usize) -> &'static str| {
        let rows: String = (0..12).map(|row| format!("{row}.5,{}{}\n", 12 - row, end(row))).collect();
        read("t.csv", format!("a,b,last\n{rows}")).remove(2)
    };
    assert_eq!(with(|row| ["", ",7", ",8"][row % 3]), "last: _ 7 8 _ 7 8 _ 7 8 _ 7 8");
    assert!(with(|row| [",dry", ",wet, then hail"][row % 2]).starts_with("last: 'dry' 'wet, then hail' 'dry'"));
    let names = "1.5 3 Old Mill\n2.5 4 Ford\n3.5 9 East Long Acre\n4.5 1 Ford\n5.5 2 Old Mill\n";
    assert_eq!(
        read("t.txt", format!("a b name\n{names}"))[2],
        "name: 'Old Mill' 'Ford' 'East Long Acre' 'Ford' 'Old Mill'"
    );
}
