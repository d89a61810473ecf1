//! An explanation as one HTML page. It has no script, and its policy forbids loading anything.

mod charts;
mod grids;
mod plot;
mod text;

use opticom_model::{Link, Method, Model};

use crate::explanation::{Explanation, Interaction, LEADING_INPUTS};
use text::{counted, escape, grouped, number, percent, section};

/// The self-contained page for a model and its [explanation](crate::explain).
pub fn html_report(model: &Model, explanation: &Explanation) -> String {
    let target = escape(&model.target);
    let mut ranked: Vec<usize> = (0..explanation.inputs.len()).collect();
    ranked.retain(|&input| explanation.inputs[input].importance > 0.0 || explanation.inputs[input].sobol_total > 0.0);
    ranked.sort_by(|&a, &b| explanation.inputs[b].importance.total_cmp(&explanation.inputs[a].importance));
    let sections = [
        quality(model, explanation),
        importances(explanation, &ranked),
        effects(model, explanation, &ranked),
        interactions(model, explanation),
        grids::listing(model),
    ];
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

fn figure(title: &str, aside: &str, chart: &str) -> String {
    format!("<figure><figcaption><b>{title}</b><span>{aside}</span></figcaption>{chart}</figure>")
}

fn figures(figures: impl IntoIterator<Item = String>) -> String {
    format!("<div class='figures'>{}</div>", figures.into_iter().collect::<String>())
}

fn summary(model: &Model, explanation: &Explanation, ranked: &[usize]) -> String {
    let method = match model.report.method {
        Method::Adaptive => "An adaptive sparse grid model",
        Method::Opticom => "An optimised combination of sparse grids",
        Method::Classical => "A classical combination of sparse grids",
    };
    let scale = if model.output.link == Link::Identity { "" } else { " on a log scale" };
    let (rows, inputs) = (counted(model.report.rows as usize, "row"), counted(model.inputs.len(), "input"));
    let leader = ranked.first().map(|&input| &explanation.inputs[input]).map_or(String::new(), |first| {
        format!(" <b>{}</b> matters most, with {} of what it explains.", escape(&first.name), percent(first.importance))
    });
    format!("{method}, fitted{scale} to {rows}. It uses {} of {inputs}.{leader}", ranked.len())
}

fn quality(model: &Model, explanation: &Explanation) -> String {
    let (report, quality) = (&model.report, explanation.quality.as_ref());
    let tiles = [
        (report.estimated_rmse.map(number), "RMSE to expect"),
        (Some(number(report.target_deviation)), "RMSE of the mean alone"),
        (quality.map(|quality| number(quality.rmse)), "RMSE on these rows"),
        (quality.map(|quality| number(quality.mae)), "mean absolute error"),
        (quality.and_then(|quality| quality.r2).map(|r2| format!("{r2:.3}").replace('-', "−")), "R² on these rows"),
    ];
    let tile = |(value, name): (Option<String>, &str)| Some(format!("<div><b>{}</b>{name}</div>", value?));
    let mut body = format!("<div class='tiles'>{}</div>", tiles.into_iter().filter_map(tile).collect::<String>());
    body.extend(report.notes.iter().map(|note| format!("<p class='note'>{}</p>", escape(note))));
    let Some(quality) = quality else {
        return section(
            "How well it fits",
            "Give the report rows with their targets to see the errors plotted.",
            &body,
        );
    };
    body += &figures([
        figure("Predicted against actual", "", &charts::predicted_against_actual(quality)),
        figure("Residuals", "", &charts::residuals_against_predicted(quality)),
        figure("Size of the residuals", "", &charts::residual_histogram(quality)),
    ]);
    let (rows, drawn) = (counted(quality.rows, "row"), quality.actual.len());
    let plotted =
        if drawn < quality.rows { format!(", of which {} are plotted", grouped(drawn as u64)) } else { String::new() };
    let lead = format!("Measured on the {rows} given{plotted}. Training rows look better than new ones will.");
    section("How well it fits", &lead, &body)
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
    let unused: Vec<usize> = (0..inputs.len()).filter(|input| !ranked.contains(input)).collect();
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

fn effects(model: &Model, explanation: &Explanation, ranked: &[usize]) -> String {
    let chart = |&position: &usize| {
        let (input, summary) = (&model.inputs[position], &explanation.inputs[position]);
        let mut aside = percent(summary.importance);
        if let Some(labels) = input.categorical().map(|known| known.labels.len()).filter(|&n| n > charts::LABELS) {
            aside = format!("{} of {} · {aside}", charts::LABELS, counted(labels, "label"));
        }
        figure(&escape(&input.name), &aside, &charts::effect(input, summary, 0.1 * explanation.deviation))
    };
    let legend = if explanation.inputs.iter().any(|input| input.local_effect.is_some()) {
        "<p class='legend'><span><i></i>with the other inputs drawn independently</span>\
         <span><i class='local'></i>on the rows given, which is safer where the two differ</span></p>"
    } else {
        ""
    };
    let lead = format!(
        "How far the mean prediction of <b>{}</b> moves when one input is held at a value. \
         Grey bars, and the thickness of a label’s bar, show where the training rows lie. Each chart has its own scale.",
        escape(&model.target)
    );
    match ranked {
        [] => String::new(),
        _ => section(
            "What each input does",
            &lead,
            &(legend.to_owned() + &figures(ranked.iter().take(LEADING_INPUTS).map(chart))),
        ),
    }
}

fn interactions(model: &Model, explanation: &Explanation) -> String {
    const TITLE: &str = "What inputs do together";
    if explanation.interactions.iter().all(|pair| pair.surface.is_none()) {
        return section(TITLE, "No pair of inputs adds as much as 0.1% of the variance to their separate effects.", "");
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
        Some(figure(&title(pair), &percent(pair.strength), &views))
    };
    let mut body =
        "<input type='checkbox' id='joint'><label for='joint'>Include each input’s own effect</label>".to_owned();
    body += &figures(explanation.interactions.iter().filter_map(chart));
    let weaker = explanation.interactions.iter().filter(|pair| pair.surface.is_none() && pair.strength >= 1e-3);
    let weaker: Vec<_> = weaker.take(8).map(|pair| format!("{} ({})", title(pair), percent(pair.strength))).collect();
    if !weaker.is_empty() {
        body += &format!("<p class='after'>Weaker pairs: {}.</p>", weaker.join(", "));
    }
    let lead = "What the strongest pairs add to the prediction beyond their separate effects, with the share of the \
                variance in which both take part. Axes step through the training quantiles. Grey cells hold none of \
                the rows given.";
    section(TITLE, lead, &body)
}
