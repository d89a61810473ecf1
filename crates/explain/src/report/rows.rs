//! The report's section on single rows.

use opticom_model::{Input, Model};

use super::plot::{Plot, Scale};
use super::text::{escape, figure, figures, grouped, number, percent, section, shorten, time};
use crate::{Explanation, Miss, Step, Waterfall};

/// The height of one step.
const STEP_HEIGHT: f64 = 20.0;

pub(super) fn single_rows(model: &Model, Explanation { worst, waterfalls, .. }: &Explanation) -> String {
    if worst.is_empty() && waterfalls.is_empty() {
        return String::new();
    }
    let unit = match (model.classes(), &model.exposure) {
        (Some(_), _) => "log-odds",
        (_, Some(_)) => "rate",
        _ => "prediction",
    };
    let chart = |own: &Waterfall| {
        let end = own.baseline + own.rest + own.steps.iter().map(|step| step.value).sum::<f64>();
        let aside = format!("{}: {} → {}", escape(&shorten(&own.output, 14)), number(own.baseline), number(end));
        figure(&format!("Line {}", grouped(own.line)), &aside, &waterfall(model, own))
    };
    let lead = format!(
        "Each waterfall leads from the mean {unit} to that of one row, input by input. \
         Lines are those of the file, or else the rows counted from 1."
    );
    section("Single rows", &lead, &(figures(waterfalls.iter().map(chart)) + &listing(model, worst)))
}

fn listing(model: &Model, worst: &[Miss]) -> String {
    let row = |&Miss { line, actual, predicted, probability, .. }: &Miss| {
        let [a, b] = [actual, predicted].map(|value| match model.classes() {
            Some(classes) => escape(&classes.labels[value as usize]),
            None => number(value),
        });
        format!(
            "<tr><th>{}<td>{a}<td>{b}<td>{}",
            grouped(line),
            probability.map_or_else(|| number(actual - predicted), percent)
        )
    };
    let last = if model.classes().is_some() { "Chance given to the actual" } else { "Actual − predicted" };
    match worst {
        [] => String::new(),
        _ => format!(
            "<table><thead><tr><th>Worst predicted line<th>Actual<th>Predicted<th>{last}</thead>{}</table>",
            String::from_iter(worst.iter().map(row))
        ),
    }
}

fn waterfall(model: &Model, Waterfall { line, baseline, steps, rest, .. }: &Waterfall) -> String {
    let name = |step: &Step| {
        let input = &model.inputs[step.input];
        format!("{} = {}", shorten(&input.name, 12), cell(input, step.cell))
    };
    let others = (*rest != 0.0).then(|| ("all others".to_owned(), *rest));
    let (names, values): (Vec<_>, Vec<_>) = steps.iter().map(|step| (name(step), step.value)).chain(others).unzip();
    let mut ends = vec![*baseline];
    values.iter().for_each(|value| ends.push(ends[ends.len() - 1] + value));
    let (x, y) = (Scale::around(ends.iter().copied(), 0.06), Scale::of_cells(names.into_iter().rev()));
    let mut plot = Plot::new(x, y, STEP_HEIGHT * values.len().max(1) as f64, ["", ""]);
    for (pair, above) in ends.windows(2).zip(0..) {
        let top = plot.y.high - f64::from(above);
        plot.path(
            if pair[1] > pair[0] { "above" } else { "below" },
            &plot.outline((pair[0], top - 0.85), (pair[1], top - 0.15)),
        );
    }
    plot.line("guide", [(*baseline, 0.0), (*baseline, plot.y.high)]);
    plot.finish(&format!("Contributions to line {line}"))
}

fn cell(input: &Input, cell: Option<f64>) -> String {
    match (cell, input.categorical(), input.numeric()) {
        (None, ..) => "missing".to_owned(),
        (Some(..0.0), Some(_), _) => "unseen".to_owned(),
        (Some(code), Some(known), _) => shorten(&known.labels[code as usize], 10),
        (Some(seconds), _, Some(range)) if range.time => time(seconds, range.max - range.min),
        (Some(value), ..) => number(value),
    }
}
