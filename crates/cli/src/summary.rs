//! What `fit` and `inspect` say about a model.

use opticom::io::format_time;
use opticom::model::{Feature, Input, InputKind, Link, Response};
use opticom::{Extrapolation, Method, Model, Objective};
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
        ("Classes", classes(model)),
        ("Exposure", model.exposure.as_ref().map(|name| format!("{name}; a prediction is the rate times this column"))),
        ("Loss", loss(model)),
        ("Increasing", list(report.increasing.clone())),
        ("Decreasing", list(report.decreasing.clone())),
        ("Cycles", cycles(model)),
        ("Rows", Some(rows(model))),
        ("Method", Some(method(model))),
        ("Estimated loss", for_targets(model, estimated_loss)),
        ("Estimated RMSE", for_targets(model, error)),
        ("Free-run RMSE", for_targets(model, free_run)),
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
        "link": model.output.link.name(),
        "extrapolate": if model.extrapolation == Extrapolation::Hold { "hold" } else { "linear" },
        "grid_count": model.terms().count(),
        "nodes": model.stored_nodes(),
        "task": if model.classes().is_some() { "classification" } else { "regression" },
        "exposure": model.exposure,
    });
    if let Value::Object(report) = json!(model.report) {
        report.into_iter().for_each(|(key, value)| json[key] = value);
    }
    match &model.response {
        Response::Classes(classes) => {
            (json["classes"], json["label_type"]) = (json!(classes.labels), json!(classes.label_type))
        }
        Response::Quantiles(levels) => json["quantiles"] = json!(levels),
        Response::Targets if model.heads.len() > 1 => {
            json["targets"] =
                model.targets().into_iter().zip(model.report.heads.iter().map(|own| json!(own))).collect();
        }
        Response::Targets => {}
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

/// What is said of the target, or of each of several after its name.
fn for_targets(model: &Model, say: fn(&Model) -> Option<String>) -> Option<String> {
    if model.targets().len() == 1 {
        return say(model);
    }
    let said =
        Vec::from_iter(model.regressions().iter().filter_map(|own| Some(format!("{}: {}", own.target, say(own)?))));
    (!said.is_empty()).then(|| said.join(". "))
}

fn target(model: &Model) -> String {
    let of_head = |head: &opticom::model::Head| match (head.output.link, model.report.loss) {
        (link, Objective::Squared) if link != Link::Identity => {
            format!("{}, fitted with a {} link; predictions are means", head.target, link.name())
        }
        _ => head.target.clone(),
    };
    plain(&Vec::from_iter(model.heads[..model.targets().len()].iter().map(of_head)).join(". "))
}

fn classes(model: &Model) -> Option<String> {
    let shares = model.classes()?.labels.iter().zip(&model.report.class_shares);
    list(shares.map(|(label, &share)| format!("{label} {}", percent(share))).collect())
}

fn loss(model: &Model) -> Option<String> {
    let (name, parameter) = (model.report.loss.name(), model.report.loss_parameter.map(|own| significant(own, 3)));
    match (model.report.loss, parameter) {
        (Objective::Squared | Objective::LogLoss, _) => None,
        (Objective::Quantile, _) => Some(format!("{name} at {}", list(model.output_names())?)),
        (Objective::Tweedie, Some(power)) => Some(format!("{name} with the power {power}")),
        (_, Some(threshold)) if model.heads.len() == 1 => Some(format!("{name}, quadratic up to {threshold}")),
        _ => Some(name.to_owned()),
    }
}

fn cycles(model: &Model) -> Option<String> {
    let name = |feature: &Feature| match feature {
        Feature::Cycle { input, cycle, .. } => Some(format!("{} of {}", cycle.name(), model.inputs[*input].name)),
        _ => None,
    };
    list(model.features.iter().filter_map(name).collect())
}

fn estimated_loss(model: &Model) -> Option<String> {
    let (report, shares) = (&model.report, model.report.class_shares.iter().filter(|&&share| share > 0.0));
    let loss = significant(report.estimated_loss.filter(|_| report.loss != Objective::Squared)?, 4);
    let entropy = shares.map(|share| -share * share.ln()).reduce(|a, b| a + b);
    let alone = entropy.map(|entropy| format!("; the shares alone give {}", significant(entropy, 4)));
    Some(format!("{} of {loss} on new rows{}", report.loss.name(), alone.unwrap_or_default()))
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
    let (grids, nodes) = (count(model.terms().count() as u64, "grid"), count(model.stored_nodes() as u64, "node"));
    let stopped = model.report.adaptive.as_ref().is_some_and(|adaptive| adaptive.stopped_early);
    format!("{name}{}: {grids}, {nodes}{}", settings.unwrap_or_default(), if stopped { "; stopped early" } else { "" })
}

fn error(model: &Model) -> Option<String> {
    let [rmse, alone] = [model.report.estimated_rmse?, model.report.target_deviation].map(|own| significant(own, 4));
    let ahead = if model.report.free_run_rmse.is_some() { ", one step ahead" } else { "" };
    Some(format!("{rmse} on new rows{ahead}; the mean alone gives {alone}"))
}

fn free_run(model: &Model) -> Option<String> {
    Some(format!("{} on its own outputs", significant(model.report.free_run_rmse?, 4)))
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
