//! Marks of missing values that the user gives.

use opticom_io::{ReadOptions, Source, read_table};

use crate::read_with;

pub fn marks(marks: &[&str]) -> ReadOptions {
    ReadOptions { missing: Some(marks.iter().map(|&mark| mark.to_owned()).collect()), ..ReadOptions::default() }
}

#[test]
fn given_marks_are_missing_in_columns_of_every_type() {
    let text =
        "n,k,day\n-999.0,a,-999\n1.5,-999.00,2024-01-31\nlost,lost,lost\n,NA,1900-01-01 00:00\n-9.99e2,,\ninf,b,\n";
    assert_eq!(
        read_with("t.csv", text, &marks(&["-999", "lost", "1900-01-01", "Infinity"])),
        ["n: _ 1.5 _ _ _ _", "k: 'a' _ _ 'NA' _ 'b'", "day: _ [2024-01-31] _ _ _ _"]
    );
    assert_eq!(read_with("t.csv", "a;b\n-999,0;1\n2,5;-999\n", &marks(&["-999"])), ["a: _ 2.5", "b: 1 _"]);
    assert_eq!(read_with("t.svm", "-999 1:2\n3 1:-999\n", &marks(&["-999"])), ["x1: 2 _", "y: _ 3"]);
}

#[test]
fn given_marks_replace_the_usual_ones() {
    assert_eq!(read_with("t.csv", "k,y\nNA,1\n?,2\n,\nx,\n", &marks(&[])), ["k: 'NA' '?' 'x'", "y: 1 2 _"]);
    let error = read_table(&Source::bytes("t.csv", "a,y\n1,1\n2,2\nNA,3\n"), &marks(&["-999"])).unwrap_err();
    assert_eq!(error.to_string(), "t.csv:4: column 1 (\"a\"): \"NA\" is not a number");
}

#[test]
fn the_null_of_arff_stays_missing() {
    let text = "@relation r\n@attribute a real\n@attribute k {x,NA}\n@data\n?,NA\n1,?\n";
    assert_eq!(read_with("t.arff", text, &marks(&[])), ["a: _ 1", "k: 'NA' _"]);
}

#[test]
fn a_first_row_of_marks_is_neither_a_header_nor_units() {
    assert_eq!(read_with("t.csv", "a,b\nlost,lost\n1,2\n3,4\n", &marks(&["lost"])), ["a: _ 1 3", "b: _ 2 4"]);
}
