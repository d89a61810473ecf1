//! Figure 3 of Garcke (2006): the functional and the training error by level, for both techniques.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use opticom::Basis;
use opticom::io::OutputFile;
use opticom_assemble::{Block, Unwatched};
use opticom_combine::{Functional, Settings, Technique, fit};
use plotters::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::report::Table;

const ROWS: usize = 5000;
const LAMBDA: f64 = 1e-6;
const LEVELS: u8 = 10;
const TECHNIQUES: [(Technique, &str, RGBColor); 2] = [
    (Technique::Classical, "classical", RGBColor(213, 94, 0)),
    (Technique::Optimised, "opticom", RGBColor(0, 114, 178)),
];

#[derive(clap::Args)]
pub struct Args {
    /// The file to write [default: docs/figure3.svg]
    #[arg(short, long)]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let points: Vec<[f64; 2]> = (0..ROWS).map(|_| rng.random()).collect();
    let truth = |point: &[f64; 2]| point.iter().map(|x| (-x * x).exp()).sum::<f64>();
    let mean = points.iter().map(truth).sum::<f64>() / ROWS as f64;
    let rows = Block::from_rows(points.iter().map(|point| (point, truth(point) - mean)));

    let titles = ["level", "classical functional", "classical error", "opticom functional", "opticom error"];
    let (table, mut curves) = (Table::start(&titles.map(|title| (title, 0)))?, [Vec::new(), Vec::new()]);
    for level in 0..=LEVELS {
        let mut cells = vec![level.to_string()];
        for ((technique, ..), curve) in TECHNIQUES.into_iter().zip(&mut curves) {
            let (basis, level, lambda) = (Basis::Multilinear, Some(level), Some(LAMBDA));
            let fit = fit(&[&rows], &Settings { technique, basis, level, lambda, ..Settings::default() }, &Unwatched)?;
            ensure!(fit.convergence.unconverged == 0, "CG did not converge at level {}", fit.level);
            let functional = Functional::new(&rows, &fit.grids)?;
            cells.extend([functional.value(LAMBDA), functional.error].map(|value| format!("{value:.2e}")));
            curve.push(functional);
        }
        table.row(cells)?;
    }
    let path = args.output.clone().unwrap_or_else(|| crate::root().join("docs/figure3.svg"));
    OutputFile::save(&path, draw(&curves)?.as_bytes())?;
    eprintln!("wrote {}", path.display());
    Ok(())
}

/// Two panels on the same logarithmic scale, each with a line for each technique.
fn draw(curves: &[Vec<Functional>; 2]) -> Result<String> {
    let errors = || curves.iter().flatten().map(|functional| functional.error.log10());
    let (low, high) = (errors().fold(f64::MAX, f64::min).floor(), errors().fold(f64::MIN, f64::max).ceil());
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, (900, 420)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let title = format!("exp(−x²) + exp(−y²) from {ROWS} points, d-linear basis, λ = {LAMBDA:e}");
        let panels = canvas.margin(10, 0, 0, 0).titled(&title, ("sans-serif", 20))?.split_evenly((1, 2));
        let measures = [("functional: error + λ‖∇f‖²", LAMBDA), ("mean squared error on the training data", 0.0)];
        for (panel, (caption, lambda)) in panels.iter().zip(measures) {
            let mut chart = ChartBuilder::on(panel)
                .caption(caption, ("sans-serif", 18))
                .margin(16)
                .x_label_area_size(42)
                .y_label_area_size(48)
                .build_cartesian_2d(0..i32::from(LEVELS), (10_f64.powf(low)..10_f64.powf(high)).log_scale())?;
            chart
                .configure_mesh()
                .max_light_lines(0)
                .bold_line_style(BLACK.mix(0.1))
                .label_style(("sans-serif", 16))
                .x_labels(usize::from(LEVELS) + 1)
                .x_desc("level n")
                .y_label_formatter(&|value| format!("{value:.0e}"))
                .draw()?;
            for ((_, name, colour), curve) in TECHNIQUES.into_iter().zip(curves) {
                let points = (0..).zip(curve.iter().map(|functional| functional.value(lambda)));
                let style = colour.filled().stroke_width(2);
                let sample = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
                chart.draw_series(LineSeries::new(points, style).point_size(3))?.label(name).legend(sample);
            }
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperRight)
                .label_font(("sans-serif", 17))
                .background_style(WHITE)
                .draw()?;
        }
        canvas.present()?;
    }
    Ok(svg)
}
