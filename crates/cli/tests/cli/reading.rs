//! The options that say how to read a table, and the messages that point to them.

use crate::Folder;

#[test]
fn a_refusal_names_the_option_that_helps() {
    let folder = Folder::with_model();
    let ambiguous = "a;kind;same;y\n1.234;x;1;1\n";
    let advice = "may have decimals or thousands; pass --decimal point or --decimal comma";
    for line in ["fit - -o new", "cv -", "predict m -", "score m -", "explain m -"] {
        folder.fails(line, ambiguous, 1, advice);
    }
    folder.fails(
        "fit - -o new --task regression",
        "a,y\n1,x\n2,z\n",
        1,
        "this column is the target; --target picks another",
    );
}

#[test]
fn missing_marks_are_an_option_of_every_command() {
    let folder = Folder::new();
    let row =
        |row: u32| format!("{},{}\n", row % 50, if row.is_multiple_of(10) { -999.0 } else { f64::from(row % 50) });
    folder.write("coded.csv", &format!("a,y\n{}", (0..200).map(row).collect::<String>()));
    let report = folder.json("fit coded.csv --missing -999,lost -o m --level 0 --lambda 1e-12");
    assert_eq!((&report["rows"], &report["rows_without_target"]), (&180.into(), &20.into()));
    assert_eq!(folder.json("score m coded.csv --missing -999")["rows"], 180);
    assert_eq!(folder.json("cv coded.csv --missing -999 --level 0 --lambda 1e-12")["rows"], 180);
    let predictions = folder.pipe("predict m - --missing -1,lost", "a,b\n7,1\n,1\n-1.0,1\nlost,1\n").predictions();
    assert_eq!(predictions, [7.0, predictions[1], predictions[1], predictions[1]]);
    folder.fails("predict m - --missing none", "a\n7\nNA\n", 1, "\"NA\" is not a number");
}

#[test]
fn na_is_a_label_or_missing_as_it_was_in_the_fit() {
    let folder = Folder::new();
    let fitted = |kinds: [&str; 4], options: &str| {
        let row = |row: usize| format!("{},{},{}\n", kinds[row % 4], row % 7, row % 4);
        folder.write("kinds.csv", &format!("kind,x,y\n{}", (0..400).map(row).collect::<String>()));
        folder.ok(&format!("fit kinds.csv -o m --effort fast{options}"));
        let predictions = folder.pipe("predict m -", "kind,x\nNA,1\n,1\n").predictions();
        Vec::from_iter(predictions.iter().map(|prediction| prediction.round()))
    };
    assert_eq!(fitted(["EU", "AS", "NA", ""], ""), [2.0, 3.0]);
    assert_eq!(fitted(["red", "blue", "NA", "green"], ""), [2.0, 2.0]);
    let with_na = folder.read("m");
    assert_eq!(fitted(["red", "blue", "", "green"], ""), [2.0, 2.0]);
    assert!(folder.read("m") == with_na, "R's NA gives the model of empty cells");
    assert_ne!(fitted(["red", "blue", "green", "NA"], " --missing none"), [3.0, 3.0]);
}

#[test]
fn new_rows_are_read_as_those_of_the_fit() {
    let folder = Folder::new();
    let row = |row: u32| format!("31/12/{},{} kg,{}\n", 30 + row, row * 7 % 11, row + row * 7 % 11);
    folder.write("old.csv", &format!("day,mass,y\n{}", (0..60).map(row).collect::<String>()));
    folder.ok("fit old.csv -o m --level 0 --lambda 1e-12");
    let new = folder.pipe("predict m -", "day,mass\n31/12/31,4 kg\n31/12/1931,4\n").predictions();
    assert!(new[0] == new[1] && (new[0] - 5.0).abs() < 0.01, "{new:?}");
    folder.fails("predict m -", "day,mass\n31/12/31,4000 g\n", 1, "\"4000 g\"");
}

#[test]
fn a_row_of_totals_gets_no_prediction() {
    let rows: String = (1..=9).map(|a| format!("x,{a}\n")).collect();
    let outcome =
        Folder::with_model().pipe("predict m -", &format!("kind,a,same\n{}Total,45,9\n", rows.replace('\n', ",1\n")));
    assert_eq!(outcome.predictions().len(), 9);
    assert!(outcome.err.contains("totals or averages of other rows on line 11"), "{}", outcome.err);
}

#[test]
fn a_doubled_and_an_absent_column_are_both_named() {
    let outcome = Folder::with_model().pipe("predict m -", "a,a,same\n1,2,1\n");
    assert!(outcome.err.contains("\"kind\"") && outcome.err.contains("named \"a\""), "{}", outcome.err);
}

#[test]
fn a_fit_on_one_row_says_what_it_is_worth() {
    assert!(Folder::new().pipe("fit - -o m", "a,y\n1,2\n").out.contains("the model only repeats its target"));
}

#[test]
fn a_partitioned_folder_is_predicted_and_scored() {
    let folder = Folder::with_model();
    for (kind, y) in [("02", 12), ("x", 2)] {
        std::fs::create_dir_all(folder.0.path().join(format!("new/kind={kind}"))).unwrap();
        folder.write(&format!("new/kind={kind}/0.csv"), &format!("a,same,y\n1,1,{y}\n"));
    }
    assert_eq!(folder.pipe("predict m new --keep kind", "").predictions(), [2.0, 12.0]);
    let score = folder.json("score m new");
    assert!(score["rows"] == 2 && score["rmse"].as_f64() < Some(1e-3), "{score}");
    folder.fails("predict m new -o new/kind=x/0.csv", "", 2, "is also an input");
}
