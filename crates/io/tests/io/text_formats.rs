//! ARFF and LIBSVM.

use crate::{CLEAN_SHOWN, assert_refused, read};

const ARFF: &str = "% a comment\n@RELATION 'some prices'\n\n@attribute day DATE \"dd/MM/yyyy\"\n\
    @attribute 'city'\t{'New York', Köln}\n@Attribute size real\n@attribute \"price\" NUMERIC % in euros\n@data\n";

#[test]
fn dense_arff_gives_the_clean_table() {
    let rows =
        "31/01/2024,'New York',1234.5,10\n% it's a comment\n\n01/02/2024, \"Köln\", ?, 20.25\r\n15/03/2024,?,-0.5,30";
    assert_eq!(read("t.arff", format!("{ARFF}{rows}")), CLEAN_SHOWN);
    assert_eq!(read("standard input", format!("{ARFF}{rows}")), CLEAN_SHOWN);
}

#[test]
fn arff_has_date_patterns_comments_and_weights() {
    let file = |pattern: &str, rows: &str| {
        format!("@relation r\n@attribute d date '{pattern}'\n@attribute y real\n@data\n{rows}")
    };
    for (pattern, cell) in [("yyyyMMdd", "20190203"), ("yy/MM/dd", "19/02/03"), ("MM-dd-yyyy", "02-03-2019")] {
        assert_eq!(read("t.arff", file(pattern, &format!("{cell},1 % checked, twice\n"))), ["d: [2019-02-03]", "y: 1"]);
    }
    assert_eq!(read("t.arff", file("yyyy", "?,1\n?,2,{3}\n{1 4}, {0.5}\n"))[2], "{weight}: 1 3 0.5");
}

#[test]
fn sparse_arff_leaves_out_zeros_and_first_labels() {
    let header = "@relation r\n@attribute a numeric\n@attribute b{1,'it\\'s, {2}'}\n@attribute y numeric\n@data\n";
    let rows = "{0 1.5, 2 3}\n{}\n{ 1 'it\\'s, {2}' }\n{0 ?,1 1}\n";
    assert_eq!(read("t.arff", format!("{header}{rows}")), ["a: 1.5 0 0 _", "b: '1' '1' 'it's, {2}' '1'", "y: 3 0 0 0"]);
    assert_refused("t.arff", format!("{header}{{3 1}}\n"), "t.arff:6: a sparse row needs pairs");
    assert_refused("t.arff", format!("{header}{{2 1, 0 1}}\n"), "t.arff:6: a sparse row needs pairs");
    assert_refused("t.arff", format!("{header}{{0 1\n"), "t.arff:6: a sparse row must end with }");
    assert_refused("t.arff", format!("{header}x,1,2\n"), "t.arff:6: column 1 (\"a\"): \"x\" is not a number");
    assert_refused("t.arff", "@relation r\n@attribute bag relational\n@data\n", "t.arff:2: \"bag relational\" is not");
}

#[test]
fn libsvm_names_its_indices_and_fills_in_zeros() {
    let text = "+1.5 1:2 3:4 # remark\n\n-2 qid:7 2:0.5\n3\n";
    let expected = ["x1: 2 0 0", "x2: 0 0.5 0", "x3: 4 0 0", "y: 1.5 -2 3"];
    assert_eq!(read("t.libsvm", text), expected);
    assert_eq!(read("t.txt", text), expected);
    assert_eq!(read("t.libsvm", "1 1:1\n2 0:3\n"), ["x0: 0 3", "x1: 1 0", "y: 1 2"]);
    assert_refused("t.libsvm", "1 1:1 1:2\n", "t.libsvm:1: index 1 comes twice");
    assert_refused("t.libsvm", "1 1:1 2\n", "t.libsvm:1: \"2\" is not of the form index:value");
}

#[test]
fn a_colon_in_a_time_does_not_make_libsvm() {
    assert_eq!(read("t", "7 10:30\n8 11:45\n"), ["x1: 7 8", "x2: [1970-01-01 10:30:00] [1970-01-01 11:45:00]"]);
    assert_eq!(read("t", "1,2024-01-31 10:30:00\n"), ["x1: 1", "x2: [2024-01-31 10:30:00]"]);
}
