//! Columns that only tell rows apart, judged from a sample or from counts.

use opticom_table::{Spellings, are_identifiers, counts_rows};

#[test]
fn a_counter_needs_both_its_numbers_and_its_name() {
    let counts =
        |name, step: f64| counts_rows(name, (0..100).map(|row| step * f64::from(row)), [0.0, 99.0 * step], 100);
    for name in ["id", "CustomerID", "Index", "Unnamed: 0", "Unnamed: 0.1", "#", "row_number"] {
        assert!(counts(name, 1.0) && counts(name, 9.0), "{name}");
    }
    for name in ["quantity", "n", "year", "width", "price index"] {
        assert!(!counts(name, 1.0), "{name}");
    }
    assert!(!counts("Index", 28.0), "a measurement is sparse in its range");
    assert!(!counts("Index", 1.5), "a measurement has fractions");
}

#[test]
fn a_sample_is_judged_against_all_rows() {
    let sample = [17.0, 40_000.0, f64::NAN, 99_000.0];
    assert!(counts_rows("id", sample, [1.0, 1e5], 100_000));
    assert!(!counts_rows("store_id", sample, [1.0, 1e5], 100_001), "some number must repeat");
    assert!(!counts_rows("id", [17.0, 17.0], [1.0, 1e5], 100_000));
}

#[test]
fn labels_are_identifiers_if_nine_in_ten_occur_once() {
    let with = |last: &str, count| {
        let names = Vec::from_iter((0..90).map(|name| format!("r{name}")).chain([last.to_owned()]));
        let counts = [vec![1; 90], vec![count]].concat();
        are_identifiers(&Spellings { names: &names, counts, blank_rows: 500, has_missing_marks: true })
    };
    assert!(with("other", 10) && !with("other", 11) && with("NA", 500));
}
