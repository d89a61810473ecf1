//! Cross-validation and lags on tables that exceed the memory budget.

use crate::Folder;

/// A few batches of a reader.
const ROWS: u32 = 60_000;

/// About uniform on [0, 1), and unrelated to that of any other argument.
fn uniform(row: u32, column: u32) -> f64 {
    (f64::from(row) * 12.9898 + f64::from(column) * 78.233).sin().mul_add(43758.5453, 1e5).fract()
}

fn folder_with(header: &str, mut row: impl FnMut(u32) -> String) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", &format!("{header}\n{}", String::from_iter((0..ROWS).map(|own| row(own) + "\n"))));
    folder
}

fn number(json: &serde_json::Value, key: &str) -> f64 {
    json[key].as_f64().unwrap()
}

#[test]
fn every_row_is_predicted_once_and_no_group_predicts_itself() {
    // `tag` tells the group, whose own effect no other group can tell.
    let folder = folder_with("group,tag,x,y", |row| {
        let (group, x) = (row % 60, uniform(row, 0));
        let y = 3.0 * x + 2.0 * uniform(group, 1) + uniform(row, 2) / 10.0;
        format!("g{group},{},{x},{}", uniform(group, 3), if row % 100 == 7 { -999.0 } else { y })
    });
    let cv = |more: &str| folder.json(&format!("cv t.csv --folds 3 --effort fast {more}"));
    for (split, least, most) in
        [("--ordered", 0.025, 0.04), ("--independent", 0.025, 0.04), ("--group group", 0.5, 0.8)]
    {
        let streamed = cv(&format!("{split} --memory 1MiB"));
        assert!((least..most).contains(&number(&streamed, "rmse")), "{split}: {streamed}");
        assert_eq!(streamed["rows"], ROWS / 100 * 99);
        let sizes = streamed["folds"].as_array().unwrap().iter().map(|fold| number(fold, "rows"));
        assert!(sizes.clone().count() == 3 && sizes.into_iter().all(|rows| (19_000.0..21_000.0).contains(&rows)));
    }
    assert_eq!(cv("--forward --memory 1MiB")["rows"], cv("--forward")["rows"]);
    let text = String::from_utf8(folder.read("t.csv")).unwrap();
    folder.fails("cv - --memory 1MiB", &text, 1, "save it as a file");
}

/// Two runs take turns. Each has `y = f(y[t-1], u[t-2])` and noise with a deviation of 0.029.
fn record(f: fn(f64, f64) -> f64) -> Folder {
    let mut last = [0.0; 2];
    folder_with("t,run,u,y", |row| {
        let (run, earlier) = (row as usize % 2, uniform(row.saturating_sub(4), 0));
        last[run] = f(last[run], earlier) + (uniform(row, 1) - 0.5) / 10.0;
        format!("{},{run},{},{}", row / 2, uniform(row, 0), last[run])
    })
}

#[test]
fn a_long_record_is_fitted_and_scored_across_its_batches() {
    let folder = record(|y, u| 0.6 * y + u * u);
    let fit = "t.csv --lags 2 --group run --effort fast --memory 2MiB";
    let summary = folder.json(&format!("fit {fit} -o m"));
    assert_eq!(summary["skipped_columns"][0]["name"], "t");
    assert!(number(&summary, "estimated_rmse") < 0.031 && number(&summary, "free_run_rmse") < 0.04, "{summary}");
    assert!(number(&folder.json("simulate m t.csv"), "rmse") < 0.04);

    let model = opticom::load_model(folder.0.path().join("m")).unwrap();
    let whole = opticom::read_table(&folder.0.path().join("t.csv").as_path().into(), &Default::default()).unwrap();
    let streamed = folder.ok("predict m t.csv");
    assert!(
        streamed.lines().skip(1).map(|line| line.parse::<f64>().unwrap()).eq(model.predict(&whole).unwrap().values)
    );
}

#[test]
fn grids_learn_from_all_rows_of_a_long_record() {
    let folder = record(|y, u| 0.5 * y + u);
    let fit = "t.csv --lags 2 --group run --effort fast --memory 2MiB --loss huber";
    let summary = folder.json(&format!("fit {fit} -o m"));
    assert_eq!(summary["rows"], ROWS - 4);
    assert!(number(&folder.json("score m t.csv"), "rmse") < 0.031, "{summary}");
    let cv = folder.json(&format!("cv {fit} --folds 2"));
    assert!(cv["rows"] == ROWS - 4 && number(&cv, "rmse") < 0.031, "{cv}");
}
