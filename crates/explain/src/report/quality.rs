//! The report's section on how well the model fits.

use opticom_model::{Model, Objective};

use super::charts;
use super::plot::{Plot, Scale};
use super::text::{counted, escape, figure, figures, grouped, number, percent, section, shorten};
use crate::{ClassQuality, Explanation};

const TITLE: &str = "How well it fits";
const WITHOUT_ROWS: &str = "Give the report rows with their targets to see the errors plotted.";
/// The commonest classes that the confusion matrix shows.
const CLASSES: usize = 12;

fn tiles<'a>(tiles: impl IntoIterator<Item = (Option<String>, &'a str)>, model: &Model) -> String {
    let tile = |(value, name): (Option<String>, &str)| Some(format!("<div><b>{}</b>{name}</div>", value?));
    let notes = model.report.notes.iter().map(|note| format!("<p class='note'>{}</p>", escape(note)));
    format!(
        "<div class='tiles'>{}</div>{}",
        String::from_iter(tiles.into_iter().filter_map(tile)),
        String::from_iter(notes)
    )
}

fn lead(rows: usize, drawn: usize) -> String {
    let plotted =
        if drawn < rows { format!(", of which {} are plotted", grouped(drawn as u64)) } else { String::new() };
    format!("Measured on the {} given{plotted}. Training rows look better than new ones will.", counted(rows, "row"))
}

/// `suffix` ends the title.
pub(super) fn of_regression(model: &Model, explanation: &Explanation, suffix: &str) -> String {
    let (report, quality, title) = (&model.report, explanation.quality.as_ref(), &format!("{TITLE}{suffix}"));
    let loss = format!("mean {} to expect", report.loss.name());
    let shown = [
        (report.estimated_loss.filter(|_| report.loss != Objective::Squared).map(number), loss.as_str()),
        (quality.and_then(|quality| quality.loss).map(number), "the same on these rows"),
        (report.estimated_rmse.map(number), "RMSE to expect"),
        (Some(number(report.target_deviation)), "RMSE of the mean alone"),
        (quality.map(|quality| number(quality.rmse)), "RMSE on these rows"),
        (quality.map(|quality| number(quality.mae)), "mean absolute error"),
        (quality.and_then(|quality| quality.r2).map(|r2| format!("{r2:.3}").replace('-', "−")), "R² on these rows"),
    ];
    let mut body = tiles(shown, model);
    let Some(quality) = quality else { return section(title, WITHOUT_ROWS, &body) };
    let names = ["expected", "actual"];
    let deciles = (report.loss.variance_power(None).is_some()).then(|| {
        figure(
            "Actual against expected",
            "by decile",
            &on_diagonal(&[&quality.deciles], names, "Actual against expected"),
        )
    });
    body += &figures(deciles.into_iter().chain([
        figure("Predicted against actual", "", &charts::predicted_against_actual(quality)),
        figure("Residuals", "", &charts::residuals_against_predicted(quality)),
        figure("Size of the residuals", "", &charts::residual_histogram(quality)),
    ]));
    let shares = Vec::from_iter(
        model
            .output_names()
            .iter()
            .zip(&quality.shares_below)
            .map(|(level, &share)| format!("{} under the quantile {level}", percent(share))),
    );
    if !shares.is_empty() {
        body += &format!("<p class='after'>Of the targets, {}.</p>", shares.join(", "));
    }
    section(title, &lead(quality.rows, quality.actual.len()), &body)
}

pub(super) fn of_classifier(model: &Model, quality: Option<&ClassQuality>) -> String {
    let entropy = model.report.class_shares.iter().filter(|&&share| share > 0.0).map(|share| -share * share.ln()).sum();
    let auc = quality.filter(|_| model.output_count() == 2).and_then(|quality| quality.curves[0].auc);
    let shown = [
        (model.report.estimated_loss.map(number), "log loss to expect"),
        (Some(number(entropy)), "log loss of the shares alone"),
        (quality.map(|quality| number(quality.log_loss)), "log loss on these rows"),
        (quality.map(|quality| percent(quality.accuracy)), "accuracy"),
        (auc.map(|auc| format!("{auc:.3}")), "area under the ROC curve"),
    ];
    let mut body = tiles(shown, model);
    let Some(quality) = quality else { return section(TITLE, WITHOUT_ROWS, &body) };
    let aside = match &quality.curves[..] {
        [only] => escape(&shorten(&only.label, 20)),
        _ => "one line a class".to_owned(),
    };
    let calibrations = Vec::from_iter(quality.curves.iter().map(|own| &own.calibration[..]));
    let rocs = Vec::from_iter(quality.curves.iter().map(|own| &own.roc[..]));
    body += &figures([
        figure(
            "Calibration",
            &aside,
            &on_diagonal(&calibrations, ["predicted probability", "actual share"], "Calibration"),
        ),
        figure("ROC curve", &aside, &on_diagonal(&rocs, ["false positive rate", "true positive rate"], "ROC curve")),
        figure("Confusion matrix", "% of each actual class", &confusion(&model.output_names(), &quality.confusion)),
    ]);
    section(TITLE, &lead(quality.rows, quality.rows), &body)
}

/// Curves beside the diagonal. Those of few points show them.
fn on_diagonal(curves: &[&[[f64; 2]]], names: [&str; 2], description: &str) -> String {
    let scale = Scale::around(curves.iter().flat_map(|curve| curve.as_flattened()).copied().chain([0.0]), 0.03);
    let (low, high) = (scale.low, scale.high);
    let mut plot = Plot::new(scale.clone(), scale, 230.0, names);
    plot.line("guide", [(low, low), (high, high)]);
    for curve in curves.iter().filter(|curve| !curve.is_empty()) {
        let points = || curve.iter().map(|&point| point.into());
        plot.line(if curves.len() > 1 { "curve thin" } else { "curve" }, points());
        if curve.len() <= 10 && curves.len() == 1 {
            plot.dots("marks", 2.8, points());
        }
    }
    plot.finish(description)
}

fn confusion(labels: &[String], weights: &[Vec<f64>]) -> String {
    let total = |class: usize| weights[class].iter().sum::<f64>();
    let mut classes = Vec::from_iter(0..labels.len());
    classes.sort_by(|&a, &b| total(b).total_cmp(&total(a)));
    classes.truncate(CLASSES);
    classes.sort_unstable();
    let names = |most: usize| classes.iter().map(move |&class| shorten(&labels[class], most));
    let (x, y) = (Scale::of_cells(names((28 / classes.len()).max(2))), Scale::of_cells(names(12).rev()));
    let mut plot = Plot::new(x, y, 230.0, ["predicted", "actual"]);
    for (y, &actual) in (0..).map(f64::from).zip(classes.iter().rev()) {
        for (x, &predicted) in (0..).map(f64::from).zip(&classes).filter(|(_, own)| weights[actual][**own] > 0.0) {
            let (share, cell) = (weights[actual][predicted] / total(actual), plot.outline((x, y), (x + 1.0, y + 1.0)));
            plot.add(format!("<path class='above' opacity='{:.2}' d='{cell}'/>", 0.05 + 0.55 * share));
            let (x, y) = (plot.across(x + 0.5), plot.up(y + 0.5) + 3.7);
            plot.add(format!("<text class='x' x='{x:.1}' y='{y:.1}'>{:.0}</text>", 100.0 * share));
        }
    }
    plot.finish("Confusion matrix")
}
