//! The commands that explain and export, and the pages that document them.

use std::path::Path;
use std::process::Command;

use crate::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs a page's shell blocks in a folder with the examples.
fn run_page(page: &str) -> Folder {
    let (folder, root) = (Folder::new(), Path::new(ROOT));
    let text = std::fs::read_to_string(root.join("docs").join(page)).unwrap();
    let script: String = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    std::fs::create_dir(folder.0.path().join("examples")).unwrap();
    for file in root.join("examples").read_dir().unwrap().map(Result::unwrap).filter(|file| file.path().is_file()) {
        std::fs::copy(file.path(), folder.0.path().join("examples").join(file.file_name())).unwrap();
    }
    // Of Cargo's commands, only running the program is done. Benchmarks are left out.
    let script = script.replace("cargo run --release -p opticom-cli --no-default-features --", "opticom");
    let script = script.replace("python benchmarks/", ": ");
    let script = format!("opticom() {{ \"$OPTICOM\" \"$@\"; }}\ncargo() {{ :; }}\n{script}");
    let mut shell = Command::new("sh");
    let output = shell.args(["-ec", &script]).env("OPTICOM", env!("CARGO_BIN_EXE_opticom")).current_dir(&folder.0);
    let output = output.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

/// The header, and the numbers in the columns from `first` on.
fn table(folder: &Folder, name: &str, first: usize) -> (String, Vec<Vec<f64>>) {
    let text = String::from_utf8(folder.read(name)).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    let numbers = |line: &str| line.split(',').skip(first).map(|cell| cell.parse().unwrap()).collect();
    (header.to_owned(), rows.lines().map(numbers).collect())
}

#[test]
fn the_other_pages_run() {
    assert_eq!(table(&run_page("../README.md"), "prices.csv", 0).0, "prediction,lower,upper");
    assert_eq!(table(&run_page("command-line.md"), "prices.csv", 1).0, "district,prediction");
    assert_eq!(run_page("large-data.md").json("inspect logs.opticom")["rows"], 3000);
    assert_eq!(run_page("paper.md").json("inspect m.opticom")["method"], "opticom");
}

#[test]
fn the_page_on_targets_runs() {
    let folder = run_page("targets.md");
    let (header, bands) = table(&folder, "bands.csv", 1);
    assert_eq!(header, "prediction,quantile_0.1,quantile_0.5,quantile_0.9");
    assert!(bands.iter().all(|row| row[0] < row[1] && row[1] < row[2]));
    let (_, chances) = table(&folder, "districts.csv", 1);
    assert!(chances.iter().all(|row| row.len() == 5 && (row.iter().sum::<f64>() - 1.0).abs() < 1e-9));
}

#[test]
fn the_page_on_explaining_runs() {
    let folder = run_page("explain.md");
    let explanation: serde_json::Value = serde_json::from_slice(&folder.read("explanation.json")).unwrap();
    let area = &explanation["inputs"][0];
    assert_eq!(area["name"], "area_m2");
    assert!(["importance", "sobol_first", "sobol_total"].iter().all(|&key| area[key].as_f64().unwrap() > 0.3));
    assert!(explanation["interactions"][0]["strength"].as_f64().unwrap() > 0.0);
    assert!(folder.read("report.html").starts_with(b"<!doctype html>"));
    let (header, rows) = table(&folder, "contributions.csv", 0);
    assert!(header.starts_with("prediction,baseline,contribution_area_m2,") && rows.len() == 1000);
    assert!(rows.iter().all(|row| (row[1..].iter().sum::<f64>() / row[0] - 1.0).abs() < 1e-12));
}

#[test]
fn the_page_on_gradients_runs() {
    let (header, rows) = table(&run_page("gradients.md"), "gradients.csv", 0);
    assert!(header.starts_with("prediction,gradient_area_m2,") && !header.contains("district"));
    // The true price of the last square metre is about 2,600 on average.
    assert!((2000.0..3200.0).contains(&(rows.iter().map(|row| row[1]).sum::<f64>() / 1000.0)));
}

#[test]
fn the_page_on_intervals_runs() {
    let folder = run_page("intervals.md");
    let ((header, rows), (_, prices)) =
        (table(&folder, "intervals.csv", 0), table(&folder, "examples/houses-new.csv", 7));
    assert_eq!(header, "prediction,lower,upper,std");
    let square =
        rows.iter().zip(&prices).map(|(row, price)| ((price[0] - row[0]) / row[3]).powi(2)).sum::<f64>() / 1000.0;
    assert!((0.7..1.4).contains(&square), "{square}");
    let covered = rows.iter().zip(prices).filter(|(row, price)| (row[1]..=row[2]).contains(&price[0])).count();
    assert!((850..950).contains(&covered), "{covered}");
}

#[test]
fn the_page_on_exports_runs() {
    let folder = run_page("export.md");
    let (theirs, ours) = (folder.read("prices.txt"), folder.ok("predict houses.opticom examples/houses-new.csv"));
    let numbers = |text: &str| -> Vec<f64> { text.lines().filter_map(|line| line.parse().ok()).collect() };
    let (theirs, ours) = (numbers(str::from_utf8(&theirs).unwrap()), numbers(&ours));
    assert!(theirs.len() == 1000 && theirs.iter().zip(ours).all(|(theirs, ours)| (theirs / ours - 1.0).abs() < 1e-12));
}

#[test]
fn the_page_on_lags_runs() {
    let folder = run_page("narx.md");
    assert_eq!(table(&folder, "run.csv", 0).1.len(), 1000);
    assert!(folder.json("simulate noisy.opticom examples/plant-new.csv")["rmse"].as_f64().unwrap() < 0.25);

    assert!(folder.ok("inspect noisy.opticom").contains("Free-run RMSE"));
    folder.ok("fit examples/plant.csv --lags 1 --target y --target u --effort fast -o both");
    assert!(folder.ok("simulate both examples/plant-new.csv").starts_with("prediction_y,prediction_u\n"));
    assert_eq!(folder.json("simulate both examples/plant-new.csv")["targets"]["u"]["rows"], 999);

    // Lags reach across the batches in which a long file is read.
    let rows = String::from_utf8(folder.read("examples/plant-new.csv")).unwrap();
    folder.write("long.csv", &format!("t,u,y\n{}", rows.split_once('\n').unwrap().1.repeat(200)));
    folder.ok("predict plant.opticom long.csv --keep t -o long-out.csv");
    let (header, rows) = table(&folder, "long-out.csv", 0);
    assert!(header == "t,prediction" && rows.len() == 200_000);
    assert!(rows[1000..].chunks(1000).all(|repeat| repeat == &rows[1000..2000]));
}

#[test]
fn wrong_calls_are_refused() {
    let folder = Folder::with_model();
    folder.fails("predict m train.csv --interval 90", "", 2, "between 0 and 1");
    folder.fails("predict m train.csv --interval 0.9", "", 1, "held out no rows");
    folder.fails("export m --to c --name 2x", "", 2, "cannot start a C name");
    folder.fails("export m --to json --float", "", 2, "belongs to --to c");
    folder.fails("export m --to json -o m", "", 2, "also an input");
    folder.fails("explain m train.csv -o train.csv", "", 2, "also an input");
    folder.fails("simulate m train.csv", "", 1, "no lags");
    folder.fails("fit train.csv -o n --lags many", "", 2, "expected lags such as");
}

/// Lists what a browser made of `report.html` in a frame of each width.
const PROBE: &str = "<iframe src=report.html width=360></iframe><iframe src=report.html width=1280></iframe><script>
onload = () => document.body.textContent = [...document.querySelectorAll('iframe')].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  const charts = [...page.querySelectorAll('svg')].filter(chart => chart.getBoundingClientRect().width > 250);
  return [page.title, 'charts ' + (charts.length >= 5), 'fits ' + (root.scrollWidth <= root.clientWidth),
    'foreign ' + page.querySelectorAll('script,img,link,iframe').length,
    'loaded ' + frame.contentWindow.performance.getEntriesByType('resource').length].join('; ');
}).join('|');
</script>";

#[test]
#[ignore = "needs chromium on the PATH"]
fn a_browser_shows_the_report_at_phone_and_desktop_width() {
    let folder = Folder::new();
    let row = |i: u32| format!("{},<img src=x{}>,{}\n", i % 47, i % 3, i % 47 * (1 + i % 3));
    let header = format!("{},</svg><script>0</script>,</title><img src=y>\n", "long".repeat(40));
    folder.write("odd.csv", &(header + &(0..600).map(row).collect::<String>()));
    folder.write("probe.html", PROBE);
    folder.ok("fit odd.csv -o m --effort fast");
    folder.ok("explain m odd.csv -o report.html");
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom";
    let output = Command::new("chromium")
        .args(flags.split_whitespace().chain(is_root.then_some("--no-sandbox")))
        .arg(format!("--user-data-dir={}", folder.0.path().join("profile").display()))
        .arg(folder.0.path().join("probe.html"))
        .output();
    let page = String::from_utf8(output.unwrap().stdout).unwrap();
    let expected = "What predicts &lt;/title&gt;&lt;img src=y&gt;; charts true; fits true; foreign 0; loaded 0";
    assert!(page.contains(&[expected; 2].join("|")), "{page}");
}

#[test]
fn chosen_lines_get_a_waterfall_and_onnx_is_written() {
    let folder = Folder::new();
    let rows: String = (0..300_u32).map(|i| format!("{},{},{}\n", i % 17, i % 7, i % 17 * (1 + i % 7))).collect();
    folder.write("t.csv", &format!("a,b,y\n{rows}"));
    folder.ok("fit t.csv -o m --effort fast");
    folder.ok("explain m t.csv --lines 2,20 -o report.html");
    let page = String::from_utf8(folder.read("report.html")).unwrap();
    assert!(page.contains("<b>Line 20</b>") && page.contains("a = 1<") && page.contains("b = 4<"));
    assert_eq!(page.matches("<b>Line ").count(), 2);
    folder.ok("export m --to onnx -o m.onnx");
    // The first field of a ModelProto is its IR version.
    assert_eq!(folder.read("m.onnx")[..2], [8, 8]);
}
