//! Which spellings are one label, from their counts alone.

use opticom_table::{Column, Dataset, Extent, LabelMatch, Labels, Role, Spellings, Table, Values, find_labels};

/// The label of each spelling, or `_`. The empty spelling counts the blank rows.
fn merged(counted: &[(&str, usize)]) -> String {
    let (names, counts): (Vec<String>, _) = counted.iter().map(|&(name, count)| (name.to_owned(), count)).unzip();
    let labels = Spellings { names: &names, counts, blank_rows: 0, has_missing_marks: true }.merged();
    Vec::from_iter((0..names.len()).map(|name| labels.get(name).unwrap_or("_"))).join(" ")
}

#[test]
fn frequent_spellings_stay_apart_where_other_words_do_not_vary() {
    assert_eq!(merged(&[("AAA", 400), ("Aaa", 380), ("BBB", 410), ("Baa", 390)]), "AAA Aaa BBB Baa");
    assert_eq!(merged(&[("AAA", 9), ("Aaa", 8)]), "AAA Aaa");
    assert_eq!(merged(&[("Polish", 900), ("polish", 150), ("wax", 500), ("WAX", 2)]), "Polish polish wax wax");
}

#[test]
fn a_slip_takes_the_usual_spelling() {
    assert_eq!(merged(&[("Male", 500), ("MALE", 20), ("male.", 1), ("Female", 500)]), "Male Male Male Female");
    assert_eq!(merged(&[("Male", 2), ("MALE", 1)]), "Male Male");
}

#[test]
fn a_case_that_varies_throughout_the_column_is_typing() {
    for scale in [1, 30, 100_000] {
        let counted = [("male", 11), ("Male", 12), ("MALE", 10), ("female", 9), ("Female", 8), ("FEMALE", 10)];
        assert_eq!(merged(&counted.map(|(name, count)| (name, count * scale))), "Male Male Male FEMALE FEMALE FEMALE");
    }
    assert_eq!(merged(&[("yes", 700), ("YES", 300), ("no", 350), ("NO", 140)]), "yes yes no no");
}

#[test]
fn a_mark_is_missing_unless_the_column_uses_it_as_a_code() {
    assert_eq!(merged(&[("EU", 50), ("AS", 50), ("NA", 50), ("?", 3)]), "EU AS NA _");
    assert_eq!(merged(&[("EMEA", 50), ("APAC", 50), ("NA", 50), ("", 3)]), "EMEA APAC NA _");
    assert_eq!(merged(&[("red", 50), ("Na", 50), ("NA", 50)]), "red Na _");
    assert_eq!(merged(&[("red", 50), ("NA", 5), ("null", 5), ("", 5)]), "red _ _ _");
}

#[test]
fn a_mark_that_a_model_does_not_know_is_missing() {
    let strings = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
    let cells = strings(&["NA", "?", "Na", "eu", "OC"]);
    let (missing, unseen, known) = (LabelMatch::Missing, LabelMatch::Unseen, LabelMatch::Known);
    assert_eq!(find_labels(&strings(&["EU", "Na"]), &cells), [missing, missing, known(1), known(0), unseen]);
    assert_eq!(find_labels(&strings(&["EU", "NA"]), &cells)[..2], [known(1), missing]);
}

#[test]
fn only_a_whole_table_is_merged() {
    let labels = |extent, has_missing_marks| {
        let columns = vec![Column::categorical("k", ["Male", "Male", "MALE", "NA"]), Column::numeric("y", [1.0; 4])];
        let mut table = Table::new(columns).unwrap();
        table.has_missing_marks = has_missing_marks;
        let data = Dataset::with_roles(table, &[Role::Input, Role::Target(Default::default())], extent).unwrap();
        let Values::Categorical(Labels { names, .. }) = &data.inputs.columns()[0].values else { unreachable!() };
        (names.join(" "), data.inputs.has_missing_marks)
    };
    assert_eq!(labels(Extent::Whole, true), ("Male".into(), false));
    assert_eq!(labels(Extent::Whole, false), ("Male NA".into(), false));
    assert_eq!(labels(Extent::Part, true), ("Male MALE NA".into(), true));
}
