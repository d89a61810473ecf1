//! What `fit` and `inspect` say about a model.

use opticom::io::format_time;
use opticom::model::{Input, InputKind, Link};
use opticom::{Extrapolation, Method, Model};
use serde_json::{Value, json};

use crate::output::{aligned, count, plain, rounded, significant};

/// The inputs that a fit's summary lists.
pub(crate) const BRIEF: usize = 40;
/// The entries of a list within a line.
const LISTED: usize = 8;

/// The summary, with the first `inputs_shown` inputs.
pub fn text(model: &Model, inputs_shown: usize) -> String {
    let report = &model.report;
    let mut columns = vec![["Column", "Read as", "Values", "Missing"].map(str::to_owned).to_vec()];
    columns.extend(model.inputs.iter().take(inputs_shown).map(input_row));
    if columns.iter().skip(1).all(|row| row[3].is_empty()) {
        columns[0].pop();
    }
    columns.extend(
        report.skipped_columns.iter().map(|column| vec![column.name.clone(), "skipped".into(), column.reason.clone()]),
    );
    let mut text = if columns.len() > 1 { aligned(&columns) } else { "There are no inputs.\n".to_owned() };
    if let Some(rest) = model.inputs.get(inputs_shown..).filter(|rest| !rest.is_empty()) {
        let labelled = rest.iter().filter(|input| input.categorical().is_some()).count();
        text += &format!("… and {} more, of which {labelled} have labels; opticom inspect lists all\n", rest.len());
    }
    let facts = [
        ("Target", Some(target(model))),
        ("Rows", Some(rows(model))),
        ("Method", Some(method(model))),
        ("Estimated RMSE", report.estimated_rmse.map(|rmse| error(model, rmse))),
        ("What mattered", importances(model)),
        ("Coded targets", coded_targets(model)),
        ("Out of range", (model.extrapolation == Extrapolation::Linear).then(|| "continues the trend".to_owned())),
    ];
    let notes = report.notes.iter().map(|note| ("Note", Some(note.clone())));
    let facts = facts.into_iter().chain(notes).filter_map(|(name, fact)| Some(vec![name.to_owned(), fact?]));
    format!("{text}\n{}", aligned(&facts.collect::<Vec<_>>()))
}

/// The fit report, with the target and the inputs.
pub fn json(model: &Model) -> Value {
    let mut json = json!({
        "target": model.target,
        "inputs": model.inputs.iter().map(input_json).collect::<Value>(),
        "link": if model.output.link == Link::Identity { "identity" } else { "log" },
        "extrapolate": if model.extrapolation == Extrapolation::Hold { "hold" } else { "linear" },
        "grid_count": model.grids.terms.len(),
        "nodes": model.grids.stored_nodes(),
    });
    if let Value::Object(report) = json!(model.report) {
        report.into_iter().for_each(|(key, value)| json[key] = value);
    }
    json
}

fn input_json(Input { name, kind, missing_share }: &Input) -> Value {
    match kind {
        InputKind::Numeric(numeric) => json!({
            "name": name, "kind": "numeric", "time": numeric.time, "min": numeric.min, "median": numeric.median(),
            "max": numeric.max, "missing_share": missing_share,
        }),
        InputKind::Categorical(categorical) => {
            json!({ "name": name, "kind": "categorical", "labels": categorical.labels, "missing_share": missing_share })
        }
    }
}

fn input_row(input: &Input) -> Vec<String> {
    let (kind, values) = match &input.kind {
        _ if input.missing_share == 1.0 => ("empty", String::new()),
        InputKind::Numeric(numeric) => {
            let (kind, show): (_, fn(f64) -> String) =
                if numeric.time { ("time", format_time) } else { ("number", rounded) };
            let (min, max) = (show(numeric.min), show(numeric.max));
            (kind, if numeric.min == numeric.max { format!("always {min}") } else { format!("{min} to {max}") })
        }
        InputKind::Categorical(categorical) => {
            let labels = &categorical.labels;
            let all = labels.iter().take(LISTED + 1).map(String::as_str).collect::<Vec<_>>().join(", ");
            let fits = labels.len() <= LISTED && all.chars().count() <= 40;
            ("label", if fits { all } else { count(labels.len() as u64, "label") })
        }
    };
    let missing = if input.missing_share > 0.0 { percent(input.missing_share) } else { String::new() };
    vec![input.name.clone(), kind.to_owned(), values, missing]
}

fn percent(share: f64) -> String {
    format!("{} %", significant(100.0 * share, if share > 0.99 { 4 } else { 2 }))
}

fn target(model: &Model) -> String {
    let scale =
        if model.output.link == Link::Identity { "" } else { ", fitted with a log link; predictions are means" };
    format!("{}{scale}", plain(&model.target))
}

fn rows(model: &Model) -> String {
    let report = &model.report;
    let dropped = [(report.rows_without_target, "without a target"), (report.rows_without_weight, "with weight 0")];
    let dropped =
        dropped.into_iter().filter(|&(rows, _)| rows > 0).map(|(rows, why)| format!("; dropped {rows} {why}"));
    format!("{}{}", report.rows, dropped.collect::<String>())
}

fn method(model: &Model) -> String {
    let name = match model.report.method {
        Method::Adaptive => "adaptive",
        Method::Opticom => "opticom",
        Method::Classical => "classical",
    };
    let settings = model.report.paper.as_ref().map(|paper| {
        let rank = paper.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
        format!(", level {}, λ = {}{rank}", paper.level, significant(paper.lambda, 3))
    });
    let (grids, nodes) =
        (count(model.grids.terms.len() as u64, "grid"), count(model.grids.stored_nodes() as u64, "node"));
    let stopped = model.report.adaptive.as_ref().is_some_and(|adaptive| adaptive.stopped_early);
    format!("{name}{}: {grids}, {nodes}{}", settings.unwrap_or_default(), if stopped { "; stopped early" } else { "" })
}

fn error(model: &Model, rmse: f64) -> String {
    format!(
        "{} on new rows; the mean alone gives {}",
        significant(rmse, 4),
        significant(model.report.target_deviation, 4)
    )
}

fn importances(model: &Model) -> Option<String> {
    let mut shares: Vec<_> =
        model.inputs.iter().zip(&model.report.importances).filter(|(_, share)| **share >= 0.005).collect();
    shares.sort_by(|a, b| b.1.total_cmp(a.1));
    list(shares.into_iter().map(|(input, share)| format!("{} {:.0} %", input.name, 100.0 * share)).collect())
}

fn coded_targets(model: &Model) -> Option<String> {
    let lines = &model.report.adaptive.as_ref()?.wild_lines;
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    Some(format!(
        "left out as missing (--missing overrides): {noun} {}",
        list(lines.iter().map(u64::to_string).collect())?
    ))
}

fn list(items: Vec<String>) -> Option<String> {
    match items.len() {
        0 => None,
        1..=LISTED => Some(items.join(", ")),
        all => Some(format!("{} and {} more", items[..LISTED].join(", "), all - LISTED)),
    }
}
