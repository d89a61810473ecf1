//! An SVG frame with two axes. Colours and fonts come from the page's style sheet.

use super::text::{escape, number, number_to, shorten, time};

const WIDTH: f64 = 340.0;
/// About the width of a character of the axes' font.
const CHARACTER: f64 = 6.1;

/// A range of values and its labelled ticks.
#[derive(Debug, Clone)]
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Holds the values with a margin, and has ticks at round numbers.
    pub fn around(values: impl IntoIterator<Item = f64>, margin: f64) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) = finite.map(|x| (x, x)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let pad = if high > low { margin * (high - low) } else { low.abs().max(1.0) / 10.0 };
        let (low, high) = (low - pad, high + pad);
        let rough = (high - low) / 5.5;
        let power = 10_f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let ticks = (0..7).map(|i| ((low / step).ceil() + f64::from(i)) * step).take_while(|&tick| tick <= high);
        Self { low, high, ticks: ticks.map(|tick| (tick, number_to(tick, step))).collect() }
    }

    /// The same range, read as seconds since 1970.
    pub fn in_time(self) -> Self {
        let span = self.high - self.low;
        let ticks = [0.12, 0.5, 0.88].map(|part| self.low + part * span).map(|tick| (tick, time(tick, span)));
        Self { ticks: ticks.into(), ..self }
    }

    /// The same range, read as logarithms. Each tick moves to a ratio of few digits.
    pub fn in_ratios(self) -> Self {
        let step = self.ticks.windows(2).next().map_or(1.0, |pair| pair[1].0 - pair[0].0);
        let round = |(tick, _): (f64, String)| {
            let unit = 10_f64.powf((tick.exp() * step.min(1.0)).log10().round().min(tick.exp().log10().floor()));
            let ratio = (tick.exp() / unit).round() * unit;
            (ratio.ln(), format!("×{}", if unit < 0.01 * ratio { number_to(ratio, unit) } else { number(ratio) }))
        };
        let ticks = self.ticks.into_iter().map(round).filter(|tick| (self.low..=self.high).contains(&tick.0));
        Self { ticks: ticks.collect(), ..self }
    }

    /// One unit for each label, which stands at its middle.
    pub fn of_cells(labels: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = labels.into_iter().zip(0..).map(|(label, i)| (f64::from(i) + 0.5, label)).collect();
        Self { low: 0.0, high: ticks.len().max(1) as f64, ticks }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    fn widest_label(&self) -> f64 {
        CHARACTER * self.ticks.iter().map(|tick| tick.1.chars().count()).max().unwrap_or(0) as f64
    }
}

pub(super) struct Plot {
    pub x: Scale,
    pub y: Scale,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    height: f64,
    body: String,
}

impl Plot {
    /// A frame whose inside is `inside` high. An axis with an empty name takes no room for one.
    pub fn new(x: Scale, y: Scale, inside: f64, names: [&str; 2]) -> Self {
        let room = |name: &str| if name.is_empty() { 0.0 } else { 17.0 };
        let (left, top) = (10.0 + y.widest_label() + room(names[1]), 8.0);
        let (right, bottom) = (WIDTH - 12.0, top + inside);
        let height = bottom + 21.0 + room(names[0]);
        let mut plot = Self { x, y, left, right, top, bottom, height, body: String::new() };
        plot.draw_ticks();
        let [x_name, y_name] = names.map(|name| escape(&shorten(name, 34)));
        plot.add(format!(
            "<text class='name' x='{:.1}' y='{:.1}'>{x_name}</text>\
             <text class='name' transform='rotate(-90)' x='{:.1}' y='11'>{y_name}</text>",
            (left + right) / 2.0,
            height - 4.0,
            -(top + bottom) / 2.0,
        ));
        plot
    }

    /// Labels as many ticks as have room.
    fn draw_ticks(&mut self) {
        let (mut labels, mut lines, mut free) = (String::new(), String::new(), 0.0);
        for (tick, label) in &self.x.ticks {
            let (x, half) = (self.across(*tick), CHARACTER * label.chars().count() as f64 / 2.0);
            if x - half >= free && x + half <= WIDTH {
                free = x + half + 14.0;
                labels += &format!("<text class='x' x='{x:.1}' y='{:.1}'>{}</text>", self.bottom + 16.0, escape(label));
                lines += &format!("M{x:.1} {}V{}", self.top, self.bottom + 3.0);
            }
        }
        let mut last = f64::INFINITY;
        for (tick, label) in &self.y.ticks {
            let y = self.up(*tick);
            if last - y >= 15.0 {
                last = y;
                labels +=
                    &format!("<text class='y' x='{:.1}' y='{:.1}'>{}</text>", self.left - 6.0, y + 3.7, escape(label));
                lines += &format!("M{:.1} {y:.1}H{}", self.left - 3.0, self.right);
            }
        }
        self.path("rule", &lines);
        self.add(labels);
    }

    pub fn across(&self, x: f64) -> f64 {
        self.left + (self.right - self.left) * self.x.share(x)
    }

    pub fn up(&self, y: f64) -> f64 {
        self.bottom - (self.bottom - self.top) * self.y.share(y)
    }

    pub fn add(&mut self, element: String) {
        self.body += &element;
    }

    pub fn path(&mut self, class: &str, path: &str) {
        self.add(format!("<path class='{class}' d='{path}'/>"));
    }

    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let points: Vec<_> =
            points.into_iter().map(|(x, y)| format!("{:.1} {:.1}", self.across(x), self.up(y))).collect();
        self.path(class, &format!("M{}", points.join("L")));
    }

    /// One element a dot, so that crowded dots darken.
    pub fn dots(&mut self, class: &str, radius: f64, points: impl IntoIterator<Item = (f64, f64)>) {
        let dot = |(x, y)| format!("<circle cx='{:.1}' cy='{:.1}' r='{radius}'/>", self.across(x), self.up(y));
        self.add(format!("<g class='{class}'>{}</g>", points.into_iter().map(dot).collect::<String>()));
    }

    /// The outline of the box between two corners, which are given in the axes' units.
    pub fn outline(&self, (x0, y0): (f64, f64), (x1, y1): (f64, f64)) -> String {
        format!("M{:.1} {:.1}H{:.1}V{:.1}H{0:.1}z", self.across(x0), self.up(y0), self.across(x1), self.up(y1))
    }

    /// The SVG element. `description` is for screen readers.
    pub fn finish(self, description: &str) -> String {
        let (height, description) = (self.height, escape(description));
        format!("<svg viewBox='0 0 {WIDTH} {height}' role='img' aria-label='{description}'>{}</svg>", self.body)
    }
}
