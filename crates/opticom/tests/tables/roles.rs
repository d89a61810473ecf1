//! Which rows and columns a fit gets.

use opticom::{Column, Dataset, Labels, Roles, Values};

use crate::{spread, table};

fn names(data: &Dataset) -> Vec<String> {
    data.inputs().columns().iter().map(|column| column.name.clone()).collect()
}

fn refusal(columns: Vec<Column<'static>>, roles: &Roles) -> String {
    Dataset::from_table(table(columns), roles).unwrap_err().to_string()
}

#[test]
fn rows_without_a_target_or_weight_are_dropped_and_bad_ones_refused() {
    let roles = Roles { weights: Some("W".into()), ..Roles::default() };
    let columns = |x: f64, w: f64| {
        vec![
            Column::numeric("x", [1.0, 2.0, x, 4.0]),
            Column::numeric("y", [5.0, f64::NAN, 7.0, 8.0]),
            Column::numeric("w", [1.0, f64::NAN, w, 2.0]),
        ]
    };
    let data = Dataset::from_table(table(columns(3.0, 0.0)), &roles).unwrap();
    assert_eq!((data.target_name(), data.target(), data.weights()), ("y", &[5.0, 8.0][..], Some(&[1.0, 2.0][..])));
    let report = &opticom::fit(&data, &Default::default()).unwrap().report;
    assert_eq!((report.rows, report.rows_without_target, report.rows_without_weight), (2, 1, 1));

    assert_eq!(refusal(columns(f64::INFINITY, 1.0), &roles), "line 3: column \"x\": the value is infinite");
    assert_eq!(refusal(columns(3.0, -1.0), &roles), "line 3: column \"w\": a weight cannot be negative");
    assert!(refusal(columns(3.0, f64::NAN), &roles).starts_with("line 3: column \"w\": the weight is missing"));
}

#[test]
fn names_must_pick_one_column_for_one_role() {
    let columns = |names: [&str; 3]| names.map(|name| Column::numeric(name, [1.0, 2.0])).to_vec();
    assert_eq!(refusal(columns(["a", "a", "y"]), &Roles::default()), "more than one column is named \"a\"");
    assert_eq!(refusal(columns(["y", "a", "y"]), &Roles::default()), "more than one column is named \"y\"");
    let roles = Roles { target: Some("a".into()), ignore: vec!["A".into()], ..Roles::default() };
    assert_eq!(refusal(columns(["a", "b", "c"]), &roles), "column \"a\" cannot be both the target and ignored");
    assert!(refusal(columns(["x", "b", "c"]), &roles).starts_with("there is no column \"a\"; the columns are \"x\""));
}

#[test]
fn identifiers_are_skipped_and_real_inputs_stay() {
    let rows = 6000;
    let mut sorted: Vec<f64> = spread(rows, 0).iter().map(|x| (x * 1e4).sin()).collect();
    sorted.sort_by(f64::total_cmp);
    let counting = |name: &str| Column::numeric(name, (0..rows).map(|row| row as f64 + 1.0));
    let scattered = |name: &str| Column::numeric(name, (0..rows).map(|row| (row * 7919 % 100_003) as f64));
    let columns = vec![
        counting("n"),
        counting("CustomerID"),
        scattered("Index"),
        scattered("area"),
        Column::numeric("store_id", (0..rows).map(|row| (row % 50) as f64)),
        Column::categorical("remark", (0..rows).map(|row| format!("remark {row}"))),
        Column::categorical("street", (0..rows).map(|row| format!("street {}", row % 3000))),
        Column::numeric("one", vec![1.0; rows]),
        Column::numeric("y", sorted),
    ];
    let data = Dataset::from_table(table(columns.clone()), &Roles::default()).unwrap();
    assert_eq!(names(&data), ["n", "Index", "area", "store_id", "street", "one"]);
    assert_eq!(data.skipped_columns().iter().map(|column| &column.name).collect::<Vec<_>>(), ["CustomerID", "remark"]);

    let roles = Roles { numeric: vec!["CustomerID".into()], categorical: vec!["remark".into()], ..Roles::default() };
    assert_eq!(names(&Dataset::from_table(table(columns), &roles).unwrap()).len(), 8);
}

#[test]
fn labels_are_limited() {
    let rows = opticom::MAX_LABELS + 1;
    let labels = Labels { names: (0..rows).map(|row| row.to_string()).collect(), codes: (0..rows as u32).collect() };
    let columns =
        vec![Column { name: "k".into(), values: Values::Categorical(labels) }, Column::numeric("y", spread(rows, 0))];
    let roles = Roles { categorical: vec!["k".into()], ..Roles::default() };
    assert!(refusal(columns, &roles).starts_with("column \"k\" has more than 1000000 labels"));
}

#[test]
fn a_row_of_totals_is_refused() {
    let mut y = spread(20, 0);
    y.push((y.iter().sum::<f64>() * 1000.0).round() / 1000.0);
    let columns = vec![Column::numeric("x", spread(21, 1)), Column::numeric("y", y)];
    assert!(refusal(columns, &Roles::default()).starts_with("line 21: column \"y\": this row holds the sum"));
}

#[test]
fn spellings_of_one_label_are_merged() {
    let columns = [
        Column::categorical("a", ["1", "1.0", " 1 ", "1.10", "1.1", ""]),
        Column::categorical("b", ["Ko\u{308}ln", "Köln", "x  y", "x\r\ny", "A", "a"]),
        Column::numeric("c", [1.0, 2.5, -0.0, 0.0, f64::NAN, 1.0]),
        Column::categorical("d", ["Male", "MALE", "Male", "no", "No", "No"]),
        Column::categorical("e", ["AABB", "aabb", "AaBb", "AA", "Aa", "aa"]),
        Column::numeric("y", spread(6, 0)),
    ];
    let data =
        Dataset::from_table(table(columns), &Roles { categorical: vec!["c".into()], ..Roles::default() }).unwrap();
    let labels = |column: usize| match &data.inputs().columns()[column].values {
        Values::Categorical(labels) => (0..6).map(|row| labels.get(row).unwrap_or("_")).collect::<Vec<_>>(),
        _ => Vec::new(),
    };
    assert_eq!(labels(0), ["1", "1", "1", "1.10", "1.1", "_"]);
    assert_eq!(labels(1), ["Köln", "Köln", "x y", "x y", "A", "a"]);
    assert_eq!(labels(2), ["1", "2.5", "0", "0", "_", "1"]);
    assert_eq!(labels(3), ["Male", "Male", "Male", "No", "No", "No"]);
    assert_eq!(labels(4), ["AABB", "aabb", "AaBb", "AA", "Aa", "aa"]);
}
