//! Classes, rates, quantiles and several targets, from files.

use serde_json::json;

use super::Folder;

/// `rows.csv`, whose targets all rise with a. Each is the last column of its own file too.
fn folder(rows: u32) -> Folder {
    let folder = Folder::new();
    let row = |row: u32| {
        let (a, years) = (f64::from(row * 37 % 1009) / 1009.0, 1 + row % 3);
        let grade = ["=low", "Mid", "top"][((3.0 * a + f64::from(row % 5) / 9.0) as usize).min(2)];
        format!(
            "{a},{years},{grade},{},{},{}\n",
            a + f64::from(row % 7) / 20.0 > 0.6,
            years * (2.0 * a).exp().round() as u32,
            100.0 * a
        )
    };
    folder.write("rows.csv", &format!("a,years,grade,sold,claims,cost\n{}", String::from_iter((0..rows).map(row))));
    folder.write("new.csv", "a,years\n0.05,2\n0.95,3\n");
    folder
}

/// The command that fits these targets from a alone.
fn fit(targets: &[&str], more: &str) -> String {
    let others = ["years", "grade", "sold", "claims", "cost"].into_iter().filter(|name| !targets.contains(name));
    format!("rows.csv --target {} --ignore {}{more}", targets.join(" --target "), Vec::from_iter(others).join(","))
}

fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

fn number(cell: &str) -> f64 {
    cell.parse().unwrap()
}

#[test]
fn labels_and_flags_give_a_classifier() {
    let folder = folder(600);
    let summary = folder.json(&format!("fit {} -o m", fit(&["grade"], "")));
    assert_eq!((&summary["classes"], &summary["estimated_rmse"]), (&json!(["=low", "Mid", "top"]), &json!(null)));
    let out = folder.ok("predict m new.csv --gradient");
    let header =
        "prediction,probability_=low,probability_Mid,probability_top,gradient_a_=low,gradient_a_Mid,gradient_a_top";
    assert_eq!((out.lines().next().unwrap(), cells(&out)[1][0], cells(&out)[2][0]), (header, "'=low", "top"));
    let score = folder.json("score m rows.csv");
    assert!(score["accuracy"].as_f64().unwrap() > 0.8 && score.get("auc").is_none() && score.get("mse").is_none());
    folder.fails("predict m new.csv --interval 0.9", "", 1, "a classifier has no intervals");
    let page = folder.ok("explain m rows.csv -o -");
    assert!(
        ["Calibration", "ROC curve", "Confusion matrix", "odds of <b>Mid</b>"].iter().all(|part| page.contains(part))
    );

    assert_eq!(folder.json(&format!("fit {} -o m", fit(&["sold"], "")))["label_type"], "flag");
    assert!(folder.json(&format!("cv {} --folds 3", fit(&["sold"], "")))["auc"].as_f64().unwrap() > 0.95);
    assert_eq!(folder.json(&format!("fit {} -o m", fit(&["sold"], " --task regression")))["task"], "regression");
    assert_eq!(
        folder.json(&format!("fit {} -o m", fit(&["years"], " --task classification")))["classes"],
        json!(["1", "2", "3"])
    );
}

#[test]
fn a_stream_of_classes_merges_their_spellings_and_gaps() {
    let folder = Folder::new();
    let class = |row: u32| match row {
        29_000 => "rare",
        _ if row % 997 == 1 => "NA",
        _ if row % 997 == 2 && row % 100 < 50 => "Small",
        _ => ["small", "large"][row as usize % 100 / 50],
    };
    folder.write(
        "big.csv",
        &format!("a,y\n{}", String::from_iter((0..30_000).map(|row| format!("{},{}\n", row % 100, class(row))))),
    );
    for memory in ["1GiB", "200KiB"] {
        let summary = folder.json(&format!("fit big.csv -o m --memory {memory}"));
        assert_eq!(summary["classes"], json!(["large", "rare", "small"]));
        assert_eq!(summary["notes"].to_string().contains("passes"), memory != "1GiB");
        assert!(folder.json("score m big.csv")["log_loss"].as_f64().unwrap() < 0.01);
    }
}

#[test]
fn a_slip_in_a_numeric_target_is_no_class() {
    let folder = Folder::new();
    for numbers in [2, 50] {
        let cell = |row: u32| if row == 7 { "1O".to_owned() } else { (row % numbers).to_string() };
        let rows = String::from_iter((0..40).map(|row| format!("{},{}\n", row * 7 % 13, cell(row))));
        folder.fails("fit - -o m", &format!("a,y\n{rows}"), 1, ":9: column 2 (\"y\"): \"1O\" is not a number");
    }
    folder.fails("fit - -o m", "a,y\n1,yes\n2,yes\n3,yes\n", 1, "only one class");
    folder.fails("fit train.csv -o m --target name", "", 1, "no classes to learn");
}

#[test]
fn a_model_remembers_its_exposure() {
    let folder = folder(9000);
    for memory in ["1GiB", "200KiB"] {
        let summary = folder.ok(&format!("fit {} -o m --memory {memory}", fit(&["claims"], " --exposure years")));
        assert!(summary.contains("Exposure") && summary.contains("Poisson deviance"), "{summary}");
        let out = folder.ok("predict m new.csv");
        let rows = cells(&out);
        assert_eq!(rows[0], ["prediction", "rate"]);
        assert!(
            (number(rows[2][0]) / number(rows[2][1]) - 3.0).abs() < 1e-12 && (number(rows[2][1]) - 7.0).abs() < 0.5,
            "{out}"
        );
    }
    assert!(folder.json("score m rows.csv")["loss"].as_f64().unwrap() < 0.05);
    assert!(folder.ok("explain m rows.csv -o -").contains("Actual against expected"));
    assert!(folder.pipe("predict m -", "a\n0.5\n").err.contains("so the exposure is 1"));
    folder.fails("predict m -", "a,years\n0.5,1\n0.5,-1\n", 1, "line 3: column \"years\": an exposure must be");
    folder.fails("fit - -o m --exposure e", "a,e,y\n1,1,0\n2,0,1\n", 1, "line 3: column \"e\": the exposure is 0");
    folder.fails("fit - -o m --loss poisson", "a,y\n1,1\n2,-1\n", 1, "line 3: column \"y\": the Poisson loss");
}

#[test]
fn quantiles_and_targets_have_a_column_each() {
    let folder = folder(9000);
    folder.ok(&format!("fit {} -o m", fit(&["claims"], " --quantiles 0.9,0.4,0.1 --increasing a")));
    let out = folder.ok("predict m new.csv");
    assert_eq!(cells(&out)[0], ["prediction", "quantile_0.1", "quantile_0.4", "quantile_0.9"]);
    assert_eq!(
        cells(&out)[2][1..].iter().map(|cell| (number(cell) / 7.0).round()).collect::<Vec<_>>(),
        [1.0, 2.0, 3.0]
    );
    for memory in ["1GiB", "200KiB"] {
        folder.ok(&format!("fit {} -o m --memory {memory}", fit(&["cost", "claims"], "")));
        let out = folder.ok("predict m new.csv --interval 0.9");
        assert_eq!(
            cells(&out)[0],
            ["prediction_cost", "prediction_claims", "lower_cost", "upper_cost", "lower_claims", "upper_claims"]
        );
        assert!(folder.json("score m rows.csv")["targets"]["cost"]["rmse"].as_f64().unwrap() < 0.01);
    }
}

#[test]
fn settings_that_do_not_suit_the_target_say_so() {
    let folder = folder(60);
    let wrong = [
        ("grade", " --method opticom", 1, "classes need the adaptive method"),
        ("cost", " --level 2 --loss gamma", 2, "only fit the squared error"),
        ("cost", " --quantiles 1.5", 2, "between 0 and 1"),
        ("cost", " --loss huber --power 1.2", 2, "belongs to Tweedie's"),
        ("cost", " --increasing b", 1, "\"b\" cannot be monotone"),
        ("grade", " --increasing a", 1, "more than two classes"),
        ("cost", " --exposure years --loss absolute", 1, "only a mean"),
    ];
    for (target, more, status, message) in wrong {
        folder.fails(&format!("fit {} -o m", fit(&[target], more)), "", status, message);
    }
}
