//! Tables with more rows than a search may keep. A tight budget makes 100,000 rows such a table.

use std::fmt::Write;
use std::path::Path;

use opticom::stream::{Data, Shards};
use opticom::{Column, Dataset, Effort, Model, Monitor, Options, ReadOptions, Roles, Table, Unwatched};

use crate::{Rows, assert_below, excess, normal, rng};

const ROWS: usize = 100_000;

/// The sample has about 5,000 rows, and a file of over 90,000 rows goes to disk.
fn tight() -> Options {
    Options { memory: Some(11 << 20), effort: Effort::Fast, ..Options::default() }
}

fn truth(x: &[f64]) -> f64 {
    4.0 * (3.0 * x[0] * x[1]).sin() + 3.0 * x[2] * x[2]
}

fn csv(rows: &Rows, range: std::ops::Range<usize>) -> String {
    let mut text = String::from("x0,x1,x2,y\n");
    for (x, y) in rows.x[range.clone()].iter().zip(&rows.y[range]) {
        writeln!(text, "{},{},{},{y}", x[0], x[1], x[2]).unwrap();
    }
    text
}

fn read(path: &Path, options: &Options) -> Result<Data, opticom::Error> {
    Data::read(Shards::new([path], ReadOptions::default())?, &Roles::default(), options, &Unwatched, |_, _| {})
}

fn shards(texts: &[String]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in texts.iter().enumerate() {
        std::fs::write(folder.path().join(format!("part-{number}.csv")), text).unwrap();
    }
    folder
}

fn streamed(texts: &[String], options: &Options) -> Model {
    read(shards(texts).path(), options).unwrap().fit(options, &Unwatched).unwrap()
}

#[test]
fn rows_beyond_the_sample_lower_the_error_and_the_estimate_stays_honest() {
    let [few, many] = [30_000, 480_000].map(|rows| Rows::draw(rows, 3, truth, 1.0, 1).fit_with(&tight()));
    assert_below(excess(&many, truth), 0.5 * excess(&few, truth));
    assert_below((many.report.estimated_rmse.unwrap() - 1.0).abs(), 0.08);
    assert_eq!(many.report.rows, 480_000);
}

#[test]
fn shards_on_disk_give_the_model_of_the_table_in_memory_on_any_threads() {
    let rows = Rows::draw(ROWS, 3, truth, 1.0, 2);
    let texts = [0..70_001, 70_001..70_001, 70_001..ROWS].map(|range| csv(&rows, range));
    let from_disk = streamed(&texts, &Options { threads: Some(1), ..tight() });
    let in_memory = rows.fit_with(&Options { threads: Some(3), ..tight() });
    assert!(from_disk.report.notes[0].contains("passes over all rows"));
    assert_eq!(rows.predicted(&from_disk), rows.predicted(&in_memory));
}

#[test]
fn sorted_rows_fit_as_well_as_shuffled_ones() {
    let rows = Rows::draw(ROWS, 3, truth, 1.0, 3);
    let shuffled = excess(&rows.fit_with(&tight()), truth);
    for keys in [rows.y.clone(), rows.x.iter().map(|x| x[0]).collect()] {
        let mut order = Vec::from_iter(0..ROWS);
        order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        let sorted = opticom::fit(&rows.dataset().select(&order), &tight()).unwrap();
        assert_below(excess(&sorted, truth), 1.5 * shuffled);
    }
}

#[test]
fn a_label_and_a_range_of_the_last_shard_are_learned() {
    let (mut rng, mut texts) = (rng(4), [String::from("x,kind,y\n"), String::from("kind,x,y\n")]);
    for row in 0..3 * ROWS / 2 {
        let x = (row % 1000) as f64 / 1000.0;
        writeln!(texts[0], "{x},{},{:.3}", ["old", "older"][row % 7 / 4], x + 0.3 * normal(&mut rng)).unwrap();
    }
    for row in 0..40 {
        writeln!(texts[1], "new,0.5,{}", 2.0 + 0.3 * normal(&mut rng)).unwrap();
        writeln!(texts[1], "old,{},{}", 2.0 + f64::from(row) / 40.0, -0.5 + 0.3 * normal(&mut rng)).unwrap();
    }
    let new = Table::new(vec![Column::numeric("x", [0.5, 2.5]), Column::categorical("kind", ["new", "old"])]);
    let predictions = streamed(&texts, &tight()).predict(&new.unwrap()).unwrap();
    assert_below((predictions.values[0] - 2.0).abs(), 0.3);
    assert_below((predictions.values[1] + 0.5).abs(), 0.3);
    assert_eq!(predictions.outside, 0);
}

#[test]
fn coded_targets_outside_the_sample_are_left_out() {
    let mut rows = Rows::draw(ROWS, 3, truth, 1.0, 5);
    let clean = excess(&rows.fit_with(&tight()), truth);
    (rows.y[41_000], rows.y[77_777]) = (99_999.0, -9999.0);
    let model = rows.fit_with(&tight());
    assert_eq!(model.report.adaptive.as_ref().unwrap().wild_lines, [41_001, 77_778]);
    assert_below(excess(&model, truth), 1.2 * clean);
}

#[test]
fn a_skewed_target_is_refined_towards_its_mean() {
    let mean = |x: &[f64]| (3.0 * x[0] + 2.0 * x[1] + 0.125).exp();
    let mut rows = Rows::draw(2 * ROWS, 2, |x| 3.0 * x[0] + 2.0 * x[1], 0.5, 6);
    rows.y.iter_mut().for_each(|y| *y = y.exp());
    assert_below(excess(&rows.fit_with(&tight()), mean), 0.6);
}

#[test]
fn weights_missing_values_and_a_size_limit_hold() {
    let mut rows = Rows::draw(ROWS, 3, truth, 0.3, 7);
    rows.x.iter_mut().step_by(10).for_each(|x| x[2] = f64::NAN);
    // Rows of weight 3 lie 1 above the truth, and those of weight 1 lie 3 below it.
    let is_heavy = |row: usize| row % 20 < 10;
    let y = Column::numeric("y", (0..ROWS).map(|row| rows.y[row] + if is_heavy(row) { 1.0 } else { -3.0 }));
    let weights = Column::numeric("w", (0..ROWS).map(|row| if is_heavy(row) { 3.0 } else { 1.0 }));
    let data = Dataset::new(rows.table(), y, Some(weights), None).unwrap();
    let model = opticom::fit(&data, &Options { max_size: Some(16 << 10), ..tight() }).unwrap();
    assert!(opticom::io::encoded_size(&model) <= 16 << 10);
    assert!(model.report.notes[0].contains("passes over all rows"));
    assert_below(excess(&model, truth), 0.1);
    assert_below((model.predict_row(&[0.5, 0.5, f64::NAN]) - truth(&[0.5, 0.5, 0.0]) - 1.0).abs(), 0.15);
}

#[test]
fn groups_do_not_flatter_the_estimate() {
    // Each group has its own value of x1 and its own offset, which says nothing about a new group.
    let mut rows = Rows::draw(ROWS, 2, |x| 2.0 * x[0], 0.1, 8);
    let groups = Rows::draw(400, 1, |_| 0.0, 1.0, 9);
    for (row, (x, y)) in rows.x.iter_mut().zip(&mut rows.y).enumerate() {
        (x[1], *y) = (groups.x[row % 400][0], *y + groups.y[row % 400]);
    }
    let group = Column::numeric("group", (0..ROWS).map(|row| (row % 400) as f64));
    let data = Dataset::new(rows.table(), Column::numeric("y", rows.y.clone()), None, Some(group)).unwrap();
    let model = opticom::fit(&data, &tight()).unwrap();
    assert_below(0.75, model.report.estimated_rmse.unwrap());
    assert_below(excess(&model, |x| 2.0 * x[0]), 0.35);
}

#[test]
fn the_papers_method_streams_to_the_same_function() {
    let rows = Rows::draw(ROWS, 3, truth, 1.0, 10);
    let options = Options { level: Some(2), lambda: Some(1e-5), ..tight() };
    let from_disk = streamed(&[csv(&rows, 0..ROWS)], &options);
    assert_below(crate::rmse(&rows.predicted(&from_disk), &rows.predicted(&rows.fit_with(&options))), 2e-3);
    let searched = streamed(&[csv(&rows, 0..ROWS)], &Options { lambda: None, ..options });
    assert_below((searched.report.estimated_rmse.unwrap() - 1.0).abs(), 0.05);
}

#[test]
fn a_file_that_changes_is_an_error() {
    let folder = shards(&[csv(&Rows::draw(ROWS, 3, truth, 1.0, 11), 0..ROWS)]);
    let data = read(folder.path(), &tight()).unwrap();
    std::fs::write(folder.path().join("part-0.csv"), "x0,x1,x2,y\n").unwrap();
    let message = data.fit(&tight(), &Unwatched).unwrap_err().to_string();
    assert!(message.ends_with("part-0.csv: the file changed during the fit"), "{message}");
}

#[test]
fn a_stopped_pass_keeps_the_model_so_far() {
    struct StopInPass(std::sync::atomic::AtomicBool);
    impl Monitor for StopInPass {
        fn rows(&self, _: u64) {
            self.0.store(true, std::sync::atomic::Ordering::Relaxed);
        }

        fn should_stop(&self) -> bool {
            self.0.load(std::sync::atomic::Ordering::Relaxed)
        }
    }
    let data = Rows::draw(ROWS, 3, truth, 1.0, 12).dataset();
    let model = opticom::fit_watched(&data, &tight(), &StopInPass(false.into())).unwrap();
    assert!(model.report.adaptive.as_ref().unwrap().stopped_early);
    assert_below(excess(&model, truth), 0.2);
}
