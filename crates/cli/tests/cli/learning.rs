//! The options and notes of the adaptive method.

use crate::Folder;

fn table(header: &str, rows: u32, row: impl Fn(u32) -> String) -> String {
    format!("{header}\n{}\n", Vec::from_iter((0..rows).map(row)).join("\n"))
}

#[test]
fn the_summary_names_a_code_and_missing_overrides_it() {
    let folder = Folder::new();
    let target = |row: u32| if row % 10 == 3 { -999 } else { i64::from(row * 37 % 101) };
    folder.write("coded.csv", &table("a,y", 200, |row| format!("{},{}", row * 37 % 101, target(row))));
    let summary = folder.pipe("fit coded.csv -o m --effort fast", "");
    assert!(format!("{}{}", summary.out, summary.err).contains("-999 was taken as a code"));
    assert_eq!(folder.json("fit coded.csv -o m --effort fast")["rows"], 180);
    assert_eq!(folder.json("fit coded.csv -o m --effort fast --missing none")["rows"], 200);
}

#[test]
fn cv_goes_forward_when_told_or_when_dates_rise() {
    let folder = Folder::new();
    // Only rows on both sides of a day can predict the trend there.
    folder.write("days.csv", &table("day,y", 300, |day| format!("{day},{day}")));
    folder.write("dates.csv", &table("date,y", 300, |i| format!("{}-{:02}-01,{i}", 1990 + i / 12, 1 + i % 12)));
    let error = |line: &str| folder.json(&format!("cv {line} --folds 5 --effort fast"))["rmse"].as_f64().unwrap();
    assert!(error("days.csv") < 2.0 && error("dates.csv --independent") < 2.0);
    // Each run of 50 rows is predicted by the last value before it: √(Σ k² / 50) = 29.3.
    assert!((error("days.csv --forward") - 29.3).abs() < 1.0 && (error("dates.csv") - 29.3).abs() < 1.0);
    folder.fails("cv days.csv --forward --independent", "", 2, "--independent");
}

#[test]
fn a_tight_budget_keeps_an_input_with_many_labels() {
    let folder = Folder::new();
    // Any few thousand rows have nearly all their labels once, but the whole table has each of them four times.
    let row = |row: u32| format!("shop {},{},{}", row % 30_000, row % 7, row % 30_000 % 2 * 10 + row % 7);
    folder.write("shops.csv", &table("shop,day,y", 120_000, row));
    let report = folder.json("fit shops.csv -o m --effort fast --memory 8MiB");
    assert_eq!(report["skipped_columns"].as_array().unwrap().len(), 0);
    assert!(folder.json("score m shops.csv")["rmse"].as_f64().unwrap() < 2.0);
}

#[test]
fn validation_rows_give_the_estimate_and_are_read_as_new_rows_are() {
    let folder = Folder::new();
    // Alone, the column `kind` of this file would be read as numbers.
    let rows = (0..40).map(|a| format!("{},02,{a},1\n", 2 * a + 13));
    folder.write("valid.csv", &format!("y,kind,a,same\n{}", rows.collect::<String>()));
    let estimate = folder.json("fit train.csv -o m --valid valid.csv")["estimated_rmse"].as_f64().unwrap();
    assert!((estimate - 3.0).abs() < 0.1, "{estimate}");
    assert_eq!(folder.json("score m valid.csv")["rmse"], estimate);

    folder.write("bad.csv", "y,kind,a,same\n1,x,1,1\n-1,x,2,1\n");
    folder.fails("fit train.csv -o m --loss poisson --valid bad.csv", "", 1, "bad.csv: line 3: column \"y\"");
    folder.fails("fit train.csv -o m --valid absent.csv", "", 1, "absent.csv");
    let before = folder.read("valid.csv");
    assert_ne!(folder.pipe("fit train.csv -o valid.csv --valid valid.csv", "").status, Some(0));
    assert_eq!(folder.read("valid.csv"), before);
}
