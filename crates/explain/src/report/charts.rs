//! The report's charts, each as one SVG element.

use std::collections::BTreeMap;

use opticom_model::{Cycle, Input, NumericInput};

use super::plot::{Plot, Scale};
use super::text::{number_to, shorten, time};
use crate::effects::{CycleEffect, Effect, Positions, Surface, is_discrete};
use crate::explanation::InputSummary;
use crate::quality::Quality;

/// The labels whose effects are drawn.
pub(super) const LABELS: usize = 10;
/// The height of an effect chart, and the share of it that the density may fill.
const EFFECT_HEIGHT: f64 = 165.0;
const DENSITY_HEIGHT: f64 = 0.3;
/// The shades on either side of zero in a heat map.
const SHADES: f64 = 20.0;

pub(super) fn predicted_against_actual(quality: &Quality) -> String {
    let scale = Scale::around(quality.actual.iter().chain(&quality.predicted).copied(), 0.04);
    let (low, high) = (scale.low, scale.high);
    let mut plot = Plot::new(scale.clone(), scale, 230.0, ["actual", "predicted"]);
    plot.dots("rows", 2.0, quality.actual.iter().copied().zip(quality.predicted.iter().copied()));
    plot.line("guide", [(low, low), (high, high)]);
    plot.finish("Predicted against actual")
}

fn residuals(quality: &Quality) -> impl Iterator<Item = f64> {
    quality.actual.iter().zip(&quality.predicted).map(|(actual, predicted)| actual - predicted)
}

pub(super) fn residuals_against_predicted(quality: &Quality) -> String {
    let x = Scale::around(quality.predicted.iter().copied(), 0.04);
    let y = Scale::around(residuals(quality).flat_map(|residual| [residual, -residual]), 0.04);
    let mut plot = Plot::new(x, y, 230.0, ["predicted", "actual − predicted"]);
    plot.dots("rows", 2.0, quality.predicted.iter().copied().zip(residuals(quality)));
    plot.line("guide", [(plot.x.low, 0.0), (plot.x.high, 0.0)]);
    plot.finish("Residuals against predicted")
}

pub(super) fn residual_histogram(quality: &Quality) -> String {
    const BINS: usize = 35;
    let x = Scale::around([-4.0 * quality.rmse, 4.0 * quality.rmse], 0.0);
    let (low, width, mut shares) = (x.low, (x.high - x.low) / BINS as f64, [0.0; BINS]);
    for residual in residuals(quality) {
        shares[(((residual - low) / width) as usize).min(BINS - 1)] += 100.0 / quality.actual.len() as f64;
    }
    let y = Scale::around(shares.map(|share| 1.05 * share).into_iter().chain([0.0]), 0.0);
    let mut plot = Plot::new(x, y, 230.0, ["actual − predicted", "% of rows"]);
    let edge = |bin: usize, part: f64| low + (bin as f64 + part) * width;
    let bars: String = (0..BINS).map(|i| plot.outline((edge(i, 0.06), 0.0), (edge(i, 0.94), shares[i]))).collect();
    plot.path("bars", &bars);
    plot.finish("Histogram of the residuals")
}

/// What the axis of an effect shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Unit {
    /// The effect itself.
    Target,
    /// The ratio of odds, for an effect in log-odds.
    Odds,
    /// The ratio to this mean rate.
    Rate(f64),
}

impl Unit {
    /// An effect's place on the axis. That of a ratio is its logarithm.
    fn place(self, effect: f64) -> f64 {
        if let Self::Rate(mean) = self { (effect / mean).max(-0.999).ln_1p() } else { effect }
    }

    /// An axis that holds these places, and the effects `±least`.
    fn scale(self, places: impl Iterator<Item = f64>, least: f64, margin: f64) -> Scale {
        let scale = Scale::around(places.chain([-self.place(least), self.place(least)]), margin);
        if self == Self::Target { scale } else { scale.in_ratios() }
    }
}

/// `least` is the smallest range of effects to show: a negligible effect should look flat.
pub(super) fn effect(input: &Input, summary: &InputSummary, least: f64, unit: Unit) -> String {
    let missing = (input.missing_share > 0.0).then_some(unit.place(summary.effect.missing));
    let plot = match input.numeric() {
        Some(numeric) => curve(numeric, summary, missing, least, unit),
        None => label_bars(&summary.effect, missing, least, unit),
    };
    plot.finish(&format!("Effect of {}", input.name))
}

pub(super) fn cycle(input: &Input, effect: &CycleEffect, least: f64, unit: Unit) -> String {
    let is_week = effect.cycle == Cycle::Week.name();
    let days = || Scale::of_cells(["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"].map(str::to_owned));
    let (x, shift) = if is_week { (days(), 0.5) } else { (Scale::around(effect.x.iter().copied(), 0.03), 0.0) };
    let points = Vec::from_iter(effect.x.iter().zip(&effect.values).map(|(x, &value)| (x + shift, unit.place(value))));
    let mut plot = Plot::new(x, unit.scale(points.iter().map(|point| point.1), least, 0.08), EFFECT_HEIGHT, ["", ""]);
    plot.line("guide", [(plot.x.low, 0.0), (plot.x.high, 0.0)]);
    plot.line("curve", points.iter().copied());
    if is_week {
        plot.dots("marks", 2.8, points);
    }
    plot.finish(&format!("Effect of the {} of {}", effect.cycle, input.name))
}

fn curve(numeric: &NumericInput, summary: &InputSummary, missing: Option<f64>, least: f64, unit: Unit) -> Plot {
    // A far outlier would squeeze all other rows into a corner.
    let (first, last) = (numeric.quantiles[0], numeric.quantiles[numeric.quantiles.len() - 1]);
    let reach = if last > first { (last - first) / 2.0 } else { f64::INFINITY };
    let at = &summary.effect.at;
    let shown = |values: &[f64]| -> Vec<_> {
        at.x.iter()
            .copied()
            .zip(values.iter().map(|&value| unit.place(value)))
            .filter(|&(x, _)| first - reach <= x && x <= last + reach)
            .collect()
    };
    let (points, local) =
        (shown(&summary.effect.values), summary.local_effect.as_ref().map(|local| shown(&local.values)));
    let Effect { values, margins, .. } = &summary.effect;
    let side =
        |sign: f64| shown(&Vec::from_iter(values.iter().zip(margins).map(|(value, margin)| value + sign * margin)));
    let heights = points.iter().chain(local.iter().flatten()).map(|point| point.1);
    let x = Scale::around(points.iter().map(|point| point.0), 0.03);
    let y = unit.scale(heights.chain(missing), least, 0.08);
    let mut plot = Plot::new(if numeric.time { x.in_time() } else { x }, y, EFFECT_HEIGHT, ["", ""]);
    let bars = if is_discrete(numeric) { spikes(&plot.x, at) } else { histogram(numeric) };
    let tallest = bars.iter().map(|bar| bar.2).fold(f64::MIN_POSITIVE, f64::max);
    let top = |height: f64| plot.y.low + DENSITY_HEIGHT * (plot.y.high - plot.y.low) * height / tallest;
    let shown = bars.iter().filter(|bar| plot.x.low <= bar.0 && bar.1 <= plot.x.high);
    let density: String = shown.map(|bar| plot.outline((bar.0, plot.y.low), (bar.1, top(bar.2)))).collect();
    plot.path("density", &density);
    if !margins.is_empty() {
        // Where rows are few, a band would dwarf its curve, so the frame cuts it off.
        let band = side(1.0).into_iter().chain(side(-1.0).into_iter().rev());
        plot.line("band", Vec::from_iter(band.map(|(x, y)| (x, y.max(plot.y.low).min(plot.y.high)))));
    }
    plot.line("guide", [(plot.x.low, 0.0), (plot.x.high, 0.0)]);
    if let Some(value) = missing {
        // The word stands on the side of its line that the curve's end leaves free.
        let lift = if points.last().is_some_and(|end| end.1 > value) { -12.0 } else { 5.0 };
        plot.line("missing", [(plot.x.low, value), (plot.x.high, value)]);
        plot.add(format!("<text class='missing' x='{}' y='{:.1}'>missing</text>", plot.right, plot.up(value) - lift));
    }
    if let Some(local) = local {
        plot.line("curve local", local);
    }
    plot.line("curve", points.iter().copied());
    if is_discrete(numeric) {
        plot.dots("marks", 2.8, points);
    }
    plot
}

/// Bars from, to and how high, for an input with few values.
fn spikes(scale: &Scale, at: &Positions) -> Vec<(f64, f64, f64)> {
    let half = (scale.high - scale.low) / 80.0;
    at.x.iter().zip(&at.shares).map(|(x, &share)| (x - half, x + half, share)).collect()
}

/// The same for any other input, from the distribution function through its quantiles.
fn histogram(NumericInput { quantiles, .. }: &NumericInput) -> Vec<(f64, f64, f64)> {
    const BINS: u32 = 24;
    let rank = |x: f64| match quantiles.partition_point(|&quantile| quantile < x) {
        0 => 0.0,
        above if above == quantiles.len() => (above - 1) as f64,
        above => above as f64 - (quantiles[above] - x) / (quantiles[above] - quantiles[above - 1]),
    };
    let (low, high) = (quantiles[0], quantiles[quantiles.len() - 1]);
    let edge = |bin: u32| low + (high - low) * f64::from(bin) / f64::from(BINS);
    let below = |bin: u32| if bin == BINS { (quantiles.len() - 1) as f64 } else { rank(edge(bin)) };
    (0..BINS).map(|bin| (edge(bin), edge(bin + 1), below(bin + 1) - below(bin))).collect()
}

/// The largest effects, in their order. A bar's thickness grows with its label's share of the rows.
fn label_bars(effect: &Effect, missing: Option<f64>, least: f64, unit: Unit) -> Plot {
    let labels = effect.at.labels.iter().flatten().zip(&effect.values).zip(&effect.at.shares).enumerate();
    let bar = |(position, ((label, &value), &share)): (usize, ((&String, &f64), &f64))| {
        let whisker =
            effect.margins.get(position).map(|margin| [value - margin, value + margin].map(|end| unit.place(end)));
        (shorten(label, 16), unit.place(value), share, "bars", whisker)
    };
    let mut bars = Vec::from_iter(labels.map(bar));
    bars.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    bars.truncate(LABELS);
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let unlabelled = (1.0 - effect.at.shares.iter().sum::<f64>()).max(0.0);
    bars.splice(0..0, missing.map(|value| ("(missing)".to_owned(), value, unlabelled, "bars missing", None)));
    let x = unit.scale(bars.iter().map(|bar| bar.1), least, 0.1);
    let mut plot = Plot::new(x, Scale::of_cells(bars.iter().map(|bar| bar.0.clone())), EFFECT_HEIGHT + 1.0, ["", ""]);
    let commonest = bars.iter().map(|bar| bar.2).fold(f64::MIN_POSITIVE, f64::max);
    for (row, (_, value, share, class, whisker)) in bars.iter().enumerate() {
        let (middle, half) = (row as f64 + 0.5, (0.08 * bars.len() as f64).min(0.4) * (share / commonest).max(0.15));
        plot.path(class, &plot.outline((0.0, middle - half), (*value, middle + half)));
        if let Some(ends) = whisker {
            plot.line("whisker", ends.map(|end| (end.max(plot.x.low).min(plot.x.high), middle)));
        }
    }
    plot.line("guide", [(0.0, 0.0), (0.0, plot.y.high)]);
    plot
}

/// A surface less each input's own effect.
pub(super) fn pure_interaction(surface: &Surface) -> Vec<Vec<f64>> {
    let mean = |side: usize, value: &dyn Fn(usize) -> f64| {
        let shares = &surface.at[side].shares;
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter().enumerate().map(|(i, share)| share * value(i)).sum::<f64>() / total
    };
    let mut values = surface.values.clone();
    for row in &mut values {
        let centre = mean(1, &|j| row[j]);
        row.iter_mut().for_each(|value| *value -= centre);
    }
    for j in 0..surface.at[1].x.len() {
        let centre = mean(0, &|i| values[i][j]);
        values.iter_mut().for_each(|row| row[j] -= centre);
    }
    values
}

/// The chart, and the value of its darkest shade.
pub(super) fn heat_map(inputs: [&Input; 2], surface: &Surface, values: &[Vec<f64>]) -> (String, f64) {
    // Labels have more room on the upright axis.
    let sides = if surface.at[0].labels.is_some() && surface.at[1].labels.is_none() { [1, 0] } else { [0, 1] };
    let [x, y] = sides.map(|side| Scale::of_cells(side_labels(inputs[side], &surface.at[side])));
    let mut plot = Plot::new(x, y, 240.0, sides.map(|side| inputs[side].name.as_str()));
    let cells: Vec<[usize; 2]> = (0..values.len()).flat_map(|i| (0..values[i].len()).map(move |j| [i, j])).collect();
    // With few rows a cell, an empty one would be chance.
    let rows = surface.rows.as_ref().filter(|rows| rows.iter().flatten().sum::<u64>() >= 5 * cells.len() as u64);
    let (empty, filled): (Vec<_>, Vec<_>) =
        cells.into_iter().partition(|&[i, j]| rows.is_some_and(|rows| rows[i][j] == 0));
    let outline = |cell: &[usize; 2]| {
        let [x, y] = sides.map(|side| cell[side] as f64);
        plot.outline((x, y), (x + 1.0, y + 1.0))
    };
    let darkest = filled.iter().fold(0.0, |most: f64, &[i, j]| most.max(values[i][j].abs()));
    let (mut shades, empty) = (BTreeMap::<i32, String>::new(), empty.iter().map(outline).collect::<String>());
    for cell @ &[i, j] in &filled {
        *shades.entry((SHADES * values[i][j] / darkest).round() as i32).or_default() += &outline(cell);
    }
    plot.path("paper", &plot.outline((0.0, 0.0), (plot.x.high, plot.y.high)));
    for (shade, cells) in shades {
        let (class, opacity) = (if shade < 0 { "below" } else { "above" }, f64::from(shade.abs()) / SHADES);
        plot.add(format!("<path class='{class}' opacity='{opacity:.2}' d='{cells}'/>"));
    }
    plot.path("empty", &empty);
    (plot.finish(&format!("Effect of {} and {}", inputs[0].name, inputs[1].name)), darkest)
}

fn side_labels(input: &Input, at: &Positions) -> Vec<String> {
    if let Some(labels) = &at.labels {
        return labels.iter().map(|label| shorten(label, 16)).collect();
    }
    let span = at.x[at.x.len() - 1] - at.x[0];
    let label = |&x: &f64| match input.numeric() {
        Some(numeric) if numeric.time => time(x, span),
        _ => number_to(x, (span / 20.0).min(x.abs() / 10.0)),
    };
    at.x.iter().map(label).collect()
}
