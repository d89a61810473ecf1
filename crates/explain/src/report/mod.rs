//! An explanation as one HTML page. It has no script, and its policy forbids loading anything.

mod charts;
mod grids;
mod plot;
mod quality;
mod rows;
mod text;

use opticom_model::{Link, Method, Model, Response};

use crate::explanation::{Explanation, InputSummary, Interaction, LEADING_INPUTS};
use charts::Unit;
use text::{counted, escape, figure, figures, number, percent, section};

/// The self-contained page for a model and its [explanation](crate::explain).
pub fn html_report(model: &Model, explanation: &Explanation) -> String {
    let (target, ranked) = (escape(&model.targets().join(", ")), ranked(explanation));
    let heads = if explanation.heads.is_empty() { std::slice::from_ref(explanation) } else { &explanation.heads };
    let mut sections = match model.response {
        Response::Classes(_) => vec![quality::of_classifier(model, explanation.classification.as_ref())],
        Response::Quantiles(_) => vec![quality::of_regression(model, explanation, "")],
        Response::Targets => {
            let of_target = |(own, head)| quality::of_regression(own, head, &suffix(model, head));
            model.regressions().iter().zip(heads).map(of_target).collect()
        }
    };
    sections.push(importances(explanation, &ranked));
    sections.extend(heads.iter().map(|head| effects(model, head, LEADING_INPUTS / heads.len().min(4))));
    sections.extend([interactions(model, explanation), rows::single_rows(model, explanation), grids::listing(model)]);
    format!(
        "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
         <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>What predicts {target}</title>\n<style>\n{}</style>\n\
         <main>\n<header><h1>What predicts <em>{target}</em></h1><p>{}</p></header>\n{}\n\
         <footer>Effects and Sobol indices assume {}. They describe the model, not cause and effect. \
         Made by opticom {} with seed {}.</footer>\n</main>\n</html>\n",
        include_str!("style.css"),
        summary(model, explanation, &ranked),
        sections.join("\n"),
        escape(&explanation.measure),
        env!("CARGO_PKG_VERSION"),
        explanation.seed,
    )
}

fn matters(input: &InputSummary) -> bool {
    input.importance > 0.0 || input.sobol_total > 0.0
}

/// The positions of the inputs that matter, the most important first.
fn ranked(explanation: &Explanation) -> Vec<usize> {
    let mut ranked: Vec<usize> = (0..explanation.inputs.len()).collect();
    ranked.retain(|&input| matters(&explanation.inputs[input]));
    ranked.sort_by(|&a, &b| explanation.inputs[b].importance.total_cmp(&explanation.inputs[a].importance));
    ranked
}

/// What ends the title of a section on one of several heads.
fn suffix(model: &Model, head: &Explanation) -> String {
    match (&model.response, escape(head.output.as_ref().unwrap_or(&head.target))) {
        _ if model.heads.len() == 1 => String::new(),
        (Response::Quantiles(_), level) => format!(": quantile {level}"),
        (_, name) => format!(": {name}"),
    }
}

fn summary(model: &Model, explanation: &Explanation, ranked: &[usize]) -> String {
    let method = match model.report.method {
        Method::Adaptive => "An adaptive sparse grid model",
        Method::Opticom => "An optimised combination of sparse grids",
        Method::Classical => "A classical combination of sparse grids",
    };
    let scale = match model.output.link {
        Link::Identity => "",
        Link::Log { .. } => " on a log scale",
        Link::Learned(_) => " through a learned link",
    };
    let (rows, inputs) = (counted(model.report.rows as usize, "row"), counted(model.inputs.len(), "input"));
    let leader = ranked.first().map(|&input| &explanation.inputs[input]).map_or(String::new(), |first| {
        format!(" <b>{}</b> matters most, with {} of what it explains.", escape(&first.name), percent(first.importance))
    });
    format!("{method}, fitted{scale} to {rows}. It uses {} of {inputs}.{leader}", ranked.len())
}

/// A number beside a bar. The pale part of the bar reaches on to `whole`.
fn bar(share: f64, whole: f64, longest: f64, label: &str) -> String {
    let [share, rest] = [share, (whole - share).max(0.0)].map(|part| 100.0 * part / longest.max(f64::MIN_POSITIVE));
    format!(
        "<td><div class='bar'><span>{label}</span>\
         <div><i style='width:{share:.1}%'></i><u style='width:{rest:.1}%'></u></div></div></td>"
    )
}

fn importances(explanation: &Explanation, ranked: &[usize]) -> String {
    let inputs = &explanation.inputs;
    if ranked.is_empty() {
        return section("What matters", "No input changes the prediction: the model is a constant.", "");
    }
    let longest = inputs.iter().map(|input| input.importance.max(input.sobol_total)).fold(0.0, f64::max);
    let row = |&input: &usize| {
        let input = &inputs[input];
        let indices = format!("{} <small>/ {}</small>", percent(input.sobol_first), percent(input.sobol_total));
        let importance = bar(input.importance, 0.0, longest, &percent(input.importance));
        let sobol = bar(input.sobol_first, input.sobol_total, longest, &indices);
        format!("<tr><th>{}</th>{importance}{sobol}</tr>", escape(&input.name))
    };
    let mut body = format!(
        "<table class='ranks'><thead><tr><th>Input<th>Importance<th>Sobol index: alone / total</thead>{}</table>",
        ranked.iter().take(LEADING_INPUTS).map(row).collect::<String>()
    );
    let rest = ranked.get(LEADING_INPUTS..).unwrap_or_default();
    let unused: Vec<usize> = (0..inputs.len()).filter(|&input| !matters(&inputs[input])).collect();
    for (title, listed) in [("Less important", rest), ("Not used", &unused)] {
        let mut names: Vec<_> = listed.iter().take(30).map(|&input| escape(&inputs[input].name)).collect();
        names.extend((listed.len() > names.len()).then(|| format!("and {} more", listed.len() - names.len())));
        if !names.is_empty() {
            body += &format!("<p class='after'>{title}: {}.</p>", names.join(", "));
        }
    }
    let error = inputs.iter().map(|input| input.sobol_error).fold(0.0, f64::max);
    let lead = format!(
        "<b>Importance</b> divides what the model explains on real rows, so correlated inputs share their credit. \
         <b>Sobol indices</b> vary the inputs independently: an input’s share of the variance alone, and in total \
         with its interactions (standard error up to {:.1} points). Correlation sets the two apart.",
        100.0 * error
    );
    section("What matters", &lead, &body)
}

/// The effects of one head, on its `most` important inputs. Odds and rates are shown as ratios.
fn effects(model: &Model, explanation: &Explanation, most: usize) -> String {
    let (ranked, name) = (ranked(explanation), escape(explanation.output.as_ref().unwrap_or(&explanation.target)));
    let (unit, moves) = match (&model.response, model.report.loss.variance_power(None)) {
        (Response::Classes(_), _) => (Unit::Odds, format!("By what factor the odds of <b>{name}</b> change")),
        (Response::Quantiles(_), _) => (Unit::Target, format!("How far the quantile {name} moves on average")),
        (_, Some(_)) => {
            (Unit::Rate(explanation.mean), format!("By what factor the mean rate of <b>{name}</b> changes"))
        }
        _ => (Unit::Target, format!("How far the mean prediction of <b>{name}</b> moves")),
    };
    let charts = |&position: &usize| {
        let (input, summary, least) =
            (&model.inputs[position], &explanation.inputs[position], 0.1 * explanation.deviation);
        let (name, mut aside) = (escape(&input.name), percent(summary.importance));
        if let Some(labels) = input.categorical().map(|known| known.labels.len()).filter(|&n| n > charts::LABELS) {
            aside = format!("largest {} of {} · {aside}", charts::LABELS, counted(labels, "label"));
        }
        let cycles =
            summary.cycles.iter().map(|own| figure(&name, &own.cycle, &charts::cycle(input, own, least, unit)));
        let aside = if summary.cycles.is_empty() { aside } else { format!("trend · {aside} with its cycles") };
        figure(&name, &aside, &charts::effect(input, summary, least, unit)) + &String::from_iter(cycles)
    };
    let legend = if explanation.inputs.iter().any(|input| input.local_effect.is_some()) {
        "<p class='legend'><span><i></i>with the other inputs drawn independently</span>\
         <span><i class='local'></i>on the rows given, which is safer where the two differ</span></p>"
    } else {
        ""
    };
    let lead = format!(
        "{moves} when one input is held at a value. A pale band or a whisker shows how far chance in the training rows \
         may have moved it, at about 95%; correlated inputs are less sure than that. \
         Grey bars, and the thickness of a label’s bar, show where the training rows lie. Each chart has its own scale."
    );
    let title = format!("What each input does{}", suffix(model, explanation));
    match ranked[..] {
        [] => String::new(),
        _ => section(&title, &lead, &(legend.to_owned() + &figures(ranked.iter().take(most).map(charts)))),
    }
}

fn interactions(model: &Model, explanation: &Explanation) -> String {
    let heading = &format!("What inputs do together{}", suffix(model, explanation));
    if explanation.interactions.iter().all(|pair| pair.surface.is_none()) {
        return section(
            heading,
            "No pair of inputs adds as much as 0.1% of the variance to their separate effects.",
            "",
        );
    }
    let title = |pair: &Interaction| format!("{} × {}", escape(&pair.inputs[0]), escape(&pair.inputs[1]));
    let chart = |pair: &Interaction| {
        let [a, b] = pair.inputs.each_ref().map(|name| model.inputs.iter().find(|input| input.name == *name));
        let (inputs, surface) = ([a?, b?], pair.surface.as_ref()?);
        let view = |class: &str, values: &[Vec<f64>]| {
            let (svg, darkest) = charts::heat_map(inputs, surface, values);
            format!("<div class='{class}'>{svg}<div class='key'>−{0}<i></i>+{0}</div></div>", number(darkest))
        };
        let views = view("pure", &charts::pure_interaction(surface)) + &view("joint", &surface.values);
        let aside = format!("{} / {}", percent(pair.sobol_second), percent(pair.strength));
        Some(figure(&title(pair), &aside, &views))
    };
    let mut body =
        "<input type='checkbox' id='joint'><label for='joint'>Include each input’s own effect</label>".to_owned();
    body += &figures(explanation.interactions.iter().filter_map(chart));
    let weaker = explanation.interactions.iter().filter(|pair| pair.surface.is_none() && pair.strength >= 1e-3);
    let weaker: Vec<_> = weaker.take(8).map(|pair| format!("{} ({})", title(pair), percent(pair.strength))).collect();
    if !weaker.is_empty() {
        body += &format!("<p class='after'>Weaker pairs: {}.</p>", weaker.join(", "));
    }
    let unit = if model.classes().is_some() { "log-odds" } else { "the target’s units" };
    let has_rows = explanation.interactions.iter().flat_map(|pair| &pair.surface).any(|own| own.rows.is_some());
    let lead = format!(
        "Colours show, in {unit}, what a pair adds beyond its separate effects, or with the box ticked its whole effect. \
         The shares of the variance are that of the pair alone, and that of all interactions in which both take part. \
         Axes step through the training quantiles.{}",
        if has_rows { " Grey cells hold none of the rows given." } else { "" }
    );
    section(heading, &lead, &body)
}
