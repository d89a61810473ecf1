//! What each command prints.

use serde_json::json;

use crate::Folder;

#[test]
fn fit_says_how_it_read_the_table() {
    let summary = Folder::new().ok("fit train.csv -o m --effort fast");
    let summary: Vec<String> =
        summary.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "a number 0 to 49",
        "kind label 02, x",
        "same number always 1",
        "name skipped identifier or free text",
        "Target y",
        "Rows 200; dropped 1 without a target",
        "Estimated RMSE",
        "What mattered a ",
    ];
    for start in expected {
        assert!(summary.iter().any(|line| line.starts_with(start)), "{start} in {summary:#?}");
    }
}

#[test]
fn the_same_data_gives_the_same_file_in_any_format_and_on_any_threads() {
    let folder = Folder::new();
    let rows: Vec<[u32; 3]> = (0..150).map(|row| [row % 7, row * row % 11, row % 7 * 3 + row % 2]).collect();
    let text = |header: &str, row: fn([u32; 3]) -> String| {
        header.to_owned() + &rows.iter().map(|&r| row(r) + "\n").collect::<String>()
    };
    let arff = "@relation r\n@attribute x1 real\n@attribute x2 real\n@attribute y real\n@data\n";
    folder.write("t.csv", &text("x1,x2,y\n", |[a, b, y]| format!("{a},{b},{y}")));
    assert!(folder.json("fit t.csv -o csv --effort fast --threads 1")["estimated_rmse"].is_f64());
    let others = [
        text("x1  x2  y\n", |[a, b, y]| format!("{a}.0 {b}e0\t{y}")),
        text(arff, |[a, b, y]| format!("{{0 {a}, 1 {b}, 2 {y}}}")),
        text("", |[a, b, y]| format!("{y} 1:{a} 2:{b}").replace(" 1:0", "")),
    ];
    for other in others {
        assert_eq!(folder.pipe("fit - -o other --effort fast --threads 3", &other).status, Some(0));
        assert_eq!(folder.read("other"), folder.read("csv"));
    }
}

#[test]
fn predict_matches_columns_by_name_with_their_stored_types() {
    let folder = Folder::with_model();
    // Neither the constant input nor the target is parsed, and `02` stays a label.
    let outcome = folder.pipe("predict m - --keep note", "y;KIND;note;same;A\noops;02;=1+1;oops;1,5\n;02;b;;10,0\n");
    assert_eq!(outcome.predictions(), [13.0, 30.0]);
    assert!(outcome.out.starts_with("note,prediction\n'=1+1,") && outcome.err.is_empty());
    assert_eq!(folder.pipe("predict m -", "a,kind,same\n").out, "prediction\n");
    folder.fails("predict m -", "a,same\n1,1\n", 1, "there is no column \"kind\"");
    folder.fails("predict m -", "a,kind,same,a\n1,x,1,2\n", 1, "more than one column is named \"a\"");
    folder.fails(
        "predict m -",
        "a,kind,same\n1,x,1\nten,x,1\n",
        1,
        "standard input:3: column 1 (\"a\"): \"ten\" is not a number",
    );
}

#[test]
fn predict_notes_rows_beyond_the_training_data() {
    let (folder, rows) = (Folder::with_model(), "a,kind,same\n59,x,1\n,,\n5,new,1\n");
    let held = folder.pipe("predict m -", rows);
    assert_eq!(held.predictions(), [98.0, 10.0]);
    for note in ["1 row had an input outside", "1 row had a label", "1 row had no value at all"] {
        assert!(held.err.contains(note), "{}", held.err);
    }
    assert_eq!(folder.pipe("predict m - --extrapolate linear", rows).predictions(), [118.0, 10.0]);
    folder.ok("fit train.csv -o m --level 0 --lambda 1e-12 --extrapolate linear");
    assert_eq!(folder.pipe("predict m -", rows).predictions(), [118.0, 10.0]);
}

#[test]
fn files_without_names_may_be_narrower_at_prediction() {
    let folder = Folder::new();
    folder.write("t.libsvm", "0\n1 1:1\n4 2:1\n5 1:1 2:1\n");
    folder.ok("fit t.libsvm -o m --level 0 --lambda 1e-12");
    assert_eq!(folder.pipe("predict m -", "0 1:0.5\n1:1 7:9\n").predictions(), [0.5, 1.0]);
    folder.write("t.txt", "0 0 0\n1 1 0\n4 0 1\n5 1 1\n");
    folder.ok("fit t.txt -o m --target x1 --level 0 --lambda 1e-12");
    assert_eq!(folder.pipe("predict m -", "0.5 0.25\n").predictions(), [1.5]);
}

#[test]
fn score_and_cv_give_the_same_keys() {
    let folder = Folder::with_model();
    folder.write("test.csv", "a,kind,same,y,w\n1,x,1,5,3\n2,x,1,3,1\n3,x,1,,1\n");
    let near = |value: &serde_json::Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-3;
    let score = folder.json("score m test.csv");
    assert!(
        score["rows"] == 2 && near(&score["mse"], 5.0) && near(&score["mae"], 2.0) && near(&score["r2"], -4.0),
        "{score}"
    );
    assert!(near(&folder.json("score m test.csv --weights w")["rmse"], 7_f64.sqrt()));
    let cv = folder.json("cv train.csv --folds 4 --repeats 2 --level 0 --lambda 1e-12");
    assert!(cv["rows"] == 400 && cv["folds"][7]["rows"] == 50 && cv["r2"].as_f64() > Some(0.999), "{cv}");
}

#[test]
fn inspect_lists_inputs_in_order_with_sorted_labels() {
    let folder = Folder::with_model();
    let json = folder.json("inspect m");
    let inputs = json["inputs"].as_array().unwrap();
    let kinds: Vec<_> = inputs.iter().map(|input| json!([input["name"], input["kind"]])).collect();
    assert_eq!(json!(kinds), json!([["a", "numeric"], ["kind", "categorical"], ["same", "numeric"]]));
    assert_eq!(
        (&inputs[1]["labels"], &json["target"], &json["grids"][0]["nodes"]),
        (&json!(["02", "x"]), &json!("y"), &json!(4))
    );
    assert!(folder.ok("inspect m").contains("a (0), kind (0)"));
}

#[test]
fn a_wrong_call_has_status_2_and_bad_input_status_1() {
    let folder = Folder::new();
    folder.fails("fit train.csv", "", 2, "--output");
    folder.fails("fit absent.csv -o m --lambda -1", "", 2, "lambda must be a positive number");
    folder.fails("fit train.csv -o m --time-limit soon", "", 2, "--time-limit");
    folder.fails("fit absent.csv -o m", "", 1, "error: absent.csv: ");
    folder.fails(
        "fit train.csv -o m --target kind --task regression",
        "",
        1,
        "train.csv:2: column 3 (\"kind\"): \"x\" is not a number, and this",
    );
    folder.fails("fit - -o m --weights w", "a,w,y\n\n1,-1,2\n", 1, "line 3: column \"w\": a weight cannot be negative");
    folder.fails("inspect train.csv", "", 1, "train.csv: this is not an opticom model file");
    assert!(folder.ok("completions bash").contains("--time-limit"));
}

#[test]
fn shards_are_one_table_and_a_fault_names_its_file() {
    let folder = Folder::new();
    folder.write("more.csv", "y,same,kind,a,name\n20,1,02,5,s1\n");
    assert_eq!(folder.json("fit train.csv more.csv -o m --level 0 --lambda 1e-12")["rows"], 201);
    folder.fails("fit train.csv more.csv -o more.csv", "", 2, "is also an input");
    folder.write("more.csv", "name,a,kind,same,y\ns1,5,x,1,inf\n");
    folder.fails("fit train.csv more.csv -o m", "", 1, "more.csv");
}
